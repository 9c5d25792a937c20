"""Rule models as versioned JSON. The manual's page on fuzzy rules describes the format."""

import ast
import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from metaheur.checks import choice, flag, integer, number
from metaheur_problems.files import write_atomically
from metaheur_problems.fuzzy.rules import Condition, Rule, RuleModel
from metaheur_problems.fuzzy.sets import FuzzySet
from metaheur_problems.fuzzy.shapes import ARITY
from metaheur_problems.tables.features import Feature

FORMAT, VERSION = "metaheur.fuzzy", 1
MAX_BYTES = 100_000_000
_LABEL_TYPES = {"b": bool, "i": np.int64, "u": np.uint64, "f": float, "U": str, "O": object}


class Saved(NamedTuple):
    """A fitted classifier's contents. `named` says whether its columns had names."""

    model: RuleModel
    parameters: Mapping[str, Any]
    named: bool


def save(saved: Saved, estimator: str, path: str | os.PathLike[str]) -> None:
    """Write a classifier. A parameter that is no Python literal, such as an object, is left out."""
    model, sets, labels = saved.model, saved.model.sets, saved.model.classes.tolist()
    if not all(isinstance(label, str | int | float) for label in labels) or (
        model.classes.dtype.kind not in _LABEL_TYPES
    ):
        raise TypeError(f"labels must be text or numbers to be saved, unlike {labels[0]!r}")
    document = {
        "format": FORMAT,
        "version": VERSION,
        "estimator": estimator,
        "parameters": {k: text for k, v in saved.parameters.items() if (text := _literal(v))},
        "named": saved.named,
        "features": [attrs.asdict(each) for each in model.features],
        "classes": labels,
        "class_type": model.classes.dtype.kind,
        "priors": model.priors,
        "biases": model.biases,
        "sets": [
            attrs.asdict(each)
            | {"parameters": _spelled(each.parameters), "span": _spelled(each.span)}
            for each in sets
        ],
        "rules": [
            attrs.asdict(rule, recurse=False)
            | {
                "conditions": [
                    {"set": sets.index(c.set), "negated": c.negated} for c in rule.conditions
                ]
            }
            for rule in model.rules
        ],
    }
    write_atomically(path, json.dumps(document, indent=1, allow_nan=False) + "\n")


def load(path: str | os.PathLike[str], estimator: str, model_type: type[RuleModel]) -> Saved:
    """Read and check a file that `save` wrote for the same kind of estimator."""
    integer(f"the size of {path} in bytes", Path(path).stat().st_size, 0, MAX_BYTES)
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not a saved model, or is damaged: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} is not a saved fuzzy rule model")
    if document.get("version") != VERSION:
        raise ValueError(
            f"{path} has format version {document.get('version')!r}, but this metaheur reads "
            f"version {VERSION}; upgrade metaheur"
        )
    if document.get("estimator") != estimator:
        raise ValueError(f"{path} holds a {document.get('estimator')}; load it with that class")
    try:
        parameters = {k: ast.literal_eval(text) for k, text in document["parameters"].items()}
        return Saved(_model(document, model_type), parameters, flag("named", document["named"]))
    except KeyError as error:
        raise ValueError(f"{path} is damaged: {error} is missing") from None
    except (
        ValueError,
        TypeError,
        AttributeError,
        SyntaxError,
        OverflowError,
        RecursionError,
        MemoryError,
    ) as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def _model(document: Mapping[str, Any], model_type: type[RuleModel]) -> RuleModel:
    features = tuple(
        Feature(
            str(each["name"]),
            _finite("a fill", each["fill"]),
            _pair(each["span"]),
            None if each["categories"] is None else tuple(map(str, each["categories"])),
        )
        for each in document["features"]
    )
    classes: NDArray[Any] = np.array(
        document["classes"], choice("class type", document["class_type"], _LABEL_TYPES)
    )
    priors, biases = (tuple(_finite(k, each) for each in document[k]) for k in ("priors", "biases"))
    if classes.ndim != 1 or not 2 <= len(set(classes)) == len(classes) == len(priors):
        raise ValueError("it needs different classes, with a prior for each")
    if len(biases) != len(classes) * model_type.biased:
        raise ValueError(f"it has {len(biases)} biases for {len(classes)} classes")
    sets = [_set(each, features) for each in document["sets"]]
    rules = []
    for each in document["rules"]:
        conditions = []
        for condition in each["conditions"]:
            own = sets[integer("a condition's set", condition["set"], 0, len(sets) - 1)]
            negated = flag("negated", condition["negated"])
            conditions.append(Condition(features[own.feature].name, own, negated))
        if not conditions or each["label"] not in document["classes"]:
            raise ValueError("a rule has no conditions, or an unknown label")
        choice("connective", each["connective"], {"AND": 0, "OR": 1})
        numbers = {k: number(k, each[k], 0, 1e6) for k in ("weight", "support", "confidence")}
        rules.append(
            Rule(tuple(conditions), each["label"], connective=each["connective"], **numbers)
        )
    return model_type(features, classes, priors, tuple(rules), biases)


def _set(stored: Mapping[str, Any], features: tuple[Feature, ...]) -> FuzzySet:
    feature = integer("a set's feature", stored["feature"], 0, len(features) - 1)
    parameters = tuple(map(_unspelled, stored["parameters"]))
    shape, rank = stored["shape"], integer("a set's rank", stored["rank"], 0)
    if len(parameters) != choice("shape", shape, ARITY):
        raise ValueError(f"{shape} has {ARITY[shape]} parameters, not {len(parameters)}")
    if (shape == "category") != bool(features[feature].categories):
        raise ValueError(f"a {shape} set does not suit {features[feature].name!r}")
    return FuzzySet(feature, rank, str(stored["name"]), shape, parameters, _pair(stored["span"]))


def _literal(value: Any) -> str | None:
    with np.printoptions(legacy="1.25"):  # So that NumPy's numbers are written as plain ones.
        text = repr(value)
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


def _spelled(numbers: tuple[float, ...]) -> list[float | str]:
    """JSON has no infinity, so it is written as text."""
    return [each if math.isfinite(each) else str(each) for each in numbers]


def _unspelled(value: Any) -> float:
    return float(value) if value in ("inf", "-inf") else number("a breakpoint", value)


def _pair(stored: Any) -> tuple[float, float]:
    low, high = map(_unspelled, stored)
    return low, high


def _finite(name: str, value: Any) -> float:
    return number(name, value, -1e300, 1e300)
