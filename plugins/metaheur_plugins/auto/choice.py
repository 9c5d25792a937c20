"""`auto`, which chooses the methods that suit a task."""

import attrs
import numpy as np
from numpy.random import Generator

from metaheur import Relay, Scores, Search, Task
from metaheur.arrays import Genomes, Mask, combinations, genome_keys
from metaheur_plugins.auto.continuous import RealVariables
from metaheur_plugins.auto.mixed import MixedPortfolio
from metaheur_plugins.components.cube import Axes
from metaheur_plugins.components.validation import population_of
from metaheur_plugins.exhaustive import count_through
from metaheur_plugins.ga import GA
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
            return _each_once(task, int(genomes), rng)
        if task.objectives > 1:
            thinning = "hypervolume" if task.objectives <= 3 else "shifted"
            task.note(f"auto: NSGA-II, with {thinning} thinning")
            return NSGA2(thinning=thinning).search(task, rng)
        axes = Axes.of(task.encoding)
        varying = axes.grain < 1
        if axes.real[varying].all() and varying.any() and not task.constraints:
            return RealVariables().search(task, rng)
        portfolio = MixedPortfolio(task, axes, rng)
        # With only a few values each, numbers are better treated as choices.
        if axes.ordered[varying].all() and (axes.grain < 0.2).any():
            return portfolio.on_numbers()
        return portfolio.on_anything()


def _each_once(task: Task, genomes: int, rng: Generator) -> Search:
    """Every one of so many genomes, but first a GA's choice, in case the run is stopped early."""
    seen: set[bytes] = set()
    proposed = 0
    with Relay(GA().search(task, rng)) as relay:
        for batch in relay:
            if proposed >= genomes / 4 or not (new := _unseen(batch, seen)).any():
                break
            scores = yield batch[new]
            proposed += len(batch)
            # A repeat is reported as failed, which the GA then drops.
            blank = Scores(scores.objectives[:1] + np.nan, scores.constraints[:1] + np.nan)
            places = np.where(new, new.cumsum() - 1, len(scores))
            relay.tell(Scores.concatenate((scores, blank))[places])
    for batch in count_through(task, task.population(), seen):
        if len(batch):
            yield batch


def _unseen(batch: Genomes, seen: set[bytes]) -> Mask:
    """Mark the rows that are not in `seen`, and add them."""
    new = np.zeros(len(batch), dtype=bool)
    for place, key in enumerate(genome_keys(batch)):
        new[place] = key not in seen
        seen.add(key)
    return new
