"""A run's problem, in a process that belongs to an executor or to Dask."""

from __future__ import annotations

import threading

from metaheur.interfaces.problem import Problem
from metaheur.workers import messages
from metaheur.workers.capping import Cap, cap_at
from metaheur.workers.crew import Crew
from metaheur.workers.local import threads_for_each


class Host:
    """Loads the problem once or, so that a timeout can end them, evaluates in child processes.

    Args:
        neighbours: how many evaluations may be running on this machine at once.
    """

    def __init__(self, problem: bytes, timeout: float | None, neighbours: int) -> None:
        self._packed, self._threads = problem, threads_for_each(neighbours)
        self._crew = None if timeout is None else Crew(problem, timeout, self._threads)
        self._loaded: tuple[Problem, Cap] | None = None
        self._lock = threading.Lock()

    def answer(self, request: bytes) -> bytes:
        """The packed outcome for a packed context."""
        if self._crew is not None:
            return self._crew.answer(request)
        with self._lock:
            if self._loaded is None:
                self._loaded = messages.unpack_problem(self._packed), cap_at(self._threads)
                self._packed = b""
        problem, cap = self._loaded
        with cap():
            return messages.answer(problem, request)

    def close(self) -> None:
        if self._crew is not None:
            self._crew.close()
