"""Under noise the best draw is luck, so the leading candidates are measured again."""

from __future__ import annotations

import math
from collections.abc import Generator as Coroutine
from typing import TYPE_CHECKING

import numpy as np

from metaheur.arrays import Floats, Genomes, genome_keys
from metaheur.history import History
from metaheur.interfaces.optimizer import Search, Task
from metaheur.results.rows import EvaluatedRows
from metaheur.scores import Population, Scores

if TYPE_CHECKING:
    from metaheur.journal.events import Repeating

SEARCH_TIME = 0.85
"""The share of a time limit that the search gets, if there is no budget."""
CHECK_EVALUATIONS = 16
_MOST_CANDIDATES, _MOST_RESERVED, _CHECK_SHARE = 16, 3000, 0.2


def reserve(budget: int) -> int:
    """The evaluations that are kept for choosing the best, and then for measuring it."""
    return min(max(budget // 10, 6), budget // 3, _MOST_RESERVED)


class Remeasuring:
    """Chooses what to measure again, and makes the searches that do it.

    Attributes:
        measured: the scores that the last search took of its winner, after choosing it.
    """

    def __init__(self, task: Task, nothing: Genomes) -> None:
        self._task, self._history = task, History(nothing, 1)
        self._luckiest: tuple[float, Genomes] | None = None
        self._checked = 0
        self.measured: Population | None = None

    def add(self, rows: EvaluatedRows) -> None:
        """Hear of evaluations that were no repeats."""
        self._history.add(rows.genomes, rows.scores)
        if len(rows.genomes) and rows.scores.violation[row := rows.scores.best()] == 0:
            value = rows.scores.values.item(row)
            if self._luckiest is None or value < self._luckiest[0]:
                self._luckiest = value, rows.genomes[row : row + 1]

    def trim(self) -> None:
        self._history.trim()

    def claim(self, target: float, evaluations: int) -> Genomes | None:
        """A candidate that has met the target once, unless checking such has cost too much."""
        if self._luckiest is None or self._luckiest[0] > target:
            return None
        return self._luckiest[1] if self._checked <= _CHECK_SHARE * evaluations else None

    def leaders(self, best: Genomes, evaluations: int) -> Genomes:
        """The candidates that so many evaluations can tell apart.

        The latest good ones have had less luck than the best draws, and a middle averages it out.
        """
        genomes, scores = self._history.population()
        latest = np.arange(len(genomes))[-max(len(genomes) // 10, 8) :]
        ranked = genomes[latest[scores[latest].order()]], self._history.best(_MOST_CANDIDATES)[0]
        encoding = self._task.encoding
        middles = [encoding.mean(each[: max(len(each) // 4, 4)]) for each in ranked if len(each)]
        turns = [each[row : row + 1] for row in range(_MOST_CANDIDATES) for each in ranked]
        found = np.concatenate([best, *middles, *turns]).astype(best.dtype)
        found = found[encoding.valid(found)]
        distinct = dict(zip(genome_keys(found), found, strict=True))
        return np.array([*distinct.values()][: min(max(evaluations // 6, 2), _MOST_CANDIDATES)])

    def search(self, plan: Repeating) -> Search:
        self.measured = self._luckiest = None
        if plan.target is None:
            return self._choose(plan.candidates, plan.evaluations)
        return self._check(plan.candidates, plan.target)

    def _choose(self, genomes: Genomes, evaluations: int) -> Search:
        """Successive halving on two thirds of the evaluations. The rest measure the winner."""
        racing = 2 * evaluations // 3
        drawn: Floats = np.empty(0)
        while len(genomes) > 1 and racing >= len(genomes):
            each = max(racing // (math.ceil(math.log2(len(genomes))) * len(genomes)), 1)
            scores = yield genomes.repeat(each, axis=0)
            racing, evaluations = racing - len(scores), evaluations - len(scores)
            new = _table(scores).reshape(len(genomes), each, -1)
            drawn = np.concatenate((drawn, new), axis=1) if drawn.size else new
            kept = _means(drawn).order()[: math.ceil(len(genomes) / 2)]
            genomes, drawn = genomes[kept], drawn[kept]
        yield from self._measure(genomes[:1], evaluations)

    def _check(self, genome: Genomes, target: float) -> Search:
        """Give up at the first sign that the candidate does not meet the target."""

        def meets(tables: list[Floats]) -> bool:
            mean = _means(np.concatenate(tables)[None])
            return bool(mean.violation[0] == 0 and mean.values[0] <= target)

        tables = []
        for count in 2, 2, 4:
            self._checked += count
            tables.append(_table((yield genome.repeat(count, axis=0))))
            if not meets(tables):
                return
        self._checked += CHECK_EVALUATIONS // 2
        if not meets([_table((yield from self._measure(genome, CHECK_EVALUATIONS // 2)))]):
            self.measured = None

    def _measure(self, genome: Genomes, count: int) -> Coroutine[Genomes, Scores, Scores]:
        """These draws have chosen nothing, so their mean has no bias."""
        genomes = genome.repeat(count, axis=0)
        scores = yield genomes
        if (sound := ~scores.failed).any():
            self.measured = genomes[sound], scores[sound]
        return scores


def _table(scores: Scores) -> Floats:
    return np.hstack((scores.objectives, scores.constraints))


def _means(drawn: Floats) -> Scores:
    """Each candidate's mean, without failed draws, from `(candidates, draws, values)`."""
    sound = ~np.isnan(drawn).any(axis=2, keepdims=True)
    with np.errstate(invalid="ignore"):
        means = drawn.sum(axis=1, where=sound) / sound.sum(axis=1)
    return Scores(means[:, :1], means[:, 1:])
