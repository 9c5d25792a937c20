"""Rule models as versioned JSON. The manual's page on fuzzy rules describes the format."""

import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from metaheur.checks import choice, flag, integer, number
from metaheur.files import write_atomically
from metaheur_problems.classifiers.features import Feature
from metaheur_problems.classifiers.saved_model import (
    MAX_BYTES,
    Format,
    Saved,
    finite,
    read_columns,
    read_saved,
    reading,
    with_record,
)
from metaheur_problems.fuzzy.additive.model import AdditiveModel
from metaheur_problems.fuzzy.bgfs.mamdani import MamdaniModel
from metaheur_problems.fuzzy.rules import Condition, Rule, RuleModel
from metaheur_problems.fuzzy.sets import FuzzySet
from metaheur_problems.fuzzy.shapes import ARITY

FORMAT = Format("metaheur.fuzzy", 2, "fuzzy rule model")
MODELS = {"FuzzyRuleClassifier": AdditiveModel, "BGFSClassifier": MamdaniModel}


def save(saved: Saved[RuleModel], estimator: str, path: str | os.PathLike[str]) -> None:
    """Write a classifier."""
    model, sets = saved.model, saved.model.sets
    document = FORMAT.heading(estimator, saved, model.features, model.classes) | {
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
    document = with_record(document, saved.record)
    write_atomically(path, json.dumps(document, indent=1, allow_nan=False) + "\n")


def load(path: str | os.PathLike[str], models: Mapping[str, type[RuleModel]]) -> Saved[RuleModel]:
    """Read and check a file that `save` wrote for an estimator that `models` names."""
    integer(f"the size of {path} in bytes", Path(path).stat().st_size, 0, MAX_BYTES)
    document = FORMAT.parse(Path(path).read_bytes(), path, models)
    with reading(path):
        return read_saved(document, _model(document, models[document["estimator"]]))


def _model(document: Mapping[str, Any], model_type: type[RuleModel]) -> RuleModel:
    features, classes = read_columns(document)
    priors, biases = (tuple(finite(k, each) for each in document[k]) for k in ("priors", "biases"))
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
    if shape != "empty" and (shape == "category") != bool(features[feature].categories):
        raise ValueError(f"a {shape} set does not suit {features[feature].name!r}")
    return FuzzySet(feature, rank, str(stored["name"]), shape, parameters, _pair(stored["span"]))


def _spelled(numbers: tuple[float, ...]) -> list[float | str]:
    """JSON has no infinity, so it is written as text."""
    return [each if math.isfinite(each) else str(each) for each in numbers]


def _unspelled(value: Any) -> float:
    return float(value) if value in ("inf", "-inf") else number("a breakpoint", value)


def _pair(stored: Any) -> tuple[float, float]:
    low, high = map(_unspelled, stored)
    return low, high
