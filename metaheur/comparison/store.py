"""A study's journal: an SQLite file with its plan, and a row for each run that has finished."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from metaheur import checks
from metaheur.comparison.records import Plan, ProblemSetup, RunKey, RunRecord
from metaheur.engine.settings import read_directions, read_settings
from metaheur.errors import JournalError
from metaheur.files import FilePath
from metaheur.journal import changes, file
from metaheur.journal.data import from_json, to_json
from metaheur.journal.identity import Subject

_SCHEMA = (
    *file.STUDY.pragmas(),
    "CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE runs (problem TEXT, optimizer TEXT, seed TEXT, cell TEXT NOT NULL, "
    "PRIMARY KEY (problem, optimizer, seed))",
)


class Store:
    """A study's one writer. Each run is committed whole, so it may be killed at any moment."""

    def __init__(self, path: FilePath, grid: Any) -> None:
        self._name, self._grid = _named(path), grid
        self._known: dict[str, dict[str, Any]] = {}
        self._watched: set[str] = set()
        resolved = Path(path).expanduser().resolve()
        with ExitStack() as stack:
            stack.callback(file.Lock(resolved, self._name).release)
            self._connection = file.connect(resolved, self._name, "rwc", file.STUDY)
            stack.callback(self._connection.close)
            self._opened = stack.pop_all()

    def begin(
        self, plan: Plan, resume: bool, trust: frozenset[str]
    ) -> tuple[Plan, dict[RunKey, RunRecord]]:
        """Record the plan. Returns it, and those of its runs that have already succeeded."""
        self._subjects = {
            label: Subject(each, each.encoding, read_directions(each.directions), None)
            for label, each in self._grid.problems.items()
        }
        now = self._identities(plan)
        new = file.is_blank(self._connection)
        records: dict[RunKey, RunRecord] = {}
        if not new:
            with file.reading(self._name):
                records = {k: c for k, c in _records(self._connection).items() if c.error is None}
                self._known = _about(self._connection, "identities")
                if not resume:
                    raise JournalError(
                        f"{self._name} exists, with {len(records):,} runs; go on with it by "
                        "resume=True (--resume), or name another file"
                    )
                self._check(now, records, trust)
        own = {key: records[key] for key in plan.runs() if key in records}
        plan = plan._replace(outside=len(records) - len(own))
        for name, identity in now.items():
            changing = self._known.get(name, {}).get("changing", [])
            self._known[name] = identity | {"changing": changing}
        with self._transaction():
            for statement in _SCHEMA if new else ():
                self._connection.execute(statement)
            problems = {label: _stored(terms) for label, terms in plan.problems.items()}
            self._put("plan", plan._asdict() | {"problems": problems})
            self._put("identities", self._known)
        return plan, own

    def add(self, key: RunKey, record: RunRecord) -> None:
        """Store a run. After each first use, note what running has changed in the objects."""
        with self._transaction():
            # A seed may be too large for SQLite's integers.
            row = key.problem, key.optimizer, str(key.seed), json.dumps(to_json(record._asdict()))
            self._connection.execute("REPLACE INTO runs VALUES (?, ?, ?, ?)", row)
            if fresh := {_problem(key.problem), _optimizer(key.optimizer)} - self._watched:
                self._watched |= fresh
                self._note_changing([key.problem], [key.optimizer])

    def close(self) -> None:
        with self._opened, suppress(JournalError):
            if self._watched:
                with self._transaction():
                    self._note_changing(list(self._grid.problems), list(self._grid.optimizers))

    def _identities(self, plan: Plan) -> dict[str, dict[str, Any]]:
        found = {}
        for label, subject in self._subjects.items():
            given: Any = {**plan.options, "budget": plan.problems[label].budget, "seed": 0}
            about = subject.about_run(read_settings(given, subject.encoding, subject.problem))
            terms = {name: (given | about)[name] for name in ("budget", "batch", "cache", "start")}
            found[_problem(label)] = subject.about | {"terms": terms}
        for label, optimizer in self._grid.optimizers.items():
            terms = {"class": type(optimizer).__qualname__}
            found[_optimizer(label)] = changes.prints_of("optimizer", optimizer) | {"terms": terms}
        return found

    def _check(
        self, now: Mapping[str, Any], records: Mapping[RunKey, RunRecord], trust: frozenset[str]
    ) -> None:
        """Refuse if a label with stored runs now stands for something else."""
        subjects = {_problem(label): subject for label, subject in self._subjects.items()}
        used = {_problem(k.problem) for k in records} | {_optimizer(k.optimizer) for k in records}
        for name in sorted(used & now.keys()):
            old, new = self._known[name], now[name]
            if found := list(changes.changes(old["terms"], new["terms"], list(new["terms"]))):
                raise JournalError(
                    f"{self._name} holds other runs of {name}: {changes.listed(found)}. Resume it "
                    "as it was begun, or name another file"
                )
            if name in subjects:
                subjects[name].check_scores(old, self._name, trust, name)
            else:
                changes.check_unchanged(old, new, self._name, trust, name)

    def _note_changing(self, problems: list[str], optimizers: list[str]) -> None:
        found = {_problem(label): self._subjects[label].changing() for label in problems}
        for label in optimizers:
            prints = changes.prints_of("optimizer", self._grid.optimizers[label])
            name = _optimizer(label)
            found[name] = changes.changed_by_running(self._known[name], prints)
        found = {name: paths - set(self._known[name]["changing"]) for name, paths in found.items()}
        if any(found.values()):
            for name, paths in found.items():
                self._known[name]["changing"] += sorted(paths)
            self._put("identities", self._known)

    def _put(self, name: str, value: Any) -> None:
        row = name, json.dumps(to_json(value))
        self._connection.execute("REPLACE INTO about VALUES (?, ?)", row)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield
        except sqlite3.Error as error:
            raise JournalError(f"cannot write {self._name}: {error}") from error


def read(path: FilePath) -> tuple[Plan, dict[RunKey, RunRecord]]:
    """The latest plan, and every run that has finished, of that plan or an earlier one."""
    name = _named(path)
    resolved = Path(path).expanduser().resolve()
    with file.opened(resolved, name, file.STUDY) as connection, file.reading(name):
        connection.execute("BEGIN")
        stored = _about(connection, "plan")
        problems = {label: ProblemSetup(**terms) for label, terms in stored["problems"].items()}
        plan, records = Plan(**stored | {"problems": problems}), _records(connection)
        checks.number("alpha", plan.alpha, 0, 1)
    return plan, records


def _stored(terms: ProblemSetup) -> dict[str, Any]:
    """In format 1, `paired` is there only where it is true."""
    return {name: value for name, value in terms._asdict().items() if value is not False}


def _named(path: FilePath) -> str:
    return f"the study {os.fspath(path)!r}"


def _problem(label: str) -> str:
    return f"the problem {label!r}"


def _optimizer(label: str) -> str:
    return f"the optimizer {label!r}"


def _about(connection: sqlite3.Connection, name: str) -> Any:
    (text,) = connection.execute("SELECT value FROM about WHERE name = ?", [name]).fetchone()
    return from_json(json.loads(text))


def _records(connection: sqlite3.Connection) -> dict[RunKey, RunRecord]:
    return {
        RunKey(problem, optimizer, int(seed)): RunRecord(**from_json(json.loads(text)))
        for problem, optimizer, seed, text in connection.execute("SELECT * FROM runs")
    }
