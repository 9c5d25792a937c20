"""Letting SIGTERM end a run as Ctrl-C does, even if the objective swallows either."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from metaheur.errors import Interrupted, Terminated

_received: list[type[KeyboardInterrupt]] = []


class TerminationError(KeyboardInterrupt):
    """SIGTERM has arrived."""


def swallowed() -> KeyboardInterrupt | None:
    """The error for a signal that has arrived. Scores computed since are not reliable."""
    main = threading.current_thread() is threading.main_thread()
    return _received[0]() if _received and main else None


def ended(error: KeyboardInterrupt, after: str, result: Any) -> Interrupted:
    """The error to raise for Ctrl-C or SIGTERM, which carries what has been done."""
    kind = Terminated if isinstance(error, TerminationError | Terminated) else Interrupted
    return kind(f"{kind.__name__.lower()} after {after}", result)


@contextmanager
def catching_signals(owns_children: bool) -> Iterator[None]:
    """Note and raise on SIGTERM and SIGINT, unless the program has handlers of its own.

    Args:
        owns_children: processes that start during the run are the objective's, for SIGTERM to end.
    """
    from metaheur.child_processes import descendants, kill_all

    owner = os.getpid()
    earlier = descendants(owner) if owns_children else []

    def interrupt(*_: object) -> None:
        _received.append(KeyboardInterrupt)
        raise KeyboardInterrupt

    def terminate(number: int, _: object) -> None:
        if os.getpid() != owner:  # A child that the objective has forked must simply end.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        # Schedulers signal both the process and its group, and the second must not cut the
        # cleaning up short.
        signal.signal(number, lambda *_: None)
        _received.append(TerminationError)
        if owns_children:  # They are listed now, before unwinding makes orphans of some.
            stack.callback(kill_all, [each for each in descendants(owner) if each not in earlier])
        raise TerminationError

    with ExitStack() as stack:
        for number, usual, handler in (
            (signal.SIGTERM, signal.SIG_DFL, terminate),
            (signal.SIGINT, signal.default_int_handler, interrupt),
        ):
            main = threading.current_thread() is threading.main_thread()
            if main and signal.getsignal(number) is usual:
                stack.callback(_received.clear)
                stack.callback(signal.signal, number, signal.signal(number, handler))
        try:
            yield
        except TerminationError:  # Before the run began, or after it ended.
            raise SystemExit(Terminated.code) from None
