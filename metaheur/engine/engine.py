"""A run's state: what to evaluate next, what has come back, and when to stop."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from metaheur.arrays import Floats, Genomes, genome_keys
from metaheur.encodings.interface import example
from metaheur.engine import noise
from metaheur.engine.batches import Batches
from metaheur.engine.limits import Limits
from metaheur.engine.observers import Observers
from metaheur.engine.settings import Settings
from metaheur.engine.suggestions import Suggestions
from metaheur.errors import EvaluationError, JournalError, WorkerError
from metaheur.interfaces.attempt import traceback_of
from metaheur.interfaces.optimizer import AnyOptimizer, Search, Task
from metaheur.interfaces.problem import Evaluation
from metaheur.interfaces.returns import BadReturnError, read_table
from metaheur.journal.events import Call, Ended, Event, Repeating, Restarted, Told
from metaheur.registry import describe_error
from metaheur.results.result import Result, StopReason
from metaheur.results.rows import (
    REPEAT,
    SEARCH,
    SUGGESTION,
    USER,
    AskedRows,
    EvaluatedRows,
    PendingRows,
    ReorderBuffer,
    join,
)
from metaheur.results.totals import Estimate, RunTotals
from metaheur.scores import Population, Scores
from metaheur.signals import ended

if TYPE_CHECKING:
    from metaheur.journal.writer import JournalWriter

MAX_POINTS = 1000
"""How many of the best known points a new search begins from."""


class Engine:
    """Stands between an optimizer and whoever evaluates for it.

    `ask` gives numbered genomes, `tell` takes their scores in any order, and `review` then stops
    the run if a limit says so. Each change of state is an event, which goes to the journal.
    Replaying a journal calls the same methods.

    Args:
        step: how many rows one process would evaluate in a call; None if it stops at the target.
        by_hand: whether a caller makes the evaluations, so that pending ones are waited for.

    Attributes:
        in_order: whether results count in the order of their numbers rather than of their arrival.
            Nothing is then asked for while anything is pending, so the workers change nothing.
        search: the optimizer's generator; None if it has left the path that a journal holds.
        batches: how many the run's searches have proposed.
    """

    def __init__(
        self,
        task: Task,
        signs: Floats,
        optimizer: AnyOptimizer,
        settings: Settings,
        step: float | None = None,
        by_hand: bool = False,
    ) -> None:
        self.task, self.settings, self.budget = task, settings, settings.budget
        self.totals, self.pending, self.buffer = RunTotals(signs), PendingRows(), ReorderBuffer()
        self.journal: JournalWriter | None = None
        self.stop_reason: StopReason | None = None
        self.in_order, self.workers, self.restarts = False, 1, 0
        self._unasked: Counter[bytes] = Counter()
        self.search: Batches | None = None
        self.repeats: Batches | None = None
        self.suggestions: Suggestions | None = None
        self._optimizer, self._step, self._by_hand = optimizer, step, by_hand
        self._nothing = example(task.encoding)[:0]
        self._maximizes = bool((signs < 0).any())
        self.limits = Limits(settings, self.totals)
        self._constraints: int | None = None
        self._noise: noise.Remeasuring | None = None
        self._ending: StopReason | None = None
        self.batches = 0
        self._searched = self._outdated = self._remeasured = self._batch_ended = False
        self._observers: Observers | None = None
        self.restart(0)

    def keep_history(self) -> Suggestions:
        """From now on, keep what suggesting and restarting need."""
        seed, cache = self.settings.seed, self.settings.cache
        self.suggestions = self.suggestions or Suggestions(
            self._optimizer, self.task, self._nothing, seed, cache, self._by_hand
        )
        return self.suggestions

    def begin(self, seconds: float = 0.0) -> None:
        """Start the clock, of a run that has taken so long before."""
        self.limits.start_clock(seconds, self.evaluations + self.buffer.count)
        self._observers = Observers(self, self.settings.progress)

    # Asking

    def ask(self, n: int | None = None) -> AskedRows | None:
        """New candidates: the search's batch, or at most `n`. None if there are none for now.

        With `n`, suggestions stand in for a search that is waiting for its scores.
        """
        if self.in_order and self.pending.count:
            return None
        batches = self.prepare()
        if (room := self.room(batches is self.repeats is not None)) <= 0:
            return None
        asked: AskedRows | None
        if batches is not None:
            asked = batches.hand_out(self.pending.end, room if n is None else min(n, room))
        elif (asked := self._suggest(n, room)) is None:
            # Having nothing to suggest may have ended the search, and begun the last repeats.
            due = self.repeats is not None and self.repeats.answered and not self.late
            return self.ask(n) if due else None
        self.issue(asked)
        return asked

    def prepare(self) -> Batches | None:
        """Have the next batch proposed, if it is due. Returns the search that has rows to give."""
        while not (self.stop_reason or self.late):
            if self._noise is not None:
                self._check_target()
            if (batches := self.repeats) is None:
                if self._ending:
                    break
                if self._outdated or self.search is None:
                    self.restart(self.restarts + 1)
                batches = self.search
            assert batches is not None
            if len(batches.unasked):
                return batches
            if batches.ended is None and batches.answered:
                budget = self.limits.search_budget
                self.advance(batches, budget, self.limits.search_progress(), self.workers)
                if len(batches.unasked):
                    return batches
            elif batches is self.repeats and batches.ended:
                self._end_repeats()
            else:
                if batches.ended and hasattr(self._optimizer, "search"):
                    self._ending = batches.ended
                    self.review()
                    if self.repeats is not None:
                        continue
                break
        return None

    def advance(self, batches: Batches, budget: int | None, progress: float, workers: int) -> None:
        """Send a search its scores, and take its next batch."""
        batches.advance(self.batches, budget, progress, workers)
        self.batches += 1
        if self._noise is None and self.task.noisy:
            self.expect_noise()

    def issue(self, asked: AskedRows) -> None:
        """Note candidates as pending."""
        self.pending.add(asked)
        self.totals.note_asked(asked)
        if asked.source is not REPEAT:
            self._remeasured = False
            self._searched |= asked.source is SEARCH
        if self.suggestions is not None:
            self.suggestions.asked(asked.genomes)
        if self._noise is not None:
            self._noise.trim()
        if self.journal is not None:
            self.journal.add(asked)
            if self._by_hand or not self.journal.begun:
                self.journal.flush()

    def room(self, repeating: bool = False) -> float:
        """How many more candidates the budget and the patience allow."""
        if self.stop_reason or (self._ending and not repeating):
            return 0
        spent = self.totals.evaluations + self.buffer.count + self.pending.count
        return self.limits.most(repeating) - spent

    def _suggest(self, n: int | None, room: float) -> AskedRows | None:
        alone = not hasattr(self._optimizer, "search")
        if n is None and alone and not self.pending.count:
            n = self.task.batch
        if n is None or self.suggestions is None or self.late:
            return None
        task, first = self.task, self.pending.end
        task.budget, task.progress = (
            self.limits.search_budget,
            self.limits.search_progress(),
        )
        task.workers = self.workers
        pending = [each.genomes for each in self.pending]
        if len(genomes := self.suggestions.next(first, pending, int(min(n, room)))):
            return AskedRows(first, genomes, SUGGESTION, max(self.batches - 1, 0))
        if alone and not pending:
            self._ending = self.suggestions.ended
            self.review()
        return None

    # Telling

    def read(self, evaluation: Evaluation, first: int, genomes: Genomes) -> EvaluatedRows:
        """Check an evaluation of `genomes`, and turn it so that lower is better."""
        rows, signs = len(genomes), self.totals.signs
        objectives = read_table(evaluation.objectives, rows, len(signs), "the evaluation")
        if self._maximizes:
            objectives *= signs
        if evaluation.artifacts is not None and len(evaluation.artifacts) != rows:
            raise BadReturnError(f"got {len(evaluation.artifacts)} artifacts; expected {rows}")
        constraints = None
        if evaluation.constraints is not None or self.task.constraints:
            constraints = read_table(
                evaluation.constraints, rows, self._constraints, "the constraints"
            )
        return EvaluatedRows(first, genomes, Scores(objectives, constraints), evaluation.artifacts)

    def tell(self, rows: EvaluatedRows, call: Call | None = None) -> None:
        """Take the scores of candidates that were asked for together.

        With the `call` that made them, they are added to the journal, which the caller flushes.
        """
        asked = self.pending.take(rows.first, len(rows.genomes))
        if call is not None and self.journal is not None:
            self.journal.add(Told(rows, self.limits.seconds, [call]))
        if self._constraints is None and (rows.errors is None or rows.scores.constrained):
            self._constraints = rows.scores.constraints.shape[1]
            self.task.constraints = self._constraints or self.task.constraints
        batches = self.repeats if asked.source is REPEAT else self.search
        if batches is not None and asked.batch == batches.batch and asked.source is batches.source:
            batches.take(asked.row, rows.scores)
            self._batch_ended |= batches.answered
        else:
            self._batch_ended |= not self.in_order
        if self.in_order:
            self.buffer.add(rows)
        elif asked.source is USER:
            lead = self.totals.archive.lead
            self.count(rows)
            self._unasked.update(point_keys(rows))
            self._outdated |= not self._searched or self.totals.archive.lead != lead
        else:
            self.count(rows, asked.source is REPEAT)

    def count(self, rows: EvaluatedRows, repeated: bool = False) -> None:
        """Add results to the run's totals."""
        if repeated:
            with self.limits.without_renewing_patience():
                rows = self.totals.add(rows)
        else:
            rows = self.totals.add(rows)
        if self.suggestions is not None:
            self.suggestions.history.add(rows.genomes, rows.scores)
        if self._noise is not None and not repeated:
            self._noise.add(rows)

    def told(self) -> Counter[bytes]:
        """How often each point has had each score: all that were unasked, and the history's."""
        kept = EvaluatedRows(0, *self.keep_history().history.population())
        return self._unasked | Counter(point_keys(kept))

    def inherit(self, rows: EvaluatedRows) -> None:
        """Begin from points that another run has scored, best first."""
        if len((rows := self.totals.inherit(rows)).genomes):
            self._constraints = rows.scores.constraints.shape[1]
            if self.suggestions is not None:
                self.suggestions.history.add(rows.genomes, rows.scores)
            self.restart(0, (rows.genomes, rows.scores))

    def restart(self, earlier: int, known: Population | None = None) -> None:
        """Begin the search, after so many earlier ones, from the best that is known."""
        if earlier:
            self._write(Restarted(earlier))
            known = self.keep_history().history.best(MAX_POINTS)
        if self.search is not None:
            self.search.close()
        seed, starts = self.settings.seed, None if self._searched else self.settings.starts
        rng = np.random.default_rng([seed, earlier] if earlier else seed)
        self.search = Batches.of(
            self._optimizer, self.task, rng, self.settings.cache, starts, known
        )
        self.restarts, self._outdated = earlier, False

    # Measuring noisy candidates again

    def expect_noise(self) -> None:
        """Keep part of the budget for measuring the best again."""
        if self.task.objectives > 1:
            self.task.note("the objectives are noisy, so the front's values are lucky draws")
        elif self._noise is None and not self.settings.cache:
            self._noise = noise.Remeasuring(self.task, self._nothing)
            self.limits.expect_noise()

    def repeat(self, plan: Repeating) -> None:
        """Measure candidates again, before the search goes on or the run ends."""
        self._write(plan)
        self.expect_noise()
        if self._noise is not None:
            search: Search = self._noise.search(plan)
            self.repeats = Batches(lambda: search, self.task, False, source=REPEAT)
            self._remeasured = plan.target is None

    def _check_target(self) -> None:
        if self.limits.target is None or self._noise is None or self.repeats is not None:
            return
        claim = self._noise.claim(self.limits.target, self.evaluations)
        if claim is not None and self.room() >= noise.CHECK_EVALUATIONS:
            self.repeat(Repeating(claim, noise.CHECK_EVALUATIONS, self.limits.target))

    def _last_repeats(self) -> Repeating | None:
        """What to measure before the run ends for the reason that it has."""
        best, estimate = self.totals.archive.best(), self.totals.estimate
        if self._noise is None or best is None or self._ending in ("target", "callback", "error"):
            return None
        count = (self.budget or math.inf) - self.evaluations
        if self._ending != "budget":
            most = min(noise.reserve(self.evaluations), self.limits.time_for())
            count = 0 if estimate or self._remeasured else min(count, most)
        if count <= 0:
            return None
        if estimate is not None:  # The budget has grown a little.
            return Repeating(estimate.rows.genomes[:1], int(count))
        return Repeating(self._noise.leaders(best.genomes, int(count)), int(count))

    def _end_repeats(self) -> None:
        assert self._noise is not None
        self.repeats = None
        if self._noise.measured is not None:
            rows, earlier = EvaluatedRows(0, *self._noise.measured), self.totals.estimate
            estimate = Estimate(rows if earlier is None else join([earlier.rows, rows]))
            self._write(estimate)
            self.totals.settle_on(estimate)
        self.review()

    # Stopping

    def review(self) -> None:
        """Count what is next in order, show the run to those who watch, and stop if it is time."""
        while self.buffer.count and (count := self._next_in_order()):
            self.count(self.buffer.take(count), self.repeats is not None)
            if self.limits.reached() == "target":
                break
        if self.repeats is not None and self.repeats.answered and not self.repeats.ended:
            self.advance(self.repeats, None, 0.0, 1)
            if self.repeats.ended:
                return self._end_repeats()
        if self._observers is not None:
            self._observers.update()
        ended, self._batch_ended = self._batch_ended or not self.pending.count, False
        reason = self.limits.reached(ended)
        self._ending = reason if reason == "target" else self._ending or reason
        if self._ending:
            self._wind_up()
        if (callback := self.settings.callback) is not None and (ended or self.stop_reason):
            answer = callback(self.result)
            if (answer is True or answer is np.True_) and not self.stop_reason:
                self._ending, self.repeats = "callback", None
                self._wind_up()
        if self.stop_reason:
            self.stop(self.stop_reason)
        return None

    def finish(self) -> None:
        """End a run for which nothing more will be evaluated."""
        if not self.stop_reason:
            if self.buffer.count:
                self.count(self.buffer.take(self.buffer.count))
            self.stop_reason = self._ending or self.limits.reached() or "time_limit"
            unfinished = self.stop_reason == "budget" or self.repeats is not None
            if self.late and self.evaluations != self.budget and unfinished:
                self.stop_reason = "time_limit"
            if self.settings.callback is not None:
                self.settings.callback(self.result)
            self.stop(self.stop_reason)

    def stop(self, reason: StopReason, error: BaseException | None = None) -> None:
        """End the run."""
        self.stop_reason = reason
        self.limits.stop_clock()
        if self.buffer.count and reason != "target":  # One worker would not have gone past that.
            self.count(self.buffer.take(self.buffer.count))
        journal, self.journal = self.journal, None
        try:
            if journal is not None:
                try:
                    if journal.begun or not isinstance(error, Exception):
                        text = traceback_of(error) if isinstance(error, Exception) else None
                        seconds, notes = self.limits.seconds, self._notes()
                        journal.add(Ended(reason, self.evaluations, seconds, text, notes))
                        journal.flush()
                finally:
                    journal.close()
        except JournalError as failure:
            if error is None:
                raise
            error.add_note(str(failure))
        finally:
            if self._observers is not None:
                self._observers.close()
            if self.search is not None:
                self.search.close()

    @contextmanager
    def keeping_the_run(self) -> Iterator[None]:
        """End the run on any exception, and let it carry the run so far."""
        try:
            yield
        except KeyboardInterrupt as error:
            self.stop("interrupted", error)
            raise ended(error, f"{self.evaluations:,} evaluations", self.result) from error
        except Exception as error:
            self.stop("error", error)
            if not self.pending.end and not (self.search and self.search.accepted):
                raise  # The optimizer has refused the task, and there is no run to attach.
            ours = isinstance(error, BadReturnError | JournalError | WorkerError)
            cause = str(error) if ours else describe_error(error)
            message = f"the run ended after {self.evaluations:,} evaluations: {cause}"
            raise EvaluationError(message, self.result) from error
        except BaseException as error:  # Such as SystemExit, which must still end the program.
            self.stop("interrupted", error)
            vars(error)["result"] = self.result
            raise

    def _next_in_order(self) -> int:
        """How many results one process would have had by its next look at the limits."""
        ready = self.buffer.ready(self.pending.lowest)
        if self._step is not None:
            return (
                int(min(ready, self._step)) if ready >= self._step or not self.pending.count else 0
            )
        if self.limits.target is None or self._noise is not None:
            return ready
        return int(min(ready, self.buffer.rows_until(self.limits.target)))

    def _wind_up(self) -> None:
        """Stop for the reason that there is, once what must still come has come."""
        if self._by_hand and self.pending.count:
            return
        if self.evaluations < (self.budget or math.inf):
            if self.repeats is not None:
                return
            if (plan := self._last_repeats()) is not None:
                if not self.pending.count:
                    self.repeat(plan)
                return
        self.stop_reason = self._ending

    # The run so far

    @property
    def evaluations(self) -> int:
        return self.totals.evaluations

    @property
    def progress(self) -> float:
        return self.limits.progress

    @property
    def late(self) -> bool:
        """Whether time is up."""
        limits = self.limits
        return limits.deadline < math.inf and limits.late(self.evaluations + self.buffer.count)

    @property
    def result(self) -> Result:
        """The run so far."""
        decode, seed = self.task.encoding.decode, self.settings.seed
        notes = self._notes()
        return self.totals.result(decode, seed, self.stop_reason, self.limits.seconds, notes)

    def _notes(self) -> list[str]:
        notes = [*self.task.notes]
        if self._noise is not None and self.stop_reason and self.totals.estimate is None:
            notes.append(
                "the run ended before its best was measured again; `value` is a lucky draw"
            )
        return notes

    def outcome(self) -> Result:
        """The result, unless the run has ended without a single score."""
        if self.stop_reason and self.totals.archive.lead is None:
            first = self.totals.first_error
            cause = "each gave a NaN" if first is None else f"the first with\n\n{first}"
            failed = f"all {self.evaluations:,} evaluations failed: {cause}"
            raise EvaluationError(
                failed if self.evaluations else "the optimizer proposed nothing", self.result
            )
        return self.result

    def _write(self, event: Event) -> None:
        if self.journal is not None:
            self.journal.add(event)


def point_keys(rows: EvaluatedRows) -> list[bytes]:
    """Keys that are equal for equal genomes with equal scores."""
    scores = np.nan_to_num(np.hstack((rows.scores.objectives, rows.scores.constraints)), nan=1e300)
    pairs = zip(genome_keys(rows.genomes), genome_keys(scores), strict=True)
    return [genome + score for genome, score in pairs]
