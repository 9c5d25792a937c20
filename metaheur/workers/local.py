"""Processes and threads on this machine."""

from __future__ import annotations

import os
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from metaheur.interfaces.attempt import Outcome
from metaheur.interfaces.problem import Context, Problem
from metaheur.workers import messages
from metaheur.workers.capping import cap_at
from metaheur.workers.crew import Crew
from metaheur.workers.pool import Pool


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads_for_each(workers: int) -> int:
    """The threads that a worker's BLAS or OpenMP may use, so that together they fill the cores."""
    return max(1, cores() // workers)


class ProcessPool(Pool):
    """Processes of the run's own, with a thread to wait for each."""

    def __init__(self, problem: Problem, workers: int, timeout: float | None) -> None:
        super().__init__(problem, workers)
        self._crew = Crew(messages.pack_problem(problem), timeout, threads_for_each(workers))
        self._threads = ThreadPoolExecutor(workers, "metaheur")

    def submit(self, context: Context) -> Future[Any]:
        return self._threads.submit(self._crew.answer, messages.pack_context(context))

    def outcome(self, future: Future[Any]) -> Outcome:
        return messages.unpack_outcome(future.result())

    def close(self) -> None:
        self._crew.close()
        self._threads.shutdown(cancel_futures=True)


class ThreadPool(Pool):
    """The user's threads, which share the problem itself."""

    def __init__(self, problem: Problem, executor: ThreadPoolExecutor, workers: int) -> None:
        super().__init__(problem, workers)
        self._executor = executor
        self._cap = cap_at(threads_for_each(workers))
        # Some libraries have one limit for the process, which one thread must set and restore.
        # Others have one for each thread.
        self._capped = ExitStack()
        self._capped.enter_context(self._cap())

    def submit(self, context: Context) -> Future[Any]:
        return self._executor.submit(self._attempt, context)

    def close(self) -> None:
        self._capped.close()

    def _attempt(self, context: Context) -> Outcome:
        with self._cap():
            return messages.attempt_inside_run(self._problem, context)
