"""Sharing a batch among workers, and dealing with the evaluations that go wrong."""

from __future__ import annotations

import math
import warnings
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from metaheur import checks
from metaheur.arrays import Genomes
from metaheur.encodings.interface import candidates
from metaheur.engine.engine import Engine
from metaheur.errors import IdleWorkersWarning
from metaheur.interfaces.attempt import Outcome, traceback_of
from metaheur.interfaces.functions import PlainFunction
from metaheur.interfaces.problem import Context, Problem
from metaheur.interfaces.returns import BadReturnError
from metaheur.results.rows import EvaluatedRows
from metaheur.scores import Scores
from metaheur.workers.pool import WAKE_SECONDS, EvaluationTimeoutError, Pool, WorkerDiedError
from metaheur.workers.signals import swallowed

_JUDGED_BATCHES = 6
_CHEAP_SECONDS = 0.001
_JOB_SECONDS = 0.02  # Enough calls of a plain function to be worth a message.


class _Job(NamedTuple):
    """Consecutive candidates, and what has gone wrong with them so far."""

    first: int
    genomes: Genomes
    singly: bool = False
    retries: int = 0
    killed_a_worker: bool = False

    def part(self, start: int, stop: int | None = None) -> _Job:
        return _Job(self.first + start, self.genomes[start:stop], *self[2:])


