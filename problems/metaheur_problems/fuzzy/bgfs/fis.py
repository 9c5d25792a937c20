"""A Mamdani model as a MATLAB Fuzzy Logic Toolbox `.fis` file."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from metaheur.arrays import Floats
from metaheur_problems.fuzzy.bgfs.mamdani import OUTPUT_SETS, MamdaniModel
from metaheur_problems.fuzzy.sets import FuzzySet

Term = tuple[str, str, Sequence[float]]


def fis_text(model: MamdaniModel, name: str) -> str:
    """One input for each feature, in order, and one output for each class."""
    used = model.sets
    sets = [
        [each for each in used if each.feature == index] for index in range(len(model.features))
    ]
    lines = [
        "[System]",
        f"Name='{_names([name])[0]}'",
        "Type='mamdani'",
        "Version=2.0",
        f"NumInputs={len(sets)}",
        f"NumOutputs={len(model.classes)}",
        f"NumRules={len(model.rules)}",
        "AndMethod='min'",
        "OrMethod='max'",
        "ImpMethod='min'",
        "AggMethod='max'",
        "DefuzzMethod='centroid'",
    ]
    names = _names([*(each.name for each in model.features), *(f"is_{c}" for c in model.classes)])
    spans = _spans(model)
    for index, own in enumerate(sets):
        low, high = spans[index]
        high = high if high > low else low + max(abs(low), 1)
        everything = "any", "trapmf", (2 * low - high, low, high, 2 * high - low)
        terms = [_term(each, high - low) for each in own] or [everything]
        lines += _variable(f"Input{index + 1}", names[index], (low, high), terms)
    answers = [(answer, "trimf", knots) for answer, knots in OUTPUT_SETS.items()]
    for index, output in enumerate(names[len(sets) :]):
        lines += _variable(f"Output{index + 1}", output, (-0.5, 1.5), answers)

    lines += ["", "[Rules]"]
    for rule, code in zip(model.rules, model.codes, strict=True):
        inputs = [0] * len(sets)
        for each in rule.conditions:
            inputs[each.set.feature] = sets[each.set.feature].index(each.set) + 1
        outputs = [2 if other == code else 1 for other in range(len(model.classes))]
        connective = 1 if rule.connective == "AND" else 2
        lines.append(f"{_numbers(inputs)}, {_numbers(outputs)} ({rule.weight:g}) : {connective}")
    return "\n".join(lines) + "\n"


def fis_inputs(model: MamdaniModel, values: Floats) -> Floats:
    """Rows by features, limited to the training range, as `evalfis` must be given them."""
    low, high = np.array(_spans(model)).T
    return values.T.clip(low, high)


def _spans(model: MamdaniModel) -> list[tuple[float, float]]:
    limited = {each.feature: each.span for each in model.sets if each.shape != "category"}
    return [limited.get(index, feature.span) for index, feature in enumerate(model.features)]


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
