"""Finished evaluations, which may arrive in any order and are recorded in one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from metaheur.arrays import Genomes
from metaheur.scores import Scores, widened


class Unstored(NamedTuple):
    """Stands for an artifact that a journal could not hold, and says how to make it again."""

    seed: int
    number: int


class EvaluatedRows(NamedTuple):
    """Consecutive evaluations. A run numbers them from 0, in the order that they were proposed."""

    first: int
    genomes: Genomes
    scores: Scores
    artifacts: Sequence[Any] | None = None
    errors: Sequence[str | None] | None = None
    """The traceback of each row that was skipped."""

    @property
    def end(self) -> int:
        """The number after the last."""
        return self.first + len(self.genomes)

    def only(self, rows: Sequence[int]) -> EvaluatedRows:
        """These rows, numbered from the first of them."""
        chosen = np.asarray(rows, dtype=np.intp)
        artifacts, errors = (
            None if each is None else [each[row] for row in rows]
            for each in (self.artifacts, self.errors)
        )
        first = self.first + (rows[0] if rows else 0)
        return EvaluatedRows(first, self.genomes[chosen], self.scores[chosen], artifacts, errors)


def join(pieces: Sequence[EvaluatedRows]) -> EvaluatedRows:
    """The rows of all `pieces`, in order."""
    if len(pieces) == 1:
        return pieces[0]

    def chained(columns: list[Sequence[Any] | None]) -> list[Any] | None:
        if all(column is None for column in columns):
            return None
        pairs = zip(columns, pieces, strict=True)
        whole = ([None] * len(piece.genomes) if own is None else own for own, piece in pairs)
        return [item for column in whole for item in column]

    width = max(piece.scores.constraints.shape[1] for piece in pieces)
    return EvaluatedRows(
        pieces[0].first,
        np.concatenate([piece.genomes for piece in pieces]),
        Scores.concatenate([widened(piece.scores, width) for piece in pieces]),
        chained([piece.artifacts for piece in pieces]),
        chained([piece.errors for piece in pieces]),
    )


class ReorderBuffer:
    """Pieces that have finished, and wait for their turn to be recorded."""

    def __init__(self) -> None:
        self._pieces: dict[int, EvaluatedRows] = {}

    def add(self, piece: EvaluatedRows) -> None:
        self._pieces[piece.first] = piece

    def ready(self, first: int) -> int:
        """How many evaluations from `first` on have finished, with no gap among them."""
        end = first
        while end in self._pieces:
            end = self._pieces[end].end
        return end - first

    def gaps(self, first: int, end: int) -> Iterator[tuple[int, int]]:
        """The stretches from `first` to `end` that have not finished."""
        for number in sorted(self._pieces):
            if first < min(number, end):
                yield first, min(number, end)
            first = max(first, self._pieces[number].end)
        if first < end:
            yield first, end

    def take(self, first: int, rows: int) -> EvaluatedRows:
        """Remove and return `rows` evaluations that are ready."""
        pieces = [self._pieces.pop(first)]
        while pieces[-1].end < first + rows:
            pieces.append(self._pieces.pop(pieces[-1].end))
        return self.keep_after(join(pieces), rows)

    def keep_after(self, piece: EvaluatedRows, rows: int) -> EvaluatedRows:
        """Return the first `rows` of `piece`, and let the rest wait."""
        if rows >= len(piece.genomes):
            return piece
        self.add(piece.only(range(rows, len(piece.genomes))))
        return piece.only(range(rows))

    def take_all(self) -> list[EvaluatedRows]:
        """Remove and return everything, in order."""
        return [self._pieces.pop(number) for number in sorted(self._pieces)]
