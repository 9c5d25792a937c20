"""Random search: the baseline that any optimizer must beat."""

import attrs
from numpy.random import Generator

from metaheur import Search, Task
from metaheur_plugins.components.validation import population_of


@attrs.frozen(kw_only=True)
class RandomSearch:
    """Independent random samples.

    Attributes:
        population: how many to evaluate at a time. By default it grows with the budget.
    """

    population: int | None = attrs.field(default=None, validator=population_of(1))

    def search(self, task: Task, rng: Generator) -> Search:
        while True:
            yield task.encoding.sample(self.population or task.population(), rng)
