"""The errors that metaheur raises, other than `ValueError` and `TypeError` for bad arguments."""

from __future__ import annotations

from typing import Any


class _EndedRun(BaseException):
    def __init__(self, message: str, result: Any) -> None:
        super().__init__(message)
        self.result = result
        """A `Result` or, from `compare`, a `Study`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.result)


class EvaluationError(_EndedRun, Exception):
    """An error ended the run. `result` is the run so far and `__cause__` the original error."""


class Interrupted(_EndedRun, KeyboardInterrupt):
    """Ctrl-C ended the run. `result` is the run so far."""


class Terminated(Interrupted, SystemExit):
    """SIGTERM ended the run. Unless it is caught, the program exits with the usual status."""

    code = 143


class OutOfBoundsError(ValueError):
    """A candidate has the right form, but a number of it lies outside its bounds."""


class JournalError(ValueError):
    """A journal cannot be used: it is another run's, in use, damaged or not writable."""


class WorkerError(RuntimeError):
    """A worker died, hung or could not be started. It is the cause of an `EvaluationError`."""


class JournalWarning(UserWarning):
    """A resumed run goes on, but not exactly as it would have."""


class IdleWorkersWarning(UserWarning):
    """A run's batches are too small for its workers."""


class PluginError(ValueError):
    """A name cannot be used: its plugin does not load, or two packages claim it."""


class PluginWarning(UserWarning):
    """A plugin is broken and was left out."""
