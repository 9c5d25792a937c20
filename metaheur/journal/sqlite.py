"""SQLite files: studies, journals of format 1, and the lock of a file's one writer."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from metaheur.errors import JournalError


class Format(NamedTuple):
    """A kind of file, as its header names it."""

    noun: str
    application_id: int
    version: int
    reader: str

    def pragmas(self) -> tuple[str, str]:
        """The statements that mark a new file."""
        identity, version = self.application_id, self.version
        return f"PRAGMA application_id = {identity}", f"PRAGMA user_version = {version}"

    def marks(self, path: Path) -> bool:
        """Whether this file's header is of this kind."""
        with path.open("rb") as file:
            header = file.read(72)
        marked = header[68:] == self.application_id.to_bytes(4)
        return marked and header.startswith(b"SQLite format 3")


class NoRunError(JournalError):
    """There is no such file, or nothing has been written to it."""


RUN = Format("journal", int.from_bytes(b"MHJL"), 1, "read_journal")
STUDY = Format("study", int.from_bytes(b"MHST"), 1, "read_study")
_BUSY_SECONDS = 60
_HEADER_BYTES = 100


def is_database(path: Path) -> bool:
    """Whether a file begins as SQLite's do."""
    try:
        with path.open("rb") as file:
            return file.read(15) == b"SQLite format 3"
    except OSError:
        return False


def connect(path: Path, name: str, mode: str, kind: Format = RUN) -> sqlite3.Connection:
    """Open a journal, or a file with nothing in it yet. Any other is refused, and left as it is."""
    foreign = JournalError(f"{name} is not a metaheur {kind.noun}; name another file")
    # SQLite would take a file of one byte for an empty database.
    if path.exists() and (not path.is_file() or 0 < path.stat().st_size < _HEADER_BYTES):
        raise foreign
    with reading(name):
        connection = _connect(f"{path.as_uri()}?mode={mode}", _BUSY_SECONDS)
    try:
        with reading(name):
            connection.execute("PRAGMA trusted_schema = OFF")
            if is_blank(connection):
                return connection
            if (found := _pragma(connection, "application_id")) != kind.application_id:
                for other in (each for each in (RUN, STUDY) if each.application_id == found):
                    raise JournalError(
                        f"{name} is a {other.noun}, which {other.reader} opens, and not a "
                        f"{kind.noun}; name another file"
                    )
                raise foreign
            # SQLite reads the missing end of a last page as zeros, which would pass for scores.
            mending = any(Path(f"{path}-{kind}").exists() for kind in ("wal", "journal"))
            if path.stat().st_size % _pragma(connection, "page_size") and not mending:
                raise JournalError(f"{name} is damaged: its end is cut off")
            if (version := _pragma(connection, "user_version")) != kind.version:
                raise JournalError(
                    f"{name} is in format {version}, and this metaheur reads format "
                    f"{kind.version}; upgrade metaheur"
                )
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def opened(path: Path, name: str, kind: Format = RUN) -> Iterator[sqlite3.Connection]:
    """A connection for reading a file that holds something."""
    if not path.exists():
        raise NoRunError(f"{name} does not exist")
    # A kill in the middle of a transaction can leave it to be rolled back.
    mode = "rw" if Path(f"{path}-journal").exists() else "ro"
    with closing(connect(path, name, mode, kind)) as connection:
        if is_blank(connection):
            raise NoRunError(f"{name} holds no run yet")
        yield connection


def is_blank(connection: sqlite3.Connection) -> bool:
    """Whether nothing was ever committed, as when a run is killed in its first moment."""
    return not _pragma(connection, "page_count")


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever a damaged file causes into one clear error."""
    try:
        yield
    except JournalError:
        raise
    except (sqlite3.Error, ValueError, TypeError, LookupError, RecursionError) as error:
        code = getattr(error, "sqlite_errorname", "")
        if code == "SQLITE_NOTADB":
            raise JournalError(
                f"{name} is not a metaheur journal or study; name another file"
            ) from None
        if code.startswith(("SQLITE_CANTOPEN", "SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_IOERR")):
            raise JournalError(f"cannot open {name}: {error}") from error
        raise JournalError(f"{name} is damaged: {error}") from error


class Lock:
    """Held by a journal's one writer, and released by the system however that process ends.

    It is a transaction on a second file, since one on the journal would end with each commit.
    """

    def __init__(self, journal: Path, name: str) -> None:
        self._path = journal.with_name(f"{journal.name}-lock")
        busy = JournalError(f"another run is writing {name}; wait for it, or name another file")
        try:
            self._connection = _connect(self._path.as_uri(), 0)
        except sqlite3.Error as error:
            raise JournalError(
                f"cannot create {name}; its folder must exist and be writable"
            ) from error
        try:
            opened = self._path.stat().st_ino
            self._connection.execute("PRAGMA journal_mode = OFF")
            self._connection.execute("BEGIN EXCLUSIVE")
            if self._path.stat().st_ino != opened:  # The last writer removed it meanwhile.
                raise FileNotFoundError(self._path)
        except (sqlite3.Error, FileNotFoundError) as error:
            self._connection.close()
            if getattr(error, "sqlite_errorname", "SQLITE_BUSY") == "SQLITE_BUSY":
                raise busy from None
            raise JournalError(f"cannot lock {name}: {error}") from error

    def release(self) -> None:
        with suppress(OSError):  # Windows removes no open file, and one left behind does no harm.
            self._path.unlink()
        self._connection.close()


def _connect(uri: str, timeout: float) -> sqlite3.Connection:
    return sqlite3.connect(
        uri, timeout=timeout, isolation_level=None, check_same_thread=False, uri=True
    )


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchone()[0])
