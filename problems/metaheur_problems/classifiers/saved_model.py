"""The part of a saved classifier's JSON that every format shares."""

import ast
import hashlib
import json
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import MappingProxyType
from typing import Any, Generic, NamedTuple, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from metaheur.checks import choice, flag, integer, number
from metaheur_problems.classifiers.features import Feature

MAX_BYTES = 100_000_000
_LABEL_TYPES = {"b": bool, "i": np.int64, "u": np.uint64, "f": float, "U": str, "O": object}

Model = TypeVar("Model")


class Saved(NamedTuple, Generic[Model]):
    """A fitted classifier's contents. `named` says whether its columns had names.

    `columns` are all of the training table's, and `left_out` says why some were not learnt from.
    `record` is JSON to write beside the model, of which the classifier itself needs nothing.
    `document` is all of the JSON that it was loaded from.
    """

    model: Model
    parameters: Mapping[str, Any]
    named: bool
    columns: list[str]
    left_out: dict[str, str]
    record: Mapping[str, Any] | None = None
    document: Mapping[str, Any] = MappingProxyType({})


class Format(NamedTuple):
    """A file format's name and version, and what it holds, in words."""

    name: str
    version: int
    holds: str

    def heading(
        self, estimator: str, saved: Saved[Any], features: Sequence[Feature], classes: NDArray[Any]
    ) -> dict[str, Any]:
        """A document's first fields. A parameter that is no Python literal is left out."""
        labels = classes.tolist()
        plain = all(isinstance(label, str | int | float) for label in labels)
        if not plain or classes.dtype.kind not in _LABEL_TYPES:
            raise TypeError(f"labels must be text or numbers to be saved, unlike {labels[0]!r}")
        return {
            "format": self.name,
            "version": self.version,
            "estimator": estimator,
            "parameters": {k: text for k, v in saved.parameters.items() if (text := _literal(v))},
            "named": saved.named,
            "columns": saved.columns,
            "left_out": saved.left_out,
            "features": [attrs.asdict(each) for each in features],
            "classes": labels,
            "class_type": classes.dtype.kind,
        }

    def parse(self, content: bytes, path: object, estimators: Collection[str]) -> dict[str, Any]:
        """The document, if it is in this format and holds one of these `estimators`."""
        with reading(path, "is not a saved model, or is damaged"):
            document = json.loads(content)
        if not isinstance(document, dict) or document.get("format") != self.name:
            raise ValueError(f"{path} is not a saved {self.holds}")
        if document.get("version") not in range(1, self.version + 1):
            raise ValueError(
                f"{path} has format version {document.get('version')!r}, but this metaheur reads "
                f"up to version {self.version}; upgrade metaheur"
            )
        if len(estimators) > 1:  # The caller has no class in mind.
            with reading(path):
                choice("estimator", document["estimator"], dict.fromkeys(sorted(estimators)))
        if str(document.get("estimator")) not in estimators:
            raise ValueError(f"{path} holds a {document.get('estimator')}; load it with that class")
        return document


def with_record(document: dict[str, Any], record: Mapping[str, Any] | None) -> dict[str, Any]:
    """A finished document with its record, if it has one, and a digest that ties the two."""
    if record is None:
        return document
    recorded = document | {"record": record}
    return recorded | {"digest": _digest(recorded)}


def read_record(document: Mapping[str, Any]) -> dict[str, Any] | None:
    """The record, if there is one. Its measures would be untrue of a model that was changed."""
    if "record" not in document:
        return None
    if document["digest"] != _digest({k: v for k, v in document.items() if k != "digest"}):
        raise ValueError("it was changed after `metaheur fit` wrote it; fit it again")
    return dict(document["record"])


@contextmanager
def reading(path: object, fault: str = "is damaged") -> Iterator[None]:
    """Report whatever goes wrong with a document's contents as the `fault`."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{path} {fault}: {error} is missing") from None
    except Exception as error:
        raise ValueError(f"{path} {fault}: {error}") from None


def read_saved(document: Mapping[str, Any], model: Any) -> Saved[Any]:
    """`model` with the heading's parameters."""
    parameters = {k: ast.literal_eval(text) for k, text in document["parameters"].items()}
    current = _upgraded(document)
    columns = list(map(str, current["columns"]))
    if any(columns[each.place] != each.name for each in model.features):
        raise ValueError("its features are not among its columns")
    left_out = {str(name): str(why) for name, why in current["left_out"].items()}
    named = flag("named", document["named"])
    return Saved(model, parameters, named, columns, left_out, None, document)


def read_columns(document: Mapping[str, Any]) -> tuple[tuple[Feature, ...], NDArray[Any]]:
    """The heading's features and classes."""
    features = tuple(
        Feature(
            str(each["name"]),
            integer("a feature's place", each["place"], 0),
            None if each["fill"] is None else finite("a fill", each["fill"]),
            (finite("a span", each["span"][0]), finite("a span", each["span"][1])),
            None if each["categories"] is None else tuple(map(str, each["categories"])),
            each["decimal"] and choice("decimal mark", each["decimal"], {".": ".", ",": ","}),
        )
        for each in _upgraded(document)["features"]
    )
    kind = choice("class type", document["class_type"], _LABEL_TYPES)
    classes: NDArray[Any] = np.array(document["classes"], kind)
    if classes.ndim != 1 or not 2 <= len(set(classes)) == len(classes) == len(document["priors"]):
        raise ValueError("it needs different classes, with a prior for each")
    return features, classes


def finite(name: str, value: Any) -> float:
    """A stored number, checked."""
    return number(name, value, -1e300, 1e300)


def _upgraded(document: Mapping[str, Any]) -> Mapping[str, Any]:
    """The heading in the current version. In version 1, every column was a feature."""
    if document["version"] > 1:
        return document
    features = [f | {"place": p, "decimal": "."} for p, f in enumerate(document["features"])]
    columns = [each["name"] for each in features]
    return {**document, "features": features, "columns": columns, "left_out": {}}


def _digest(document: Mapping[str, Any]) -> str:
    """A hash of the values, whatever the spacing and the order of keys, and with 1 as 1.0."""
    values = json.loads(json.dumps(document, default=np.ndarray.tolist), parse_int=float)
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def _literal(value: Any) -> str | None:
    with np.printoptions(legacy="1.25"):  # So that NumPy's numbers are written as plain ones.
        text = repr(np.asarray(value).tolist() if isinstance(value, range | np.ndarray) else value)
    try:
        tree = _Infinities().visit(ast.parse(text, mode="eval"))
        ast.literal_eval(tree)
    except (ValueError, SyntaxError):
        return None
    return ast.unparse(tree)


class _Infinities(ast.NodeTransformer):
    """`inf` is a name rather than a literal. As a constant, it is written 1e309."""

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(math.inf) if node.id == "inf" else node
