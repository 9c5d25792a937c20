"""The best ever seen, and the history of how it improved."""

from __future__ import annotations

import math
import operator
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaheur import pareto
from metaheur.arrays import Floats, Genomes, Integers
from metaheur.result import Improvement
from metaheur.scores import Scores

MAX_FRONT = 1000
_THINNED_FRONT = 900  # Room is left, so that few batches have to thin it.
_HISTORY_STEP = math.log(1.02)


class Best(NamedTuple):
    """The least infeasible rows that nothing dominates: one row, with one objective."""

    genomes: Genomes
    objectives: Floats
    artifacts: NDArray[np.object_]
    ideal: tuple[float, ...]
    """The best of each objective."""
    violation: float
    found: int
    """The number of the evaluation that last improved them, counted from 1."""

    def only(self, rows: Integers) -> Best:
        """The same, with just these rows."""
        return self._replace(
            genomes=self.genomes.take(rows, axis=0),
            objectives=self.objectives.take(rows, axis=0),
            artifacts=self.artifacts.take(rows),
        )

    def compromise(self) -> int:
        """The row nearest to the best of each objective, once each is scaled to its range."""
        if len(self.genomes) == 1:
            return 0
        values = pareto.finite(self.objectives)
        span = np.ptp(values, axis=0)
        scaled = (values - values.min(axis=0)) / np.where(span > 0, span, 1)
        return int(np.square(scaled).sum(axis=1).argmin())


class Archive:
    """What it holds depends on the batches alone, not on the pieces in which they arrive."""

    def __init__(self, signs: Floats) -> None:
        self.best: Best | None = None
        self._signs: list[float] = signs.tolist()
        self._history: list[Improvement] = []

    def add(
        self, genomes: Genomes, scores: Scores, artifacts: Sequence[Any] | None, before: int
    ) -> None:
        """Consider rows that were evaluated after `before` others. The earlier row wins a tie."""
        if len(self._signs) > 1:
            self._add_to_front(genomes, scores, artifacts, before)
            return
        row = scores.best()
        rows, best = slice(row, row + 1), self.best
        value = scores.objectives.item(row, 0)
        violation = scores.violation.item(row) if scores.constrained else 0.0
        if math.isnan(value) or math.isnan(violation):
            return
        if best is None or (violation, value) < (best.violation, best.ideal[0]):
            self.best = Best(
                genomes[rows],
                scores.objectives[rows].copy(),
                _chosen(artifacts, (row,)),
                (value,),
                violation,
                before + row + 1,
            )

    def inherit(self, genomes: Genomes, scores: Scores, artifacts: Sequence[Any] | None) -> None:
        """Begin from rows that another run has evaluated."""
        self.add(genomes, scores, artifacts, 0)
        self.best = self.best and self.best._replace(found=0)
        self.end_batch()

    def end_batch(self) -> None:
        """Note the batch's improvement, and thin a front that has outgrown `MAX_FRONT`."""
        self._extend(self._history)
        best = self.best
        if best is not None and len(best.genomes) > MAX_FRONT:
            room = pareto.crowding(best.objectives)
            self.best = best.only(np.sort(np.argsort(-room, kind="stable")[:_THINNED_FRONT]))

    def history(self) -> tuple[Improvement, ...]:
        """The improvements so far, with that of a batch that is still under way."""
        history = self._history.copy()
        self._extend(history)
        return tuple(history)

    def _add_to_front(
        self, genomes: Genomes, scores: Scores, artifacts: Sequence[Any] | None, before: int
    ) -> None:
        old, violations = self.best, scores.violation
        violation = float(np.fmin.reduce(violations))
        if math.isnan(violation) or (old is not None and violation > old.violation):
            return
        if old is None or violation < old.violation:
            old = Best(genomes[:0], scores.objectives[:0], _chosen(None, ()), (), violation, 0)
        (rows,) = (violations == violation).nonzero()
        objectives = np.concatenate((old.objectives, scores.objectives.take(rows, axis=0)))
        (kept,) = pareto.nondominated(objectives).nonzero()
        stayed = kept[: kept.searchsorted(len(old.genomes))]
        if len(stayed) < len(kept):
            joined, objectives = (
                rows[kept[len(stayed) :] - len(old.genomes)],
                objectives.take(kept, 0),
            )
            self.best = Best(
                np.concatenate((old.genomes.take(stayed, axis=0), genomes.take(joined, axis=0))),
                objectives,
                np.concatenate((old.artifacts.take(stayed), _chosen(artifacts, joined.tolist()))),
                tuple(each.item(each.argmin()) for each in objectives.T),
                violation,
                before + int(joined[-1]) + 1,
            )

    def _extend(self, history: list[Improvement]) -> None:
        best = self.best
        if best is None or (history and history[-1].evaluations == best.found):
            return
        # One entry for each 2% more evaluations: about a thousand for a billion.
        if history and _step(history[-1].evaluations) == _step(best.found):
            history.pop()
        values = tuple(map(operator.mul, best.ideal, self._signs))
        history.append(
            Improvement(best.found, values[0] if len(values) == 1 else values, best.violation)
        )


def _chosen(artifacts: Sequence[Any] | None, rows: Collection[int]) -> NDArray[np.object_]:
    if artifacts is None:
        return np.empty(len(rows), dtype=object)
    return np.fromiter((artifacts[row] for row in rows), object, len(rows))


def _step(evaluations: int) -> int:
    return int(math.log(evaluations) / _HISTORY_STEP) if evaluations else -1
