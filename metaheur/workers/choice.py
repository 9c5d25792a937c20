"""From the `workers` keyword to a pool."""

from __future__ import annotations

import sys
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

from metaheur import checks
from metaheur.interfaces.problem import Problem
from metaheur.workers.pool import Pool

MAX_PROCESSES = 1024


def open_pool(
    problem: Problem,
    workers: Any,
    timeout: float | None = None,
    batch: int = 1,
    hurried: bool = False,
) -> Pool:
    """The pool that the keywords ask for. It starts no process until one is needed.

    Args:
        hurried: whether there is a time limit, so that no job should wait in a worker's queue.
    """
    if workers is None and timeout is None:
        return Pool(problem)
    distributed = sys.modules.get("distributed")
    if distributed is not None and isinstance(workers, distributed.Client):
        from metaheur.workers.cluster import DaskPool

        return DaskPool(problem, workers, timeout, batch, hurried)

    from metaheur.workers import executors, local

    if isinstance(workers, Executor):
        # The interface does not say how many workers there are, but the usual executors do.
        count = getattr(workers, "_max_workers", None)
        if not isinstance(workers, ThreadPoolExecutor):
            return executors.ExecutorPool(problem, workers, count, timeout, batch)
        if timeout is None:
            return local.ThreadPool(problem, workers, count or 1)
        workers = count  # A thread cannot be ended, so processes stand in for them.
    if workers is None:
        workers = 1
    if isinstance(workers, bool) or not hasattr(workers, "__index__"):
        raise TypeError(
            "workers must be a number of processes, a concurrent.futures.Executor or a Dask "
            f"Client, not {checks.brief(workers)}"
        )
    if workers == -1:
        workers = local.cores()
    count = checks.integer("workers (or -1 for every core)", workers, 1, MAX_PROCESSES)
    return local.ProcessPool(problem, count, timeout)
