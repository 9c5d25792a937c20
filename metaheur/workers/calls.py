"""Ordinary functions on the workers that evaluate problems."""

from __future__ import annotations

import atexit
import os
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from metaheur.arrays import Integers
from metaheur.encodings import Integer
from metaheur.interfaces.attempt import Outcome
from metaheur.interfaces.problem import Context, Direction, Evaluation
from metaheur.workers.local import ProcessPool
from metaheur.workers.pool import Pool
from metaheur.workers.scheduler import as_completed

T = TypeVar("T")

_KEEP_SECONDS = 300.0


def call_all(
    functions: Sequence[Callable[[], T]], processes: int, finished: Callable[[], object] = tuple
) -> list[T]:
    """Call each function, on so many processes, and return the results in order.

    The functions go to each process together, so data that they share is sent once. The processes
    are kept five minutes for the next call, and end with this program however that ends. With one
    process, the functions are called here.

    Args:
        finished: called after each result, to show progress.

    Raises:
        Exception: the first that a function raises.
        WorkerError: if a function kills its process twice.
    """
    results: list[Any] = [None] * len(functions)
    if processes == 1:
        for number, function in enumerate(functions):
            results[number] = function()
            finished()
        return results
    problem = NumberedCalls(lambda number: functions[number](), len(functions))
    with (
        _kept.pool(problem, processes) as pool,
        closing(completed_calls(pool, range(len(functions)))) as calls,
    ):
        for number, result, outcome in calls:
            if outcome.error is not None:
                if outcome.traceback is not None:
                    outcome.error.add_note(f"\nIn the worker:\n{outcome.traceback}")
                raise outcome.error
            results[number] = result
            finished()
    return results


class NumberedCalls:
    """A function of a number below `count`, as a problem. Its result is the artifact."""

    directions = (Direction.MINIMIZE,)

    def __init__(self, function: Callable[[int], Any], count: int) -> None:
        self._function, self.encoding = function, Integer(0, max(count - 1, 0))

    def evaluate(self, candidates: Integers, context: Context) -> Evaluation:
        results = [self._function(int(number)) for number in candidates]
        return Evaluation(np.zeros(len(results)), artifacts=results)


def completed_calls(
    pool: Pool, numbers: Iterable[int]
) -> Generator[tuple[int, Any, Outcome], None, None]:
    """Each number, result and outcome as a pool of `NumberedCalls` finishes it.

    The result is None if the outcome has an error.
    """
    jobs = (Context(0, np.array([[number]]), first=number) for number in numbers)
    with closing(as_completed(pool, jobs)) as outcomes:
        for job, outcome in outcomes:
            results = outcome.evaluation and outcome.evaluation.artifacts
            yield job.first, results[0] if results else None, outcome


class _KeptPool:
    """The last call's processes. Starting one takes longer than many a small model's training."""

    def __init__(self) -> None:
        # By process, since a forked child must not use its parent's.
        self._idle: dict[int, tuple[object, ProcessPool, threading.Timer]] = {}
        atexit.register(self.close)

    @contextmanager
    def pool(self, problem: NumberedCalls, processes: int) -> Iterator[ProcessPool]:
        """The kept pool if it was started as a new one would be, or else a new one."""
        setup = processes, Path.cwd(), list(sys.path), dict(os.environ)
        old_setup, pool = self._take()
        try:
            if pool is not None and old_setup == setup:
                pool.replace_problem(problem)
            else:
                if pool is not None:
                    pool.close()
                pool = ProcessPool(problem, processes, None)
            yield pool
            pool.replace_problem(None)
        except BaseException:
            if pool is not None:
                pool.close()
            raise
        timer = threading.Timer(_KEEP_SECONDS, self.close)
        timer.daemon = True
        if self._idle.setdefault(os.getpid(), (setup, pool, timer))[1] is pool:
            timer.start()
        else:  # Another thread's pool is kept already.
            pool.close()

    def close(self) -> None:
        _, pool = self._take()
        if pool is not None:
            pool.close()

    def _take(self) -> tuple[object, ProcessPool | None]:
        if (idle := self._idle.pop(os.getpid(), None)) is None:
            return None, None
        setup, pool, timer = idle
        timer.cancel()
        return setup, pool


_kept = _KeptPool()
