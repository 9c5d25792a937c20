"""Capping the thread pools of libraries that are already loaded."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController


class Cap:
    """At most `threads` for BLAS and OpenMP while any evaluation runs. It never raises a limit."""

    def __init__(self, threads: int) -> None:
        pools = ThreadpoolController()
        over = [each["filepath"] for each in pools.info() if (each["num_threads"] or 0) > threads]
        pools = pools.select(filepath=over)
        self._blas, self._openmp = (pools.select(user_api=api) for api in ("blas", "openmp"))
        self._threads, self._users = threads, 0
        self._shared, self._lock = ExitStack(), threading.Lock()

    @contextmanager
    def applied(self) -> Iterator[None]:
        # BLAS has one limit for the process, and OpenMP one for each thread.
        with self._lock:
            if not self._users:
                self._shared.enter_context(self._blas.limit(limits=self._threads))
            self._users += 1
        try:
            with self._openmp.limit(limits=self._threads):
                yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._shared.close()
