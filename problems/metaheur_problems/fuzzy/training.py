"""The training rows, in the form that the fuzzy searches work on."""

from typing import Any

import attrs
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from metaheur.arrays import Floats, Integers, Mask
from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.features import Feature
from metaheur_problems.classifiers.splits import effective_rows
from metaheur_problems.fuzzy.axis import Axis
from metaheur_problems.fuzzy.bayes_factors import log_bayes_factors

_MANY_BLANKS = 30


class Training(CodedTable):
    """A coded table with weights, and an axis for each feature.

    Where being empty says something, it is a value of its own, and NaN among the `values`.

    Attributes:
        frequencies: each row's share of the sample weight.
        weights: each row's share once that is multiplied by its class's `emphasis`.
        priors: each class's share of the weight.
    """

    def __init__(
        self,
        X: Any,
        y: ArrayLike,
        weights: Floats | None = None,
        emphasis: Floats | float = 1.0,
        **reading: Any,
    ) -> None:
        super().__init__(X, y, **reading)
        weights = np.ones(len(self.codes)) if weights is None else weights
        self.frequencies: Floats = weights / weights.sum()
        self.weights: Floats = weights * emphasis / (weights * emphasis).sum()
        self.priors = np.bincount(self.codes, self.weights)
        features, self.axes = list(self.features), []
        for index, values in enumerate(self.values):
            empty = self.blanks.get(index)
            tick_box = empty is not None and _is_tick_box(features[index], values[~empty])
            if empty is not None and not tick_box and self._informative(features[index], empty):
                features[index], values[empty] = attrs.evolve(features[index], fill=None), np.nan
            self.axes.append(Axis(index, features[index], values, tick_box))
        self.features = tuple(features)

    def _informative(self, feature: Feature, empty: Mask) -> bool:
        """A few empty numbers that say nothing of the class are best taken as the median."""
        if empty.all():
            return False
        if feature.categories is not None or empty.sum() >= _MANY_BLANKS:
            return True
        inside = np.bincount(self.codes, empty, len(self.counts)).astype(float)
        return bool(log_bayes_factors(inside[None], self.counts.astype(float))[0] > 1)

    @property
    def usable(self) -> bool:
        """Whether any column could go into a rule."""
        return any(axis.distinct > 1 or axis.crisp or axis.empty for axis in self.axes)

    def evidence(self, rows: Integers) -> float:
        """How many independent rows say as much of the classes as these do."""
        if self.groups is None:
            return len(rows)
        members = self.codes[rows] == np.arange(len(self.classes))[:, None]
        return effective_rows(members - members.mean(axis=1, keepdims=True), self.groups[rows])

    def sample(self, limit: int, rng: Generator) -> tuple[Integers, Floats]:
        """At most about `limit` rows, and weights under which each class keeps its share.

        A small class is kept whole, so that a rare one is not lost.
        """
        if len(self.codes) <= limit:
            return np.arange(len(self.codes)), self.weights
        sizes = np.sort(np.bincount(self.codes))
        left = limit - (sizes.cumsum() - sizes)
        quota = max(int((left // np.arange(len(sizes), 0, -1)).max()), 1)
        members = (np.flatnonzero(self.codes == code) for code in range(len(sizes)))
        rows = np.sort(np.concatenate([rng.permutation(each)[:quota] for each in members]))
        codes, weights = self.codes[rows], self.weights[rows]
        return rows, weights * (self.priors / np.bincount(codes, weights))[codes]


def _is_tick_box(feature: Feature, filled: Floats) -> bool:
    """Whether a column has one mark, such as 1 or "yes", so that an empty cell is its opposite."""
    mark = 1 if feature.categories is None else 0  # The first category's place.
    return bool((filled == mark).all())
