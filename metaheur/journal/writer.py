"""Writing a journal."""

from __future__ import annotations

import json
import os
import platform
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from metaheur import __version__
from metaheur.engine.settings import Settings
from metaheur.errors import JournalError
from metaheur.interfaces.attempt import traceback_of
from metaheur.journal import file
from metaheur.journal.identity import Subject
from metaheur.journal.stored import Stored
from metaheur.journal.syncing import Syncer
from metaheur.results.result import StopReason
from metaheur.results.rows import EvaluatedRows

_GROUP_SECONDS = 0.05
_VERSIONS = {"numpy": np.__version__, "Python": platform.python_version()}
_PLACES = "(?, ?, ?, ?, ?, ?, ?, ?)"


class Writer:
    """A journal's one writer. Each commit is whole, so it may be killed at any moment.

    Attributes:
        is_new: whether the file holds no run yet.
        recorded: how many evaluations the engine has taken in order, and applied its limits to.
        batches: how many batches the optimizer has been asked for.
        seconds: the time that the run has taken, in all its sittings.
    """

    stored: Stored

    def __init__(self, path: str | os.PathLike[str], subject: Subject) -> None:
        self._path, self._subject = Path(path).expanduser().resolve(), subject
        self.name = f"the journal {os.fspath(path)!r}"
        self.recorded = self.batches = 0
        self.seconds = 0.0
        self._rows: list[tuple[Any, ...]] = []
        self._schedule: list[tuple[int, int | None, float]] = []
        self._budget: int | None = None
        self._changing: set[str] = set()
        self._watched = False
        self._committed = perf_counter()
        self._syncer: Syncer | None = None
        self._lock = file.Lock(self._path, self.name)
        try:
            self._connection = file.connect(self._path, self.name, "rwc")
        except BaseException:
            self._lock.release()
            raise
        self.is_new = file.is_blank(self._connection)
        if not self.is_new:
            try:
                self.stored = Stored(self._connection, self.name, subject.problem)
                self.seconds = self.stored.state().seconds
            except BaseException:
                self._release()
                raise

    def create(self, settings: Settings, inherited: EvaluatedRows | None) -> None:
        """Begin the file."""
        self._connection.execute("PRAGMA synchronous = OFF")  # There is nothing to lose yet.
        self._connection.execute("PRAGMA page_size = 16384")  # Fewer writes for each batch.
        with self._transaction() as connection:
            for statement in file.SCHEMA:
                connection.execute(statement)
            self._describe(self._subject.about_run(settings) | {"changing": []})
            self.stored = Stored(connection, self.name, self._subject.problem)
            rows = [] if inherited is None else self.stored.rows(inherited, 0)
            connection.executemany(f"INSERT INTO inherited VALUES {_PLACES}", rows)

    def restart(self) -> None:
        """Note that a new search begins after everything that is stored, and close any gaps."""
        state = self.stored.state()
        with self._transaction() as connection:
            (last,) = connection.execute("SELECT max(batch) FROM evaluations").fetchone()
            query = "SELECT number, count FROM evaluations WHERE batch = ? ORDER BY number"
            rows = connection.execute(query, [last]).fetchall()
            end = self.stored.count() - sum(count for _, count in rows)
            for number, count in rows:
                query = "UPDATE evaluations SET number = ? WHERE number = ?"
                connection.execute(query, [end, number])
                end += count
            connection.execute(
                "UPDATE state SET restarts = ?, recorded = ?, search_evaluation = ?, "
                "search_batch = batches",
                [state.restarts + 1, end, end],
            )

    def go_on(self, settings: Settings) -> None:
        """Mark the run as under way, with the objective as it is now."""
        with self._writing():
            # Readers and the writer then do not block each other, and a commit needs no sync.
            self._connection.execute("PRAGMA journal_mode = WAL")
            self._connection.execute("PRAGMA synchronous = NORMAL")
            self._connection.execute("PRAGMA wal_autocheckpoint = 0")
        self._syncer = Syncer(file.connect(self._path, self.name, "rw"))
        self._changing = set(self.stored.about["changing"])
        limits = {"budget": settings.budget, "time_limit": settings.time_limit}
        with self._transaction() as connection:
            self._describe(
                self._subject.about | limits | {"metaheur": __version__, "versions": _VERSIONS}
            )
            connection.execute("DELETE FROM schedule WHERE batch >= ?", [self.batches])
            connection.execute(
                "UPDATE state SET batches = ?, stop_reason = NULL, error = NULL", [self.batches]
            )

    def begin_batch(self, budget: int | None, progress: float) -> None:
        """Note what the optimizer saw, unless it follows from the evaluations and the last note."""
        if budget is None or budget != self._budget:
            self._schedule.append((self.batches, budget, progress))
        self._budget = budget
        self.batches += 1

    def add(self, piece: EvaluatedRows, seconds: float, cheap: bool) -> None:
        """Store evaluations of the current batch."""
        self._rows += self.stored.rows(piece, self.batches - 1)
        self.seconds = seconds
        if not (cheap and self._watched) or perf_counter() - self._committed >= _GROUP_SECONDS:
            self.commit()
        if not self._watched:
            self._watched = True
            with self._transaction():
                self._note_changing()

    def commit(self) -> None:
        """Write all that has been added, so that it outlives the process."""
        with self._transaction():
            self._write()
        rows = len(self._rows)
        self._rows, self._schedule, self._committed = [], [], perf_counter()
        if self._syncer is not None:
            self._syncer.committed(rows)

    def close(self, reason: StopReason, seconds: float, error: BaseException | None) -> None:
        """Write the rest, with how the run ended."""
        if self.is_new and not self.batches:
            return self.abandon()  # The optimizer has refused the task.
        self.seconds = seconds
        text = None
        if isinstance(error, Exception):
            text = traceback_of(error).encode(errors="backslashreplace").decode()
        try:
            with self._transaction() as connection:
                self._write()
                connection.execute("UPDATE state SET stop_reason = ?, error = ?", [reason, text])
                self._note_changing()
            with suppress(sqlite3.Error):  # One plain file, unless a reader has it open.
                if self._stop_syncing():
                    self._connection.execute("PRAGMA synchronous = OFF")
                self._connection.execute("PRAGMA busy_timeout = 0")
                self._connection.execute("PRAGMA journal_mode = DELETE")
        finally:
            self._release()
        return None

    def abandon(self) -> None:
        """Let go of a journal whose run never began, and remove it if it is new."""
        self._stop_syncing()
        self._connection.close()
        if self.is_new:
            self._path.unlink(missing_ok=True)
        self._lock.release()

    def _stop_syncing(self) -> bool:
        syncer, self._syncer = self._syncer, None
        return syncer is not None and syncer.close()

    def _release(self) -> None:
        self._stop_syncing()
        self._connection.close()
        self._lock.release()

    def _write(self) -> None:
        # An interrupt just after a commit makes `close` write the same rows again.
        connection = self._connection
        connection.executemany(f"INSERT OR REPLACE INTO evaluations VALUES {_PLACES}", self._rows)
        connection.executemany("INSERT OR REPLACE INTO schedule VALUES (?, ?, ?)", self._schedule)
        connection.execute(
            "UPDATE state SET recorded = ?, batches = ?, seconds = ?",
            [self.recorded, self.batches, self.seconds],
        )

    def _note_changing(self) -> None:
        self._changing |= self._subject.changing()
        self._describe({"changing": sorted(self._changing)})

    def _describe(self, about: Mapping[str, Any]) -> None:
        rows = [(name, json.dumps(value)) for name, value in about.items()]
        self._connection.executemany("INSERT OR REPLACE INTO about VALUES (?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._writing(), self._connection as connection:
            if connection.in_transaction:  # An interrupt came between the two steps of leaving one.
                connection.rollback()
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.IntegrityError as error:
            raise JournalError(f"{self.name} is damaged: {error}") from error
        except sqlite3.Error as error:
            raise JournalError(
                f"cannot write {self.name}: {error}. What it held is safe; if the disk or your "
                "quota is full, free some space, and resume"
            ) from error
