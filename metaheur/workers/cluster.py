"""A Dask cluster."""

from __future__ import annotations

import math
import uuid
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from time import perf_counter
from typing import Any

from distributed import KilledWorker, WorkerPlugin, get_worker

from metaheur.errors import WorkerError
from metaheur.interfaces.attempt import Outcome
from metaheur.interfaces.problem import Context, Problem
from metaheur.workers import messages
from metaheur.workers.host import Host
from metaheur.workers.pool import Pool, WorkerDiedError

_RECOUNT_SECONDS = 2.0
_SHORT_SECONDS = 2.0


class _Delivery(WorkerPlugin):
    """The scheduler gives a plugin to every worker once, and to those that join later."""

    def __init__(self, problem: bytes, timeout: float | None) -> None:
        self._problem, self._timeout = problem, timeout

    def setup(self, worker: Any) -> None:
        self.host = Host(self._problem, self._timeout, worker.state.nthreads)

    def teardown(self, worker: Any) -> None:
        self.host.close()


class DaskPool(Pool):
    """The user's client. The scheduler itself runs again the jobs of a worker that is lost."""

    shares_crashes = True

    def __init__(
        self, problem: Problem, client: Any, timeout: float | None, batch: int, hurried: bool
    ) -> None:
        super().__init__(problem)
        self._client, self._batch = client, batch
        self._unhurried, self._depth = not hurried, 1
        self._name = f"metaheur-{uuid.uuid4().hex}"
        self._executor = client.get_executor(pure=False)
        self._counted = -math.inf
        delivery = _Delivery(messages.pack_problem(problem), timeout)
        client.register_plugin(delivery, name=self._name)

    def workers(self) -> int:
        if perf_counter() - self._counted > _RECOUNT_SECONDS:
            self._workers, self._counted = sum(self._client.nthreads().values()), perf_counter()
        return self._workers

    def capacity(self) -> int:
        # A cluster that adapts grows only if it has jobs waiting.
        return max(self.workers() * self._depth, self._batch)

    def submit(self, context: Context) -> Future[Any]:
        future: Future[Any] = self._executor.submit(
            _answer, self._name, messages.pack_context(context)
        )
        return future

    def outcome(self, future: Future[Any]) -> Outcome:
        try:
            outcome = messages.unpack_outcome(future.result())
        except KilledWorker:
            return Outcome(0, None, WorkerDiedError("the Dask worker's process died"))
        except CancelledError:
            raise WorkerError("the Dask cluster has closed, or has cancelled a job") from None
        # A second job at each worker hides the way to the client and back. A long one is better
        # kept here, for whichever worker is free first.
        self._depth = 2 if self._unhurried and 0 < outcome.seconds < _SHORT_SECONDS else 1
        return outcome

    def close(self) -> None:
        with suppress(Exception):  # The cluster may be what has gone wrong.
            self._client.unregister_worker_plugin(self._name)


def _answer(name: str, request: bytes) -> bytes:
    plugin: Any = get_worker().plugins[name]
    return bytes(plugin.host.answer(request))
