"""Keeping a pool busy, and dealing with the jobs that go wrong."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from metaheur.interfaces.attempt import Outcome
from metaheur.interfaces.problem import Context
from metaheur.signals import swallowed
from metaheur.workers.pool import WAKE_SECONDS, EvaluationTimeoutError, Pool, WorkerDiedError


def as_completed(
    pool: Pool,
    jobs: Iterator[Context | None],
    retries: int | None = None,
    wanted: Callable[[Context], bool] = lambda _: True,
) -> Generator[tuple[Context, Outcome], None, None]:
    """Each job's rows as they finish: some that succeeded, or some that have failed for good.

    A job is taken whenever a worker is free. None stands for no job until another has finished, and
    ends the loop if none is running. On Ctrl-C, what has finished still comes out first.

    Args:
        retries: how often a row that fails is tried again. With None, a job that raises fails as a
            whole. A row whose worker dies gets one more try in any case.
        wanted: whether a job that was cut short, or has failed, is still worth starting.
    """
    return _Scheduler(pool, retries).run(jobs, wanted)


class _Job(NamedTuple):
    """Consecutive rows, and what has gone wrong with them so far."""

    context: Context
    retries: int = 0
    killed_a_worker: bool = False

    def part(self, start: int, stop: int | None = None) -> _Job:
        genomes, first = self.context.genomes[start:stop], self.context.first + start
        return self._replace(context=self.context._replace(genomes=genomes, first=first))

    def rows(self) -> list[_Job]:
        return [self.part(row, row + 1) for row in range(len(self.context.genomes))]


class _Scheduler:
    def __init__(self, pool: Pool, retries: int | None) -> None:
        self._pool, self._retries = pool, retries
        self._queue: list[_Job] = []
        self._running: dict[Future[Any], _Job] = {}
        self._done: SimpleQueue[Future[Any]] = SimpleQueue()

    def run(
        self, jobs: Iterator[Context | None], wanted: Callable[[Context], bool]
    ) -> Generator[tuple[Context, Outcome], None, None]:
        try:
            while True:
                if self._done.empty():
                    self._start(jobs, wanted)
                if not self._running:
                    return
                try:
                    future = self._done.get(timeout=WAKE_SECONDS)
                except Empty:
                    self._pool.check()
                    continue
                yield from self._collect(future)
        except KeyboardInterrupt:
            yield from self._finished()
            raise
        finally:
            for future in self._running:
                future.cancel()

    def _start(self, jobs: Iterator[Context | None], wanted: Callable[[Context], bool]) -> None:
        while len(self._running) < self._pool.capacity():
            self._queue = [each for each in self._queue if wanted(each.context)]
            if self._must_wait():
                return
            if self._queue:
                job = min(self._queue, key=lambda each: each.context.first)
                self._queue = [each for each in self._queue if each is not job]
            elif (context := next(jobs, None)) is not None:
                job = _Job(context)
            else:
                return
            future = self._pool.submit(job.context)
            self._running[future] = job
            future.add_done_callback(self._done.put)

    def _must_wait(self) -> bool:
        """Where one crash can take several jobs with it, a suspect is tried with no other."""
        if not (self._pool.shares_crashes and self._running):
            return False
        return any(each.killed_a_worker for each in (*self._queue, *self._running.values()))

    def _collect(self, future: Future[Any]) -> Iterator[tuple[Context, Outcome]]:
        outcome = self._pool.outcome(future) or Outcome(0, None)
        job = self._running.pop(future)
        if (signalled := swallowed()) and not isinstance(outcome.error, KeyboardInterrupt):
            raise signalled  # The signal may have cut this evaluation short.
        if outcome.rows:
            yield job.part(0, outcome.rows).context, outcome._replace(error=None)
            job = job.part(outcome.rows)
        if outcome.error is not None:
            yield from self._fail(job, outcome)
        elif len(job.context.genomes):
            self._queue.append(job)

    def _fail(self, job: _Job, outcome: Outcome) -> Iterator[tuple[Context, Outcome]]:
        error, several = outcome.error, len(job.context.genomes) > 1
        assert error is not None
        if not isinstance(error, Exception):
            raise error
        if isinstance(error, WorkerDiedError) and not job.killed_a_worker:
            self._queue += job._replace(killed_a_worker=True).rows()
            return
        if several and outcome.evaluation is not None:  # It stopped at the row that raised.
            self._queue.append(job.part(1))
            job = job.part(0, 1)
        elif several and (self._retries is not None or isinstance(error, EvaluationTimeoutError)):
            self._queue += job.rows()
            return
        if job.retries < (self._retries or 0):
            self._queue.append(job._replace(retries=job.retries + 1))
        else:
            yield job.context, outcome._replace(rows=0, evaluation=None)

    def _finished(self) -> Iterator[tuple[Context, Outcome]]:
        """Errors are left out: the signal that ends the run may be what caused them."""
        for future, job in self._running.items():
            outcome = None
            if not future.cancel() and future.done():
                with suppress(Exception):
                    outcome = self._pool.outcome(future)
            if outcome is not None and outcome.rows:
                yield job.part(0, outcome.rows).context, outcome._replace(error=None)
