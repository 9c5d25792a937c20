"""Scores, and the one rule by which they compare."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from metaheur import pareto
from metaheur.arrays import Floats, Genomes, Integers, Mask, genome_keys


class Scores:
    """A population's objectives `(n, m)` and constraints `(n, k)`. Lower is always better.

    Rows compare by one rule: a failed row (any NaN) comes last; then the smaller violation wins;
    then the lower objective or, with several, dominance and then crowding. To give rows other
    objectives or constraints, make a new `Scores`.

    Attributes:
        constrained: whether there is any constraint.
    """

    __slots__ = ("_plain", "constrained", "constraints", "objectives")

    def __init__(self, objectives: Floats, constraints: Floats | None = None) -> None:
        self.objectives = objectives
        self.constraints = objectives[:, :0] if constraints is None else constraints
        self.constrained = constraints is not None and constraints.shape[1] > 0
        # With one objective and no constraints, NumPy's own order (NaN last) is the rule.
        self._plain = not self.constrained and objectives.shape[1] == 1

    def __len__(self) -> int:
        return len(self.objectives)

    def __getitem__(self, rows: slice | Integers | Mask) -> Scores:
        return Scores(self.objectives[rows], self.constraints[rows] if self.constrained else None)

    def __repr__(self) -> str:
        return f"Scores({self.objectives!r}, {self.constraints!r})"

    @staticmethod
    def concatenate(parts: Sequence[Scores]) -> Scores:
        """The rows of all `parts`, in order."""
        return Scores(
            np.concatenate([part.objectives for part in parts]),
            np.concatenate([part.constraints for part in parts]) if parts[0].constrained else None,
        )

    @property
    def values(self) -> Floats:
        """The first objective, of shape `(n,)`."""
        return self.objectives[:, 0]

    @property
    def violation(self) -> Floats:
        """The sum of each row's unmet constraints: 0 if it is feasible, NaN if it failed."""
        total: Floats
        if count := self.constraints.shape[1]:  # Reducing short rows is slow, here and below.
            unmet = np.maximum(self.constraints, 0.0)
            total = unmet[:, 0] if count == 1 else unmet.sum(axis=1)
        else:
            total = np.zeros(len(self.objectives))
        if np.count_nonzero(failed := np.isnan(self.objectives)):
            total[failed.any(axis=1)] = np.nan
        return total

    @property
    def all_feasible(self) -> bool:
        """Whether every row meets its constraints, and none has failed."""
        if self.constrained or not len(self.objectives):
            return not np.count_nonzero(self.violation)
        return not math.isnan(self.objectives.item(self.objectives.argmin()))  # The first NaN.

    @property
    def failed(self) -> Mask:
        """Which rows hold a NaN."""
        return np.isnan(self.values if self._plain else self.violation)

    def order(self) -> Integers:
        """Row numbers from best to worst. Tied rows keep their order."""
        if self._plain:
            return self.values.argsort(kind="stable")
        if self.objectives.shape[1] == 1:
            violation = self.violation
            order = np.lexsort((self.objectives[:, 0], violation))
            if not (len(order) and math.isnan(violation[order[-1]])):  # Failed rows are all tied.
                return order
        return np.lexsort(self._keys()[::-1])

    def best(self) -> int:
        """The first of `order()`."""
        if self._plain:
            row = int(self.objectives.argmin())
            if not math.isnan(self.objectives.item(row)):  # `argmin` stops at the first NaN.
                return row
        return int(self.order()[0])

    def ranks(self) -> Integers:
        """For each row, how many rows are better. Tied rows share a rank."""
        if self._plain:
            return np.sort(self.values).searchsorted(self.values)
        keys = self._keys()
        order = np.lexsort(keys[::-1])
        differs = (keys[:, order[1:]] != keys[:, order[:-1]]).any(axis=0)
        ranks = np.zeros(len(self), dtype=np.intp)
        ranks[order[1:]] = np.maximum.accumulate(np.arange(1, len(self)) * differs)
        return ranks

    def beats(self, other: Scores) -> Mask:
        """Row by row, whether this is strictly better than `other`; with several, dominates it."""
        if self._plain:
            mine = self.objectives[:, 0]
            return np.asarray((mine == mine) > (mine >= other.objectives[:, 0]))  # NaN beats none.
        mine, theirs = self.violation, other.violation
        better = self.objectives < other.objectives
        dominates: Mask = better[:, 0]
        if better.shape[1] > 1:
            dominates = np.asarray(better.any(1) & (self.objectives <= other.objectives).all(1))
        return np.where(mine == theirs, dominates, (mine == mine) > (mine >= theirs))

    def replaced(self, rows: Mask, other: Scores) -> Scores:
        """A copy that takes the marked `rows` from `other`."""
        taken = rows[:, None]
        return Scores(
            np.where(taken, other.objectives, self.objectives),
            np.where(taken, other.constraints, self.constraints) if self.constrained else None,
        )

    def _keys(self) -> Floats:
        """The rule as sort keys of shape `(4, n)`, the most significant first."""
        violation = self.violation
        failed = np.isnan(violation)
        keys = np.zeros((4, len(self)))
        keys[0], keys[1] = failed, violation
        if self.objectives.shape[1] == 1:
            keys[2] = self.values
        else:
            for rows in (violation == 0, violation > 0):
                if rows.any():
                    keys[2, rows] = front = pareto.fronts(self.objectives[rows])
                    keys[3, rows] = -pareto.crowding(self.objectives[rows], front)
        keys[1:, failed] = 0
        return keys


def widened(scores: Scores, constraints: int) -> Scores:
    """`scores` with so many constraints. A skipped candidate has none of its own."""
    if scores.constraints.shape[1] == constraints:
        return scores
    return Scores(scores.objectives, np.full((len(scores), constraints), np.nan))


Population: TypeAlias = tuple[Genomes, Scores]


def survivors(old: Population, new: Population, n: int) -> Population:
    """The best `n` of both populations, best first. New rows win ties, so plateaus are crossed."""
    scores = Scores.concatenate((new[1], old[1]))
    kept = scores.order()[:n]
    return np.concatenate((new[0], old[0])).take(kept, axis=0), scores[kept]


def best_distinct(genomes: Genomes, scores: Scores, n: int) -> list[int]:
    """The rows of at most `n` different genomes that have not failed, best first."""
    order = scores.order()
    order = order[~scores.failed[order]]
    distinct: dict[bytes, int] = {}
    for key, row in zip(genome_keys(genomes[order]), order.tolist(), strict=True):
        distinct.setdefault(key, row)
    return list(distinct.values())[:n]
