"""A Mamdani model as a MATLAB Fuzzy Logic Toolbox `.fis` file."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from metaheur.arrays import Floats
from metaheur_problems.fuzzy.bgfs.mamdani import OUTPUT_SETS, MamdaniModel
from metaheur_problems.fuzzy.sets import FuzzySet, degrees

Term = tuple[str, str, Sequence[float]]


class Input(NamedTuple):
    """An input of the file, and the sets that are defined on it.

    The format has no empty cell. Where that is a value of a feature's, each of its sets has an
    input of its own, which takes the set's degree.
    """

    name: str
    feature: int
    sets: list[FuzzySet]
    span: tuple[float, float]
    takes_degree: bool = False


def fis_text(model: MamdaniModel, name: str) -> str:
    """The inputs, in the order of their features, and one output for each class."""
    inputs = list(_inputs(model))
    places = {s: (i, n) for i, each in enumerate(inputs) for n, s in enumerate(each.sets, 1)}
    lines = [
        "[System]",
        f"Name='{_names([name])[0]}'",
        "Type='mamdani'",
        "Version=2.0",
        f"NumInputs={len(inputs)}",
        f"NumOutputs={len(model.classes)}",
        f"NumRules={len(model.rules)}",
        "AndMethod='min'",
        "OrMethod='max'",
        "ImpMethod='min'",
        "AggMethod='max'",
        "DefuzzMethod='centroid'",
    ]
    names = _names([*(each.name for each in inputs), *(f"is_{c}" for c in model.classes)])
    for index, each in enumerate(inputs):
        low, high = each.span
        high = high if high > low else low + max(abs(low), 1)
        terms = [_term(own, high - low) for own in each.sets]
        if each.takes_degree:
            terms = [(each.sets[0].name, "trimf", (0, 1, 2))]
        everything = "any", "trapmf", (2 * low - high, low, high, 2 * high - low)
        lines += _variable(f"Input{index + 1}", names[index], (low, high), terms or [everything])
    answers = [(answer, "trimf", knots) for answer, knots in OUTPUT_SETS.items()]
    for index, output in enumerate(names[len(inputs) :]):
        lines += _variable(f"Output{index + 1}", output, (-0.5, 1.5), answers)

    lines += ["", "[Rules]"]
    for rule, code in zip(model.rules, model.codes, strict=True):
        numbers = dict(places[each.set] for each in rule.conditions)
        chosen = [numbers.get(index, 0) for index in range(len(inputs))]
        outputs = [2 if other == code else 1 for other in range(len(model.classes))]
        connective = 1 if rule.connective == "AND" else 2
        lines.append(f"{_numbers(chosen)}, {_numbers(outputs)} ({rule.weight:g}) : {connective}")
    return "\n".join(lines) + "\n"


def fis_inputs(model: MamdaniModel, values: Floats) -> Floats:
    """Rows by inputs, limited to the training range, as `evalfis` must be given them."""
    columns = [
        degrees(each.sets, values)[0]
        if each.takes_degree
        else values[each.feature].clip(*each.span)
        for each in _inputs(model)
    ]
    return np.nan_to_num(columns).astype(float).T  # No rule reads what is still empty.


def _inputs(model: MamdaniModel) -> Iterator[Input]:
    for index, feature in enumerate(model.features):
        sets = [each for each in model.sets if each.feature == index]
        if feature.fill is None and sets:
            for each in sets:
                yield Input(f"{feature.name} is {each.name}", index, [each], (0, 1), True)
        else:
            limited = sets and feature.categories is None
            yield Input(feature.name, index, sets, sets[0].span if limited else feature.span)


def _term(own: FuzzySet, width: float) -> Term:
    if own.shape == "category":
        return own.name, "trimf", (own.rank - 0.5, own.rank, own.rank + 0.5)
    parameters = list(own.parameters)
    # An end set's upright outer edge moves beyond the range, since Octave's toolkit refuses it.
    if own.shape == "trapmf":
        parameters[0] -= width * (parameters[0] == parameters[1])
        parameters[3] += width * (parameters[2] == parameters[3])
    return own.name, own.shape, parameters


def _variable(
    section: str, name: str, span: Sequence[float], terms: Sequence[Term]
) -> Iterator[str]:
    yield from ("", f"[{section}]", f"Name='{name}'", f"Range=[{_numbers(span)}]")
    yield f"NumMFs={len(terms)}"
    names = _names([term[0] for term in terms])
    for index, (_, shape, parameters) in enumerate(terms):
        yield f"MF{index + 1}='{names[index]}':'{shape}',[{_numbers(parameters)}]"


def _numbers(numbers: Sequence[float]) -> str:
    return " ".join(repr(float(each)).removesuffix(".0") for each in numbers)


def _names(given: Sequence[str]) -> list[str]:
    """Distinct names of letters, digits and underscores, which the format needs no escape for."""
    names: dict[str, None] = {}
    for each in given:
        name = re.sub(r"\W", "_", each, flags=re.ASCII) or "_"
        while name in names:
            name += "_"
        names[name] = None
    return list(names)
