"""The Optimizer interface: a generator that is sent scores, or a function of all the results."""

from __future__ import annotations

import math
from collections.abc import Generator as Coroutine
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias

import attrs
import numpy as np

from metaheur import checks
from metaheur.arrays import Genomes
from metaheur.encodings.interface import example
from metaheur.history import History
from metaheur.scores import Population, Scores, survivors

if TYPE_CHECKING:
    from numpy.random import Generator

    from metaheur.encodings import Encoding

Search: TypeAlias = Coroutine[Genomes, Scores, None]


@attrs.define(eq=False)
class Task:
    """What an optimizer knows of a run. The engine keeps it current; optimizers only read it.

    Attributes:
        objectives: how many there are.
        constraints: how many there are. A constraint function that returns several values
            counts as one until the first scores arrive.
        budget: the run's evaluations, or None if only time limits it.
        starts: the user's starting points as genomes, best first, or None.
        progress: the share of the budget (or, with none, of the time) spent, from 0 to 1.
        batch: how many evaluations can run at once. Yield at least so many, where that is of use.
        workers: how many evaluations are running at once, if `suggest` feeds those that `search`
            leaves idle; otherwise 1. It may change during a run.
        original: for a problem from another library, that library's object. It is there for the
            library's own operators to read, and never to be evaluated.
    """

    encoding: Encoding
    objectives: int = 1
    constraints: int = 0
    budget: int | None = None
    starts: Genomes | None = None
    progress: float = 0.0
    batch: int = 1
    notes: list[str] = attrs.Factory(list)
    original: Any = None
    workers: int = 1
    _noise: list[bool] = attrs.Factory(list)  # Shared with the tasks of inner searches.

    @property
    def noisy(self) -> bool:
        """Whether one candidate can score differently twice, as declared or as found."""
        return bool(self._noise)

    def found_noise(self) -> None:
        """Tell the engine so. It then keeps part of the budget to measure the best again."""
        self._noise[:] = [True]

    def note(self, text: str) -> None:
        """Tell the user something about the search, once. It appears in `Result.notes`."""
        if text not in self.notes:
            self.notes.append(text)

    def start(self, n: int, rng: Generator) -> Genomes:
        """A first population of `n`: the best starting points, then random genomes."""
        genomes = self.encoding.sample(n, rng)
        if self.starts is not None:
            genomes[: len(self.starts)] = self.starts[:n]
        return genomes

    def population(self) -> int:
        """A population size that suits the budget: about half the number of generations."""
        if self.budget is None:
            return self.filled(50)
        return self.filled(min(max(round(math.sqrt(self.budget / 2)), 8), 100))

    def filled(self, n: int) -> int:
        """`n` rounded up to whole batches."""
        return math.ceil(n / self.batch) * self.batch


class Optimizer(Protocol):
    """A search method and its options. It holds no state, so one object serves many runs.

    It may have `suggest` too, or instead: see `Suggester`.
    """

    def search(self, task: Task, rng: Generator) -> Search:
        """Yield batches of any size, and be sent each one's scores; return when converged.

        All randomness must come from `rng`. The engine closes the generator when the run ends.
        """


class Suggester(Protocol):
    """An optimizer that can use each result as it arrives, since it keeps no state at all.

    If it has `search` as well, that leads, and `suggest` feeds the workers that would wait for it.
    """

    def suggest(
        self, task: Task, done: Population, pending: Genomes, n: int, rng: Generator
    ) -> Genomes:
        """The next `n` genomes to evaluate. Fewer mean that no more are worth it for now.

        Args:
            done: the evaluations so far, the oldest first; at first there are none. Of a long run,
                only the best and the latest few thousand. Neither it nor `pending` may be changed.
            pending: the genomes that are being evaluated.
            rng: follows from the run's seed and the number of the first new evaluation.
        """


AnyOptimizer: TypeAlias = Optimizer | Suggester


def search_of(optimizer: AnyOptimizer, task: Task, rng: Generator) -> Search:
    """An optimizer's search. One that only suggests is asked for `task.batch` at a time."""
    if hasattr(optimizer, "search"):
        return optimizer.search(task, rng)
    return _suggestions(optimizer, task, rng)


def _suggestions(optimizer: Suggester, task: Task, rng: Generator) -> Search:
    nothing = example(task.encoding)[:0]
    history = History(nothing, task.objectives)
    if task.starts is not None:
        history.add(task.starts, (yield task.starts))
    while len(genomes := optimizer.suggest(task, history.population(), nothing, task.batch, rng)):
        history.add(np.array(genomes), (yield genomes))
        history.trim()


class Relay:
    """Another search, as a loop over its batches. Leaving the `with` block closes it.

    An optimizer that runs another writes::

        with Relay(optimizer.search(task, rng)) as relay:
            for genomes in relay:
                relay.tell((yield genomes))

    After a `break`, another loop goes on from the next batch.
    """

    def __init__(self, search: Coroutine[Genomes, Scores, Any]) -> None:
        if not isinstance(search, Coroutine):
            raise TypeError(f"Relay takes optimizer.search(task, rng), not {checks.brief(search)}")
        self._search = search
        self._scores: Scores | None = None
        self._owed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._search.close()

    def __iter__(self) -> Iterator[Genomes]:
        while not self._owed:
            scores = self._scores
            genomes = next(self._search, None) if scores is None else advance(self._search, scores)
            if genomes is None:
                return
            self._owed = True
            yield genomes
        raise ValueError("tell the relay each batch's scores before taking the next")

    def tell(self, scores: Scores) -> None:
        """Give the scores of the batch at hand."""
        self._scores, self._owed = scores, False


def drive(
    optimizer: AnyOptimizer, task: Task, rng: Generator, share: float, starts: Genomes | None = None
) -> Coroutine[Genomes, Scores, Population | None]:
    """Run `optimizer` inside another search, on a `share` of the whole run.

    Use it as `best = yield from drive(...)`. The inner search sees its own budget, and progress
    from 0 to 1. It begins from `starts`, by default the run's own. Returns its best row, or None
    if it yielded nothing.
    """
    begun, before = task.progress, round(task.progress * (task.budget or 0))
    share = max(min(checks.number("share", share, 0, 1), 1 - begun), 1e-12)
    budget = None if task.budget is None else max(1, round(share * task.budget))
    inner = attrs.evolve(
        task, budget=budget, starts=task.starts if starts is None else starts, progress=0.0
    )
    best: Population | None = None
    with Relay(search_of(optimizer, inner, rng)) as relay:
        for genomes in relay:
            room = None if budget is None else round((1 - inner.progress) * budget)
            scores = yield genomes[:room]
            batch = np.array(genomes[:room]), scores
            best = survivors(best or (batch[0][:0], scores[:0]), batch, 1)

            inner.constraints, inner.workers = task.constraints, task.workers
            if task.budget is None or budget is None:
                inner.progress = max(task.progress - begun, 0) / share
            else:  # Counted in evaluations, since a resumed run's budget may have grown.
                inner.progress = (round(task.progress * task.budget) - before) / budget
            if inner.progress >= 1 or len(scores) < len(genomes):
                break
            relay.tell(scores)
    return best


def advance(search: Search, scores: Scores) -> Genomes | None:
    """Send a search its scores and return its next batch, or None if it has converged."""
    try:
        return search.send(scores)
    except StopIteration:
        return None
