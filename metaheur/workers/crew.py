"""Worker processes that are started when needed, and replaced when they die or hang."""

from __future__ import annotations

import site
import sys
import sysconfig
import threading
from contextlib import suppress
from pathlib import Path

from metaheur.errors import WorkerError
from metaheur.interfaces.attempt import Outcome
from metaheur.workers.messages import pack_outcome
from metaheur.workers.pool import EvaluationTimeoutError, WorkerDiedError
from metaheur.workers.process import Process

_STARTS = 3
LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


class Crew:
    """One process for each thread that calls at once. Each is sent the problem once."""

    def __init__(self, problem: bytes, timeout: float | None, threads: int) -> None:
        self._problem, self._timeout, self._threads = problem, timeout, threads
        self._idle: list[Process] = []
        self._busy: set[Process] = set()
        self._lock = threading.Lock()
        self._closed = False
        self._sources = own_files()

    def answer(self, request: bytes) -> bytes:
        """The packed outcome for a packed context."""
        process = self._ready_process()
        try:
            reply = process.call(request, self._timeout)
        except (WorkerDiedError, EvaluationTimeoutError) as error:
            self._discard(process)
            return pack_outcome(Outcome(0, None, error))
        with self._lock:
            if not self._closed:
                self._busy.remove(process)
                self._idle.append(process)
                return reply
        self._discard(process)
        return reply

    def close(self) -> None:
        """End every process. A thread that is waiting for one sees it die."""
        with self._lock:
            self._closed = True
            idle, busy, self._idle = self._idle, list(self._busy), []
        for process in idle:
            process.dismiss()
        for process in busy:
            process.kill()
        for process in idle:
            process.close()

    def _ready_process(self) -> Process:
        starts = 0
        while True:
            with self._lock:
                if self._closed:
                    raise WorkerError("the run has ended")
                loaded = bool(self._idle)
                process = self._idle.pop() if loaded else Process(self._threads)
                self._busy.add(process)
            try:
                if not loaded:
                    process.load(self._problem)
                    self._refuse_edits()
                if process.alive:
                    return process
            except WorkerError as error:
                starts += 1
                if starts == _STARTS or not isinstance(error, WorkerDiedError):
                    self._discard(process)
                    raise WorkerError(f"no worker could be started: {error}") from None
            self._discard(process)

    def _refuse_edits(self) -> None:
        """A new worker imports the user's modules afresh, and must not bring in other code."""
        for file, source in own_files().items():
            if source != self._sources.get(file, source):
                raise WorkerError(f"{file} has been edited since the run began")

    def _discard(self, process: Process) -> None:
        process.close()
        with self._lock:
            self._busy.discard(process)


def own_files() -> dict[Path, bytes]:
    """The source of each imported module of the user's, other than the script."""
    modules = (each for name, each in list(sys.modules.items()) if not name.endswith("main__"))
    files = (vars(each).get("__file__") or "" for each in modules if hasattr(each, "__dict__"))
    sources = {}
    for file in files:
        if file.endswith(".py") and not file.startswith(LIBRARIES):
            with suppress(OSError):
                sources[Path(file)] = Path(file).read_bytes()
    return sources
