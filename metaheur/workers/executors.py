"""Any `concurrent.futures.Executor` whose workers are other processes."""

from __future__ import annotations

import threading
import uuid
from concurrent.futures import BrokenExecutor, Executor, Future
from typing import Any

from metaheur.errors import WorkerError
from metaheur.interfaces.attempt import Outcome
from metaheur.interfaces.problem import Context, Problem
from metaheur.workers import messages
from metaheur.workers.local import ThreadLimit, cores, thread_limit, threads_for_each
from metaheur.workers.pool import Pool
from metaheur.workers.processes import ProcessSet

_SMALL_BYTES = 2**16
# An executor has no way to tell every worker that a run is over, so each keeps the latest few.
_MOST_PROBLEMS = 4
_problems: dict[str, RemoteProblem] = {}
_lock = threading.Lock()


class ExecutorPool(Pool):
    """The user's executor. A large problem goes with the first jobs, and then only on demand."""

    def __init__(
        self,
        problem: Problem,
        executor: Executor,
        workers: int | None,
        timeout: float | None,
        batch: int,
    ) -> None:
        super().__init__(problem, workers or 1)
        self._capacity = workers or max(batch, cores())
        self._executor, self._timeout = executor, timeout
        self._run, self._packed = uuid.uuid4().hex, messages.pack_problem(problem)
        self._copies_to_send = self._capacity

    def capacity(self) -> int:
        return self._capacity

    def submit(self, context: Context) -> Future[Any]:
        enclosed = self._copies_to_send > 0 or len(self._packed) <= _SMALL_BYTES
        self._copies_to_send = max(self._copies_to_send - 1, 0)
        setup = (self._packed, self._timeout, self._capacity) if enclosed else None
        return self._executor.submit(_answer, self._run, setup, messages.pack_context(context))

    def outcome(self, future: Future[Any]) -> Outcome | None:
        try:
            reply = future.result()
        except BrokenExecutor as error:
            raise WorkerError(
                "a worker died, and this executor cannot replace it; give workers a number, or "
                "set a timeout, so that evaluations run in processes that can be replaced"
            ) from error
        if reply is None:
            self._copies_to_send += 1
            return None
        return messages.unpack_outcome(reply)


class RemoteProblem:
    """A run's problem, in a process that belongs to an executor or to Dask.

    It is loaded once or, so that a timeout can end an evaluation, kept in child processes.

    Args:
        concurrent: how many evaluations may be running on this machine at once.
    """

    def __init__(self, problem: bytes, timeout: float | None, concurrent: int) -> None:
        self._packed, self._threads = problem, threads_for_each(concurrent)
        self._processes = None if timeout is None else ProcessSet(problem, timeout, self._threads)
        self._loaded: tuple[Problem, ThreadLimit] | None = None
        self._lock = threading.Lock()

    def answer(self, request: bytes) -> bytes:
        """The packed outcome for a packed context."""
        if self._processes is not None:
            return self._processes.answer(request)
        with self._lock:
            if self._loaded is None:
                self._loaded = messages.unpack_problem(self._packed), thread_limit(self._threads)
                self._packed = b""
        problem, limit = self._loaded
        with limit():
            return messages.answer(problem, request)

    def close(self) -> None:
        if self._processes is not None:
            self._processes.close()


def _answer(run: str, setup: tuple[bytes, float | None, int] | None, request: bytes) -> Any:
    with _lock:
        problem = _problems.pop(run, None) or (setup and RemoteProblem(*setup))
        if not problem:
            return None
        _problems[run] = problem
        if len(_problems) > _MOST_PROBLEMS:
            _problems.pop(next(iter(_problems))).close()
    return problem.answer(request)
