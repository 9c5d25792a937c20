"""Turning scores that were learnt on balanced draws into probabilities at the true rates."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_softmax, softmax

from metaheur.arrays import Floats, Integers

_FLOOR = 1e-4


class Calibration(NamedTuple):
    """A softmax of `slope * log(scores) + biases`. With two classes, this is Platt's scaling."""

    slope: float
    biases: Floats

    @classmethod
    def learn(cls, scores: Floats, codes: Integers, priors: Floats) -> Self:
        """Fit to held-out `scores`, so that each class's mean probability is its prior.

        The slope is positive, so the rows keep their order. It is drawn weakly towards 1, which
        keeps it finite when the held-out classes do not overlap.
        """
        from scipy.optimize import minimize

        # Sums over the classes are several times faster when each is a column in memory.
        logs, rows = np.asfortranarray(np.log(scores + _FLOOR)), np.arange(len(codes))
        weights = (priors / np.bincount(codes))[codes] * len(codes)
        units = np.sqrt(np.append(priors.min(), priors) * len(codes))

        def loss(point: Floats) -> tuple[float, Floats]:
            slope, *biases = point / units
            fitted = log_softmax(slope * logs + biases, axis=1)
            errors = np.exp(fitted)
            errors[rows, codes] -= 1
            pull = np.log(slope)
            by_slope = weights @ (errors * logs).sum(axis=1) + 2 * pull / slope
            gradient = np.append(by_slope, weights @ errors) / units
            return float(pull**2 - weights @ fitted[rows, codes]), gradient

        start = np.append(1, np.log(priors)) * units
        bounds = [(0.01 * units[0], None), *[(None, None)] * len(priors)]
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x / units
        return cls(float(best[0]), best[1:])

    def probabilities(self, scores: Floats) -> Floats:
        """Each row's probability of each class."""
        return np.asarray(softmax(self.slope * np.log(scores + _FLOOR) + self.biases, axis=1))
