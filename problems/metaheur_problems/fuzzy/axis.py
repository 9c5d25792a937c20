"""A feature's training values, as the scale on which its sets are placed."""

import math

import numpy as np

from metaheur.arrays import Floats
from metaheur_problems.classifiers.features import Feature
from metaheur_problems.fuzzy.sets import FuzzySet

_LEVELS = np.linspace(0, 1, 101)
_FAR = 20
_LAST_RANK = 1000


class Axis:
    """One feature.

    Attributes:
        span: its range, without far outliers.
        distinct: how many different numbers it has; 0 if it is categorical.
        crisp: a set for each of its categories.
        empty: the set of its empty cells, if they are a value of their own.
        end_names: what its least and greatest value are called, if it has no others.
    """

    def __init__(
        self, index: int, feature: Feature, values: Floats, tick_box: bool = False
    ) -> None:
        self.index, self.name = index, feature.name
        self.empty: tuple[FuzzySet, ...] = ()
        if feature.fill is None:
            name = "an empty cell" if "empty" in (feature.categories or ()) else "empty"
            self.empty = (FuzzySet(index, _LAST_RANK, name, "empty", ()),)
            values = values[~np.isnan(values)]
        distinct = np.unique(values)
        # A far outlier, such as 9999 for "unknown", would stretch the scale for all the rest.
        low, high = np.quantile(values, [0.05, 0.95], method="nearest")
        if reach := _FAR * (high - low):
            distinct = distinct[(distinct >= low - reach) & (distinct <= high + reach)]
        self.span = float(distinct[0]), float(distinct[-1])
        self.end_names = [repr(end).removesuffix(".0") for end in self.span]
        if tick_box:
            self.end_names[0] = "empty"
        values = values.clip(*self.span)
        self.distinct = len(distinct) if feature.categories is None else 0
        self.crisp = tuple(
            FuzzySet(index, code, name, "category", (float(code),))
            for code, name in enumerate(feature.categories or ())
        )
        # The quantiles of the distinct values keep the scale rising through a run of equal ones.
        self._scale = (np.quantile(values, _LEVELS) + np.quantile(distinct, _LEVELS)) / 2

    def at(self, quantiles: Floats) -> Floats:
        """The feature's values at these quantiles."""
        return np.asarray(np.interp(quantiles, _LEVELS, self._scale))

    def decimals(self, edge: float) -> int:
        """The decimals that place a breakpoint to within a twentieth of an `edge` of that width."""
        return 1 - math.floor(math.log10(max(edge, 1e-13 * max(map(abs, self.span)), 1e-300)))
