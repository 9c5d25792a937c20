"""Reading a journal, whether its run has ended, was killed or goes on."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from metaheur.arrays import Genomes
from metaheur.encodings.interface import Encoding
from metaheur.errors import JournalError
from metaheur.journal import encodings
from metaheur.journal.events import Call, Ended, Inherited, Started, Told
from metaheur.journal.identity import Witness
from metaheur.journal.sqlite import NoRunError, reading
from metaheur.journal.stored import StoredRun
from metaheur.results.result import Result
from metaheur.results.rows import (
    AskedRows,
    EvaluatedRows,
    PendingRows,
    ReorderBuffer,
    Unstored,
    join,
)
from metaheur.results.totals import Estimate, RunTotals, signs_of
from metaheur.scores import Scores, best_distinct

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 500_000_000


class Journal:
    """A journal to read, or to give as another run's `start`. Each use reads the file anew.

    Attributes:
        about: the run's `problem`, `optimizer`, `seed`, `budget` and so on.
    """

    def __init__(
        self, path: str | os.PathLike[str], problem: object = None, salvage: bool = False
    ) -> None:
        self._path, self._problem, self._salvage = (
            Path(path).expanduser().resolve(),
            problem,
            salvage,
        )
        self._given = path
        self.about: Mapping[str, Any] = self.stored().about

    def __repr__(self) -> str:
        return f"read_journal({str(self._path)!r})"

    @property
    def result(self) -> Result:
        """The run so far. Its `stop_reason` is None if it goes on, or was killed."""
        stored, buffer = self.stored(), ReorderBuffer()
        totals, ended = RunTotals(signs_of(stored.about["directions"])), Ended(None, 0, 0.0, None)
        with reading(stored.name):
            if stored.bounds_changed:
                totals.bounds = encodings.rebuilt(stored.about["encoding"])
        for event in stored.events(self._problem):
            if not isinstance(event, Told | Started | Ended) and buffer.count:
                totals.add(buffer.take(buffer.count))
            match event:
                case AskedRows():
                    totals.note_asked(event)
                case Told():
                    (buffer.add if stored.about["in_order"] else totals.add)(event.rows)
                    ended = Ended(None, 0, event.elapsed, None)
                case Inherited():
                    totals.inherit(event.rows)
                case Estimate():
                    totals.settle_on(event)
                case Started():
                    ended = Ended(None, 0, ended.seconds, None)
                case Ended():
                    ended = event
        # What finished after the target's row would not have been evaluated by one worker.
        past_target = ended.reason == "target"
        count = (
            min(ended.evaluations - totals.evaluations, buffer.count)
            if past_target
            else buffer.count
        )
        if count > 0:
            totals.add(buffer.take(count))
        decode, seed = self._decoder(stored), self.about["seed"]
        return totals.result(decode, seed, ended.reason, ended.seconds, ended.notes)

    @property
    def error(self) -> str | None:
        """The traceback of the error that ended the run, if one did."""
        error = None
        for event in self.stored().events(None):
            error = event.error if isinstance(event, Ended) else None
        return error

    def frame(self) -> pd.DataFrame:
        """One row for each evaluation, indexed by its number from 1."""
        import pandas as pd

        stored, pending = self.stored(), PendingRows()
        genes, signs = self.about["genes"], signs_of(self.about["directions"])
        if stored.count * genes > MAX_CELLS:
            raise JournalError(
                f"{stored.name} has {stored.count:,} evaluations of {genes:,} genes, and a frame "
                f"holds {MAX_CELLS:,} at most; read its result instead"
            )
        nothing = np.empty((0, genes), self.about["dtype"]), Scores(np.empty((0, len(signs))))
        parts, origins, calls = [EvaluatedRows(0, *nothing)], [], list[Call]()
        for event in stored.events(self._problem):
            if isinstance(event, AskedRows):
                pending.add(event)
            elif isinstance(event, Told):
                asked = pending.take(event.rows.first, len(event.rows.genomes))
                parts.append(event.rows)
                origins.append((asked.batch, asked.source.name.lower()))
                calls += event.calls
        _, genomes, scores, artifacts, errors = join(parts)
        origin = pd.DataFrame(origins, columns=["batch", "source"])
        origin = origin.loc[origin.index.repeat([len(each.genomes) for each in parts[1:]])]
        call = pd.DataFrame(calls, columns=[*Call._fields]).astype({"rows": int, "began": float})
        call = call.loc[call.index.repeat(call["rows"])]
        values = scores.objectives * signs
        columns = {
            "batch": origin["batch"].to_numpy(),
            **_columns("value", values if len(signs) > 1 else values[:, 0]),
            **_columns("constraint", scores.constraints),
            "feasible": scores.violation == 0,
            "failed": scores.failed,
            "error": errors or [None] * len(genomes),
            "source": origin["source"].to_numpy(),
            "started": pd.to_datetime(call["began"], unit="s", utc=True).array,
            "duration": (call["seconds"] / call["rows"]).to_numpy(float),
            "worker": call["worker"].to_numpy(),
        }
        if artifacts is not None:
            kept = (None if isinstance(each, Unstored) else each for each in artifacts)
            columns["artifact"] = np.fromiter(kept, object, len(genomes))
        variables = _columns("x", self._decoder(stored)(genomes))
        # A space's variables keep their own names, unless the journal has a column of that name.
        short = {k: k.removeprefix("x.") for k in variables if k.removeprefix("x.") not in columns}
        numbers = np.concatenate([np.arange(len(p.genomes)) + p.first + 1 for p in parts])
        named = {short.get(name, name): column for name, column in variables.items()}
        return pd.DataFrame(named | columns, pd.Index(numbers, name="evaluation")).sort_index()

    def stored(self) -> StoredRun:
        """The file as it is now.

        :meta private:
        """
        stored = StoredRun(self._path, self._salvage, self._given)
        if not stored.about:
            fault = "holds no run yet" if self._path.exists() else "does not exist"
            raise NoRunError(f"{stored.name} {fault}")
        return stored

    def best_points(
        self, most: int, problem: object, bounds: Encoding
    ) -> tuple[EvaluatedRows | None, Witness]:
        """The best different points that have not failed, best first, for a new run.

        :meta private:
        """
        stored, kept, count = self.stored(), list[EvaluatedRows](), 0
        witness = Witness(stored.about.get("trusted", 0))

        def best() -> EvaluatedRows:
            rows = join(kept)
            return rows.only(best_distinct(rows.genomes, rows.scores, most))

        for event in stored.events(problem):
            if isinstance(event, Told | Inherited):
                kept.append(rows := event.rows.within(bounds))
                if isinstance(event, Told):
                    witness.consider(event.rows, bounds)
                if (count := count + len(rows.genomes)) >= 2 * most:
                    kept, count = [best()], 0
        points = best()._replace(first=0, errors=None) if kept else None
        return points if points is not None and len(points.genomes) else None, witness

    def _decoder(self, stored: StoredRun) -> Callable[[Genomes], Any]:
        encoding: Any = getattr(self._problem, "encoding", self._problem)
        if encoding is None:
            with reading(stored.name):
                return encodings.decoder(self.about["encoding"])
        described = encodings.describe(encoding, []), self.about["encoding"]
        if encodings.without_bounds(described[0]) != encodings.without_bounds(described[1]):
            raise JournalError(
                f"{stored.name} was written for {self.about['encoding_text']}, not {encoding!r}"
            )
        decode: Callable[[Genomes], Any] = encoding.decode
        return decode


def _columns(name: str, batch: Any) -> dict[str, Any]:
    """A decoded batch as flat columns, named as in `x.layers` and `x[0]`."""
    if isinstance(batch, Mapping):
        parts = [_columns(f"{name}.{key}", values) for key, values in batch.items()]
        return {key: column for part in parts for key, column in part.items()}
    if isinstance(batch, np.ndarray) and batch.ndim == 2:
        return {f"{name}[{index}]": column for index, column in enumerate(batch.T)}
    return {name: batch if isinstance(batch, np.ndarray) and batch.ndim == 1 else list(batch)}
