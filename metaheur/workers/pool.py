"""The Pool interface, and the pool that has no workers."""

from __future__ import annotations

from abc import ABC, abstractmethod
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


class Pool(ABC):
    """Workers that evaluate one problem.

    Attributes:
        shares_crashes: whether an evaluation that kills its worker can take others with it.
    """

    shares_crashes = False

    def __init__(self, workers: int) -> None:
        self._workers = workers

    def workers(self) -> int:
        """How many jobs are known to be able to run at once."""
        return self._workers

    def capacity(self) -> int:
        """How many jobs to have under way. It is at least 1."""
        return self._workers

    @abstractmethod
    def submit(self, context: Context) -> Future[Any]:
        """Start evaluating the context's genomes."""

    def outcome(self, future: Future[Any]) -> Outcome | None:
        """What a finished job gave, or None if it never began and must be submitted again.

        It raises only for a fault of the pool's own, for which no candidate is to blame.
        """
        outcome: Outcome = future.result()
        return outcome

    def check(self) -> None:  # noqa: B027
        """Called now and then while no job finishes. Raises `WorkerError` if none ever can."""

    def close(self) -> None:  # noqa: B027
        """End every process that the pool has started."""


class SerialPool(Pool):
    """Evaluates in the calling thread, as each job is submitted."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(1)
        self._problem = problem

    def submit(self, context: Context) -> Future[Any]:
        future: Future[Outcome] = Future()
        future.set_result(attempt(self._problem, context))
        return future
