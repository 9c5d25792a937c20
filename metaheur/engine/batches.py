"""The optimizer's side of a run: its batches, checked and less those that are known."""

from __future__ import annotations

from collections.abc import Generator as Coroutine
from typing import TYPE_CHECKING

import numpy as np

from metaheur import checks
from metaheur.arrays import Genomes, combinations
from metaheur.encodings.interface import example
from metaheur.engine.cache import Cache
from metaheur.interfaces.optimizer import Optimizer, Relay, Search, Task, advance, search_of
from metaheur.results.result import StopReason
from metaheur.scores import Population, Scores, widened

if TYPE_CHECKING:
    from numpy.random import Generator

# Cache hits spend no budget, so a search that mostly repeats itself needs another end. It may run
# up so many repeats, and each new genome pays some of them off.
MAX_REPEATS = 10_000
REPEATS_FOR_EACH_NEW = 100


class Proposer:
    """One search. What it proposes depends only on the scores, budgets and progress it is given.

    Args:
        starts: genomes to evaluate first, and search from.
        known: scored points, best first, to search from without evaluating them.

    Attributes:
        pending: the genomes of the current batch that await scores.
        proposed: how many rows the optimizer gave for that batch.
        batches: how many times it has been asked for one.
        ended: why it has no more, if so.
    """

    _search: Search
    _scored: list[Scores] | None

    def __init__(
        self,
        optimizer: Optimizer,
        task: Task,
        rng: Generator,
        cached: bool,
        starts: Genomes | None = None,
        known: Population | None = None,
    ) -> None:
        self.task = task
        self._optimizer, self._rng, self._cached = optimizer, rng, cached
        self._example = example(task.encoding)
        self.pending = self._batch = self._example[:0]
        self.proposed = self.batches = self._repeats = 0
        self.ended: StopReason | None = None
        self._genomes = combinations(task.encoding.levels if cached else None)
        self._begin(known)
        if starts is not None and known is None:
            self._search = self._after(starts, self._search)

    @property
    def begun(self) -> bool:
        """Whether the optimizer has accepted the task."""
        return self.batches > 0 or self._scored is not None

    def advance(self, budget: int | None, progress: float) -> None:
        """Send the search the scores of its last batch, and take its next."""
        self.task.budget, self.task.progress = budget, progress
        genomes = self._next()
        self._scored = []
        if genomes is None:
            self.ended = "converged"
        else:
            self.proposed = len(genomes := self._checked(genomes))
            self._batch = genomes if self._cache is None else self._cache.missing(genomes)
            self._batch.flags.writeable = False
            self.pending = self._batch
            if self._repeats or not len(self.pending):
                self._count_repeats()
        self.batches += 1

    def take(self, scores: Scores) -> None:
        """Take the scores of the first pending genomes."""
        assert self._scored is not None
        self.task.constraints = scores.constraints.shape[1] or self.task.constraints
        self.pending = self.pending[len(scores.objectives) :]
        self._scored.append(scores)

    def close(self) -> None:
        self._search.close()

    def _begin(self, known: Population | None) -> None:
        self._scored = None
        self._told: int | None = None
        self._cache = None
        if self._cached or known is not None:
            self._cache = Cache(self.task.objectives, learns=self._cached)
        if known is not None and self._cache is not None:
            self._cache.preload(*known)
            self.task.starts, self.task.constraints = known[0], known[1].constraints.shape[1]
        search = search_of(self._optimizer, self.task, self._rng)
        if not isinstance(search, Coroutine):
            name = type(self._optimizer).__name__
            raise TypeError(f"{name}.search must be a generator; use yield")
        self._search = search

    def _next(self) -> Genomes | None:
        if self._scored is None:
            return next(self._search, None)
        width = self.task.constraints
        if len(self._scored) == 1:
            scores = widened(self._scored[0], width)
        else:
            nothing = Scores(np.empty((0, self.task.objectives)))
            scores = Scores.concatenate([widened(each, width) for each in (nothing, *self._scored)])
        if self._told is not None and self._told != width:
            # Every earlier candidate was skipped, so only now is the number of constraints known.
            self.close()
            order = scores.order()
            self._begin((self._batch[order], scores[order]))
            return self._next()
        if self._scored:
            self._told = width
        if self._cache is not None:
            scores = self._cache.complete(scores)
        return advance(self._search, scores)

    def _count_repeats(self) -> None:
        if new := len(self.pending):
            self._repeats = max(self._repeats - REPEATS_FOR_EACH_NEW * new, 0)
            return
        self._repeats += max(self.proposed, 1)
        # An optimizer that is about to return by itself is given the time to.
        complete = self._cache is not None and len(self._cache) >= self._genomes
        if self._repeats >= (REPEATS_FOR_EACH_NEW if complete else MAX_REPEATS):
            self.ended = "exhausted"

    def _checked(self, genomes: Genomes) -> Genomes:
        """The engine's own copy of a batch, in the encoding's dtype."""
        genes = self._example.shape[1]
        if not isinstance(genomes, np.ndarray) or genomes.shape[1:] != (genes,):
            raise ValueError(
                f"the optimizer yielded {checks.brief(genomes)}; expected shape (n, {genes})"
            )
        copy = genomes.astype(self._example.dtype)
        valid = self.task.encoding.valid(copy)
        if genomes.dtype != copy.dtype:
            valid &= (genomes == copy).all(axis=1)
        if np.count_nonzero(valid) < len(copy):
            raise ValueError(
                f"the optimizer yielded {checks.brief(genomes[valid.argmin()].tolist())}, which is "
                f"not a genome of {self.task.encoding!r}"
            )
        return copy

    def _after(self, starts: Genomes, search: Search) -> Search:
        """Score every starting point, then run `search`, whose first batch gets them for free."""
        chosen = self._cache
        self._cache = Cache(self.task.objectives) if chosen is None else chosen
        scores = yield starts
        self.task.starts = starts[scores.order()]
        with Relay(search) as relay:
            for genomes in relay:
                relay.tell((yield genomes))
                self._cache = chosen
