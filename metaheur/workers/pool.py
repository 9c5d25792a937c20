"""The Pool interface, and the pool that has no workers."""

from __future__ import annotations

from concurrent.futures import Future
from typing import Any

from metaheur.errors import WorkerError
from metaheur.interfaces.attempt import Outcome, attempt
from metaheur.interfaces.problem import Context, Problem

WAKE_SECONDS = 0.2  # Not every platform lets Ctrl-C into a wait.


class WorkerDiedError(WorkerError):
    """A worker's process ended in the middle of an evaluation."""


class EvaluationTimeoutError(TimeoutError, WorkerError):
    """An evaluation outlasted the run's `timeout`."""


class Pool:
    """Evaluates one problem. This class does so in the calling thread, and subclasses on workers.

    Attributes:
        shares_crashes: whether an evaluation that kills its worker can take others with it.
    """

    shares_crashes = False

    def __init__(self, problem: Problem, workers: int = 1) -> None:
        self._problem, self._workers = problem, workers

    def workers(self) -> int:
        """How many jobs are known to be able to run at once."""
        return self._workers

    def capacity(self) -> int:
        """How many jobs to have under way. It is at least 1."""
        return self._workers

    def submit(self, context: Context) -> Future[Any]:
        """Start evaluating the context's genomes."""
        future: Future[Outcome] = Future()
        future.set_result(attempt(self._problem, context))
        return future

    def outcome(self, future: Future[Any]) -> Outcome | None:
        """What a finished job gave, or None if it never began and must be submitted again.

        It raises only for a fault of the pool's own, for which no candidate is to blame.
        """
        outcome: Outcome = future.result()
        return outcome

    def check(self) -> None:
        """Called now and then while no job finishes. Raises `WorkerError` if none ever can."""

    def close(self) -> None:
        """End every process that the pool has started."""
