"""The training rows, in the form that the fuzzy searches work on."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from metaheur.arrays import Floats, Integers
from metaheur_problems.fuzzy.axis import Axis
from metaheur_problems.tables.coded import CodedTable


class Training(CodedTable):
    """A coded table with weights, and an axis for each feature.

    Attributes:
        frequencies: each row's share of the sample weight.
        weights: each row's share once that is multiplied by its class's `emphasis`.
        priors: each class's share of the weight.
    """

    def __init__(
        self, X: Any, y: ArrayLike, weights: Floats | None = None, emphasis: Floats | float = 1.0
    ) -> None:
        super().__init__(X, y)
        weights = np.ones(len(self.codes)) if weights is None else weights
        self.frequencies: Floats = weights / weights.sum()
        self.weights: Floats = weights * emphasis / (weights * emphasis).sum()
        self.priors = np.bincount(self.codes, self.weights)
        self.axes = [
            Axis(index, each, self.values[index]) for index, each in enumerate(self.features)
        ]

    @property
    def usable(self) -> bool:
        """Whether any column could go into a rule."""
        return any(axis.distinct > 1 or axis.crisp for axis in self.axes)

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
