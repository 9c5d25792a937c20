"""`auto` on discrete, mixed and constrained tasks: each method runs for as long as it improves."""

import math
from itertools import count

import attrs
import numpy as np
from numpy.random import Generator

from metaheur import (
    Binary,
    Categorical,
    Encoding,
    Optimizer,
    Search,
    Task,
    drive,
    operators,
)
from metaheur.arrays import Genomes
from metaheur_plugins.annealing import Annealing
from metaheur_plugins.auto import noise
from metaheur_plugins.auto.budget import PortfolioBudget
from metaheur_plugins.auto.continuous import RealVariables
from metaheur_plugins.auto.nearby import Nearby
from metaheur_plugins.cmaes import CMAES
from metaheur_plugins.components.cube import Axes
from metaheur_plugins.de import DE
from metaheur_plugins.ga import GA
from metaheur_plugins.local import LocalSearch


class MixedPortfolio:
    """Alternates methods that explore from scratch with those that refine the best so far."""

    def __init__(self, task: Task, axes: Axes, rng: Generator) -> None:
        self._task, self._rng, self._budget = task, rng, PortfolioBudget(task)
        self._genes, self._real = len(axes.grain), axes.real
        self._mostly_numbers = axes.real.any() and axes.ordered.mean() >= 0.5

    def on_numbers(self) -> Search:
        """For variables whose values have an order."""
        return noise.while_searching(self._numeric_turns(), self._budget, self._task)

    def _numeric_turns(self) -> Search:
        self._task.note("auto: CMA-ES, differential evolution and local search in turns")
        if self._task.starts is not None:
            yield from self._turn(Nearby(), fresh=True, wait=50 + 20 * self._genes, share=0.7)
            yield from self._turn(LocalSearch(), wait=50 + 10 * self._genes)
        while True:
            limit = self._budget.left / 4 + 150 * self._genes
            yield from self._turn(CMAES(), fresh=True, wait=200 + 60 * self._genes, limit=limit)
            yield from self._polish()
            yield from self._turn(DE(), fresh=True, share=0.7)
            yield from self._turn(Nearby(), wait=200 + 60 * self._genes)
            yield from self._turn(LocalSearch(), wait=50 + 10 * self._genes)

    def on_anything(self) -> Search:
        """For any encoding, by its own moves."""
        task, budget, population = self._task, self._budget, self._task.population()
        surveyed = task.filled(int(min(max(budget.left / 4, 1), 10)))
        yield from budget.evaluate("survey", task.start(surveyed, self._rng))
        if (yield from noise.by_repeat(budget, task, self._rng)):
            self._task.note("auto: the objective is noisy, so a genetic algorithm runs alone")
            while True:
                yield from self._turn(GA(), fresh=True)
        de = "differential evolution, " if self._mostly_numbers else ""
        polish = ", with the real variables refined between them" if self._real.any() else ""
        task.note(f"auto: local search, {de}a genetic algorithm and annealing in turns{polish}")
        ga = GA(population=population, mutation_rate=0.6)
        if isinstance(self._task.encoding, Binary | Categorical):
            ga = attrs.evolve(ga, crossover=_linked_crossover)
        for cycle in count():
            yield from self._turn(LocalSearch(), fresh=cycle > 0, wait=50 + 10 * self._genes)
            yield from self._polish()
            if self._mostly_numbers:
                yield from self._turn(DE(), fresh=True, share=0.6)
                yield from self._polish()
            yield from self._turn(ga, fresh=True, wait=30 * population, share=0.9)
            yield from self._polish()
            yield from self._turn(Annealing(), share=0.7)

    def _polish(self) -> Search:
        """Search the real variables with the others held still."""
        if 0 < (reals := int(self._real.sum())) < self._genes:
            share = min(0.3, 200 * reals / max(self._budget.left, 1))
            yield from self._turn(RealVariables(quiet=True), share=share, wait=30 + 10 * reals)

    def _turn(
        self,
        optimizer: Optimizer,
        *,
        fresh: bool = False,
        share: float = 1.0,
        wait: float = math.inf,
        limit: float = math.inf,
    ) -> Search:
        """Run it on a `share` of what is left, or until it `wait`s too long for an improvement."""
        task, budget = self._task, self._budget
        starts = None if fresh else budget.best[None]
        search = drive(optimizer, task, self._rng, share * (1 - task.progress), starts)
        # Cache hits do not advance the run, so a method that only repeats itself needs a limit.
        yield from budget.turn(type(optimizer).__name__, search, min(limit, budget.left), wait)


def _linked_crossover(
    first: Genomes, second: Genomes, encoding: Encoding, rng: Generator
) -> Genomes:
    """Mostly whole stretches, since genes that act together tend to be listed together."""
    cut = 2 * len(first) // 3
    stretches = operators.two_point_crossover(first[:cut], second[:cut], encoding, rng)
    return np.concatenate((stretches, encoding.recombine(first[cut:], second[cut:], rng)))
