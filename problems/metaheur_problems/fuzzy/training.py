"""The training rows, in the form that the fuzzy searches work on."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike

from metaheur.arrays import Floats, Integers
from metaheur_problems.fuzzy.axis import Axis
from metaheur_problems.tables.features import learn_features, read_features


class Training:
    """A table and its labels as numbers.

    Attributes:
        values: shape `(features, rows)`, with empty cells filled.
        classes: the sorted labels.
        codes: each row's place among them.
        frequencies: each row's share of the sample weight.
        weights: each row's share once that is multiplied by its class's `emphasis`.
        priors: each class's share of the weight.
    """

    def __init__(
        self, X: Any, y: ArrayLike, weights: Floats | None = None, emphasis: Floats | float = 1.0
    ) -> None:
        labels = np.asarray(y)
        if labels.shape != (len(X),) or not len(X):
            raise ValueError(f"y must have one label for each of {len(X)} rows, not {labels.shape}")
        if pd.isna(labels).any():
            raise ValueError("y has missing labels; leave those rows out")
        self.features = learn_features(X)
        self.values = read_features(self.features, X)
        self.classes, self.codes = np.unique(labels, return_inverse=True)
        if len(self.classes) < 2:
            raise ValueError("y holds only one class, so there is nothing to learn")
        weights = np.ones(len(labels)) if weights is None else weights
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
