"""Under-sampling through fuzzy clusters."""

from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing

from metaheur.arrays import Floats, Integers
from metaheur.checks import choice, integer, number
from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.estimator_input import generator, labelled_table
from metaheur_problems.ensemble.balancing.cmeans import MAX_CLUSTERS, FuzzyCMeans
from metaheur_problems.ensemble.inputs import Inputs


class Sampler(BaseEstimator):  # type: ignore[misc]
    """Keeps some training rows. An imbalanced-learn `Pipeline` skips it when it predicts.

    Attributes:
        sample_indices_: the places of the rows that were kept, in order.
    """

    _sampling_type = "bypass"  # Tells imbalanced-learn's bagging to set no `sampling_strategy`.

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Decide which rows to keep. `X` may have text columns and empty cells."""
        table = CodedTable(*labelled_table(self, X, y), keep=self.named_columns())
        self.sample_indices_ = self.select(table)
        return self

    def fit_resample(self, X: Any, y: ArrayLike) -> tuple[Any, Any]:
        """The rows that are kept, unchanged and in the type that they came in."""
        rows = self.fit(X, y).sample_indices_
        return _safe_indexing(X, rows), _safe_indexing(y, rows)

    def named_columns(self) -> list[Any]:
        """The columns that its options name, which are used whatever they look like.

        :meta private:
        """
        return []

    def select(self, table: CodedTable) -> Integers:
        """The places of the rows to keep."""
        raise NotImplementedError


class FuzzyUnderSampler(Sampler):
    """Cluster each large class with fuzzy c-means, and draw its rows from the clusters.

    Args:
        n_clusters: how many clusters a class is cut into.
        draw: "equal" takes as many rows from each cluster, and makes up for a small or empty one
            from the others. "proportional" takes them in proportion to the clusters' sizes.
        ratio: the most rows that a class keeps for each row of the rarest.
        random_state: decides the clusters and the draws.
    """

    def __init__(
        self,
        n_clusters: int = 30,
        *,
        draw: str = "equal",
        ratio: float = 1.0,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.draw = draw
        self.ratio = ratio
        self.random_state = random_state

    def select(self, table: CodedTable) -> Integers:
        integer("n_clusters", self.n_clusters, 1, MAX_CLUSTERS)
        choice("draw", self.draw, DRAWS)
        size = round(number("ratio", self.ratio, 1, 1e9) * table.counts.min())
        rng, kept = generator(self.random_state), []
        inputs = Inputs.learn(table, rng)
        for code in range(len(table.classes)):
            rows = np.flatnonzero(table.codes == code)
            if len(rows) > size:
                points = inputs.of_table(table.part(rows))
                rows = rows[cluster_draw(points, self.n_clusters, size, self.draw, rng)]
            kept.append(rows)
        return np.sort(np.concatenate(kept))


def cluster_draw(points: Floats, clusters: int, size: int, draw: str, rng: Generator) -> Integers:
    """The places of `size` different points, or of all if there are no more."""
    if len(points) <= size:
        return np.arange(len(points))
    labels = FuzzyCMeans(clusters, max_iter=100, tol=1e-4, random_state=rng).fit(points).labels_
    return draw_from(labels, size, draw, rng)


def draw_from(labels: Integers, size: int, draw: str, rng: Generator) -> Integers:
    """The places of `size` different rows, shared out among the labels as `draw` says."""
    quotas = DRAWS[draw](np.bincount(labels), size, rng)
    return np.concatenate(
        [
            rng.choice(np.flatnonzero(labels == label), quotas[label], replace=False)
            for label in np.flatnonzero(quotas)
        ]
    )


def _equal(sizes: Integers, total: int, rng: Generator) -> Integers:
    ordered = np.sort(sizes)
    # What each would give if all the smaller clusters gave everything; the greatest is the level.
    level = ((total - ordered.cumsum() + ordered) // np.arange(len(sizes), 0, -1)).max()
    quotas: Integers = np.minimum(sizes, level)
    quotas[rng.choice(np.flatnonzero(sizes > level), total - quotas.sum(), replace=False)] += 1
    return quotas


def _proportional(sizes: Integers, total: int, rng: Generator) -> Integers:
    """Each quota is rounded up or down at random, so that no cluster is favoured on average."""
    ends = (sizes.cumsum() * total + rng.integers(sizes.sum())) // sizes.sum()
    return np.asarray(np.diff(ends, prepend=0))


DRAWS = {"equal": _equal, "proportional": _proportional}
