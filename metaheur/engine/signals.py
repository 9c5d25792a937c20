"""Letting SIGTERM end a run as Ctrl-C does."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from metaheur.errors import Terminated


class TerminationError(KeyboardInterrupt):
    """SIGTERM has arrived."""


@contextmanager
def catching_termination() -> Iterator[None]:
    """Raise on SIGTERM, unless the program has its own plans for it."""
    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL
    ):
        yield
        return
    owner = os.getpid()

    def terminate(number: int, _: object) -> None:
        if os.getpid() != owner:  # A child that the objective has forked must simply end.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        # Schedulers signal both the process and its group, and the second must not cut the
        # cleaning up short.
        signal.signal(number, lambda *_: None)
        raise TerminationError

    signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    except TerminationError:  # Before the run began, or after it ended.
        raise SystemExit(Terminated.code) from None
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
