"""CMA-ES's search distribution, with diagonal decoding (Akimoto and Hansen, 2020).

A point is `mean + sigma * scales * (root @ z)` for a standard normal `z`. `scales` learns each
axis's unit quickly, and `root`, the square root of the correlations, learns the rest.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from metaheur.arrays import Floats

# Beyond this, correlations take longer to learn and to decompose than they are likely to repay.
MOST_CORRELATED = 200


class _Rates(NamedTuple):
    """The learning rates of so many free numbers, and the weights of the ranked samples."""

    one: float
    path: float
    weights: Floats

    @classmethod
    def of(cls, freedom: float, size: int, good: Floats, bad: Floats) -> "_Rates":
        mass, bad_mass, n = 1 / (good @ good), 1 / (bad @ bad), len(good)
        one = 1 / (2 * (freedom / size + 1) * (size + 1) ** 0.75 + mass / 2)
        many = min(1 - one, (mass + 1 / mass - 2 + n / (2 * n + 10)) * one)
        active = min(1 + one / many, 1 + 2 * bad_mass / (mass + 2))
        return cls(one, math.sqrt(mass * one) / 2, many * (good - active * bad))


class Gaussian:
    """Draws `n` points at a time, and moves and reshapes itself towards the better ones."""

    def __init__(self, mean: Floats, sigma: float, n: int, shape: Floats | None = None) -> None:
        size = len(mean)
        self.mean, self.sigma, self.n, self.generation = mean.copy(), sigma, n, 0
        self.scales = np.ones(size)
        merit = np.log((n + 1) / 2 / np.arange(1, n + 1))
        good, bad = np.maximum(merit, 0), np.maximum(-merit, 0)
        self._good = good / good.sum()
        self.mass = float(1 / (self._good @ self._good))
        self._diagonal = _Rates.of(size, size, self._good, bad / bad.sum())
        self._full = _Rates.of(size * (size + 1) / 2, size, self._good, bad / bad.sum())
        pace = (self.mass + 2) / (size + self.mass + 5)
        self._pace = pace / (1 + pace + 2 * max(0, math.sqrt((self.mass - 1) / (size + 1)) - 1))
        self._length = math.sqrt(size) * (1 - 1 / (4 * size) + 1 / (21 * size**2))

        # The evolution paths of the step size, the scales and the correlations.
        self._fading = 1 - np.array([[pace], [self._diagonal.path], [self._full.path]])
        self._feeding = np.sqrt((1 - self._fading**2) * self.mass)
        self._paths, self._filled = np.zeros((3, size)), np.zeros(3)

        self.root: Floats | None = None
        self.stretch = 1.0
        if 1 < size <= MOST_CORRELATED:
            self._interval = max(
                int(0.1 / (self._full.one + self._full.weights[: n // 2].sum())), 1
            )
            self._decompose(np.eye(size) if shape is None else shape)
        elif shape is not None:
            self.scales = np.sqrt(shape.diagonal())

    @property
    def deviations(self) -> Floats:
        """The standard deviation along each axis."""
        return self.sigma * self.scales

    @property
    def spent(self) -> bool:
        """Whether it has shrunk, grown or thinned beyond what floats and the cube can use."""
        widest, narrowest = self.deviations.max(), self.deviations.min()
        in_range = 1e-14 < widest < 3 and narrowest > 1e-100 and 1e-100 < self.sigma < 1e100
        return not (in_range and self.stretch < 1e7)

    def draw(self, rng: Generator) -> tuple[Floats, Floats]:
        """Standard normal rows, and the points that they stand for."""
        normal = rng.standard_normal((self.n, len(self.mean)))
        steps = normal if self.root is None else normal @ self.root
        return normal, self.mean + steps * self.deviations

    def learn(self, ranked: Floats) -> None:
        """Update from the normal rows of the last draw, the best first. They are overwritten."""
        size, shift = len(self.mean), self._good @ ranked
        step = self.scales * (shift if self.root is None else shift @ self.root)
        self.mean += self.sigma * step
        self.generation += 1

        paths = self._paths
        paths *= self._fading
        paths[0] += self._feeding[0] * shift
        self._filled *= self._fading[:, 0] ** 2
        self._filled[0] += 1 - self._fading[0, 0] ** 2
        length = math.sqrt(paths[0] @ paths[0])
        self.sigma *= math.exp(self._pace * (length / self._length - math.sqrt(self._filled[0])))
        if length**2 / self._filled[0] < (2 + 4 / (size + 1)) * size:  # Not while sigma races up.
            paths[1:] += self._feeding[1:] * step
            self._filled[1:] += 1 - self._fading[1:, 0] ** 2

        # Bad samples count at a fixed length, so that a far one cannot shrink its direction away.
        worse = ranked[self.n // 2 :]
        worse *= np.sqrt(size / np.vecdot(worse, worse))[:, None]
        trails = paths[1:] / self.scales
        if self.root is not None:
            trails = trails @ self._inverse
        rates = self._diagonal
        growth = rates.one * (trails[0] ** 2 - self._filled[1]) + rates.weights @ (ranked**2 - 1)
        self.scales *= np.exp(growth / (2 * max(1, self.stretch - 1)))
        if self.root is not None:
            self._correlate(ranked, trails[1], self.root)

    def _correlate(self, ranked: Floats, trail: Floats, root: Floats) -> None:
        rates, change = self._full, self._change
        change += (ranked.T * rates.weights) @ ranked + rates.one * trail[:, None] * trail
        change.flat[:: len(trail) + 1] -= rates.weights.sum() + rates.one * self._filled[2]
        if self.generation % self._interval == 0:
            # No direction loses more than three quarters of its variance at once.
            if np.vdot(change, change) > 0.75**2:
                change *= 0.75 / max(-np.linalg.eigvalsh(change)[0], 0.75)
            change.flat[:: len(trail) + 1] += 1
            self._decompose(root @ change @ root)

    def _decompose(self, covariance: Floats) -> None:
        deviations = np.sqrt(covariance.diagonal())
        self.scales *= deviations
        variances, axes = np.linalg.eigh(covariance / deviations / deviations[:, None])
        lengths = np.sqrt(np.maximum(variances, 1e-16))
        self.root, self._inverse = (axes * lengths) @ axes.T, (axes / lengths) @ axes.T
        self.stretch = float(lengths[-1] / lengths[0])
        self._change = np.zeros_like(covariance)
