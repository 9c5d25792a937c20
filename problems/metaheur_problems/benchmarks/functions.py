"""Classic functions of real variables, shifted so that the centre of the box is not the answer."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from metaheur import Context, Direction, Evaluation, Real
from metaheur.arrays import Floats
from metaheur.checks import integer


class ShiftedFunction(ABC):
    """A function whose minimum, 0, lies at `optimum`: a random point in the inner 80% of the box.

    Args:
        size: the number of variables.
        instance: which shift to use.
    """

    version = 1
    bound: ClassVar[float]
    directions = (Direction.MINIMIZE,)
    budget = 20_000

    def __init__(self, size: int = 10, instance: int = 0) -> None:
        self.encoding = Real(-self.bound, self.bound, size=integer("size", size, 1))
        # The name keeps this stream apart from that of a run whose seed equals the instance.
        rng = np.random.default_rng([integer("instance", instance, 0), *b"shift"])
        self.optimum = rng.uniform(-0.8, 0.8, size) * self.bound

    def __call__(self, points: Floats) -> Floats:
        """The value at one point, or at each row of several."""
        return self.formula(points - self.optimum)

    def evaluate(self, candidates: Floats, context: Context) -> Evaluation:
        return Evaluation(self(candidates))

    @abstractmethod
    def formula(self, z: Floats) -> Floats:
        """The function with its minimum at the origin."""


class Sphere(ShiftedFunction):
    """The sum of squares: one smooth basin."""

    bound = 5.12

    def formula(self, z: Floats) -> Floats:
        return np.asarray((z * z).sum(axis=-1))


class Rastrigin(ShiftedFunction):
    """A bowl with a regular grid of local minima."""

    bound = 5.12

    def formula(self, z: Floats) -> Floats:
        return np.asarray(np.vecdot(z, z) + 10 * (z.shape[-1] - np.cos(2 * np.pi * z).sum(axis=-1)))


class Rosenbrock(ShiftedFunction):
    """A narrow, curved valley."""

    bound = 2.048

    def __init__(self, size: int = 10, instance: int = 0) -> None:
        super().__init__(integer("size", size, 2), instance)

    def formula(self, z: Floats) -> Floats:
        head, tail = z[..., :-1] + 1, z[..., 1:] + 1
        return np.asarray((100 * (tail - head**2) ** 2 + (head - 1) ** 2).sum(axis=-1))


class Ackley(ShiftedFunction):
    """A nearly flat, rippled plain with one deep hole."""

    bound = 32.768

    def formula(self, z: Floats) -> Floats:
        hole = 1 - np.exp(-0.2 * np.sqrt((z * z).mean(axis=-1)))
        return np.asarray(20 * hole + (np.e - np.exp(np.cos(2 * np.pi * z).mean(axis=-1))))


class Griewank(ShiftedFunction):
    """A wide bowl with ripples that couple the variables."""

    bound = 600.0

    def formula(self, z: Floats) -> Floats:
        ripples = np.cos(z / np.sqrt(np.arange(1, z.shape[-1] + 1))).prod(axis=-1)
        return np.asarray((z * z).sum(axis=-1) / 4000 + (1 - ripples))
