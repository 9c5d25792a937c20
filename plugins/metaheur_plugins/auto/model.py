"""A cheap local model of the scores: kernel regression, quadratic with a Matérn remainder."""

import math

import numpy as np

from metaheur.arrays import Floats

_MOST_ROWS = 90


class LocalModel:
    """Fits each column of `values` on the `points` that are nearest to the origin.

    Args:
        ridge: the variance of the noise, beside 1 for each term of the polynomial.
        roughness: likewise, the variance of the remainder.
    """

    def __init__(self, points: Floats, values: Floats, ridge: float, roughness: float) -> None:
        self._roughness = roughness
        size, squares = points.shape[1], np.vecdot(points, points)
        near = squares.argsort(kind="stable")[: min(10 + size * (size + 3), _MOST_ROWS)]
        self._radius = math.sqrt(squares[near[len(near) // 2]]) or 1.0
        # Points much further out than the rest would swamp the quadratic terms' precision.
        near = near[squares[near] <= (100 * self._radius) ** 2]
        self._points, self._base = points[near] / self._radius, values[near[0]]
        gram = self._kernel(self._points)
        np.fill_diagonal(gram, gram.diagonal() * (1 + 1e-11) + ridge)
        self._weights = np.linalg.solve(gram, values[near] - self._base)

    def predict(self, points: Floats) -> Floats:
        """The values at these points."""
        return np.asarray(self._base + self._kernel(points / self._radius) @ self._weights)

    def newton_step(self, reach: float) -> Floats:
        """The way down the first column's quadratic part, for up to `reach` times its radius."""
        weights = self._weights[:, 0]
        bends, directions = np.linalg.eigh(2 * (self._points.T * weights) @ self._points)
        slopes = weights @ self._points @ directions
        # Levenberg's damping, from none to much. The least that keeps within reach is taken.
        dampings = np.linalg.norm(slopes) / reach * np.geomspace(1e-6, 1, 20)[:, None]
        steps = -slopes / (np.abs(bends) + dampings + 1e-300)
        step = steps[(np.vecdot(steps, steps) <= 1.01 * reach**2).argmax()]
        return np.asarray(directions @ step * self._radius)

    def _kernel(self, points: Floats) -> Floats:
        products = points @ self._points.T
        squares = np.vecdot(points, points)[:, None] + np.vecdot(self._points, self._points)
        distances = np.sqrt(np.maximum(squares - 2 * products, 0))
        remainder = (1 + distances) * np.exp(-distances)
        return np.asarray(1 + products + products**2 + self._roughness * remainder)
