"""Worker processes, which are started when needed and replaced when they die or hang.

An executor such as loky's gives up all of its workers when one dies, and cannot end one that hangs.
"""

from __future__ import annotations

import json
import math
import multiprocessing
import os
import signal
import site
import subprocess
import sys
import sysconfig
import threading
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any

import psutil

from metaheur.child_processes import descendants, kill_all
from metaheur.errors import WorkerError
from metaheur.interfaces.attempt import Outcome
from metaheur.workers.messages import pack_outcome
from metaheur.workers.pool import EvaluationTimeoutError, WorkerDiedError

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)
# A fresh interpreter that never imports the main script, which therefore needs no guard.
_PROGRAM = (
    "import json, sys; handle, sys.path[:], sys.argv[:] = json.loads(sys.stdin.readline()); "
    "from metaheur.workers.worker_main import serve; serve(handle)"
)
_POLL_SECONDS = 0.1
_EXIT_SECONDS = 2.0
_STARTS = 3
_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


class ProcessSet:
    """One worker process for each thread that calls at once. Each is sent the problem once."""

    def __init__(self, problem: bytes, timeout: float | None, threads: int) -> None:
        self._problem, self._timeout, self._threads = problem, timeout, threads
        self._idle: list[WorkerProcess] = []
        self._busy: set[WorkerProcess] = set()
        self._lock = threading.Lock()
        self._closed = False
        self._sources = _user_sources()

    def replace_problem(self, problem: bytes) -> None:
        """Keep the processes for another problem, which each loads when it is next called."""
        self._problem = problem
        for process in self._idle:
            process.unload()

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
            process.disconnect()
        for process in busy:
            process.kill()
        for process in idle:
            process.close()

    def _ready_process(self) -> WorkerProcess:
        starts = 0
        while True:
            with self._lock:
                if self._closed:
                    raise WorkerError("the run has ended")
                new = not self._idle
                process = WorkerProcess(self._threads) if new else self._idle.pop()
                self._busy.add(process)
            try:
                if not process.loaded:
                    process.load(self._problem)
                if new:
                    self._refuse_edits()
                if process.alive:
                    return process
            except WorkerError as error:
                starts += new
                if starts == _STARTS or not isinstance(error, WorkerDiedError):
                    self._discard(process)
                    raise WorkerError(f"no worker could be started: {error}") from None
            self._discard(process)

    def _refuse_edits(self) -> None:
        """A new worker imports the user's modules afresh, and must not bring in other code."""
        for file, source in _user_sources().items():
            if source != self._sources.get(file, source):
                raise WorkerError(f"{file} has been edited since the run began")

    def _discard(self, process: WorkerProcess) -> None:
        process.close()
        with self._lock:
            self._busy.discard(process)


def _user_sources() -> dict[Path, bytes]:
    """The source of each imported module of the user's, other than the script."""
    modules = (each for name, each in list(sys.modules.items()) if not name.endswith("main__"))
    files = (vars(each).get("__file__") or "" for each in modules if hasattr(each, "__dict__"))
    sources = {}
    for file in files:
        if file.endswith(".py") and not file.startswith(_LIBRARIES):
            with suppress(OSError):
                sources[Path(file)] = Path(file).read_bytes()
    return sources


class WorkerProcess:
    """A worker in a session of its own, so that it and its children can be ended together."""

    def __init__(self, threads: int) -> None:
        self._connection, theirs = multiprocessing.Pipe()
        handle = theirs.fileno()
        options: dict[str, Any]
        if sys.platform == "win32":
            os.set_handle_inheritable(handle, True)
            options = {
                "startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]}),
                "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP,
            }
        else:
            options = {"pass_fds": [handle], "start_new_session": True}
        environment = dict.fromkeys(_THREAD_VARIABLES, str(threads)) | dict(os.environ)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM],
                stdin=subprocess.PIPE,
                bufsize=0,
                env=environment,
                **options,
            )
        arguments = json.dumps([handle, list(map(str, sys.path)), list(map(str, sys.argv))])
        self._arguments = f"{arguments}\n".encode()
        self._killing = threading.Lock()
        self._killed = False
        self.loaded = False

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def load(self, problem: bytes) -> None:
        """Send the problem, and wait until the worker is ready."""
        assert self._process.stdin is not None
        with suppress(OSError):  # `call` says how it died.
            self._process.stdin.write(self._arguments)
        self._arguments = b""  # They are sent only with the first problem.
        if message := self.call(problem, None):
            raise WorkerError(message.decode())
        self.loaded = True

    def unload(self) -> None:
        """Have the worker free its problem, and wait for another."""
        if self.loaded:
            self.loaded = False
            with suppress(OSError):
                self._connection.send_bytes(b"")

    def call(self, request: bytes, timeout: float | None) -> bytes:
        """Send a request, and wait for the reply."""
        deadline = perf_counter() + (timeout or math.inf)
        with suppress(EOFError, OSError):
            self._connection.send_bytes(request)
            # A child of the worker's may hold the pipe open after the worker has died.
            while self.alive and perf_counter() < deadline:
                if self._connection.poll(max(min(deadline - perf_counter(), _POLL_SECONDS), 0)):
                    return self._connection.recv_bytes()
        if perf_counter() >= deadline:
            raise EvaluationTimeoutError(
                f"an evaluation took longer than the timeout of {timeout:g} seconds"
            )
        self.kill()
        status = self._process.returncode
        how = f"exit status {status}"
        with suppress(ValueError):
            how = signal.Signals(-status).name
        raise WorkerDiedError(f"the worker's process died ({how})")

    def disconnect(self) -> None:
        """Let an idle worker exit by itself, and so flush its files."""
        self._connection.close()

    def kill(self) -> None:
        """End the worker and all that it has started. Any thread may call this."""
        with self._killing:
            if not self._killed:
                children = descendants(self._process.pid) if self.alive else []
                # The worker goes first, or it would take a child's death for a result.
                kill_group(self._process.pid)
                kill_all([*children, *_session(self._process.pid)])
                self._process.wait()
                self._killed = True

    def close(self) -> None:
        if self._connection.closed:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_SECONDS)
        self.kill()
        self._connection.close()
        assert self._process.stdin is not None
        self._process.stdin.close()


def _session(leader: int) -> list[psutil.Process]:
    """The processes in a worker's session, such as orphans that have a group of their own."""
    found = []
    for pid in psutil.pids() if sys.platform != "win32" else ():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == leader:
                found.append(psutil.Process(pid))
    return found


def kill_group(leader: int) -> None:
    """Kill a worker, with those of its descendants, orphans too, that are still in its group."""
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)
