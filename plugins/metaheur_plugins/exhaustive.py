"""Exhaustive search: the EGFNM paper's "binary-allocated" check, for any finite encoding."""

from itertools import count

import attrs
import numpy as np
from numpy.random import Generator

from metaheur import Encoding, Search, Task
from metaheur.arrays import Integers
from metaheur.checks import integer, validator


@attrs.frozen(kw_only=True)
class Exhaustive:
    """Every genome once, in counting order, for as long as the budget lasts.

    Attributes:
        population: how many to evaluate at a time.
    """

    population: int = attrs.field(default=256, validator=validator(integer, 1))

    def search(self, task: Task, rng: Generator) -> Search:
        levels = task.encoding.levels
        if levels is None:
            raise ValueError(f"exhaustive search needs a finite encoding, not {task.encoding!r}")
        return self._count_through(task.encoding, levels)

    def _count_through(self, encoding: Encoding, levels: Integers) -> Search:
        for first in count(0, self.population):
            numbers = np.arange(first, first + self.population)
            digits = np.zeros((self.population, len(levels)), dtype=np.int64)
            for place in reversed(range(len(levels))):
                numbers, digits[:, place] = np.divmod(numbers, levels[place])
                if not numbers.any():
                    break
            # A number with something left over lies beyond the last genome.
            yield encoding.from_digits(digits[numbers == 0])
            if numbers.any():
                return
