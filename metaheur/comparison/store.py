"""A study's journal: an SQLite file with its plan, and a row for each run that has finished."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from metaheur import checks
from metaheur.comparison.cells import Cell, Key, Plan, Terms
from metaheur.comparison.grid import Grid
from metaheur.engine.settings import read_directions, read_settings
from metaheur.errors import JournalError
from metaheur.files import FilePath
from metaheur.journal import sqlite as file
from metaheur.journal.data import from_json, to_json
from metaheur.journal.identity import RunIdentity, differences, listed

_SCHEMA = (
    *file.STUDY.pragmas(),
    "CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE runs (problem TEXT, optimizer TEXT, seed TEXT, cell TEXT NOT NULL, "
    "PRIMARY KEY (problem, optimizer, seed))",
)


class Store:
    """A study's one writer. Each run is committed whole, so it may be killed at any moment."""

    def __init__(self, path: FilePath, grid: Grid) -> None:
        self._name, self._grid = _named(path), grid
        self._known: dict[str, dict[str, Any]] = {}
        resolved = Path(path).expanduser().resolve()
        with ExitStack() as stack:
            stack.callback(file.Lock(resolved, self._name).release)
            self._connection = file.connect(resolved, self._name, "rwc", file.STUDY)
            stack.callback(self._connection.close)
            self._opened = stack.pop_all()

    def begin(self, plan: Plan, resume: bool, trust: str | None) -> tuple[Plan, dict[Key, Cell]]:
        """Record the plan. Returns it, and those of its runs that have already succeeded."""
        self._subjects = {
            label: RunIdentity(each, each.encoding, read_directions(each.directions), None)
            for label, each in self._grid.problems.items()
        }
        now = self._identities(plan)
        new = file.is_blank(self._connection)
        cells: dict[Key, Cell] = {}
        if not new:
            with file.reading(self._name):
                cells = {k: c for k, c in _cells(self._connection).items() if c.error is None}
                self._known = _about(self._connection, "identities")
                if not resume:
                    raise JournalError(
                        f"{self._name} exists, with {len(cells):,} runs; go on with it by "
                        "resume=True (--resume), or name another file"
                    )
                self._check(now, cells, trust)
        own = {key: cells[key] for key in plan.runs() if key in cells}
        plan = plan._replace(outside=len(cells) - len(own))
        self._known |= now
        with self._transaction():
            for statement in _SCHEMA if new else ():
                self._connection.execute(statement)
            problems = {label: _stored(terms) for label, terms in plan.problems.items()}
            self._put("plan", plan._asdict() | {"problems": problems})
            self._put("identities", self._known)
        return plan, own

    def add(self, key: Key, cell: Cell) -> None:
        """Store a run."""
        with self._transaction():
            # A seed may be too large for SQLite's integers.
            row = key.problem, key.optimizer, str(key.seed), json.dumps(to_json(cell._asdict()))
            self._connection.execute("REPLACE INTO runs VALUES (?, ?, ?, ?)", row)

    def close(self) -> None:
        self._opened.close()

    def _identities(self, plan: Plan) -> dict[str, dict[str, Any]]:
        found = {}
        for label, identity in self._subjects.items():
            problem = self._grid.problems[label]
            given: Any = {**plan.options, "budget": plan.problems[label].budget, "seed": 0}
            settings = read_settings(given, problem.encoding, problem)
            terms = {name: getattr(settings, name) for name in ("budget", "batch", "cache")}
            found[_problem(label)] = identity.about | {"terms": terms}
        for label, optimizer in self._grid.optimizers.items():
            about = RunIdentity(None, self._grid.encoding, (), optimizer).about
            found[_optimizer(label)] = {"terms": {"class": about["optimizer"]} | about["options"]}
        return found

    def _check(self, now: Mapping[str, Any], cells: Mapping[Key, Cell], trust: str | None) -> None:
        """Refuse if a label with stored runs now stands for something else."""
        subjects = {_problem(label): subject for label, subject in self._subjects.items()}
        used = {_problem(k.problem) for k in cells} | {_optimizer(k.optimizer) for k in cells}
        for name in sorted(used & now.keys()):
            old, new = self._known[name], now[name]
            found = differences(old["terms"], new["terms"])
            if found := found + (subjects[name].other_problem(old) if name in subjects else []):
                raise JournalError(
                    f"{self._name} holds other runs of {name}: {listed(found)}. Resume it "
                    "as it was begun, or name another file"
                )
            if name in subjects and not trust:
                subjects[name].check_unchanged(old, self._name)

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


def read(path: FilePath) -> tuple[Plan, dict[Key, Cell]]:
    """The latest plan, and every run that has finished, of that plan or an earlier one."""
    name = _named(path)
    resolved = Path(path).expanduser().resolve()
    with file.opened(resolved, name, file.STUDY) as connection, file.reading(name):
        connection.execute("BEGIN")
        stored = _about(connection, "plan")
        problems = {label: Terms(**terms) for label, terms in stored["problems"].items()}
        plan, cells = Plan(**stored | {"problems": problems}), _cells(connection)
        checks.number("alpha", plan.alpha, 0, 1)
    return plan, cells


def _stored(terms: Terms) -> dict[str, Any]:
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


def _cells(connection: sqlite3.Connection) -> dict[Key, Cell]:
    return {
        Key(problem, optimizer, int(seed)): Cell(**from_json(json.loads(text)))
        for problem, optimizer, seed, text in connection.execute("SELECT * FROM runs")
    }
