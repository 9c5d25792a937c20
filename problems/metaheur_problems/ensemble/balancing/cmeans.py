"""Fuzzy c-means, as a scikit-learn clusterer."""

from typing import Any, Literal, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import kmeans_plusplus
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from metaheur.arrays import Floats, Integers
from metaheur.checks import choice, integer, number
from metaheur_problems.classifiers.distinct_rows import distinct_rows
from metaheur_problems.classifiers.estimator_input import generator, sample_weights
from metaheur_problems.ensemble.balancing import kernels
from metaheur_problems.tables.limits import LARGEST

MAX_CLUSTERS = 10_000
_SEEDING_ROWS = 10_000


class FuzzyCMeans(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters to which a row belongs by degrees, in memory that does not grow with their number.

    With fewer distinct rows than clusters, each row gets a centre and the rest repeat those.

    Args:
        n_clusters: how many centres to find.
        fuzzifier: the exponent `m`; near 1 the clusters are crisp. By default it is
            `1 + 1 / max(5, n_features)`, because centres merge when `1 / (m - 1)` is below about
            half the number of features. It runs fastest when that number is whole.
        init: the first centres, or "k-means++" to pick them.
        max_iter: the most iterations.
        tol: stop once the centres' mean squared step is this share of the rows' mean
            squared distance from them.
        random_state: decides the first centres.

    Attributes:
        cluster_centers_: shape `(n_clusters, n_features)`.
        labels_: each training row's nearest centre.
        objective_: the weighted sum of squared distances, before the last step.
        fuzzifier_: the exponent that was used.
        n_iter_: the iterations that were run.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        fuzzifier: float | None = None,
        init: ArrayLike | str = "k-means++",
        max_iter: int = 300,
        tol: float = 1e-5,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzzifier = fuzzifier
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the centres. A weight counts as that many equal rows; `y` is ignored."""
        integer("n_clusters", self.n_clusters, 1, MAX_CLUSTERS)
        iterations, tol = integer("max_iter", self.max_iter, 1), number("tol", self.tol, 0)
        matrix = self._matrix(X, reset=True)
        fuzzifier = 1 + 1 / max(5, matrix.shape[1]) if self.fuzzifier is None else self.fuzzifier
        self.fuzzifier_ = number("fuzzifier", fuzzifier, 1.000001, 20)

        examples, places = distinct_rows(matrix)
        weights = np.bincount(places, sample_weights(sample_weight, len(matrix)))
        rows, weights = matrix[examples[weights > 0]], weights[weights > 0]
        shares = weights / weights.sum()
        # Distances are taken in units of the rows' range, so that their squares stay in range.
        self._origin = rows[0].copy()
        self._unit = float(2.0 ** np.frexp(np.ptp(rows, axis=0).max())[1])
        points = self._points(rows)

        centres = self._scaled(self._first_centres(rows, shares, generator(self.random_state)))
        self.n_iter_, step, objective = 0, np.inf, 0.0
        while self.n_iter_ < iterations and step >= tol * objective and step > 0:
            moved, objective = kernels.update(points, shares, centres, self._power)
            centres, step = moved, ((moved - centres) ** 2).sum() / len(centres)
            self.n_iter_ += 1
        self.cluster_centers_ = centres * self._unit + self._origin
        self.objective_ = objective * weights.sum() * self._unit**2
        self.labels_ = kernels.nearest(self._points(matrix[examples]), centres)[places]
        return self

    def predict(self, X: ArrayLike) -> Integers:
        """Each row's nearest centre."""
        points = self._points(self._matrix(X))
        return kernels.nearest(points, self._scaled(self.cluster_centers_))

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each row's membership of each cluster. A row's memberships sum to 1."""
        points = self._points(self._matrix(X))
        return kernels.memberships(points, self._scaled(self.cluster_centers_), self._power)

    @property
    def _power(self) -> float:
        return 1 / (self.fuzzifier_ - 1)

    def _matrix(self, X: ArrayLike, reset: bool = False) -> Floats:
        if not reset:
            check_is_fitted(self, "cluster_centers_")
        matrix: Floats = validate_data(self, X, dtype=float, reset=reset)
        number("the largest magnitude in X", max(matrix.max(), -matrix.min()), 0, LARGEST)
        return matrix

    def _points(self, rows: Floats) -> Floats:
        return self._scaled(rows, "F").T

    def _scaled(self, rows: Floats, order: Literal["C", "F"] = "C") -> Floats:
        scaled: Floats = np.subtract(rows, self._origin, order=order)
        scaled.clip(-1e100 * self._unit, 1e100 * self._unit, out=scaled)
        scaled /= self._unit
        return scaled

    def _first_centres(self, rows: Floats, shares: Floats, rng: Generator) -> Floats:
        shape = self.n_clusters, rows.shape[1]
        if not isinstance(self.init, str):
            given: Floats = check_array(self.init, dtype=float, input_name="init")
            if given.shape != shape:
                raise ValueError(f"init must have the shape {shape}, not {given.shape}")
            return given
        choice("init", self.init, {"k-means++": None})
        if len(rows) <= self.n_clusters:
            return np.resize(rows, shape)
        if len(rows) > _SEEDING_ROWS:
            drawn = rng.choice(len(rows), _SEEDING_ROWS, replace=False, p=shares)
            rows, shares = rows[drawn], np.ones(len(drawn))
        seed = int(rng.integers(2**32))
        _, seeds = kmeans_plusplus(
            self._scaled(rows), shape[0], sample_weight=shares, random_state=seed
        )
        return np.asarray(rows[seeds])
