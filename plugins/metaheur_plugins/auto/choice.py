"""Which methods suit a task."""

import attrs
from numpy.random import Generator

from metaheur import Relay, Search, Task
from metaheur.arrays import combinations
from metaheur_plugins.auto.continuous import RealVariables
from metaheur_plugins.auto.small_spaces import each_once
from metaheur_plugins.auto.turns import Turns
from metaheur_plugins.cube import Axes
from metaheur_plugins.limits import population_of
from metaheur_plugins.nsga2 import NSGA2

_MOST_COUNTED, _COUNTED_WITHOUT_BUDGET = 1_000_000, 1000


@attrs.frozen(kw_only=True)
class Auto:
    """Chooses and combines the other optimizers, and says how in the result's notes.

    Attributes:
        population: propose about a multiple of so many candidates at a time, as `batch` does. By
            default each method has its own size.
    """

    population: int | None = attrs.field(default=None, validator=population_of(1))

    def search(self, task: Task, rng: Generator) -> Search:
        if self.population is None:
            return self._chosen(task, rng)
        return self._in_batches(task, task.filled(self.population), rng)

    def _in_batches(self, task: Task, batch: int, rng: Generator) -> Search:
        own = attrs.evolve(task, batch=batch)
        with Relay(self._chosen(own, rng)) as relay:
            for genomes in relay:
                relay.tell((yield genomes))
                own.budget, own.progress = task.budget, task.progress

    def _chosen(self, task: Task, rng: Generator) -> Search:
        genomes = combinations(task.encoding.levels)
        if genomes <= min(task.budget or _COUNTED_WITHOUT_BUDGET, _MOST_COUNTED):
            task.note(f"auto: each of the {genomes:,} candidates is tried once")
            return each_once(task, int(genomes), rng)
        if task.objectives > 1:
            thinning = "hypervolume" if task.objectives <= 3 else "shifted"
            task.note(f"auto: NSGA-II, with {thinning} thinning")
            return NSGA2(thinning=thinning).search(task, rng)
        axes = Axes.of(task.encoding)
        varying = axes.grain < 1
        if axes.real[varying].all() and varying.any() and not task.constraints:
            return RealVariables().search(task, rng)
        turns = Turns(task, axes, rng)
        # With only a few values each, numbers are better treated as choices.
        if axes.ordered[varying].all() and (axes.grain < 0.2).any():
            return turns.on_numbers()
        return turns.on_anything()
