"""A generator's batches: checked, less the rows that are known, and answered in any order."""

from __future__ import annotations

from collections.abc import Callable
from collections.abc import Generator as Coroutine
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from metaheur import checks
from metaheur.arrays import Genomes, combinations
from metaheur.encodings.interface import Encoding, example
from metaheur.engine.cache import Cache
from metaheur.interfaces.optimizer import Relay, Search, Task, advance
from metaheur.results.result import StopReason
from metaheur.results.rows import AskedRows, Source
from metaheur.scores import Population, Scores, survivors, widened

if TYPE_CHECKING:
    from numpy.random import Generator

# Cache hits spend no budget, so a search that mostly repeats itself needs another end. It may run
# up so many repeats, and each new genome pays some of them off.
MAX_REPEATS = 10_000
REPEATS_FOR_EACH_NEW = 100


class Batches:
    """One search. What it proposes depends only on the scores and the tasks that it is given.

    Args:
        begin: makes the generator, when its first batch is wanted.
        starts: genomes to evaluate first, and search from.
        known: scored points, best first, to search from without evaluating them.

    Attributes:
        batch: the run's number for the current batch.
        unasked: the genomes of that batch that have not been handed out.
        answered: whether all of it has been scored.
        proposed: how many rows the generator gave for it.
        accepted: whether the generator has taken on the task.
        ended: why it has no more batches, if so.
    """

    def __init__(
        self,
        begin: Callable[[], Search],
        task: Task,
        cached: bool,
        starts: Genomes | None = None,
        known: Population | None = None,
        source: Source = Source.SEARCH,
    ) -> None:
        self.source, self.batch, self.proposed = source, -2, 0
        self.answered, self.accepted = True, False
        self.ended: StopReason | None = None
        self._make, self._task, self._cached = begin, task, cached
        self._starts, self._known = starts, known
        self.unasked = self._batch = self._nothing = example(task.encoding)[:0]
        self._genomes = combinations(task.encoding.levels if cached else None)
        self._search: Search | None = None
        self._cache: Cache | None = None
        self._scored: dict[int, Scores] = {}
        self._told: int | None = None
        self._seen: tuple[int | None, float, int] = None, 0.0, 1
        self._owed = self._repeats = 0

    @classmethod
    def of(cls, optimizer: object, task: Task, rng: Generator, *options: Any) -> Self:
        """An optimizer's search. One that only suggests has no batch but its starting points."""

        def begin() -> Search:
            search = optimizer.search(task, rng) if hasattr(optimizer, "search") else _no_batches()
            if not isinstance(search, Coroutine):
                raise TypeError(f"{type(optimizer).__name__}.search must be a generator; use yield")
            return search

        return cls(begin, task, *options)

    def advance(self, batch: int, budget: int | None, progress: float, workers: int) -> None:
        """Send the search the scores of its last batch, and take its next."""
        task = self._task
        task.budget, task.progress, task.workers = self._seen = budget, progress, workers
        genomes = self._first() if self._search is None else self._next(self._search)
        self.batch, self.accepted, self._scored = batch, True, {}
        if genomes is None:
            self.ended = "converged"
            return
        self.proposed = len(genomes := checked_genomes(genomes, task.encoding, self._nothing))
        self._batch = genomes if self._cache is None else self._cache.missing(genomes)
        self._batch.setflags(write=False)
        self.unasked, self._owed = self._batch, len(self._batch)
        self.answered = not self._owed
        if self._repeats or self.answered:
            self._count_repeats()

    def hand_out(self, first: int, count: float) -> AskedRows:
        """The batch's next rows, at most `count`, numbered from `first`."""
        genomes, row = self.unasked, len(self._batch) - len(self.unasked)
        self.unasked = self._nothing
        if count < len(genomes):
            genomes, self.unasked = genomes[: int(count)], genomes[int(count) :]
        budget, progress, workers = self._seen
        return AskedRows(first, genomes, self.source, self.batch, budget, progress, workers, row)

    def take(self, row: int, scores: Scores) -> None:
        """Take the scores of the batch's rows from this one on."""
        self._scored[row] = scores
        self._owed -= len(scores.objectives)
        self.answered = not self._owed

    def close(self) -> None:
        if self._search is not None:
            self._search.close()

    def _first(self) -> Genomes | None:
        task, known = self._task, self._known if self._known and len(self._known[0]) else None
        self._cache = self._told = None
        if self._cached or known is not None:
            self._cache = Cache(task.objectives, learns=self._cached)
        if known is not None and self._cache is not None:
            self._cache.preload(*known)
            task.starts, task.constraints = known[0], known[1].constraints.shape[1]
        self._search = self._make()
        if (starts := self._starts) is not None:
            self._search, self._starts = self._after(starts, known, self._search), None
        return next(self._search, None)

    def _next(self, search: Search) -> Genomes | None:
        width = self._task.constraints
        if len(self._scored) == 1:
            scores = widened(self._scored[0], width)
        else:
            parts = [self._scored[row] for row in sorted(self._scored)]
            nothing = Scores(np.empty((0, self._task.objectives)))
            scores = Scores.concatenate([widened(each, width) for each in (nothing, *parts)])
        if self._told is not None and self._told != width:
            # Every earlier candidate was skipped, so only now is the number of constraints known.
            search.close()
            order = scores.order()
            self._known = self._batch[order], scores[order]
            return self._first()
        if self._scored:
            self._told = width
        if self._cache is not None:
            scores = self._cache.complete(scores)
        return advance(search, scores)

    def _count_repeats(self) -> None:
        if new := self._owed:
            self._repeats = max(self._repeats - REPEATS_FOR_EACH_NEW * new, 0)
            return
        self._repeats += max(self.proposed, 1)
        # An optimizer that is about to return by itself is given the time to.
        complete = self._cache is not None and len(self._cache) >= self._genomes
        if self._repeats >= (REPEATS_FOR_EACH_NEW if complete else MAX_REPEATS):
            self.ended = "exhausted"

    def _after(self, starts: Genomes, known: Population | None, search: Search) -> Search:
        """Score every starting point, then run `search`, whose first batch gets them for free."""
        chosen = self._cache
        self._cache = Cache(self._task.objectives) if chosen is None else chosen
        scores = yield starts
        if known is not None:
            starts, scores = survivors(known, (starts, scores), len(starts) + len(known[0]))
        self._task.starts = starts[scores.order()]
        with Relay(search) as relay:
            for genomes in relay:
                relay.tell((yield genomes))
                self._cache = chosen


def checked_genomes(genomes: Genomes, encoding: Encoding, like: Genomes) -> Genomes:
    """The engine's own copy of an optimizer's genomes, with the width and dtype of those `like`."""
    if (
        not isinstance(genomes, np.ndarray)
        or genomes.ndim != 2
        or genomes.shape[1] != like.shape[1]
    ):
        raise ValueError(
            f"the optimizer yielded {checks.brief(genomes)}; expected shape (n, {like.shape[1]})"
        )
    copy = genomes.astype(like.dtype)
    valid = encoding.valid(copy)
    if genomes.dtype is not copy.dtype:
        valid &= (genomes == copy).all(axis=1)
    if len(copy) and not valid.item(valid.argmin()):  # `all` takes several times as long.
        raise ValueError(
            f"the optimizer yielded {checks.brief(genomes[valid.argmin()].tolist())}, which is "
            f"not a genome of {encoding!r}"
        )
    return copy


def _no_batches() -> Search:
    yield from ()
