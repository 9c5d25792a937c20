"""Members in a saved file: plain models as NumPy arrays, and any others through skops."""

import io
from collections.abc import Mapping
from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray

from metaheur.checks import choice, integer
from metaheur_problems.classifiers.saved_model import finite
from metaheur_problems.ensemble import tree_check
from metaheur_problems.ensemble.plain_models import ACTIVATIONS, Layer, Layers, Trees


def write(estimator: Any, archive: ZipFile, others: list[Any]) -> dict[str, Any]:
    """Put an estimator in the archive, or among the `others`. Returns what `read` needs."""

    def put(array: NDArray[Any]) -> str:
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        write_part(archive, name := f"arrays/{len(archive.filelist)}.npy", buffer.getvalue())
        return name

    if isinstance(estimator, Trees):
        return {"trees": {name: put(array) for name, array in estimator._asdict().items()}}
    if isinstance(estimator, Layers):
        stored = (
            each._asdict() | {"weights": put(each.weights), "biases": put(each.biases)}
            for each in estimator.layers
        )
        return {"layers": list(stored)}
    others.append(estimator)
    return {"other": len(others) - 1}


def write_part(archive: ZipFile, name: str, content: str | bytes) -> None:
    """Add a part with no time of day, so that equal models give equal files."""
    part = ZipInfo(name)
    part.external_attr = 0o644 << 16
    archive.writestr(part, content, archive.compression, archive.compresslevel)


def read(stored: Mapping[str, Any], archive: ZipFile, others: list[Any], width: int) -> Any:
    """An estimator of so many inputs, checked so that using it reads nothing out of bounds."""

    def get(name: str, dtype: type) -> NDArray[Any]:
        return np.ascontiguousarray(np.load(io.BytesIO(archive.read(name))), dtype)

    if "other" in stored:
        tree_check.check(other := others[integer("a member", stored["other"], 0)], width)
        return other
    if "layers" in stored:
        layers = []
        for each in stored["layers"]:
            choice("activation", each["activation"], ACTIVATIONS)
            arrays = get(each["weights"], float), get(each["biases"], float)
            layers.append(Layer(each["activation"], *arrays, finite("gamma", each["gamma"])))
        return Layers(tuple(layers))
    kinds = zip(Trees._fields, (np.int32, np.int32, float, float, float), strict=True)
    trees = Trees(*(get(stored["trees"][name], dtype) for name, dtype in kinds))
    (features, left, right), (firsts, places) = trees.links.T, trees.roots.T
    tree_check.check_nodes(features >= 0, left, right, features, width)
    nodes, outputs = trees.values.shape
    room = (len(trees.base) or outputs) - outputs
    inside = ((firsts >= 0) & (firsts < nodes) & (places >= 0) & (places <= room)).all()
    if not (inside and trees.thresholds.shape == features.shape == (nodes,)):
        raise ValueError("a tree points outside its nodes or its classes")
    return trees
