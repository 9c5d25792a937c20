"""A journal's one writer."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from metaheur.errors import JournalError
from metaheur.files import replacing
from metaheur.journal import sqlite
from metaheur.journal.events import Event
from metaheur.journal.log import MAX_RECORD, LogWriter, framed
from metaheur.journal.records import Codec
from metaheur.journal.stored import StoredRun


class JournalWriter:
    """Holds the lock from the start, but leaves the file as it is until the first `flush`.

    Attributes:
        stored: what the file held when it was opened.
    """

    codec: Codec

    def __init__(self, path: str | os.PathLike[str]) -> None:
        name = f"the journal {os.fspath(path)!r}"
        self._lock = sqlite.Lock(Path(path).expanduser().resolve(), name)
        try:
            self.stored = StoredRun(path)
        except BaseException:
            self._lock.release()
            raise
        self._log: LogWriter | None = None
        self._unwritten = b""

    @property
    def begun(self) -> bool:
        """Whether anything has been written since it was opened."""
        return self._log is not None

    def describe(self, about: Mapping[str, Any], problem: object) -> None:
        """Say which run's events will follow."""
        self.codec = Codec(about, problem)

    def add(self, event: Event) -> None:
        """Have an event written at the next `flush`."""
        self._unwritten += self._record(event)

    def flush(self, payload: bytes = b"") -> None:
        """Write all that was added, and then any `payload`, so that they outlive the process."""
        try:
            if self._log is None:
                self._log = LogWriter(self.stored.path, self.stored.size or 0)
            self._log.append(self._unwritten + framed(payload) if payload else self._unwritten)
        except OSError as error:
            raise self._cannot_write(error) from error
        self._unwritten = b""

    def convert(self, events: Iterable[Event]) -> None:
        """Replace a file of format 1, whole or not at all, by one with these events."""
        path = self.stored.path
        try:
            with replacing(path) as draft:
                log = LogWriter(draft, 0)
                try:
                    for event in events:
                        log.append(self._record(event))
                finally:
                    log.close()
            self.stored.size = path.stat().st_size
            for ending in ("wal", "shm", "journal"):
                Path(f"{path}-{ending}").unlink(missing_ok=True)
        except OSError as error:
            raise self._cannot_write(error) from error

    def close(self) -> None:
        """Force what was written to the disk, and let go of the file."""
        try:
            if self._log is not None:
                self._log.close()
        except OSError as error:
            raise self._cannot_write(error) from error
        finally:
            self._lock.release()

    def _record(self, event: Event) -> bytes:
        if len(payload := self.codec.pack(event)) > MAX_RECORD:
            raise JournalError(f"one batch is too large for {self.stored.name}; the limit is 2 GB")
        return framed(payload)

    def _cannot_write(self, error: OSError) -> JournalError:
        return JournalError(
            f"cannot write {self.stored.name}: {error.strerror or error}. What it held is safe; if "
            "the disk or your quota is full, free some space, and resume"
        )
