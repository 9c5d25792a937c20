"""Making a run's evaluations: in this thread, or on a pool of workers."""

from __future__ import annotations

import math
import struct
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from time import perf_counter, time
from typing import TYPE_CHECKING, Any

import numpy as np

from metaheur import checks
from metaheur.arrays import Floats
from metaheur.encodings.interface import candidates
from metaheur.engine.engine import Engine
from metaheur.errors import IdleWorkersWarning
from metaheur.interfaces.attempt import Outcome, attempt, traceback_of
from metaheur.interfaces.functions import PlainFunction
from metaheur.interfaces.problem import Context, Problem
from metaheur.interfaces.returns import BadReturnError
from metaheur.journal.events import Call
from metaheur.results.rows import AskedRows, EvaluatedRows
from metaheur.scores import Scores
from metaheur.signals import swallowed

if TYPE_CHECKING:
    from metaheur.workers.pool import Pool

_JUDGED_BATCHES = 6
_JOB_SECONDS = 0.02  # Enough calls of a plain function to be worth a message.
_DOUBLE = struct.Struct("<d")


def evaluate_here(engine: Engine, problem: Problem, batch_size: int | None) -> None:
    """Ask, evaluate and tell until the engine stops."""
    seed, target, on_row = (
        engine.settings.seed,
        engine.settings.target,
        _row_writer(engine, problem),
    )
    left_over = deque(_left_over(engine))
    while asked := left_over.popleft() if left_over else engine.ask():
        first, genomes = asked.first, asked.genomes
        while True:
            rows = genomes if batch_size is None else genomes[:batch_size]
            context = Context(seed, rows, engine.limits.deadline, target, first, on_row)
            outcome = attempt(problem, context)
            if engine.journal is not None and on_row is None and (signalled := swallowed()):
                raise signalled  # What was evaluated meanwhile means nothing.
            if outcome.rows:
                _tell(engine, context, outcome)
            if outcome.error is not None:
                failed = context.genomes[outcome.rows :][: 1 if outcome.evaluation else None]
                raise _noted(engine, context._replace(genomes=failed), outcome)
            if engine.stop_reason or engine.late:
                return
            if outcome.rows == len(genomes):
                break
            first, genomes = first + outcome.rows, genomes[outcome.rows :]


def evaluate_on(pool: Pool, engine: Engine, problem: Problem, batch_size: int | None) -> None:
    """The same on workers, with a job for each as soon as it is free."""
    from metaheur.workers.scheduler import as_completed

    jobs = _Jobs(pool, engine, problem, batch_size)
    error: BaseException | None = None
    with closing(as_completed(pool, iter(jobs), engine.settings.retries, jobs.wanted)) as outcomes:
        for context, outcome in outcomes:
            if outcome.rows:
                jobs.row_seconds = max(outcome.seconds / outcome.rows, 1e-9)
                try:
                    _tell(engine, context, outcome)
                except BadReturnError as bad:
                    outcome = outcome._replace(rows=0, error=bad)
            if outcome.error is not None and engine.settings.retries is not None:
                _skip(engine, context, outcome)
            elif outcome.error is not None and context.first < jobs.error_at:
                # Those under way finish first, and one of them may end the run in another way.
                error, jobs.error_at = _noted(engine, context, outcome), context.first
            if engine.stop_reason:
                return
    if error is not None:
        raise error


