"""Forcing commits to the disk, without making the run wait for it."""

import sqlite3
import threading
from contextlib import suppress
from time import perf_counter

_SECONDS = 1.0
_ROWS = 64
_MOST_LOG_PAGES = 4096


class Syncer:
    """A commit outlives the process. Once it is checkpointed, it outlives the machine too.

    Args:
        connection: one of its own, which it closes.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._busy = threading.Lock()
        self._synced = perf_counter()
        self._rows = self._log_pages = 0

    def committed(self, rows: int) -> None:
        """Hear of a commit, and begin a checkpoint if one is due."""
        self._rows += rows
        if self._log_pages > _MOST_LOG_PAGES:
            # The log is reused only after a checkpoint that no commit has overtaken.
            self._checkpoint()
            self._log_pages = 0
        due = self._rows >= _ROWS or perf_counter() - self._synced >= _SECONDS
        if due and not self._busy.locked():
            self._rows, self._synced = 0, perf_counter()
            threading.Thread(target=self._checkpoint, name="metaheur-sync").start()

    def close(self) -> bool:
        """Force everything to the disk, and say whether that was possible."""
        complete = self._checkpoint()
        with self._busy:
            self._connection.close()
        return complete

    def _checkpoint(self) -> bool:
        # After an error the log still has it all, and a commit will report a full disk.
        with self._busy, suppress(sqlite3.Error):
            query = "PRAGMA wal_checkpoint(PASSIVE)"
            ((blocked, self._log_pages, moved),) = self._connection.execute(query).fetchall()
            return not blocked and moved == self._log_pages
        return False