class Dispatcher:
    """Stores evaluations as they finish, and hands them on just as one process would have."""

    def __init__(self, engine: Engine, problem: Problem, batch_size: int | None, pool: Pool):
        self._engine, self._settings, self._pool = engine, engine.settings, pool
        self._plain = isinstance(problem, PlainFunction)
        self._batch_size = batch_size
        self._queue: deque[_Job] = deque()
        self._running: dict[Future[Any], _Job] = {}
        self._done: SimpleQueue[Future[Any]] = SimpleQueue()
        self._planned = 0
        self._share = 1
        self._row_seconds = math.inf
        self._sizes: dict[int, int] = {}
        self._error: BaseException | None = None
        self._error_at = math.inf

    def evaluate(self, genomes: Genomes) -> EvaluatedRows:
        """The evaluations of the first of `genomes`. Work on the others goes on meanwhile."""
        first, waiting = self._engine.evaluations, self._engine.waiting
        self._plan(first, genomes)
        wanted = 1 if self._plain else len(genomes[: self._batch_size])
        while (ready := waiting.ready(first)) < wanted:
            self._start_jobs(first + wanted)
            if self._error is not None and not self._running:
                raise self._error
            with suppress(Empty):
                self._collect(self._done.get(timeout=WAKE_SECONDS))
        self._engine.under_way = bool(self._running) or self._error is not None
        if not self._plain:
            return waiting.take(first, wanted)
        piece = waiting.take(first, min(ready, len(genomes)))
        if self._settings.target is not None:
            met = piece.scores.values <= self._settings.target * self._engine.tally.signs[0]
            piece = waiting.keep_after(piece, int(met.argmax()) + 1) if met.any() else piece
        return piece

    def close(self) -> None:
        """Keep what has finished, and abandon the rest."""
        # Errors are not kept: the signal that ends the run may be what caused them.
        for future, job in self._running.items():
            if not future.cancel() and future.done() and not self._engine.stop_reason:
                with suppress(Exception):
                    self._store(job, self._pool.outcome(future) or Outcome(0, None))

    def _plan(self, first: int, genomes: Genomes) -> None:
        end = first + len(genomes)
        if end > self._planned:
            for start, stop in self._engine.waiting.gaps(max(first, self._planned), end):
                self._queue.append(_Job(start, genomes[start - first : stop - first]))
            self._planned = end
            self._share = math.ceil(len(genomes) / self._pool.capacity())
            if len(self._sizes) < _JUDGED_BATCHES:
                self._mind_idle_workers()

    def _start_jobs(self, needed: int) -> None:
        """Fill the free workers. Once time is up, only with evaluations numbered below `needed`."""
        engine, queue = self._engine, self._queue
        while queue and len(self._running) < self._pool.capacity():
            job = queue[0]
            late = job.first >= needed and perf_counter() >= engine.deadline
            if late or job.first >= self._error_at or self._must_wait(job):
                return
            queue.popleft()
            if (rows := self._rows_for(job)) < len(job.genomes):
                queue.appendleft(job.part(rows))
                job = job.part(0, rows)
            seed, target = self._settings.seed, self._settings.target
            future = self._pool.submit(
                Context(seed, job.genomes, engine.deadline, target, job.first)
            )
            self._running[future] = job
            future.add_done_callback(self._done.put)

    def _must_wait(self, job: _Job) -> bool:
        """Where one crash can take several jobs with it, a suspect is tried with no other."""
        if not (self._pool.shares_crashes and self._running):
            return False
        return any(each.killed_a_worker for each in (job, *self._running.values()))

    def _rows_for(self, job: _Job) -> int:
        if job.singly or (self._plain and (self._engine.journal or self._settings.timeout)):
            return 1
        if self._plain:
            return max(1, min(self._share, int(_JOB_SECONDS / self._row_seconds)))
        return min(self._share, self._batch_size or self._share)

    def _collect(self, future: Future[Any]) -> None:
        job = self._running[future]
        outcome = self._pool.outcome(future) or Outcome(0, None)
        if (signalled := swallowed()) and not isinstance(outcome.error, KeyboardInterrupt):
            outcome = Outcome(0, None, signalled)
        try:
            self._store(job, outcome)
        except BadReturnError as error:
            outcome = Outcome(0, None, error)
        del self._running[future]
        if outcome.error is not None:
            self._fail(job.part(outcome.rows), outcome.error, outcome.traceback)
        elif outcome.rows < len(job.genomes):
            self._put_back(job.part(outcome.rows))

    def _store(self, job: _Job, outcome: Outcome) -> None:
        if outcome.rows and outcome.evaluation is not None:
            piece = self._engine.read(outcome.evaluation, job.first, job.genomes[: outcome.rows])
            self._row_seconds = max(outcome.seconds / outcome.rows, 1e-9)
            self._engine.store(piece, cheap=not self._plain and outcome.seconds < _CHEAP_SECONDS)

    def _fail(self, job: _Job, error: BaseException, traceback: str | None) -> None:
        """Deal with an error that one of the job's candidates has caused."""
        retries, died = self._settings.retries, isinstance(error, WorkerDiedError)
        if not isinstance(error, Exception):
            raise error
        if died and not job.killed_a_worker:
            return self._put_back(job._replace(singly=True, killed_a_worker=True))
        if len(job.genomes) > 1:
            if self._plain:  # It stops at the candidate that raises.
                self._put_back(job.part(1))
                job = job.part(0, 1)
            elif retries is not None or isinstance(error, EvaluationTimeoutError):
                return self._put_back(job._replace(singly=True))
        if retries is None:
            if len(job.genomes) == 1:
                (candidate,) = candidates(self._engine.proposer.task.encoding.decode(job.genomes))
                error.add_note(f"The candidate was {checks.brief(candidate)}")
            if traceback is not None:
                error.add_note(f"\nIn the worker:\n{traceback}")
            if job.first < self._error_at:
                self._error, self._error_at = error, job.first
        elif job.retries < retries:
            self._put_back(job._replace(retries=job.retries + 1))
        else:
            scores = Scores(np.full((1, len(self._engine.tally.signs)), np.nan))
            errors = [traceback or traceback_of(error)]
            self._engine.store(EvaluatedRows(job.first, job.genomes, scores, None, errors))
        return None

    def _put_back(self, job: _Job) -> None:
        place = sum(each.first < job.first for each in self._queue)
        self._queue.insert(place, job)

    def _mind_idle_workers(self) -> None:
        """Judge by a few batches after the first, which is often of another size."""
        proposer, batch = self._engine.proposer, self._settings.batch
        self._sizes[proposer.batches] = proposer.proposed
        if len(self._sizes) < _JUDGED_BATCHES:
            return
        workers, sizes = max(self._pool.workers(), 1), list(self._sizes.values())[1:]
        if sum(sizes) < 0.7 * workers * sum(math.ceil(size / workers) for size in sizes):
            fix = f"start the run with batch={workers} (--batch {workers}) and no fixed population"
            if batch >= workers:
                fix = "give the optimizer a larger population, or choose another"
            warnings.warn(
                f"the optimizer proposes about {sum(sizes) / len(sizes):.0f} candidates at a time, "
                f"which leaves some of the {workers} workers idle; {fix}",
                IdleWorkersWarning,
                stacklevel=2,
            )