class _Jobs:
    """Cuts what the engine asks for into jobs for the workers.

    Attributes:
        row_seconds: how long an evaluation has lately taken.
        error_at: the number of the first evaluation whose error ends the run.
    """

    def __init__(self, pool: Pool, engine: Engine, problem: Problem, batch_size: int | None):
        self._pool, self._engine, self._batch_size = pool, engine, batch_size
        self._plain = isinstance(problem, PlainFunction)
        settings = engine.settings
        here = settings.workers is None and settings.timeout is None
        self._on_row = _row_writer(engine, problem) if here else None
        self._singly = not here and bool(engine.journal or settings.timeout)
        self._sizes: list[int] = []
        self.row_seconds = self.error_at = math.inf

    def __iter__(self) -> Iterator[Context | None]:
        engine, settings = self._engine, self._engine.settings
        left_over = deque(_left_over(engine))
        while True:
            if (asked := left_over.popleft() if left_over else self._ask()) is None:
                yield None
                continue
            first, genomes = asked.first, asked.genomes
            share = math.ceil(len(genomes) / max(self._pool.capacity(), 1))
            while len(genomes):
                rows = genomes[: self._rows(share)]
                job = Context(
                    settings.seed,
                    rows,
                    engine.limits.deadline,
                    settings.target,
                    first,
                    self._on_row,
                )
                yield job if self.wanted(job) else None
                first, genomes = first + len(rows), genomes[len(rows) :]

    def wanted(self, job: Context) -> bool:
        return not (job.first >= self.error_at or self._engine.late or self._engine.stop_reason)

    def _ask(self) -> AskedRows | None:
        engine, workers = self._engine, max(self._pool.workers(), 1)
        if self.error_at < math.inf:
            return None
        if engine.in_order or workers == 1:
            if (asked := engine.ask()) is not None and len(self._sizes) < _JUDGED_BATCHES:
                self._mind_idle_workers(asked, workers)
            return asked
        engine.workers = workers
        engine.task.note(
            "results steered the search in the order that they arrived, so the seed does not "
            "repeat this run; with `batch` it does"
        )
        return engine.ask() or engine.ask(1)

    def _rows(self, share: int) -> int:
        if not self._plain:
            return min(share, self._batch_size or share)
        return 1 if self._singly else max(1, min(share, int(_JOB_SECONDS / self.row_seconds)))

    def _mind_idle_workers(self, asked: AskedRows, workers: int) -> None:
        """Judge by a few batches after the first, which is often of another size."""
        search = self._engine.search
        self._sizes.append(max(search.proposed if search else 0, len(asked.genomes)))
        if len(self._sizes) < _JUDGED_BATCHES:
            return
        sizes = self._sizes[1:]
        if sum(sizes) < 0.7 * workers * sum(math.ceil(size / workers) for size in sizes):
            fix = f"start the run with batch={workers} (--batch {workers}) and no fixed population"
            if self._engine.task.batch >= workers:
                fix = "give the optimizer a larger population, or choose another"
            warnings.warn(
                f"the optimizer proposes about {sum(sizes) / len(sizes):.0f} candidates at a time, "
                f"which leaves some of the {workers} workers idle; {fix}",
                IdleWorkersWarning,
                stacklevel=2,
            )


def _left_over(engine: Engine) -> Iterator[AskedRows]:
    """What was pending when the run was last stopped, as far as its limits now allow."""
    room = engine.room(engine.repeats is not None) + engine.pending.count
    for asked in engine.pending if not (engine.stop_reason or engine.late) else ():
        if (count := int(min(room, len(asked.genomes)))) > 0:
            yield asked.part(0, count)
        room -= count


def _tell(engine: Engine, context: Context, outcome: Outcome) -> None:
    assert outcome.evaluation is not None
    genomes = context.genomes
    if outcome.rows < len(genomes):
        genomes = genomes[: outcome.rows]
    rows = engine.read(outcome.evaluation, context.first, genomes)
    if engine.journal is None or context.on_row is not None:
        engine.tell(rows)
    else:
        engine.tell(rows, Call(outcome.rows, outcome.began, outcome.seconds, outcome.worker))
        engine.journal.flush()
    engine.review()


def _skip(engine: Engine, context: Context, outcome: Outcome) -> None:
    assert outcome.error is not None
    count = len(context.genomes)
    scores = Scores(np.full((count, engine.task.objectives), np.nan))
    errors = [outcome.traceback or traceback_of(outcome.error)] * count
    rows = EvaluatedRows(context.first, context.genomes, scores, None, errors)
    engine.tell(rows, Call(count, outcome.began, outcome.seconds, outcome.worker))
    if engine.journal is not None:
        engine.journal.flush()
    engine.review()


def _noted(engine: Engine, context: Context, outcome: Outcome) -> BaseException:
    """The error, with the candidate and the place that it came from."""
    assert outcome.error is not None
    if len(context.genomes) == 1 and isinstance(outcome.error, Exception):
        (candidate,) = candidates(engine.task.encoding.decode(context.genomes))
        outcome.error.add_note(f"The candidate was {checks.brief(candidate)}")
    if outcome.traceback is not None:
        outcome.error.add_note(f"\nIn the worker:\n{outcome.traceback}")
    return outcome.error


def _row_writer(engine: Engine, problem: Problem) -> Callable[..., None] | None:
    """What stores each value of a plain function the moment that it returns, at little cost."""
    if (journal := engine.journal) is None or not isinstance(problem, PlainFunction):
        return None
    pack, flush, start = (
        journal.codec.pack_row,
        journal.flush,
        perf_counter() - engine.limits.seconds,
    )

    def write(number: int, value: Any, constraints: Floats | None, begun: float) -> None:
        if signalled := swallowed():
            raise signalled
        now = perf_counter()
        values = value.astype("<f8").tobytes() if type(value) is np.ndarray else _DOUBLE.pack(value)
        limits = b"" if constraints is None else constraints.astype("<f8").tobytes()
        flush(pack(number, values, limits, now - start, time() - (now - begun), now - begun))

    return write
