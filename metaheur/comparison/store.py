"""A study's file: an SQLite database with its plan, and a row for each run that has finished.

It uses SQLite's rollback journal, which works on a network disk. SQLite does not notice a changed
or missing row, so each transaction also stores the sum of every row's CRC-32.
"""

from __future__ import annotations

import json
import os
import sqlite3
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from metaheur import checks
from metaheur.comparison.identity import Sample, StudyIdentity, optimizer_name
from metaheur.comparison.records import Plan, ProblemSetup, RunKey, RunRecord
from metaheur.engine.settings import Settings
from metaheur.errors import JournalError, JournalWarning
from metaheur.files import FilePath
from metaheur.journal import sqlite
from metaheur.journal.data import from_json, to_json
from metaheur.journal.identity import summaries
from metaheur.journal.stored import is_journal

_FORMAT_1, _FORMAT_2 = (sqlite.STUDY._replace(version=each) for each in (1, 2))
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS about (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE IF NOT EXISTS runs (problem TEXT, optimizer TEXT, seed TEXT, "
    "cell TEXT NOT NULL, PRIMARY KEY (problem, optimizer, seed))",
    "CREATE TABLE IF NOT EXISTS checksum AS SELECT 0 AS total",
    *_FORMAT_2.pragmas(),
)
_KEYS = {"about": "name = ?", "runs": "problem = ? AND optimizer = ? AND seed = ?"}


class _Contents(NamedTuple):
    """What a file holds, as format 2 has it.

    Attributes:
        samples: by problem. None after `trust`, when its runs may be another objective's.
    """

    plan: Plan
    records: dict[RunKey, RunRecord]
    identities: dict[str, Any]
    samples: dict[str, Sample | None]
    checksum: int
    version: int


class Store:
    """A study's one writer. Each run is committed whole, so it may be killed at any moment.

    Attributes:
        folder: holds the journal of each run that is under way.
        under_way: the runs that had a journal there when the study was resumed.
    """

    def __init__(self, path: FilePath) -> None:
        self._name, resolved = _named(path), Path(path).expanduser().resolve()
        self.folder = resolved.with_name(f"{resolved.name}-runs")
        self._samples: dict[str, Sample | None] = {}
        self.under_way: set[RunKey] = set()
        self._checksum = 0
        with ExitStack() as stack:
            stack.callback(sqlite.Lock(resolved, self._name).release)
            kind = _format_of(resolved, self._name)
            self._connection = sqlite.connect(resolved, self._name, "rwc", kind)
            stack.callback(self._connection.close)
            self._opened = stack.pop_all()

    def begin(
        self, plan: Plan, identity: StudyIdentity, settings: Settings
    ) -> tuple[Plan, dict[RunKey, RunRecord]]:
        """Check and record the plan. Returns it, and those of its runs that have succeeded."""
        self._plan, identities, records = plan, {}, {}
        journals = {each.name for each in self.folder.glob("*.journal")}
        if sqlite.is_blank(self._connection):
            stale = journals  # They are left from a study that has been deleted.
        else:
            stored = _read(self._connection, self._name)
            identities, self._checksum = stored.identities, stored.checksum
            records = {key: each for key, each in stored.records.items() if each.error is None}
            if not settings.resume:
                raise JournalError(
                    f"{self._name} exists, with {len(records):,} runs; go on with it by "
                    "resume=True (--resume), or name another file"
                )
            begun = [key for key in plan.runs() if journals and plan.journal_name(key) in journals]
            self.under_way = {key for key in begun if key not in records}
            used = [*records, *self.under_way]
            with sqlite.reading(self._name):
                identity.check_declared(identities, used, self._name, settings.trust)
            self._check_samples(stored, records, identity, settings)
            # A kill may have come between storing a run and removing its journal.
            stale = {plan.journal_name(key) for key in begun if key in records}
        own = {key: records[key] for key in plan.runs() if key in records}
        plan = plan._replace(outside=len(records) - len(own))
        with self._transaction():
            self.folder.mkdir(exist_ok=True)
            for name in stale:
                self._remove_journal(name)
            for statement in _SCHEMA:
                self._connection.execute(statement)
            problems = {label: setup._asdict() for label, setup in plan.problems.items()}
            self._put("about", ["plan"], plan._asdict() | {"problems": problems})
            self._put("about", ["identities"], identities | identity.about)
            self._put_samples()
        return plan, own

    def unsampled(self) -> set[str]:
        """The problems of which the file has no evaluation."""
        return {label for label in self._plan.problems if self._samples.get(label) is None}

    def add(self, key: RunKey, record: RunRecord, sample: Sample | None) -> None:
        """Store a run, and remove its journal."""
        with self._transaction():
            # A seed may be too large for SQLite's integers.
            self._put("runs", [key.problem, key.optimizer, str(key.seed)], record._asdict())
            if sample is not None and self._samples.get(key.problem) is None:
                self._samples[key.problem] = sample
                self._put_samples()
        self._remove_journal(self._plan.journal_name(key))

    def close(self) -> None:
        with self._opened, suppress(OSError):  # The folder stays while it holds a journal.
            self.folder.rmdir()

    def _check_samples(
        self,
        stored: _Contents,
        records: Mapping[RunKey, RunRecord],
        identity: StudyIdentity,
        settings: Settings,
    ) -> None:
        """Evaluate a stored point of each problem that has runs, and keep the samples that hold."""
        used = {key.problem for key in records}
        self._samples = {label: each for label, each in stored.samples.items() if label in used}
        wanted = {}
        for label in (each for each in self._plan.problems if each in used):
            if settings.trust:
                self._samples[label] = None
            elif label not in self._samples:
                wanted[label] = identity.sample_of_records(label, records)
            else:
                wanted[label] = self._samples[label]
            if stored.version == 1 and identity.is_noisy(label):
                warnings.warn(
                    f"{self._name} has the best draw, which is partly luck, as the value of each "
                    f"run on {label!r}, and new runs have an unbiased estimate; for a fair "
                    "comparison, name another file",
                    JournalWarning,
                    stacklevel=2,
                )
        if samples := {label: each for label, each in wanted.items() if each is not None}:
            identity.check_samples(samples, self._name, settings.workers)

    def _remove_journal(self, name: str) -> None:
        for file in (name, f"{name}-lock"):
            with suppress(OSError):
                (self.folder / file).unlink()

    def _put_samples(self) -> None:
        samples = {label: each and each._asdict() for label, each in self._samples.items()}
        self._put("about", ["samples"], samples)

    def _put(self, table: str, key: list[str], value: Any) -> None:
        row = *key, json.dumps(to_json(value))
        old = self._connection.execute(f"SELECT * FROM {table} WHERE {_KEYS[table]}", key)
        self._checksum += _crc(row) - sum(map(_crc, old))
        self._connection.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield
                self._connection.execute("UPDATE checksum SET total = ?", [self._checksum])
        except (sqlite3.Error, OSError) as error:
            raise JournalError(f"cannot write {self._name}: {error}") from error


def read(path: FilePath) -> tuple[Plan, dict[RunKey, RunRecord]]:
    """The latest plan, and every run that has finished, of that plan or an earlier one."""
    name, resolved = _named(path), Path(path).expanduser().resolve()
    with sqlite.opened(resolved, name, _format_of(resolved, name)) as connection:
        stored = _read(connection, name)
    return stored.plan, stored.records


def _format_of(path: Path, name: str) -> sqlite.Format:
    """The format to open a file in. Opening it in the latest reports whatever else is wrong."""
    if path.is_file() and is_journal(path):
        raise JournalError(
            f"{name} is a journal, which read_journal opens, and not a study; name another file"
        )
    with suppress(JournalError), sqlite.opened(path, name, _FORMAT_1):
        return _FORMAT_1
    return _FORMAT_2


def _read(connection: sqlite3.Connection, name: str) -> _Contents:
    with sqlite.reading(name):
        connection.execute("BEGIN")
        with connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            (structure,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
            about_rows = connection.execute("SELECT * FROM about").fetchall()
            run_rows = connection.execute("SELECT * FROM runs").fetchall()
            checksum = sum(map(_crc, about_rows + run_rows))
            totals = connection.execute("SELECT total FROM checksum") if version > 1 else None
            sound = totals is None or totals.fetchall() == [(checksum,)]
        if structure != "ok" or not sound:
            raise JournalError(f"{name} is damaged: it is not as it was written")
        about = {key: from_json(json.loads(text)) for key, text in about_rows}
        problems = {key: ProblemSetup(**each) for key, each in about["plan"]["problems"].items()}
        plan = Plan(**about["plan"] | {"problems": problems})
        checks.number("alpha", plan.alpha, 0, 1)
        records = {
            RunKey(problem, optimizer, int(seed)): RunRecord(**from_json(json.loads(text)))
            for problem, optimizer, seed, text in run_rows
        }
        identities = about["identities"] if version > 1 else _upgraded(about["identities"], plan)
        samples = {key: each and Sample(**each) for key, each in about.get("samples", {}).items()}
    return _Contents(plan, records, identities, samples, checksum, version)


def _upgraded(identities: Mapping[str, Any], plan: Plan) -> dict[str, Any]:
    """Format 1's identities, less the digests that only format 1 knew how to make."""
    upgraded = {}
    dropped = "code", "values", "options", "changing", "start"
    for name, old in identities.items():
        upgraded[name] = {key: each for key, each in old.items() if key not in dropped}
        upgraded[name]["terms"] = {k: v for k, v in old["terms"].items() if k not in dropped}
        if "encoding" in old:
            upgraded[name]["terms"] |= summaries({"the encoding": old["encoding"]})
    for label, description in plan.optimizers.items():
        upgraded[optimizer_name(label)]["terms"]["the optimizer"] = description
    return upgraded


def _crc(row: Sequence[Any]) -> int:
    return crc32(ascii(tuple(row)).encode())


def _named(path: FilePath) -> str:
    return f"the study {os.fspath(path)!r}"
