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
from metaheur.workers.host import Host
from metaheur.workers.local import cores
from metaheur.workers.pool import Pool

_SMALL_BYTES = 2**16
# An executor has no way to tell every worker that a run is over, so each keeps the latest few.
_MOST_HOSTS = 4
_hosts: dict[str, Host] = {}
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
        self._owed = self._capacity

    def capacity(self) -> int:
        return self._capacity

    def submit(self, context: Context) -> Future[Any]:
        enclosed = self._owed > 0 or len(self._packed) <= _SMALL_BYTES
        self._owed = max(self._owed - 1, 0)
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
            self._owed += 1
            return None
        return messages.unpack_outcome(reply)


def _answer(run: str, setup: tuple[bytes, float | None, int] | None, request: bytes) -> Any:
    with _lock:
        host = _hosts.pop(run, None) or (setup and Host(*setup))
        if not host:
            return None
        _hosts[run] = host
        if len(_hosts) > _MOST_HOSTS:
            _hosts.pop(next(iter(_hosts))).close()
    return host.answer(request)
