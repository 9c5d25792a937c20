"""The budget and the best result of a portfolio of methods that take turns."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from collections.abc import Generator as Coroutine
from typing import Any

import numpy as np

from metaheur import Relay, Scores, Search, Task
from metaheur.arrays import Genomes
from metaheur_plugins.components.score_key import ScoreKey

_GUESS = 200  # Until a rate is known. Too low a guess costs less than too high a one.


class PortfolioBudget:
    """What each method has cost and found. Its rows may be genomes or points of the cube.

    Attributes:
        best: the best row of all, whose score is `record`.
        filler: makes searches that use the rest of any batch that is short of `task.batch`. It
            takes a few, since each may be at the end of its own batch.
    """

    def __init__(self, task: Task, filler: Callable[[], Search] | None = None) -> None:
        self.best: Genomes = np.empty(0)
        self.record = ScoreKey()
        self.costs: Counter[str] = Counter()
        self.bests: dict[str, ScoreKey] = defaultdict(ScoreKey)
        self._task, self._filler, self._begun = task, filler, task.progress
        self._queues: list[_Queue] = []

    @property
    def left(self) -> float:
        """The evaluations that remain; with only a time limit, at the rate so far."""
        task = self._task
        if task.budget is not None:
            return task.budget * (1 - task.progress)
        done = task.progress - self._begun
        return (
            self.costs.total() * (1 - task.progress) / done if done > 0 and self.costs else _GUESS
        )

    def evaluate(self, method: str, rows: Genomes) -> Coroutine[Genomes, Scores, Scores]:
        """Evaluate the rows, and charge them to the method."""
        own, used = len(rows), 0
        while self._filler is not None and (spare := self._task.filled(own) - len(rows)):
            if used == len(self._queues):
                self._queues.append(_Queue(self._filler()))
            rows, used = np.concatenate((rows, self._queues[used].take(spare))), used + 1
        scores = yield rows
        self.costs[method] += len(scores)
        row = scores.best()
        key = ScoreKey.of(scores, row)
        if key < self.record or not self.best.size:
            self.best, self.record = rows[row], key
        if used:
            scores, rest = scores[:own], scores[own:]
            for queue in self._queues[:used]:
                rest = queue.give(rest)
            key = ScoreKey.of(scores, scores.best())
        self.bests[method] = min(self.bests[method], key)
        return scores

    def turn(
        self,
        method: str,
        search: Coroutine[Genomes, Scores, Any],
        limit: float = math.inf,
        patience: float = math.inf,
    ) -> Search:
        """Run a search until it returns, or has had `limit` evaluations, or has stalled.

        It has stalled after `patience` evaluations without improving, and half of those before.
        """
        begun, improved, own = self.costs[method], 0, ScoreKey()
        with Relay(search) as relay:
            for rows in relay:
                relay.tell(scores := (yield from self.evaluate(method, rows)))
                spent = self.costs[method] - begun
                if patience < math.inf and (found := ScoreKey.of(scores, scores.best())) < own:
                    improved, own = spent, found
                if spent >= min(limit, 1.5 * improved + patience):
                    return


class _Queue:
    """Hands out a search's batches in pieces, and sends it their scores when one is whole."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._waiting: Genomes | None = None
        self._scores: list[Scores] = []

    def take(self, n: int) -> Genomes:
        """At most `n` rows: fewer at the end of one of the search's batches."""
        if self._waiting is None:
            self._waiting = next(self._search)
        elif not len(self._waiting):
            self._waiting, self._scores = self._search.send(Scores.concatenate(self._scores)), []
        self._taken, self._waiting = self._waiting[:n], self._waiting[n:]
        return self._taken

    def give(self, scores: Scores) -> Scores:
        """Keep the scores of the rows last taken, which come first. Returns the rest."""
        self._scores.append(scores[: len(self._taken)])
        return scores[len(self._taken) :]
