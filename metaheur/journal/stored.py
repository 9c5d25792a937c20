"""A journal's rows, as the engine's pieces and back."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from metaheur.arrays import genome_keys
from metaheur.journal.data import NotDataError, from_json, to_json
from metaheur.journal.file import reading
from metaheur.results.result import StopReason
from metaheur.results.rows import EvaluatedRows, Unstored, join
from metaheur.results.totals import signs_of
from metaheur.scores import Scores

MAX_POINTS = 1000
"""How many of the best stored points a new search begins from."""
_PAGE_BYTES, _PAGE_ROWS = 2**22, 10_000
_FLOAT = "<f8"


class State(NamedTuple):
    """The one row of the table `state`."""

    recorded: int
    batches: int
    seconds: float
    stop_reason: StopReason | None
    error: str | None
    restarts: int
    search_evaluation: int
    search_batch: int


class Stored:
    """Reads in short queries, so that memory stays flat and no writer is kept waiting."""

    def __init__(self, connection: sqlite3.Connection, name: str, problem: object) -> None:
        self._connection, self.name = connection, name
        self._to_data: Callable[[Any], Any] | None = getattr(problem, "artifact_to_data", None)
        self._from_data: Callable[[Any], Any] | None = getattr(problem, "artifact_from_data", None)
        with reading(name):
            self.about = {k: json.loads(v) for k, v in self._query("SELECT name, value FROM about")}
            self.signs = signs_of(self.about["directions"])
            self._dtype, self._genes = np.dtype(self.about["dtype"]), int(self.about["genes"])
            self.page = min(_PAGE_BYTES // (self._dtype.itemsize * self._genes) + 1, _PAGE_ROWS)

    def state(self) -> State:
        with reading(self.name):
            return State(*self._query(f"SELECT {', '.join(State._fields)} FROM state")[0])

    def count(self) -> int:
        """How many evaluations there are."""
        return int(self._query("SELECT total(count) FROM evaluations")[0][0])

    def end(self) -> int:
        """The number after the last evaluation's. It exceeds `count` if there are gaps."""
        last = self._query("SELECT number + count FROM evaluations ORDER BY number DESC LIMIT 1")
        return int(last[0][0]) if last else 0

    def schedule(self, first: int, end: int) -> Iterator[tuple[int | None, float | None]]:
        """The budget that the optimizer saw for each batch and, with none, the progress."""
        budget = None
        for start in range(first, end, _PAGE_ROWS):
            stop = min(start + _PAGE_ROWS, end)
            query = "SELECT batch, budget, progress FROM schedule WHERE batch >= ? AND batch < ?"
            rows = {row[0]: row[1:] for row in self._query(query, start, stop)}
            for batch in range(start, stop):
                budget, progress = rows.get(batch, (budget, None))
                yield budget, progress

    def pieces(self, first: int = 0, end: int | None = None) -> Iterator[tuple[int, EvaluatedRows]]:
        """The evaluations from `first` to `end`, in order, each with the number of its batch."""
        end = self.end() if end is None else end
        for start in range(first, end, self.page):
            query = "SELECT * FROM evaluations WHERE number >= ? AND number < ? ORDER BY number"
            rows = self._query(query, start, min(start + self.page, end))
            for (batch, *_), group in groupby(rows, _Stretch()):
                piece = self._piece(list(group))
                yield batch, piece if piece.end <= end else piece.only(range(end - piece.first))

    def inherited(self) -> EvaluatedRows | None:
        """The points that the run took from another journal, best first."""
        rows = self._query("SELECT * FROM inherited ORDER BY number")
        return self._piece(rows) if rows else None

    def best_points(self, end: int | None = None) -> EvaluatedRows | None:
        """The best distinct points that have not failed, best first."""
        inherited = self.inherited()
        kept, rows = [] if inherited is None else [inherited], 0
        for _, piece in self.pieces(0, end):
            kept.append(piece)
            if (rows := rows + len(piece.genomes)) >= 2 * MAX_POINTS:
                kept, rows = [_best(join(kept))], 0
        best = _best(join(kept)) if kept else None
        return best if best is not None and len(best.genomes) else None

    def rows(self, piece: EvaluatedRows, batch: int) -> Iterator[tuple[Any, ...]]:
        """The rows that hold a piece."""
        if (count := len(piece.genomes)) > self.page:
            for start in range(0, count, self.page):
                yield from self.rows(piece.only(range(start, min(start + self.page, count))), batch)
            return
        artifacts = None
        if piece.artifacts is not None:
            numbered = enumerate(piece.artifacts, piece.first)
            artifacts = json.dumps([self._artifact_json(*each) for each in numbered])
        yield (
            piece.first,
            batch,
            count,
            piece.genomes.astype(self._dtype, copy=False).tobytes(),
            (piece.scores.objectives * self.signs).astype(_FLOAT, copy=False).tobytes(),
            piece.scores.constraints.astype(_FLOAT, copy=False).tobytes(),
            artifacts,
            None if piece.errors is None else json.dumps(piece.errors),
        )

    def _artifact_json(self, number: int, artifact: Any) -> Any:
        if self._to_data and not isinstance(artifact, Unstored | None):
            artifact = self._to_data(artifact)
        try:
            return to_json(artifact)
        except (NotDataError, RecursionError):
            return to_json(Unstored(self.about["seed"], number))

    def _piece(self, rows: list[Any]) -> EvaluatedRows:
        numbers, _, counts, *blobs, artifacts, errors = zip(*rows, strict=True)
        with reading(self.name):
            count, dtypes = sum(counts), (self._dtype, _FLOAT, _FLOAT)
            genomes, objectives, constraints = (
                np.frombuffer(bytearray().join(column), dtype)
                for column, dtype in zip(blobs, dtypes, strict=True)
            )
            genomes = genomes.reshape(count, self._genes)
            scores = Scores(
                objectives.reshape(count, len(self.signs)) * self.signs,
                constraints.reshape(count, len(constraints) // count),
            )
            data, messages = _lists(artifacts, counts), _lists(errors, counts)
        if data is not None and (revive := self._from_data):
            data = [each if isinstance(each, Unstored | None) else revive(each) for each in data]
        return EvaluatedRows(numbers[0], genomes, scores, data, messages)

    def _query(self, query: str, *values: object) -> list[Any]:
        with reading(self.name):
            return self._connection.execute(query, values).fetchall()


class _Stretch:
    """A key that is equal for rows of one batch that follow each other and have one shape."""

    def __init__(self) -> None:
        self._counted = 0

    def __call__(self, row: Any) -> tuple[int, int, int]:
        number, batch, count, _, _, constraints, _, _ = row
        gaps, self._counted = number - self._counted, self._counted + count
        return batch, gaps, len(constraints) // max(count, 1)


def _lists(texts: tuple[str | None, ...], counts: tuple[int, ...]) -> list[Any] | None:
    if not any(texts):
        return None
    pairs = zip(texts, counts, strict=True)
    return [
        each for text, n in pairs for each in (from_json(json.loads(text)) if text else [None] * n)
    ]


def _best(piece: EvaluatedRows) -> EvaluatedRows:
    order = piece.scores.order()
    order = order[~piece.scores.failed[order]]
    distinct: dict[bytes, int] = {}
    for key, row in zip(genome_keys(piece.genomes[order]), order.tolist(), strict=True):
        distinct.setdefault(key, row)
    return piece.only(list(distinct.values())[:MAX_POINTS])._replace(first=0, errors=None)
