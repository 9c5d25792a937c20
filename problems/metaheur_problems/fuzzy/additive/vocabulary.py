"""The conditions that additive rules may use, and their degrees on the rows being searched."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from metaheur.arrays import Floats
from metaheur.checks import brief, number
from metaheur_problems.fuzzy.axis import Axis
from metaheur_problems.fuzzy.rules import Condition
from metaheur_problems.fuzzy.sets import FuzzySet, degrees
from metaheur_problems.fuzzy.shapes import TRAP, fuzzify

UserSets: TypeAlias = Mapping[str | int, Sequence[str] | Mapping[str, Any]]

LOW, MEDIUM, HIGH, NOT_LOW, NOT_HIGH = range(5)
START = np.array([0.02, 0.6, 0.4, 0.98])
"""The quantiles between which "low" falls, and then those between which "high" rises."""

MOST_FIXED_SETS = 20
_NAMES = ("low", "medium", "high")
_NARROWEST = 0.03
_INF = math.inf
_TRAPEZOIDS, _FIRST = np.full(3, TRAP), np.zeros(3, dtype=np.int64)


class Vocabulary:
    """Numbered terms. A tunable feature's first five run from `LOW` to `NOT_HIGH`.

    Attributes:
        features: each term's feature.
        sources: what each term looks at: a number for each category, for each column of numbers,
            and for each column's being empty.
        first: for each tunable feature, the number of its first term.
        quantiles: shape `(features, 4)`: where the tunable features' breakpoints stand.
        degrees: shape `(terms, rows)`.
        offered: which terms a rule may use.
    """

    def __init__(self, axes: Sequence[Axis], values: Floats, sets: Mapping[str, Any]) -> None:
        self.axes, self.values = axes, values
        self.first: dict[int, int] = {}
        self.quantiles = np.tile(START, (len(axes), 1))
        self._names: dict[int, Sequence[str]] = {}
        self._conditions: list[Condition] = []
        for axis in axes:
            self._conditions += self._terms(axis, sets.get(axis.name))
            for each in axis.empty:
                self._conditions += [Condition(axis.name, each), Condition(axis.name, each, True)]

        self.features = np.array([each.set.feature for each in self._conditions], dtype=int)
        keys = [
            (each.set.feature, each.set.rank if each.set.shape in ("category", "empty") else -1)
            for each in self._conditions
        ]
        self.sources = np.unique(np.reshape(keys, (-1, 2)), axis=0, return_inverse=True)[1].ravel()
        self.offered = np.array([bool(each.set.name) for each in self._conditions])
        self.degrees = degrees([each.set for each in self._conditions], values)
        negated = np.array([each.negated for each in self._conditions], dtype=bool)
        self.degrees[negated] = 1 - self.degrees[negated]
        for feature in self.first:
            self._fuzzify(feature)

    def place(self, quantiles: Floats) -> None:
        """Move the breakpoints as near to `quantiles` as keeps "low" below "high"."""
        begins = np.sort(quantiles[:, ::2].clip(0, 1 - _NARROWEST), axis=1)
        ends = np.maximum(np.sort(quantiles[:, 1::2].clip(0, 1), axis=1), begins + _NARROWEST)
        placed = np.stack((begins, ends), axis=2).reshape(-1, 4)
        moved = np.flatnonzero((placed != self.quantiles).any(axis=1))
        self.quantiles = placed
        for feature in moved.tolist():
            self._fuzzify(feature)

    def conditions(self, terms: Sequence[int]) -> tuple[Condition, ...]:
        """These terms as they will be printed, with their breakpoints rounded."""
        return tuple(
            self._tuned(self.axes[feature])[term - self.first[feature]]
            if self.tunable(term)
            else self._conditions[term]
            for term, feature in zip(terms, self.features[list(terms)].tolist(), strict=True)
        )

    def tunable(self, term: int) -> bool:
        """Whether a term has breakpoints that may move."""
        first = self.first.get(self.features.item(term))
        return first is not None and term - first <= NOT_HIGH

    def _terms(self, axis: Axis, given: Any) -> list[Condition]:
        if given is not None and not axis.distinct:
            raise ValueError(f"sets names {axis.name!r}, whose terms are its categories")
        if isinstance(given, Mapping):
            sets = _fixed(axis, given)
        elif axis.distinct > 2 or (axis.distinct == 2 and given is not None):
            self.first[axis.index] = len(self._conditions)
            self._names[axis.index] = _three_names(axis, given)
            return self._tuned(axis)
        elif axis.distinct == 2:
            sets = _fixed(axis, dict(zip(axis.end_names, axis.span, strict=True)))
        else:
            sets = list(axis.crisp)
        # Of two sets, each is the other's negation.
        negations = [False] if len(sets) == 2 and not axis.empty else [False, True]
        return [Condition(axis.name, each, negated) for negated in negations for each in sets]

    def _tuned(self, axis: Axis) -> list[Condition]:
        a, b, c, d = axis.at(self.quantiles[axis.index]).tolist()
        decimals = axis.decimals(min(b - a, d - c))
        a, b, c, d = (round(knot, decimals) + 0.0 for knot in (a, b, c, d))
        middle = a, b, c, d
        if b > c:  # The edges cross below 1. The triangle is the same but for a factor.
            peak = round(a + (d - a) * (b - a) / (b - a + d - c), decimals)
            middle = a, peak, peak, d
        knots = (-_INF, -_INF, a, b), middle, (c, d, _INF, _INF)
        low, medium, high = (
            FuzzySet(axis.index, rank, name, "trapmf", knots[rank])
            for rank, name in enumerate(self._names[axis.index])
        )
        plain = [Condition(axis.name, each) for each in (low, medium, high)]
        return plain + [Condition(axis.name, each, negated=True) for each in (low, high)]

    def _fuzzify(self, feature: int) -> None:
        a, b, c, d = self.axes[feature].at(self.quantiles[feature]).tolist()
        knots = (-_INF, -_INF, a, b), (a, b, c, d), (c, d, _INF, _INF)
        own = self.degrees[self.first[feature] :][:5]
        parameters = np.array([(*each, -_INF, _INF) for each in knots])
        fuzzify(self.values[feature : feature + 1], _FIRST, _TRAPEZOIDS, parameters, own[:3])
        np.subtract(1, own[LOW : HIGH + 1 : HIGH], out=own[NOT_LOW:])


def _three_names(axis: Axis, given: Any) -> Sequence[str]:
    """The names of the low, medium and high set. With no name, the medium one is not offered."""
    names = _NAMES if given is None else given
    if (
        not isinstance(names, list | tuple)
        or not all(isinstance(name, str) and name for name in names)
        or len(set(names)) != len(names)
        or len(names) not in (2, 3)
    ):
        raise ValueError(
            f"the sets of {axis.name!r} must be two or three different names, from low to high, "
            f"or a dict from names to values, not {brief(given)}"
        )
    return names if len(names) == 3 else (names[0], "", names[1])


def _fixed(axis: Axis, cores: Mapping[str, Any]) -> list[FuzzySet]:
    """Sets that are wholly true at a value or over a range, and fade towards their neighbours."""
    spans = {}
    for name, core in cores.items():
        ends = tuple(core) if isinstance(core, list | tuple) and len(core) == 2 else (core, core)
        spans[str(name)] = [number(f"the set {name!r} of {axis.name!r}", end) for end in ends]
    ordered = sorted(spans, key=spans.__getitem__)
    knots = [end for name in ordered for end in spans[name]]
    if (
        not 2 <= len(spans) <= MOST_FIXED_SETS
        or not all(spans)
        or not np.isfinite(knots[1:-1]).all()
        or any(a > b or (a == b and place % 2) for place, (a, b) in enumerate(pairwise(knots)))
    ):
        raise ValueError(
            f"{axis.name!r} needs 2 to {MOST_FIXED_SETS} named sets, each wholly true at a value "
            f"or over (from, to), with a gap between neighbours, not {brief(cores)}"
        )
    knots = [-_INF, -_INF, *knots[1:-1], _INF, _INF]
    return [
        FuzzySet(axis.index, rank, name, "trapmf", tuple(knots[2 * rank : 2 * rank + 4]))
        for rank, name in enumerate(ordered)
    ]
