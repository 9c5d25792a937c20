"""Seeding code that draws from `random` or `numpy.random`, without disturbing either."""

# ruff: noqa: NPY002

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.random import Generator

LOCK = threading.RLock()
"""Held while an adapter has changed anything that threads share."""


class PrivateStreams:
    """One run's own state for both global generators."""

    def __init__(self, rng: Generator) -> None:
        self._seed = int(rng.integers(2**32))
        self._state: tuple[Any, Any] | None = None

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Swap this run's state in. Do not yield a batch inside, or the objective would use it."""
        with LOCK:
            outer = _state()
            try:
                if self._state is None:
                    random.seed(self._seed)
                    np.random.seed(self._seed)
                else:
                    _restore(self._state)
                yield
                self._state = _state()
            finally:
                _restore(outer)


def _state() -> tuple[Any, Any]:
    return random.getstate(), np.random.get_state(legacy=False)


def _restore(state: tuple[Any, Any]) -> None:
    random.setstate(state[0])
    np.random.set_state(state[1])
