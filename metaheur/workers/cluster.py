"""A Dask cluster."""

from __future__ import annotations

import asyncio
import math
import uuid
import warnings
from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from statistics import fmean
from time import perf_counter
from typing import Any

from distributed import KilledWorker, LocalCluster, Status, WorkerPlugin, get_worker

from metaheur.errors import WorkerError
from metaheur.interfaces.attempt import Outcome
from metaheur.interfaces.problem import Context, Problem
from metaheur.registry import describe_error
from metaheur.workers import messages
from metaheur.workers.executors import RemoteProblem
from metaheur.workers.pool import Pool, WorkerDiedError

_RECOUNT_SECONDS = 1.0
_WARN_SECONDS = 10.0  # Longer than a worker takes to restart.
_GIVE_UP_SECONDS = 30.0
_SHORT_SECONDS = 2.0
_TIMED_JOBS = 50
_LOCAL_ADDRESSES = "inproc://", "tcp://127.0.0.1:", "tls://127.0.0.1:"


class _ProblemPlugin(WorkerPlugin):
    """The scheduler gives a plugin to every worker once, and to those that join later."""

    def __init__(self, problem: bytes, timeout: float | None) -> None:
        self._problem, self._timeout = problem, timeout

    def setup(self, worker: Any) -> None:
        self.problem = RemoteProblem(self._problem, self._timeout, worker.state.nthreads)

    def teardown(self, worker: Any) -> None:
        self.problem.close()


class DaskPool(Pool):
    """The user's client. The scheduler itself runs again the jobs of a worker that is lost."""

    shares_crashes = True

    def __init__(
        self, problem: Problem, client: Any, timeout: float | None, batch: int, hurried: bool
    ) -> None:
        super().__init__(problem, 0)
        self._client, self._batch, self._hurried = client, batch, hurried
        self._name = f"metaheur-{uuid.uuid4().hex}"
        self._seconds: deque[float] = deque(maxlen=_TIMED_JOBS)
        self._counted, self._deadline = -math.inf, math.inf
        plugin = _ProblemPlugin(messages.pack_problem(problem), timeout)
        # The scheduler keeps the plugin even if a worker dies while it is being handed out.
        with suppress(OSError):
            client.register_plugin(plugin, name=self._name)
        self._had_workers, self._warned = perf_counter(), False

    def workers(self) -> int:
        if perf_counter() - self._counted > _RECOUNT_SECONDS:
            with _as_worker_errors():
                self._workers = sum(self._client.nthreads().values())
            self._counted = perf_counter()
            if self._workers:
                self._had_workers = self._counted
            self._restore_local_workers()
        return self._workers

    def capacity(self) -> int:
        # A second job at each worker hides the way to the client and back. A long one is better
        # kept here, for whichever worker is free first.
        short = self._seconds and fmean(self._seconds) < _SHORT_SECONDS
        depth = 2 if short and not self._hurried else 1
        # A cluster that adapts grows only if it has jobs waiting.
        return max(self.workers() * depth, self._batch, 1)

    def submit(self, context: Context) -> Future[Any]:
        self._deadline = context.deadline
        request = messages.pack_context(context)
        with _as_worker_errors():
            task = self._client.submit(_answer, self._name, request, pure=False)
            return asyncio.run_coroutine_threadsafe(_fetch(task), self._client.loop.asyncio_loop)

    def outcome(self, future: Future[Any]) -> Outcome:
        with _as_worker_errors():
            reply = future.result()
        if reply is None:
            return Outcome(0, None, WorkerDiedError("the Dask worker's process died"))
        outcome = messages.unpack_outcome(reply)
        self._seconds.append(outcome.seconds)
        return outcome

    def check(self) -> None:
        if self.workers():
            return
        waited = perf_counter() - self._had_workers
        if waited > _WARN_SECONDS and perf_counter() > self._deadline:
            raise WorkerError("the time limit has passed, and the Dask cluster has no workers")
        if waited > _GIVE_UP_SECONDS and not self._can_grow():
            raise WorkerError(
                "the Dask cluster has no workers, and is starting none; call its scale() or "
                "adapt() first, and leave processes=True so that a worker that dies is replaced"
            )
        if waited > _WARN_SECONDS and not self._warned:
            self._warned = True
            message = f"the Dask cluster has had no workers for {waited:.0f} s; waiting for one"
            warnings.warn(message, RuntimeWarning, stacklevel=2)

    def close(self) -> None:
        with suppress(Exception):  # The cluster may be what has gone wrong.
            self._client.unregister_worker_plugin(self._name)

    def _fixed_local_cluster(self) -> Any:
        """The client's cluster, if that is a `LocalCluster` that does not adapt."""
        cluster = self._client.cluster
        fixed = isinstance(cluster, LocalCluster) and not getattr(cluster, "_adaptive", None)
        return cluster if fixed else None

    def _restore_local_workers(self) -> None:
        """Have a `LocalCluster` start again the workers that it has given up.

        It closes for good any that is absent 15 seconds after it died, as one that has died again
        meanwhile may be. Scaling to the size that it already has makes it start those.
        """
        cluster = self._fixed_local_cluster()
        if cluster is not None and len(cluster.workers) < len(cluster.worker_spec):
            cluster.scale(len(cluster.worker_spec))

    def _can_grow(self) -> bool:
        """Only of a cluster that no other machine can join is it known that no worker will come."""
        cluster = self._fixed_local_cluster()
        if cluster is None or not cluster.scheduler_address.startswith(_LOCAL_ADDRESSES):
            return True
        workers = [cluster.workers.get(name) for name in list(cluster.worker_spec)]
        ended = Status.closed, Status.failed
        return any(each is None or each.status not in ended for each in workers)


async def _fetch(task: Any) -> bytes | None:
    """A task's result, or None if it has killed too many workers.

    Dask's own `get_executor` cannot be used: if a worker dies between finishing a task and handing
    over the result, its future never ends, or takes the result for an exception.
    """
    try:
        return bytes(await task)
    except KilledWorker:
        return None
    finally:
        task.release()


@contextmanager
def _as_worker_errors() -> Iterator[None]:
    try:
        yield
    except WorkerError:
        raise
    except CancelledError:
        raise WorkerError("the Dask cluster has closed, or has cancelled a job") from None
    except Exception as error:
        raise WorkerError(f"the Dask cluster has failed: {describe_error(error)}") from error


def _answer(name: str, request: bytes) -> bytes:
    plugin: Any = get_worker().plugins[name]
    return bytes(plugin.problem.answer(request))
