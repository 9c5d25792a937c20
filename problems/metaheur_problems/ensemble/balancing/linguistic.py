"""The EGFNM paper's three filters."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from metaheur.arrays import Floats, Integers, Mask
from metaheur.checks import brief, number
from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.distinct_rows import distinct_rows
from metaheur_problems.classifiers.features import Feature
from metaheur_problems.ensemble.balancing.sampler import Sampler

TERMS = ("very low", "low", "medium", "high", "very high")
_FEWEST_CONTINUOUS_VALUES = 11


class LinguisticFilter(Sampler):
    """Drop impossible rows, and then the commonest class's outliers and unusual combinations.

    Args:
        ranges: the least and greatest possible value of some columns, by name or place. A row of
            any class outside them is dropped. An empty cell is not outside.
        deviations: how many standard deviations a value may lie below and above its column's
            mean. Only columns of more than ten different numbers are judged.
        coverage: the most frequent combinations of terms are kept until they cover this share of
            the rows. Those as frequent as the last are kept too.
        max_removed: the most of the commonest class that the last two filters may drop together.
            The combinations have the first claim, and the deviations widen to fit in the rest.

    Attributes:
        table_: the paper's Table 2: each combination of terms, the most frequent first, with its
            `frequency` and whether it is `kept`.
        removed_: how many rows each filter dropped.
    """

    def __init__(
        self,
        ranges: Mapping[Hashable, tuple[float, float]] | None = None,
        *,
        deviations: tuple[float, float] = (1.0, 3.0),
        coverage: float = 0.95,
        max_removed: float = 0.06,
    ) -> None:
        self.ranges = ranges
        self.deviations = deviations
        self.coverage = coverage
        self.max_removed = max_removed

    def select(self, table: CodedTable) -> Integers:
        cap = number("max_removed", self.max_removed, 0, 0.99)
        unusual = min(1 - number("coverage", self.coverage, 0, 1), cap)
        kept = self._possible(table)
        rows = np.flatnonzero(kept & (table.codes == table.counts.argmax()))
        typical = rows[
            self._typical(table.values[:, rows], table, int((cap - unusual) * len(rows)))
        ]
        usual = typical[self._usual(table.values[:, typical], table, int(unusual * len(typical)))]
        self.removed_ = {
            "range": int(np.count_nonzero(~kept)),
            "deviation": len(rows) - len(typical),
            "combination": len(typical) - len(usual),
        }
        kept[rows], kept[usual] = False, True
        return np.flatnonzero(kept)

    def named_columns(self) -> list[Any]:
        if not isinstance(self.ranges, Mapping | None):
            raise TypeError(f"ranges must map columns to (low, high), not {brief(self.ranges)}")
        return list(self.ranges or ())

    def _possible(self, table: CodedTable) -> Mask:
        places = {each.name: place for place, each in enumerate(table.features)}
        kept = np.ones(len(table.codes), dtype=bool)
        for name, limits in (self.ranges or {}).items():
            place = places[table.name_of(name)]
            low, high = _pair(f"the range of {name!r}", limits, -np.inf)
            if table.features[place].categories is not None or low > high:
                raise ValueError(f"the range of {name!r} needs numbers, and low before high")
            values = table.values[place]
            kept &= (low <= values) & (values <= high) | table.blanks.get(place, False)
        for label in table.classes[np.bincount(table.codes, kept) == 0].tolist():
            raise ValueError(f"the ranges leave no row of the class {label!r}")
        return kept

    def _typical(self, values: Floats, table: CodedTable, most_dropped: int) -> Mask:
        below, above = _pair("deviations", self.deviations, 1e-9)
        excess = np.zeros(values.shape[1])
        for feature, column in zip(table.features, values, strict=True):
            if feature.categories is None and len(pd.unique(column)) >= _FEWEST_CONTINUOUS_VALUES:
                centred = (column - column.mean()) / np.ptp(column)
                centred /= centred.std()
                excess = np.maximum(excess, np.maximum(-centred / below, centred / above))
        return np.asarray(excess <= max(1, -np.partition(-excess, most_dropped)[most_dropped]))

    def _usual(self, values: Floats, table: CodedTable, most_dropped: int) -> Mask:
        terms = list(map(_terms, table.features, values))
        examples, places = distinct_rows(np.array([each.codes for each in terms]).T)
        frequencies = np.bincount(places)
        order = np.argsort(-frequencies, kind="stable")
        last = order[np.searchsorted(frequencies[order].cumsum(), len(places) - most_dropped)]
        kept = frequencies >= frequencies[last]
        columns = [*(each[examples[order]] for each in terms), frequencies[order], kept[order]]
        self.table_ = pd.DataFrame(
            dict(enumerate(columns)), index=pd.RangeIndex(1, len(order) + 1, name="rank")
        ).set_axis([*(each.name for each in table.features), "frequency", "kept"], axis=1)
        return np.asarray(kept[places])


def _terms(feature: Feature, column: Floats) -> "pd.Categorical[Any]":
    """A category or a two-valued number as it is, and any other number's fifth of the range."""
    if feature.categories is not None:
        return pd.Categorical.from_codes(column.astype(int), pd.Index(feature.categories))
    low, high = column.min(), column.max()
    if ((column == low) | (column == high)).all():
        return pd.Categorical(column)
    fifths = ((column - low) * len(TERMS) / (high - low)).astype(int).clip(max=len(TERMS) - 1)
    return pd.Categorical.from_codes(fifths, pd.Index(TERMS), ordered=True)


def _pair(name: str, given: object, least: float) -> tuple[float, float]:
    if not isinstance(given, tuple | list | np.ndarray) or len(given) != 2:
        raise TypeError(f"{name} must be two numbers, not {brief(given)}")
    return number(name, given[0], least), number(name, given[1], least)
