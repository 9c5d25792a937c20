"""Events as the bytes of a journal's records, and back. The manual gives the layout."""

from __future__ import annotations

import json
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from metaheur.journal.data import NotDataError, from_json, to_json
from metaheur.journal.events import (
    Call,
    Ended,
    Event,
    Inherited,
    Repeating,
    Restarted,
    Started,
    Told,
)
from metaheur.results.rows import AskedRows, EvaluatedRows, PendingRows, Source, Unstored
from metaheur.results.totals import Estimate, signs_of
from metaheur.scores import Scores

# The kind, first, count, source, batch, budget (0 for none), progress and workers.
_ASKED = struct.Struct("<cQIBQQdI")
# The kind, first, count, constraints, elapsed, began, seconds, and the length of the worker's name.
_TOLD = struct.Struct("<cQIIddfH")
_FLOAT = np.dtype("<f8")
_PLAIN_EVENTS: dict[str, Any] = {e.__name__: e for e in (Started, Restarted, Repeating, Ended)}
_MOST_JOINED = 10_000


class Codec:
    """Packs and unpacks the events of the run that `about` describes."""

    def __init__(self, about: Mapping[str, Any], problem: object) -> None:
        self._signs, self._seed = signs_of(about["directions"]), about["seed"]
        self._dtype, self._genes = np.dtype(about["dtype"]), int(about["genes"])
        self._to_data: Callable[[Any], Any] | None = getattr(problem, "artifact_to_data", None)
        self._from_data: Callable[[Any], Any] | None = getattr(problem, "artifact_from_data", None)
        self._minimizes = bool((self._signs > 0).all())

    def pack(self, event: Event) -> bytes:
        if isinstance(event, AskedRows):
            first, genomes, source, batch, budget, progress, workers, _ = event
            fields = first, len(genomes), source, batch, budget or 0, progress, workers
            return _ASKED.pack(b"A", *fields) + genomes.astype(self._dtype, copy=False).tobytes()
        if isinstance(event, Told):
            return self._pack_told(event)
        fields_: Sequence[Any] = event
        if isinstance(event, Inherited | Estimate):
            rows = event.rows
            values = rows.scores.objectives * self._signs
            fields_ = rows.genomes, values, rows.scores.constraints, self._extras(rows)
        return b"J" + json.dumps([type(event).__name__, *to_json(list(fields_))]).encode()

    @staticmethod
    def pack_row(
        number: int, values: bytes, constraints: bytes, elapsed: float, began: float, seconds: float
    ) -> bytes:
        """One plain evaluation of this process, at less cost than `pack`."""
        fields = number, 1, len(constraints) // 8, elapsed, began, seconds, 0
        return _TOLD.pack(b"T", *fields) + values + constraints

    def unpack(self, payloads: Iterable[bytes]) -> Iterator[Event]:
        """The events. Results that follow each other are joined, and a record's twin is dropped."""
        pending = PendingRows()
        held: list[tuple[tuple[Any, ...], bytes]] = []
        following = end = width = -1
        for payload in payloads:
            fields = _TOLD.unpack_from(payload) if payload[:1] == b"T" else None
            if fields and fields[1] == following < end and fields[3] == width:
                held.append((fields, payload))
                following += fields[2]
                continue
            if held:
                yield self._unpack_told(held, pending)
                held, following = [], -1
            if fields is None:
                event = self._unpack_other(payload)
                if isinstance(event, AskedRows):
                    if event.first < pending.end:  # Ctrl-C came between writing and noting that.
                        continue
                    pending.add(event)
                yield event
            elif stretch := pending.find(fields[1]):
                held, following, width = [(fields, payload)], fields[1] + fields[2], fields[3]
                end = min(stretch.first + len(stretch.genomes), following + _MOST_JOINED)
        if held:
            yield self._unpack_told(held, pending)

    def _pack_told(self, told: Told) -> bytes:
        rows, ((_, began, seconds, worker),) = told.rows, told.calls
        values, constraints, name = rows.scores.objectives, rows.scores.constraints, worker.encode()
        fields = rows.first, len(values), constraints.shape[1], told.elapsed, began, seconds
        extras = self._extras(rows)
        parts = (
            _TOLD.pack(b"T", *fields, len(name)),
            name,
            (values if self._minimizes else values * self._signs).astype(_FLOAT).tobytes(),
            constraints.astype(_FLOAT).tobytes(),
            json.dumps(extras).encode() if extras else b"",
        )
        return b"".join(parts)

    def _unpack_told(self, held: list[tuple[tuple[Any, ...], bytes]], pending: PendingRows) -> Told:
        values, constraints, calls, extras = [], [], [], []
        for (_, _, count, width, _, began, seconds, letters), payload in held:
            start = _TOLD.size + letters
            middle = start + 8 * count * len(self._signs)
            stop = middle + 8 * count * width
            calls.append(Call(count, began, seconds, payload[_TOLD.size : start].decode()))
            values.append(payload[start:middle])
            constraints.append(payload[middle:stop])
            extras.append(json.loads(payload[stop:]) if len(payload) > stop else {})
        asked = pending.take(held[0][0][1], sum(call.rows for call in calls))
        arrays = (
            np.frombuffer(bytearray().join(each), _FLOAT).reshape(len(asked.genomes), columns)
            for each, columns in ((values, len(self._signs)), (constraints, width))
        )
        joined = {
            name: [
                item
                for own, call in zip(extras, calls, strict=True)
                for item in own.get(name, [None] * call.rows)
            ]
            for name in set().union(*extras)
        }
        return Told(self.rows(asked.first, asked.genomes, *arrays, joined), held[-1][0][4], calls)  # type: ignore[call-arg, arg-type]

    def _unpack_other(self, payload: bytes) -> Event:
        if payload[:1] == b"A":
            _, first, count, source, batch, budget, *seen = _ASKED.unpack_from(payload)
            genomes = np.frombuffer(payload, self._dtype, offset=_ASKED.size)
            genomes = genomes.reshape(count, self._genes).copy()
            genomes.flags.writeable = False
            return AskedRows(first, genomes, Source(source), batch, budget or None, *seen)
        name, *fields = unpack_json(payload)
        if name in _PLAIN_EVENTS:
            event: Event = _PLAIN_EVENTS[name](*fields)
            return event
        rows = self.rows(0, *fields)
        return Estimate(rows) if name == "Estimate" else Inherited(rows)

    def rows(
        self, first: int, genomes: Any, values: Any, constraints: Any, extras: Mapping[str, Any]
    ) -> EvaluatedRows:
        """Stored values, in the problem's own directions, as the engine's rows."""
        artifacts = from_json(extras.get("artifacts"))
        if artifacts is not None and (revive := self._from_data):
            artifacts = [a if isinstance(a, Unstored | None) else revive(a) for a in artifacts]
        scores = Scores(values * self._signs, constraints)
        return EvaluatedRows(first, genomes, scores, artifacts, extras.get("errors"))

    def _extras(self, rows: EvaluatedRows) -> dict[str, list[Any]]:
        """Whatever else there is for each row, by name."""
        extras: dict[str, list[Any]] = {} if rows.errors is None else {"errors": [*rows.errors]}
        if rows.artifacts is not None:
            numbered = enumerate(rows.artifacts, rows.first)
            extras["artifacts"] = [self._artifact_json(*each) for each in numbered]
        return extras

    def _artifact_json(self, number: int, artifact: Any) -> Any:
        if self._to_data and not isinstance(artifact, Unstored | None):
            artifact = self._to_data(artifact)
        try:
            return to_json(artifact)
        except (NotDataError, RecursionError):
            return to_json(Unstored(self._seed, number))


def unpack_json(payload: bytes) -> list[Any]:
    """The name and the fields of an event that is neither asked nor told rows."""
    fields: list[Any] = from_json(json.loads(payload[1:]))
    return fields


def rows_told(payload: bytes) -> int:
    """How many evaluations a record holds."""
    return _TOLD.unpack_from(payload)[2] if payload[:1] == b"T" else 0
