"""The best ever seen, and the history of how it improved."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaheur import pareto
from metaheur.arrays import Floats, Genomes, Integers
from metaheur.results.result import Improvement
from metaheur.scores import Scores

MAX_FRONT = 1000
_THINNED_FRONT = 900
_HISTORY_STEP = math.log(1.02)


class Lead(NamedTuple):
    """The least violation, the best of each objective at it, and when either last improved."""

    violation: float
    ideal: tuple[float, ...]
    evaluations: int


class Rows(NamedTuple):
    """Evaluations in order, each with its number, counted from 1."""

    genomes: Genomes
    objectives: Floats
    artifacts: NDArray[np.object_]
    numbers: Integers

    def only(self, rows: Integers) -> Rows:
        return Rows._make(each.take(rows, axis=0) for each in self)

    def compromise(self) -> int:
        """The row nearest to the best of each objective, once each is scaled to its range."""
        if len(self.genomes) == 1:
            return 0
        values = pareto.finite(self.objectives)
        span = np.ptp(values, axis=0)
        scaled = (values - values.min(axis=0)) / np.where(span > 0, span, 1)
        return int(np.square(scaled).sum(axis=1).argmin())


class Archive:
    """The least infeasible rows that nothing dominates: one row, with one objective.

    A front is sorted out only when it is read or `MAX_FRONT` rows have come. What it holds depends
    on the batches alone: not on the pieces in which they arrive, nor on when it is read.
    """

    def __init__(self, signs: Floats) -> None:
        self.lead: Lead | None = None
        self._noted: Lead | None = None
        self._signs: list[float] = signs.tolist()
        self._history: list[Improvement] = []
        self._parts: list[Rows] = []
        self._sorted_out = True
        self._arrivals = self._last_joined = 0

    def add(
        self, genomes: Genomes, scores: Scores, artifacts: Sequence[Any] | None, before: int
    ) -> None:
        """Consider rows that were evaluated after `before` others. The earlier row wins a tie."""
        if len(self._signs) > 1:
            self._add_to_front(genomes, scores, artifacts, before)
            return
        row = scores.best()
        value = scores.objectives.item(row, 0)
        violation = scores.violation.item(row) if scores.constrained else 0.0
        if value != value or violation != violation:  # NaN
            return
        if self.lead is None or (violation, (value,), before + row + 1) < self.lead:
            self._parts = [_chosen(genomes, scores, artifacts, before, np.array([row]))]
            self.lead = Lead(violation, (value,), before + row + 1)

    def inherit(self, genomes: Genomes, scores: Scores, artifacts: Sequence[Any] | None) -> None:
        """Begin from rows that another run has evaluated."""
        self.add(genomes, scores, artifacts, -len(genomes))
        self.lead = self.lead and self.lead._replace(evaluations=0)
        self.end_batch()

    def end_batch(self) -> None:
        """Note the batch's improvement, and keep the front within bounds."""
        if self.lead is not self._noted:
            self._extend(self._history)
            self._noted = self.lead
        if self._arrivals >= MAX_FRONT:
            self.settle()

    def best(self) -> Rows | None:
        """The rows so far: the least crowded, if there are more than `MAX_FRONT`."""
        self._sort_out()
        if not self._parts or len(self._parts[0].genomes) <= MAX_FRONT:
            return self._parts[0] if self._parts else None
        room = pareto.crowding(self._parts[0].objectives)
        return self._parts[0].only(np.sort(np.argsort(-room, kind="stable")[:_THINNED_FRONT]))

    def settle(self) -> Rows | None:
        """Forget all but `best()`, and return that."""
        if (best := self.best()) is not None:
            self._parts, self._arrivals = [best], 0
        return best

    def last_change(self) -> int:
        """The number of the last evaluation to have been among the best, or 0."""
        self._sort_out()
        return max(self._last_joined, self.lead.evaluations if self.lead else 0)

    def history(self) -> tuple[Improvement, ...]:
        """The improvements so far, with that of a batch that is still under way."""
        history = self._history.copy()
        self._extend(history)
        return tuple(history)

    def _add_to_front(
        self, genomes: Genomes, scores: Scores, artifacts: Sequence[Any] | None, before: int
    ) -> None:
        lead, violation, rows = self.lead, 0.0, np.arange(len(genomes))
        if not scores.all_feasible:
            violation = float(np.fmin.reduce(violations := scores.violation))
            (rows,) = (violations == violation).nonzero()
        if math.isnan(violation) or (lead is not None and violation > lead.violation):
            return
        new = _chosen(genomes, scores, artifacts, before, rows)
        if lead is None or violation < lead.violation:
            lead = Lead(violation, tuple(new.objectives[0].tolist()), new.numbers.item(0))
            self._parts, self._arrivals = [], 0
        ideal, found = list(lead.ideal), lead.evaluations
        for column, row in enumerate(new.objectives.argmin(axis=0).tolist()):
            if (value := new.objectives.item(row, column)) < ideal[column]:
                ideal[column], found = value, max(found, new.numbers.item(row))
        self._sorted_out = False
        self._parts.append(new)
        self._arrivals += len(new.genomes)
        self.lead = Lead(violation, tuple(ideal), found)
        if artifacts is not None:  # They may be large.
            self._sort_out()

    def _sort_out(self) -> None:
        if not self._sorted_out:
            rows = Rows(*map(np.concatenate, zip(*self._parts, strict=True)))
            rows = rows.only(pareto.nondominated(rows.objectives).nonzero()[0])
            self._last_joined = max(self._last_joined, rows.numbers.item(-1))
            self._parts, self._sorted_out = [rows], True

    def _extend(self, history: list[Improvement]) -> None:
        lead = self.lead
        if lead is None or (history and history[-1].evaluations == lead.evaluations):
            return
        # One entry for each 2% more evaluations: about a thousand for a billion.
        if history and _step(history[-1].evaluations) == _step(lead.evaluations):
            history.pop()
        values = tuple(map(operator.mul, lead.ideal, self._signs))
        history.append(
            Improvement(lead.evaluations, values[0] if len(values) == 1 else values, lead.violation)
        )


def _chosen(
    genomes: Genomes, scores: Scores, artifacts: Sequence[Any] | None, before: int, rows: Integers
) -> Rows:
    kept = np.empty(len(rows), dtype=object)
    if artifacts is not None:
        kept = np.fromiter((artifacts[row] for row in rows.tolist()), object, len(rows))
    return Rows(
        genomes.take(rows, axis=0), scores.objectives.take(rows, axis=0), kept, rows + (before + 1)
    )


def _step(evaluations: int) -> int:
    return int(math.log(evaluations) / _HISTORY_STEP) if evaluations else -1
