"""Reading a journal, whether its run has ended, was killed or goes on."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from metaheur.arrays import Genomes
from metaheur.errors import JournalError
from metaheur.journal import encodings, file
from metaheur.journal.stored import Stored
from metaheur.results.result import Result
from metaheur.results.rows import EvaluatedRows, Unstored, join
from metaheur.results.totals import RunTotals
from metaheur.scores import Scores

if TYPE_CHECKING:
    import pandas as pd

    from metaheur.journal.identity import Subject

MAX_CELLS = 500_000_000


class Journal:
    """A journal to read, or to give as another run's `start`. Each use reads the file anew.

    Attributes:
        about: the run's `problem`, `optimizer`, `seed`, `budget` and the rest of its table `about`.
    """

    def __init__(self, path: str | os.PathLike[str], problem: object = None) -> None:
        self._path, self._problem = Path(path).expanduser().resolve(), problem
        self._name = f"the journal {os.fspath(path)!r}"
        with self._opened(problem) as stored:
            self.about: Mapping[str, Any] = stored.about

    def __repr__(self) -> str:
        return f"read_journal({str(self._path)!r})"

    @property
    def result(self) -> Result:
        """The run so far. Its `stop_reason` is None if it goes on, or was killed."""
        with self._opened(self._problem) as stored:
            state, tally = stored.state(), RunTotals(stored.signs, stored.inherited())
            end = state.recorded if state.stop_reason == "target" else None
            tally.add_stored(stored.pieces(0, end))
        return tally.result(self._decoder(), self.about["seed"], state.stop_reason, state.seconds)

    @property
    def error(self) -> str | None:
        """The traceback of the error that ended the run, if one did."""
        with self._opened(None) as stored:
            return stored.state().error

    def frame(self) -> pd.DataFrame:
        """One row for each evaluation, indexed by its number from 1."""
        import pandas as pd

        with self._opened(self._problem) as stored:
            genes, signs = self.about["genes"], stored.signs
            if (count := stored.count()) * genes > MAX_CELLS:
                raise JournalError(
                    f"{self._name} has {count:,} evaluations of {genes:,} genes, and a frame holds "
                    f"{MAX_CELLS:,} at most; read its result instead"
                )
            found = list(stored.pieces())
        nothing = np.empty((0, genes), self.about["dtype"]), Scores(np.empty((0, len(signs))))
        pieces = [EvaluatedRows(0, *nothing), *(piece for _, piece in found)]
        _, genomes, scores, artifacts, errors = join(pieces)
        values = scores.objectives * signs
        columns = {
            "batch": np.repeat([b for b, _ in found], [len(p.genomes) for _, p in found]),
            **_columns("value", values if len(signs) > 1 else values[:, 0]),
            **_columns("constraint", scores.constraints),
            "feasible": scores.violation == 0,
            "failed": scores.failed,
            "error": errors or [None] * len(genomes),
        }
        if artifacts is not None:
            kept = (None if isinstance(each, Unstored) else each for each in artifacts)
            columns["artifact"] = np.fromiter(kept, object, len(genomes))
        variables = _columns("x", self._decoder()(genomes))
        # A space's variables keep their own names, unless the journal has a column of that name.
        short = {k: k.removeprefix("x.") for k in variables if k.removeprefix("x.") not in columns}
        numbers = np.concatenate([np.arange(piece.first, piece.end) + 1 for piece in pieces])
        named = {short.get(name, name): column for name, column in variables.items()}
        return pd.DataFrame(named | columns, index=pd.Index(numbers, name="evaluation"))

    def bequeath(self, subject: Subject, trust: frozenset[str]) -> EvaluatedRows:
        """The best points with their scores, for a new run on the same problem."""
        with self._opened(subject.problem) as stored:
            subject.check_scores(stored.about, stored.name, trust)
            if (points := stored.best_points()) is None:
                raise JournalError(f"{self._name} has no successful evaluation to start from")
        return points

    def _decoder(self) -> Callable[[Genomes], Any]:
        encoding: Any = getattr(self._problem, "encoding", self._problem)
        if encoding is None:
            with file.reading(self._name):
                return encodings.decoder(self.about["encoding"])
        if encodings.describe(encoding, []) != self.about["encoding"]:
            raise JournalError(
                f"{self._name} was written for {self.about['encoding_text']}, not {encoding!r}"
            )
        decode: Callable[[Genomes], Any] = encoding.decode
        return decode

    @contextmanager
    def _opened(self, problem: object) -> Iterator[Stored]:
        with file.opened(self._path, self._name) as connection:
            yield Stored(connection, self._name, problem)


def _columns(name: str, batch: Any) -> dict[str, Any]:
    """A decoded batch as flat columns, named as in `x.layers` and `x[0]`."""
    if isinstance(batch, Mapping):
        parts = [_columns(f"{name}.{key}", values) for key, values in batch.items()]
        return {key: column for part in parts for key, column in part.items()}
    if isinstance(batch, np.ndarray) and batch.ndim == 2:
        return {f"{name}[{index}]": column for index, column in enumerate(batch.T)}
    return {name: batch if isinstance(batch, np.ndarray) and batch.ndim == 1 else list(batch)}
