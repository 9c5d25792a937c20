"""Classic problems of bits and orderings."""

import numpy as np

from metaheur import Binary, Context, Direction, Evaluation, Permutation, Report, Result
from metaheur.arrays import Floats, Integers, Mask
from metaheur.checks import integer, number


class OneMax:
    """Set as many bits as possible.

    Args:
        size: the number of bits.
    """

    version = 1
    directions = (Direction.MAXIMIZE,)
    budget = 20_000

    def __init__(self, size: int = 100) -> None:
        self.encoding = Binary(integer("size", size, 1))

    def __call__(self, bits: Mask) -> Integers:
        """The number of ones in one string, or in each row of several."""
        return np.asarray(np.bitwise_count(np.packbits(bits, axis=-1)).sum(axis=-1, dtype=np.int64))

    def evaluate(self, candidates: Mask, context: Context) -> Evaluation:
        return Evaluation(self(candidates))

    def describe(self, result: Result) -> Report:
        bits = "".join("01"[bit] for bit in result.x.tolist())
        return Report(f"{result.value:g} of {len(bits)} bits are set:\n{bits}", {"bits": bits})


class Knapsack:
    """Pack the most value without exceeding a weight limit, which is a constraint.

    Args:
        size: the number of items. Their weights and values are whole numbers from 1 to 100.
        share: the limit, as a share of the weight of all the items.
        instance: which items to use.
    """

    version = 1
    directions = (Direction.MAXIMIZE,)
    constraints = 1
    budget = 20_000

    def __init__(self, size: int = 50, share: float = 0.4, instance: int = 0) -> None:
        self.encoding = Binary(integer("size", size, 1))
        rng = np.random.default_rng([integer("instance", instance, 0), *b"items"])
        self.weights, self.values = rng.integers(1, 101, (2, size))
        self.capacity = int(number("share", share, 0, 1) * self.weights.sum())

    def evaluate(self, candidates: Mask, context: Context) -> Evaluation:
        return Evaluation(candidates @ self.values, candidates @ self.weights - self.capacity)

    def describe(self, result: Result) -> Report:
        items, weight = np.flatnonzero(result.x).tolist(), int(result.x @ self.weights)
        return Report(
            f"Value {result.value:g}, weight {weight} of {self.capacity}, from the items:\n"
            + " ".join(map(str, items)),
            {"items": items, "weight": weight, "capacity": self.capacity},
        )


class TravellingSalesman:
    """Find the shortest closed tour of random cities in the unit square.

    Args:
        size: the number of cities.
        instance: which cities to use.
    """

    version = 1
    directions = (Direction.MINIMIZE,)
    budget = 50_000

    def __init__(self, size: int = 30, instance: int = 0) -> None:
        self.encoding = Permutation(integer("size", size, 1, 5000))
        rng = np.random.default_rng([integer("instance", instance, 0), *b"cities"])
        self.cities = rng.random((size, 2))
        self._distances = np.hypot(*(np.subtract.outer(axis, axis) for axis in self.cities.T))

    def __call__(self, tours: Integers) -> Floats:
        """The length of one tour, or of each row of several."""
        legs = tours * len(self.cities) + np.roll(tours, 1, axis=-1)
        return np.asarray(self._distances.take(legs).sum(axis=-1))

    def evaluate(self, candidates: Integers, context: Context) -> Evaluation:
        return Evaluation(self(candidates))

    def describe(self, result: Result) -> Report:
        tour = np.roll(result.x, -result.x.argmin()).tolist()
        text = f"A tour of length {result.value:.6g}:\n" + " ".join(map(str, [*tour, 0]))
        return Report(text, {"tour": tour})
