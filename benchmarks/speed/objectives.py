"""A cheap objective for each encoding, which no optimizer's defaults were chosen on."""

import time

import numpy as np

import metaheur as mh

LEVELS = 8


class TimeUpError(Exception):
    """A peer has run for long enough to show its rate."""


class Objective:
    """Takes one candidate or a batch of them, as an array, and counts them.

    Args:
        kind: real, integer, binary, categorical, permutation, space, constrained or two objectives.
        seconds: after so long, and the `fewest` candidates, it raises `TimeUpError`.
    """

    def __init__(self, kind, size, seconds=np.inf, fewest=0):
        self.kind, self.size, self.count = kind, size, 0
        self.objectives = 2 if kind == "two objectives" else 1
        self.constrained = kind == "constrained"
        self.whole = kind in ("integer", "binary", "categorical", "permutation")
        highs = {"integer": 100, "binary": 1, "categorical": LEVELS - 1, "permutation": size - 1}
        self.low, self.high = (0, highs[kind]) if self.whole else (-5.0, 5.0)
        rng = np.random.default_rng([size, *b"speed"])
        self._centre = rng.uniform(self.low, self.high, size) * 0.9
        self._weights, self._places = (
            rng.uniform(0.5, 2, size),
            rng.random(size) + 1j * rng.random(size),
        )
        self._deadline, self._fewest = time.perf_counter() + seconds, fewest

    def __call__(self, x):
        self.count += x.size // self.size
        if self.count >= self._fewest and time.perf_counter() > self._deadline:
            raise TimeUpError
        if self.kind == "permutation":
            stops = self._places[x]
            return np.abs(stops[..., 1:] - stops[..., :-1]).sum(axis=-1)
        z = x - self._centre
        value = np.abs(z + np.sin(3 * z)) @ self._weights
        return value if self.objectives == 1 else np.array([value, np.abs(x + z) @ self._weights]).T

    def constraint(self, x):
        return (x - self._centre) @ self._weights + 1

    def of_names(self, named):
        """For a space, whose variables arrive by name."""
        return self(np.array(list(named.values()), dtype=float).T)

    def encoding(self):
        if self.kind == "space":
            kinds = mh.Real(-5, 5), mh.Integer(-5, 5), mh.Categorical(list(range(-2, 3)))
            return mh.Space(**{f"v{index}": kinds[index % 3] for index in range(self.size)})
        if self.kind == "categorical":
            return mh.Categorical(list(range(LEVELS)), self.size)
        if self.kind in ("binary", "permutation"):
            return (mh.Binary if self.kind == "binary" else mh.Permutation)(self.size)
        return (mh.Integer if self.whole else mh.Real)(self.low, self.high, self.size)
