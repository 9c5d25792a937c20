"""The state of a run: what to evaluate next, what has been seen, and when to stop."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from metaheur.arrays import Genomes
from metaheur.engine.batches import Proposer
from metaheur.engine.observers import Observers
from metaheur.engine.settings import Settings
from metaheur.errors import EvaluationError, JournalError, WorkerError
from metaheur.interfaces.problem import Evaluation
from metaheur.interfaces.returns import BadReturnError, read_table
from metaheur.registry import describe_error
from metaheur.results.result import Result, StopReason
from metaheur.results.rows import EvaluatedRows, ReorderBuffer
from metaheur.results.totals import RunTotals
from metaheur.scores import Scores
from metaheur.workers.signals import ended

if TYPE_CHECKING:
    from metaheur.journal.writer import Writer

# A run with no success ends with the batch that brings it to so many failures. An error is more
# likely than a NaN to mean that nothing will ever work.
MAX_OPENING_ERRORS = 50
MAX_OPENING_NANS = 1000


class Engine:
    """Stands between one search and whoever evaluates for it.

    `ask` gives the genomes to evaluate; `record` takes the scores of the first few or all of them.
    Evaluations that finish out of turn, or must outlive the process, first go to `store`.

    Attributes:
        under_way: whether evaluations are running, which the time limit lets finish.
    """

    def __init__(
        self,
        settings: Settings,
        proposer: Proposer,
        tally: RunTotals,
        waiting: ReorderBuffer,
        journal: Writer | None = None,
    ) -> None:
        self.settings, self.budget = settings, settings.budget
        self.proposer, self.tally, self.waiting, self.journal = proposer, tally, waiting, journal
        self.stop_reason: StopReason | None = None
        self.under_way = False
        self._maximizes = bool((tally.signs < 0).any())
        self._resumed_at = tally.evaluations
        self._unreviewed = tally.evaluations > 0 or tally.archive.lead is not None
        self._constraints = None if tally.archive.lead is None else proposer.task.constraints
        now = perf_counter()
        self._begun = now - (0 if journal is None else journal.seconds)
        self._ended = math.inf
        # With no budget, the time limit is the size of the whole run, and not of each sitting.
        self.deadline = (now if self.budget else self._begun) + (settings.time_limit or math.inf)
        self._observers = Observers(self, settings.progress)

    def ask(self) -> Genomes:
        """The genomes that await scores, cut to the budget and patience; none once stopped."""
        proposer = self.proposer
        if self._unreviewed:
            # A sitting with its own time limit makes at least one evaluation, as a new run does.
            self._unreviewed, self.under_way = False, self.budget is not None
            self._review()
            self.under_way = False
        while not self.stop_reason and not len(proposer.pending):
            self._next_batch()
        if self.stop_reason:
            return proposer.pending[:0]
        room = len(proposer.pending)
        if self.budget is not None:
            room = min(room, self.budget - self.tally.evaluations)
        if self.settings.patience is not None:
            room = min(room, self.settings.patience - self._since_improvement)
        return proposer.pending[:room]

    def read(self, evaluation: Evaluation, first: int, genomes: Genomes) -> EvaluatedRows:
        """Check an evaluation of `genomes`, and turn it so that lower is better."""
        rows, signs = len(genomes), self.tally.signs
        objectives = read_table(evaluation.objectives, rows, len(signs), "the evaluation")
        if self._maximizes:
            objectives *= signs
        if evaluation.artifacts is not None and len(evaluation.artifacts) != rows:
            raise BadReturnError(f"got {len(evaluation.artifacts)} artifacts; expected {rows}")
        constraints = None
        if evaluation.constraints is not None or self.proposer.task.constraints:
            constraints = read_table(
                evaluation.constraints, rows, self._constraints, "the constraints"
            )
        return EvaluatedRows(first, genomes, Scores(objectives, constraints), evaluation.artifacts)

    def store(self, piece: EvaluatedRows, cheap: bool = False) -> None:
        """Keep evaluations that have finished. `cheap` ones may share a write with the next."""
        self._learn_constraints(piece)
        self.waiting.add(piece)
        if self.journal is not None:
            self.journal.add(piece, self.seconds, cheap)

    def record(self, piece: EvaluatedRows) -> None:
        """Take the scores of the first genomes that `ask` gave, and stop if a limit is reached."""
        if self._constraints is None:
            self._learn_constraints(piece)
        self.tally.add(piece)
        self.proposer.take(piece.scores)
        if self.journal is not None:
            self.journal.recorded = self.tally.evaluations
        self._review()

    def stop(self, reason: StopReason, error: BaseException | None = None) -> None:
        """End the run."""
        self.stop_reason = reason
        self._ended = min(self._ended, perf_counter())
        for piece in self.waiting.take_all():
            if reason != "target":  # With one worker, these would not have been evaluated.
                self.tally.add(piece)
        journal, self.journal = self.journal, None
        try:
            if journal is not None:
                journal.close(reason, self.seconds, error)
        except JournalError as failure:
            if error is None:
                raise
            error.add_note(str(failure))
        finally:
            self._observers.close()
            self.proposer.close()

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
            if not self.proposer.begun:
                raise  # The optimizer has refused the task, and there is no run to attach.
            ours = isinstance(error, BadReturnError | JournalError | WorkerError)
            cause = str(error) if ours else describe_error(error)
            message = f"the run ended after {self.evaluations:,} evaluations: {cause}"
            raise EvaluationError(message, self.result) from error
        except BaseException as error:  # Such as SystemExit, which must still end the program.
            self.stop("interrupted", error)
            vars(error)["result"] = self.result
            raise

    @property
    def evaluations(self) -> int:
        return self.tally.evaluations

    @property
    def seconds(self) -> float:
        return min(self._ended, perf_counter()) - self._begun

    @property
    def progress(self) -> float:
        # The budget comes first, so that a seeded run does not depend on the clock.
        if self.budget is not None:
            return self.tally.evaluations / self.budget
        return min((perf_counter() - self._begun) / (self.deadline - self._begun), 1.0)

    @property
    def result(self) -> Result:
        """The run so far."""
        task, seed = self.proposer.task, self.settings.seed
        return self.tally.result(
            task.encoding.decode, seed, self.stop_reason, self.seconds, task.notes
        )

    def outcome(self) -> Result:
        """The result, unless the run has ended without a single score."""
        if self.stop_reason and self.tally.archive.lead is None:
            first = self.tally.first_error
            cause = "each gave a NaN" if first is None else f"the first with\n\n{first}"
            failed = f"all {self.evaluations:,} evaluations failed: {cause}"
            raise EvaluationError(
                failed if self.evaluations else "the optimizer proposed nothing", self.result
            )
        return self.result

    def _learn_constraints(self, piece: EvaluatedRows) -> None:
        if piece.errors is None or piece.scores.constrained:
            self._constraints = piece.scores.constraints.shape[1]

    def _review(self) -> None:
        """Show the run to those who watch it, and stop if they or a limit say so."""
        self._observers.update()
        self.stop_reason = self._limit_reached()
        if self.stop_reason or not len(self.proposer.pending):
            self.tally.archive.end_batch()
            callback = self.settings.callback
            answer = None if callback is None else callback(self.result)
            if answer is True or answer is np.True_:
                self.stop_reason = self.stop_reason or "callback"
        if self.stop_reason:
            self.stop(self.stop_reason)

    @property
    def _since_improvement(self) -> int:
        return self.tally.evaluations - self.tally.archive.last_change()

    def _limit_reached(self) -> StopReason | None:
        tally, target, patience = self.tally, self.settings.target, self.settings.patience
        lead = tally.archive.lead
        if target is not None and lead is not None and lead.violation == 0:  # noqa: SIM102
            if lead.ideal[0] <= target * tally.signs[0]:
                return "target"
        if tally.evaluations == self.budget:
            return "budget"
        if patience is not None and self._since_improvement >= patience:
            return "patience"
        if lead is None and not len(self.proposer.pending):
            most = MAX_OPENING_NANS if tally.first_error is None else MAX_OPENING_ERRORS
            if tally.evaluations - self._resumed_at >= most:
                return "error"
        return "time_limit" if perf_counter() >= self.deadline and not self.under_way else None

    def _next_batch(self) -> None:
        proposer = self.proposer
        if not proposer.ended:
            progress = self.progress
            proposer.advance(self.budget, progress)
            if self.journal is not None:
                self.journal.begin_batch(self.budget, progress)
        if proposer.ended:
            self.stop(proposer.ended)
        elif not len(proposer.pending) and perf_counter() >= self.deadline:
            self.stop("time_limit")
