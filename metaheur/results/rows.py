"""Numbered evaluations: those that are pending, and those that have finished in any order."""

from __future__ import annotations

import enum
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from metaheur.arrays import Genomes
from metaheur.encodings.interface import Encoding
from metaheur.scores import Scores, widened


class Source(enum.IntEnum):
    """Where candidates come from."""

    SEARCH = 0
    SUGGESTION = 1
    USER = 2
    REPEAT = 3


SEARCH, SUGGESTION, USER, REPEAT = Source  # Looking them up in the class is slow.


class AskedRows(NamedTuple):
    """Consecutive candidates. A run numbers them from 0, in the order that they are asked for.

    Attributes:
        batch: how many batches the run's searches had proposed before this one.
        budget, progress, workers: what the search's task said when it proposed the batch.
        row: the place of the first of them in that batch.
    """

    first: int
    genomes: Genomes
    source: Source
    batch: int
    budget: int | None = None
    progress: float = 0.0
    workers: int = 1
    row: int = 0

    def part(self, start: int, stop: int | None = None) -> AskedRows:
        genomes = self.genomes[start:stop]
        return AskedRows(self.first + start, genomes, *self[2:-1], self.row + start)


class Unstored(NamedTuple):
    """Stands for an artifact that a journal could not hold, and says how to make it again."""

    seed: int
    number: int


class EvaluatedRows(NamedTuple):
    """Consecutive evaluations, with scores that are turned so that lower is better."""

    first: int
    genomes: Genomes
    scores: Scores
    artifacts: Sequence[Any] | None = None
    errors: Sequence[str | None] | None = None
    """The traceback of each row that was skipped."""

    def only(self, rows: Sequence[int]) -> EvaluatedRows:
        """These rows, numbered from the first of them."""
        chosen = np.asarray(rows, dtype=np.intp)
        artifacts, errors = (
            None if each is None else [each[row] for row in rows]
            for each in (self.artifacts, self.errors)
        )
        first = self.first + (rows[0] if rows else 0)
        return EvaluatedRows(first, self.genomes[chosen], self.scores[chosen], artifacts, errors)

    def within(self, bounds: Encoding) -> EvaluatedRows:
        """The rows whose genomes an encoding allows."""
        valid = bounds.valid(self.genomes)
        return self if valid.all() else self.only(np.flatnonzero(valid).tolist())


def join(parts: Sequence[EvaluatedRows]) -> EvaluatedRows:
    """The rows of all `parts`, in order."""
    if len(parts) == 1:
        return parts[0]

    def chained(columns: list[Sequence[Any] | None]) -> list[Any] | None:
        if all(column is None for column in columns):
            return None
        pairs = zip(columns, parts, strict=True)
        whole = ([None] * len(part.genomes) if own is None else own for own, part in pairs)
        return [item for column in whole for item in column]

    width = max(part.scores.constraints.shape[1] for part in parts)
    return EvaluatedRows(
        parts[0].first,
        np.concatenate([part.genomes for part in parts]),
        Scores.concatenate([widened(part.scores, width) for part in parts]),
        chained([part.artifacts for part in parts]),
        chained([part.errors for part in parts]),
    )


class PendingRows:
    """The candidates that have been asked for and have no result yet.

    Attributes:
        count: how many there are.
        end: the number that the next candidate gets.
    """

    def __init__(self) -> None:
        self._stretches: dict[int, AskedRows] = {}
        self.count = self.end = 0

    def __iter__(self) -> Iterator[AskedRows]:
        return iter([self._stretches[first] for first in sorted(self._stretches)])

    @property
    def lowest(self) -> float:
        """The lowest number; infinite if there is none."""
        return min(self._stretches, default=math.inf)

    def add(self, asked: AskedRows) -> None:
        self._stretches[asked.first] = asked
        self.count += (count := len(asked.genomes))
        self.end = asked.first + count

    def find(self, number: int) -> AskedRows | None:
        """The stretch that holds a number, if it is pending."""
        if number in self._stretches:
            return self._stretches[number]
        stretches = self._stretches.values()
        return next((s for s in stretches if 0 < number - s.first < len(s.genomes)), None)

    def take(self, first: int, count: int) -> AskedRows:
        """Remove and return candidates that were asked for together."""
        whole = self._stretches.get(first) or self.find(first)
        if whole is None or first + count > whole.first + (size := len(whole.genomes)):
            raise LookupError(f"evaluation {first + 1} is not pending")
        del self._stretches[whole.first]
        self.count -= count
        if count == size:
            return whole
        start = first - whole.first
        for rest in (whole.part(0, start), whole.part(start + count)):
            if len(rest.genomes):
                self._stretches[rest.first] = rest
        return whole.part(start, start + count)


class ReorderBuffer:
    """Evaluations that have finished, and wait to be counted in the order of their numbers."""

    def __init__(self) -> None:
        self._parts: dict[int, EvaluatedRows] = {}
        self.count = 0

    def add(self, rows: EvaluatedRows) -> None:
        self._parts[rows.first] = rows
        self.count += len(rows.genomes)

    def ready(self, below: float) -> int:
        """How many have numbers below this one."""
        return sum(len(rows.genomes) for first, rows in self._parts.items() if first < below)

    def take(self, count: int) -> EvaluatedRows:
        """Remove and return the lowest `count`, which must be one or more."""
        taken = []
        self.count -= count
        for first in sorted(self._parts):
            rows = self._parts.pop(first)
            if len(rows.genomes) > count:
                self._parts[first + count] = rows.only(range(count, len(rows.genomes)))
                rows = rows.only(range(count))
            taken.append(rows)
            if not (count := count - len(rows.genomes)):
                break
        return join(taken)

    def rows_until(self, value: float) -> float:
        """How many it takes to reach a feasible row with this value or less; else infinity."""
        passed = 0
        for first in sorted(self._parts):
            scores = self._parts[first].scores
            if (met := (scores.values <= value) & (scores.violation == 0)).any():
                return passed + int(met.argmax()) + 1
            passed += len(met)
        return math.inf
