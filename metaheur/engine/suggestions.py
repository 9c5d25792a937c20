"""Candidates from an optimizer's `suggest`, which needs no earlier result to have arrived."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from metaheur.arrays import Genomes
from metaheur.engine.batches import checked_genomes
from metaheur.history import History
from metaheur.interfaces.optimizer import Task
from metaheur.repeats import Seen
from metaheur.results.result import StopReason
from metaheur.scores import Population

if TYPE_CHECKING:
    from numpy.random import Generator

_TRIES = 20


class Suggestions:
    """Keeps what `suggest` must be shown, and checks what it gives.

    Args:
        cached: whether a genome is worth only one evaluation.
        exact: whether to make up for too few suggestions with variations of the best.

    Attributes:
        ended: why the last call gave nothing, if it did.
    """

    def __init__(
        self, optimizer: object, task: Task, nothing: Genomes, seed: int, cached: bool, exact: bool
    ) -> None:
        self._methods = [optimizer.suggest] if hasattr(optimizer, "suggest") else []
        if exact:
            self._methods.append(_variations)
        self._task, self._nothing, self._seed = task, nothing, seed
        self._seen = Seen() if cached else None
        self.history = History(nothing, task.objectives)
        self.ended: StopReason | None = None

    def asked(self, genomes: Genomes) -> None:
        """Hear of candidates from any source."""
        self.history.trim()
        if self._seen is not None:
            self._seen.add(genomes)

    def next(self, number: int, pending: list[Genomes], n: int) -> Genomes:
        """At most `n` genomes, of which the first will have this number."""
        rng = np.random.default_rng([self._seed, number, 1])
        waiting = np.concatenate([self._nothing, *pending])
        waiting.flags.writeable = False
        for method in self._methods:
            self.ended = "exhausted"
            for _ in range(_TRIES):
                given = method(self._task, self.history.population(), waiting, n, rng)
                genomes = checked_genomes(given, self._task.encoding, self._nothing)[:n]
                if not len(genomes):
                    self.ended = "converged"
                    break
                if len(
                    genomes := genomes if self._seen is None else genomes[self._seen.add(genomes)]
                ):
                    genomes.flags.writeable, self.ended = False, None
                    return genomes
        return self._nothing


def _variations(task: Task, done: Population, pending: Genomes, n: int, rng: Generator) -> Genomes:
    """Mutants of the best or, until there are some to choose from, random genomes."""
    genomes, scores = done
    if len(genomes) < 10:
        return task.encoding.sample(n, rng)
    parents = rng.choice(scores.order()[:5], n)
    return task.encoding.mutate(genomes[parents], rng)
