"""A journal's file, of either format, as what it says of its run and as events."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from metaheur.errors import JournalError
from metaheur.journal import format1, sqlite
from metaheur.journal.events import Event
from metaheur.journal.log import MAGIC, DamageError, LogReader
from metaheur.journal.records import Codec, rows_told, unpack_json


class StoredRun:
    """Goes through the file once, and so refuses a damaged one before anything is made of it.

    Args:
        salvage: take the records before any damage, in place of refusing.
        given: the path as the user wrote it, for messages.

    Attributes:
        about: empty if there is no file, or nothing has been written to it.
        bounds_changed: whether the run was resumed with other bounds.
        count: how many evaluations it has.
        size: the bytes of its whole records. It is None in format 1.
    """

    def __init__(
        self, path: str | os.PathLike[str], salvage: bool = False, given: Any = None
    ) -> None:
        self.path = Path(path).expanduser().resolve()
        self.name, self.bounds_changed = f"the journal {os.fspath(given or path)!r}", False
        self.about: dict[str, Any] = {}
        self.count = self._records = 0
        self.size: int | None = 0
        if not self.path.exists():
            return
        if not self.path.is_file():
            raise JournalError(f"{self.name} is not a metaheur journal; name another file")
        if sqlite.is_database(self.path):
            with suppress(sqlite.NoRunError):
                self.about, self.count = format1.read_about(self.path, self.name)
                self.size = None
            return
        log = LogReader(self.path, self.name)
        try:
            with self._reading():
                for payload in log:
                    self._records += 1
                    self.count += rows_told(payload)
                    if payload.startswith(b'J["Started"'):
                        earlier, self.about = self.about, self.about | unpack_json(payload)[1]
                        encoding = self.about["encoding"]
                        self.bounds_changed |= earlier.get("encoding", encoding) != encoding
        except DamageError as error:
            if not self.about:
                raise
            if not salvage:
                raise DamageError(
                    f"{error}. The {self.count:,} evaluations before that are sound: "
                    "read_journal(path, salvage=True) reads them, and can be another run's start"
                ) from None
        self.size = log.end

    def events(self, problem: object) -> Iterator[Event]:
        """What has happened, in order. `problem` turns stored artifacts into its own."""
        with self._reading():
            codec = Codec(self.about, problem)
            if self.size is None:
                yield from format1.read_events(self.path, self.name, codec)
            else:
                yield from codec.unpack(islice(LogReader(self.path, self.name), self._records))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """A file with right checksums may still have been made by hand."""
        try:
            yield
        except JournalError:
            raise
        except (ValueError, TypeError, LookupError, RecursionError, struct.error) as error:
            raise JournalError(f"{self.name} is damaged: {error}") from error


def is_journal(path: Path) -> bool:
    """Whether a file begins as a run's journal does."""
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC or sqlite.RUN.marks(path)
