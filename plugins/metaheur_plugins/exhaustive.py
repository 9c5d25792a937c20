"""Exhaustive search: the EGFNM paper's "binary-allocated" check, for any finite encoding."""

from collections.abc import Iterable
from itertools import count

import attrs
import numpy as np
from numpy.random import Generator

from metaheur import Search, Task
from metaheur.arrays import genome_keys
from metaheur_plugins.components.validation import population_of


@attrs.frozen(kw_only=True)
class Exhaustive:
    """Every genome once, in counting order, for as long as the budget lasts.

    Attributes:
        population: how many to evaluate at a time. By default it grows with the budget.
    """

    population: int | None = attrs.field(default=None, validator=population_of(1))

    def search(self, task: Task, rng: Generator) -> Search:
        if task.encoding.levels is None:
            raise ValueError(f"exhaustive search needs a finite encoding, not {task.encoding!r}")
        return count_through(task, self.population or task.population())


def count_through(task: Task, n: int, evaluated: Iterable[bytes] = ()) -> Search:
    """Every genome but the starting points and those whose `genome_keys` are `evaluated`."""
    levels = np.asarray(task.encoding.levels)
    skipped = {*evaluated, *(() if task.starts is None else genome_keys(task.starts))}
    for first in count(0, n):
        numbers = np.arange(first, first + n)
        digits = np.zeros((n, len(levels)), dtype=np.int64)
        for place in reversed(range(len(levels))):
            numbers, digits[:, place] = np.divmod(numbers, levels[place])
            if not numbers.any():
                break
        # A number with something left over lies beyond the last genome.
        genomes = task.encoding.from_digits(digits[numbers == 0])
        yield genomes[[key not in skipped for key in genome_keys(genomes)]] if skipped else genomes
        if numbers.any():
            return
