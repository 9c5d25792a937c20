"""`auto`, which chooses the methods that suit a task."""

import math

import attrs
import numpy as np
from numpy.random import Generator

from metaheur import Relay, Scores, Search, Task
from metaheur.arrays import Genomes, combinations
from metaheur_plugins.auto import surrogate
from metaheur_plugins.auto.continuous import RealVariables
from metaheur_plugins.auto.mixed import MixedPortfolio
from metaheur_plugins.components.cube import Axes
from metaheur_plugins.components.steady_state import Population, new_rows
from metaheur_plugins.components.validation import population_of
from metaheur_plugins.exhaustive import count_through
from metaheur_plugins.ga import GA
from metaheur_plugins.nsga2 import NSGA2

_MOST_COUNTED, _COUNTED_WITHOUT_BUDGET = 1_000_000, 1000
_ENUMERATED_BATCH = 16  # For each worker, so that few of them wait for the end of a batch.


@attrs.frozen(kw_only=True)
class Auto:
    """Chooses and combines the other optimizers, and says how in the result's notes.

    Workers that would wait for them get steps from the best results, guided by a local model.

    Attributes:
        population: propose about a multiple of so many candidates at a time, as `batch` does. By
            default each method has its own size.
    """

    population: int | None = attrs.field(default=None, validator=population_of(1))

    def search(self, task: Task, rng: Generator) -> Search:
        enumerated = _enumerated(task)
        if self.population is None and task.workers == 1:
            yield from self._chosen(task, enumerated, rng)
            return
        batch, share = task.batch, 1.0
        if task.workers > 1 and enumerated:
            batch = _ENUMERATED_BATCH * task.workers
        elif task.workers > 1:
            share = 1 / math.sqrt(task.workers)  # As measured. Suggestions spend the rest.
        if self.population is not None:
            batch = task.filled(self.population)
        own = attrs.evolve(task, batch=batch, budget=_share_of(task.budget, share))
        with Relay(self._chosen(own, enumerated, rng)) as relay:
            for genomes in relay:
                relay.tell((yield genomes))
                own.budget, own.progress = _share_of(task.budget, share), task.progress

    def suggest(
        self, task: Task, done: Population, pending: Genomes, n: int, rng: Generator
    ) -> Genomes:
        return pending[:0] if _enumerated(task) else surrogate.suggest(task, done, pending, n, rng)

    def _chosen(self, task: Task, enumerated: bool, rng: Generator) -> Search:
        if enumerated:
            genomes = int(combinations(task.encoding.levels))
            task.note(f"auto: each of the {genomes:,} candidates is tried once")
            return _each_once(task, genomes, rng)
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


def _share_of(budget: int | None, share: float) -> int | None:
    return None if budget is None else math.ceil(share * budget)


def _enumerated(task: Task) -> bool:
    """Whether the budget covers every genome."""
    most = min(task.budget or _COUNTED_WITHOUT_BUDGET, _MOST_COUNTED)
    return combinations(task.encoding.levels) <= most


def _each_once(task: Task, genomes: int, rng: Generator) -> Search:
    """Evaluate every genome once. A GA chooses the first, in case the run is stopped early."""
    seen: set[bytes] = set()
    proposed = 0
    with Relay(GA().search(task, rng)) as relay:
        for batch in relay:
            if proposed >= genomes / 4 or not len(new := new_rows(batch, seen)):
                break
            scores = yield batch[new]
            proposed += len(batch)
            # A repeat is reported as failed, which the GA then drops.
            blank = Scores(scores.objectives[:1] + np.nan, scores.constraints[:1] + np.nan)
            places = np.full(len(batch), len(scores))
            places[new] = np.arange(len(new))
            relay.tell(Scores.concatenate((scores, blank))[places])
    for batch in count_through(task, task.population(), seen):
        if len(batch):
            yield batch
