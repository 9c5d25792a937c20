"""Processes and threads on this machine."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from typing import Any, TypeAlias

from threadpoolctl import ThreadpoolController

from metaheur.interfaces.attempt import Outcome
from metaheur.interfaces.problem import Context, Problem
from metaheur.workers import messages
from metaheur.workers.pool import Pool
from metaheur.workers.processes import ProcessSet

ThreadLimit: TypeAlias = Callable[[], AbstractContextManager[Any]]


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads_for_each(workers: int) -> int:
    """The threads that a worker's BLAS or OpenMP may use, so that together they fill the cores."""
    return max(1, cores() // workers)


def thread_limit(threads: int) -> ThreadLimit:
    """Makes contexts in which BLAS and OpenMP use at most `threads`. A lower limit stays."""
    pools = ThreadpoolController()
    over = [each["filepath"] for each in pools.info() if (each["num_threads"] or 0) > threads]
    return functools.partial(pools.select(filepath=over).limit, limits=threads)


class ProcessPool(Pool):
    """Processes of the run's own, with a thread to wait for each."""

    def __init__(self, problem: Problem, workers: int, timeout: float | None) -> None:
        super().__init__(problem, workers)
        del self._problem  # A pool that is kept must not keep its table alive.
        packed = messages.pack_problem(problem)
        self._processes = ProcessSet(packed, timeout, threads_for_each(workers))
        self._threads = ThreadPoolExecutor(workers, "metaheur")

    def submit(self, context: Context) -> Future[Any]:
        return self._threads.submit(self._processes.answer, messages.pack_context(context))

    def outcome(self, future: Future[Any]) -> Outcome:
        return messages.unpack_outcome(future.result())

    def replace_problem(self, problem: Problem | None) -> None:
        """Keep the processes for another problem. With None, they only free the one they have."""
        self._processes.replace_problem(b"" if problem is None else messages.pack_problem(problem))

    def close(self) -> None:
        self._processes.close()
        self._threads.shutdown(cancel_futures=True)


class ThreadPool(Pool):
    """The user's threads, which share the problem itself."""

    def __init__(self, problem: Problem, executor: ThreadPoolExecutor, workers: int) -> None:
        super().__init__(problem, workers)
        self._executor = executor
        self._limit = thread_limit(threads_for_each(workers))
        # Some libraries have one limit for the process, which one thread must set and restore.
        # Others have one for each thread.
        self._limited = ExitStack()
        self._limited.enter_context(self._limit())

    def submit(self, context: Context) -> Future[Any]:
        return self._executor.submit(self._attempt, context)

    def close(self) -> None:
        self._limited.close()

    def _attempt(self, context: Context) -> Outcome:
        with self._limit():
            return messages.attempt_inside_run(self._problem, context)
