"""Ensembles as a versioned ZIP file. The manual's page on rare events describes the format."""

import io
import json
import os
import warnings
import zipfile
from collections.abc import Collection, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from metaheur.arrays import Floats
from metaheur.checks import integer
from metaheur.files import write_atomically
from metaheur_problems.classifiers.saved_model import (
    Format,
    Saved,
    finite,
    read_columns,
    read_saved,
    reading,
    with_record,
)
from metaheur_problems.ensemble import stored_members, tree_check
from metaheur_problems.ensemble.calibration import Calibration
from metaheur_problems.ensemble.inputs import Inputs, width
from metaheur_problems.ensemble.members import Member, one_thread
from metaheur_problems.ensemble.model import Ensemble, SubsetSearch

FORMAT = Format("metaheur.ensemble", 2, "rare-event ensemble")
MAX_BYTES = 4_000_000_000
_SCALES = ("centres", "widths", "gains", "offsets")
_PROBE_ROWS, _OTHERS = 8, "others.skops"
# skops does not know these, though they hold only numbers.
_TRUSTED = [
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    *tree_check.TYPES,
]


def save(saved: Saved[Ensemble], estimator: str, path: str | os.PathLike[str]) -> None:
    """Write a classifier, unless it could not be read back."""
    model, inputs = saved.model, saved.model.inputs
    probe = np.random.default_rng(0).normal(size=(_PROBE_ROWS, sum(inputs.rotation.shape)))
    document = FORMAT.heading(estimator, saved, inputs.features, model.classes) | {
        "scikit-learn": version("scikit-learn"),
        "priors": model.priors,
        "inputs": {name: getattr(inputs, name) for name in ("flagged", *_SCALES, "rotation")},
        "details": model.details,
        "searches": [each._asdict() for each in model.searches],
        "chosen": model.chosen,
        "verdict": model.verdict,
        "calibration": model.calibration._asdict(),
        "probe": {"inputs": probe, "scores": _scores(model, probe)},
    }
    buffer, others = io.BytesIO(), list[Any]()
    try:
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            document["members"] = [
                each._asdict()
                | {
                    "estimators": [
                        stored_members.write(e, archive, others) for e in each.estimators
                    ]
                }
                for each in model.members
            ]
            document = with_record(document, saved.record)
            stored_members.write_part(
                archive, "model.json", json.dumps(document, default=np.ndarray.tolist)
            )
            trusted = []
            if (given := saved.parameters.get("members")) is not None or others:
                import skops.io  # It imports every estimator, which takes a second.

                packed = skops.io.dumps({"fitted": others, "given": given})
                stored_members.write_part(archive, _OTHERS, packed)
                trusted = skops.io.get_untrusted_types(data=packed)
        _read(buffer, "the copy", [estimator], trusted)
    except Exception as error:
        raise TypeError(f"skops cannot store one of the members: {error}") from error
    write_atomically(path, buffer.getvalue())


def load(
    path: str | os.PathLike[str], estimators: Collection[str], trusted: Sequence[str | type] = ()
) -> Saved[Ensemble]:
    """Read and check a file that `save` wrote for one of these `estimators`."""
    if isinstance(trusted, str | bool):
        raise TypeError(f"trusted must be a list of types or their full names, not {trusted!r}")
    names = [t if isinstance(t, str) else f"{t.__module__}.{t.__name__}" for t in trusted]
    with open(path, "rb") as file:  # noqa: PTH123
        if not zipfile.is_zipfile(file):
            raise ValueError(f"{path} is not a saved {FORMAT.holds}, or is damaged or cut short")
        return _read(file, path, estimators, names)


def _read(
    file: Any, path: object, estimators: Collection[str], trusted: Sequence[str]
) -> Saved[Ensemble]:
    with reading(path):
        archive = _opened(file)
        text = archive.read("model.json")
        packed = archive.read(_OTHERS) if _OTHERS in archive.namelist() else None
    document, fault = FORMAT.parse(text, path, estimators), "is damaged"
    if packed is not None:
        import skops.io

        with reading(path), _opened(io.BytesIO(packed)):
            unknown = set(skops.io.get_untrusted_types(data=packed)) - {*_TRUSTED, *trusted}
        if unknown:
            raise ValueError(
                f"{path} holds types that may be unsafe to load: {sorted(unknown)}. If you trust "
                "them, open it in Python, with the classifier's load(path, trusted=[...])"
            )
        if document.get("scikit-learn") != version("scikit-learn"):
            fault = f"needs scikit-learn {document.get('scikit-learn')}, with which it was saved"
    # The probe shows whether another version of scikit-learn reads a user's members rightly.
    with reading(path, fault), warnings.catch_warnings():
        objects: Any = {"fitted": [], "given": None}
        if packed is not None:
            from sklearn.exceptions import InconsistentVersionWarning

            warnings.simplefilter("ignore", InconsistentVersionWarning)
            objects = skops.io.loads(packed, trusted=[*_TRUSTED, *trusted])
        model = _model(document, archive, objects["fitted"])
        probe, expected = (np.array(document["probe"][k], float) for k in ("inputs", "scores"))
        if not np.allclose(_scores(model, probe), expected, rtol=0, atol=1e-5):
            raise ValueError("its members do not score as they did")
        saved = read_saved(document, model)
        return saved._replace(parameters={**saved.parameters, "members": objects["given"]})


def _opened(file: Any) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(file)
    integer("its unpacked size", sum(each.file_size for each in archive.infolist()), 0, MAX_BYTES)
    return archive


def _model(document: Mapping[str, Any], archive: zipfile.ZipFile, others: list[Any]) -> Ensemble:
    features, classes = read_columns(document)
    stored = document["inputs"]
    flagged = tuple(integer("a flag", each, 0, len(features) - 1) for each in stored["flagged"])
    columns = width(features) + len(flagged)
    centres, widths, gains, offsets = (_array(stored, name, columns) for name in _SCALES)
    rotation = _array(stored, "rotation", columns, len(stored["rotation"][0]))
    members = []
    for each in document["members"]:
        seen = integer("a member's width", each["width"], 1, sum(rotation.shape))
        fitted = [stored_members.read(own, archive, others, seen) for own in each["estimators"]]
        members.append(Member(str(each["name"]), fitted, seen))

    def places(stored: list[int]) -> list[int]:
        integer("the size of a subset", len(stored), 1)
        return [integer("a member's place", each, 0, len(members) - 1) for each in stored]

    return Ensemble(
        inputs=Inputs(features, flagged, centres, widths, gains, offsets, rotation),
        classes=classes,
        priors=_array(document, "priors", len(classes)),
        members=members,
        details=dict(document["details"]),
        searches=[
            SubsetSearch(
                str(each["name"]),
                places(each["members"]),
                [(int(count), float(auc)) for count, auc in each["history"]],
            )
            for each in document["searches"]
        ],
        chosen=places(document["chosen"]),
        verdict=str(document["verdict"]),
        calibration=Calibration(
            finite("the slope", document["calibration"]["slope"]),
            _array(document["calibration"], "biases", len(classes)),
        ),
    )


def _array(stored: Mapping[str, Any], name: str, *shape: int) -> Floats:
    array = np.array(stored[name], dtype=float)
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"its {name} must be finite numbers of shape {shape}")
    return array


def _scores(model: Ensemble, probe: Floats) -> Floats:
    with one_thread():
        return np.array([each.scores(probe.astype(np.float32)) for each in model.members])
