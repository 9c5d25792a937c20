"""A file of checksummed records that only grows.

A record goes to the system in one write, so a kill at any moment leaves at most a part of the last.
Nothing is shared through memory or rewritten, so the file may be on a network disk, and be copied
or read at any time.
"""

from __future__ import annotations

import os
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO
from zlib import crc32

from metaheur.errors import JournalError, JournalWarning

MAGIC, VERSION = b"metaheur journal", 2
MAX_RECORD = 2**31

_HEAD = struct.Struct("<16sIQ")  # The magic, the version, and the bytes known to be on the disk.
_WORD, _TWO_WORDS = struct.Struct("<I"), struct.Struct("<II")
_START = _HEAD.size + _WORD.size
_SYNC_SECONDS = 1.0


class DamageError(JournalError):
    """A journal is not as it was written."""


def framed(payload: bytes) -> bytes:
    """The length has a checksum of its own, so that damage to it is not taken for a cut."""
    size = _WORD.pack(len(payload))
    return b"".join((size, _WORD.pack(crc32(size)), payload, _WORD.pack(crc32(payload))))


def head(synced: int = 0) -> bytes:
    """The first bytes of a file, of which so many are known to be on the disk."""
    fields = _HEAD.pack(MAGIC, VERSION, synced)
    return fields + _WORD.pack(crc32(fields))


class LogReader:
    """The records that a file has at this moment.

    Attributes:
        end: where the last whole record that was read ends.
    """

    def __init__(self, path: Path, name: str) -> None:
        self._path, self._name, self.end = path, name, 0

    def __iter__(self) -> Iterator[bytes]:
        try:
            with self._path.open("rb") as file:
                yield from self._records(file)
        except OSError as error:
            raise JournalError(f"cannot open {self._name}: {error.strerror}") from error

    def _records(self, file: BinaryIO) -> Iterator[bytes]:
        if (synced := self._synced(file)) is None:
            return
        size, self.end = os.fstat(file.fileno()).st_size, _START
        while self.end + 8 <= size:
            frame = file.read(8)
            length, check = _TWO_WORDS.unpack(frame)
            if sound := crc32(frame[:4]) == check:
                if self.end + length + 12 > size:
                    break
                payload = file.read(length)
                sound = _WORD.pack(crc32(payload)) == file.read(4)
            if not sound:
                file.seek(size - 8)
                if self.end < synced or any(file.read(8)):
                    raise DamageError(f"{self._name} is damaged at byte {self.end:,}")
                warnings.warn(
                    f"the end of {self._name} never reached the disk, as when a machine is lost; "
                    "the evaluations of its last moments are not there",
                    JournalWarning,
                    stacklevel=2,
                )
                return
            self.end += length + 12
            yield payload
        if self.end < synced:
            raise DamageError(f"{self._name} is damaged: its end is cut off")

    def _synced(self, file: BinaryIO) -> int | None:
        """None for a file that was killed in its first write."""
        for _ in range(2):  # The writer may be changing the head at this moment.
            file.raw.seek(0)  # type: ignore[attr-defined]
            found = file.raw.read(_START)  # type: ignore[attr-defined]
            if len(found) < _START and head().startswith(found):
                return None
            if not found.startswith(MAGIC):
                raise JournalError(
                    f"{self._name} is not a metaheur journal, or its start is damaged; name "
                    "another file"
                )
            if len(found) == _START and _WORD.pack(crc32(found[:-4])) == found[-4:]:
                _, version, synced = _HEAD.unpack_from(found)
                if version != VERSION:
                    raise JournalError(
                        f"{self._name} is in format {version}, and this metaheur reads formats up "
                        f"to {VERSION}; upgrade metaheur"
                    )
                return int(synced)
        raise DamageError(f"{self._name} is damaged at its start")


class LogWriter:
    """Appends after the first `size` bytes, and forces them to the disk within a second.

    The waiting is done by another thread, which then notes in the head how much is safe.
    """

    def __init__(self, path: Path, size: int) -> None:
        self._file = path.open("ab", buffering=0)
        self._file.truncate(size)
        self._head = path.open("r+b", buffering=0)
        self._size, self._syncing = size, threading.Lock()
        self._timer: threading.Timer | None = None

    def append(self, data: bytes) -> None:
        """Write all of `data`, or none of it."""
        data = data if self._size else head() + data
        written = 0
        try:
            while written < len(data):
                written += self._file.write(data[written:])
        except OSError:
            self._file.truncate(self._file.tell() - written)
            raise
        self._size += written
        if self._timer is None:
            self._timer = timer = threading.Timer(_SYNC_SECONDS, self._sync_later)
            timer.daemon = True
            timer.start()

    def close(self) -> None:
        if timer := self._timer:
            timer.cancel()
        try:
            self._sync()
        finally:
            with self._syncing, self._file:
                self._head.close()

    def _sync_later(self) -> None:
        self._timer = None
        with suppress(OSError):  # `close` tries again, and reports it.
            self._sync()

    def _sync(self) -> None:
        with self._syncing:
            if (size := self._size) and not self._file.closed:
                os.fsync(self._file.fileno())
                self._head.seek(0)
                self._head.write(head(size))
