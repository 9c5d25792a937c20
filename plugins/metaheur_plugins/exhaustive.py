"""Exhaustive search: the EGFNM paper's "binary-allocated" check, for any finite encoding."""

from itertools import count

import attrs
import numpy as np
from numpy.random import Generator

from metaheur import Search, Task
from metaheur.arrays import Integers
from metaheur_plugins.limits import population_of


@attrs.frozen(kw_only=True)
class Exhaustive:
    """Every genome once, in counting order, for as long as the budget lasts.

    Attributes:
        population: how many to evaluate at a time. By default it grows with the budget.
    """

    population: int | None = attrs.field(default=None, validator=population_of(1))

    def search(self, task: Task, rng: Generator) -> Search:
        levels = task.encoding.levels
        if levels is None:
            raise ValueError(f"exhaustive search needs a finite encoding, not {task.encoding!r}")
        return _count_through(task, levels, self.population or task.population())


def _count_through(task: Task, levels: Integers, n: int) -> Search:
    for first in count(0, n):
        numbers = np.arange(first, first + n)
        digits = np.zeros((n, len(levels)), dtype=np.int64)
        for place in reversed(range(len(levels))):
            numbers, digits[:, place] = np.divmod(numbers, levels[place])
            if not numbers.any():
                break
        # A number with something left over lies beyond the last genome.
        genomes = task.encoding.from_digits(digits[numbers == 0])
        for start in () if task.starts is None else task.starts:  # These have been evaluated.
            genomes = genomes[(genomes != start).any(axis=1)]
        yield genomes
        if numbers.any():
            return
