"""Journals of format 1, which are SQLite databases, as the events of format 2."""

from __future__ import annotations

import json
import math
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from metaheur.journal import sqlite
from metaheur.journal.events import Call, Ended, Event, Inherited, Restarted, Started, Told
from metaheur.journal.records import Codec
from metaheur.results.rows import AskedRows, EvaluatedRows, Source, join

# Digests of code and values that only format 1 knew how to make.
_DROPPED = ("code", "values", "options", "changing")


def read_about(path: Path, name: str) -> tuple[dict[str, Any], int]:
    """What the journal says of its run, and how many evaluations it has."""
    with sqlite.opened(path, name) as connection, sqlite.reading(name):
        (count,) = connection.execute("SELECT total(count) FROM evaluations").fetchone()
        return _about(connection), int(count)


def read_events(path: Path, name: str, codec: Codec) -> Iterator[Event]:
    """The run's events. Candidates that were in flight were not stored, and so have no genes."""
    with sqlite.opened(path, name) as connection, sqlite.reading(name):
        connection.execute("BEGIN")
        about = _about(connection)
        recorded, seconds, reason, error, restarts, restarted_at = connection.execute(
            "SELECT recorded, seconds, stop_reason, error, restarts, search_evaluation FROM state"
        ).fetchone()

        def evaluated(row: tuple[Any, ...]) -> EvaluatedRows:
            number, _, count, genomes, values, constraints, artifacts, errors = row
            lists = {"artifacts": artifacts, "errors": errors}
            return codec.rows(
                number,
                np.frombuffer(genomes, about["dtype"]).reshape(count, about["genes"]),
                np.frombuffer(values, "<f8").reshape(count, len(about["directions"])),
                np.frombuffer(constraints, "<f8").reshape(count, len(constraints) // 8 // count),
                {key: json.loads(text) for key, text in lists.items() if text},
            )

        yield Started(about)
        if inherited := connection.execute("SELECT * FROM inherited ORDER BY number").fetchall():
            yield Inherited(join(list(map(evaluated, inherited))))
        end, latest = (
            0,
            "SELECT budget, progress FROM schedule WHERE batch <= ? ORDER BY batch DESC",
        )
        stored = connection.execute("SELECT * FROM evaluations ORDER BY number")
        for batch, group in groupby(stored, itemgetter(1)):
            if restarts and end == restarted_at:
                yield Restarted(restarts)
            budget, progress = connection.execute(latest, [batch]).fetchone()
            seen = Source.SEARCH, batch, budget, end / budget if budget else progress
            parts = list(map(evaluated, group))
            for rows in parts:
                if rows.first > end:
                    yield AskedRows(end, np.empty((rows.first - end, 0)), *seen)
                yield AskedRows(rows.first, rows.genomes, *seen)
                end = rows.first + len(rows.genomes)
            for rows in parts:
                yield Told(rows, seconds, [Call(len(rows.genomes), math.nan, math.nan, "")])
        if restarts and end == restarted_at:
            yield Restarted(restarts)
        yield Ended(reason, recorded, seconds, error)


def _about(connection: sqlite3.Connection) -> dict[str, Any]:
    rows = connection.execute("SELECT name, value FROM about")
    about = {k: json.loads(v) for k, v in rows if k not in _DROPPED}
    return about | {"options": {}, "in_order": about["problem"] != "ask and tell"}
