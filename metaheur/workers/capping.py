"""Capping the thread pools of libraries that are already loaded."""

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeAlias

from threadpoolctl import ThreadpoolController

Cap: TypeAlias = Callable[[], AbstractContextManager[Any]]


def cap_at(threads: int) -> Cap:
    """Makes contexts in which BLAS and OpenMP use `threads` at most. It raises no lower limit."""
    pools = ThreadpoolController()
    over = [each["filepath"] for each in pools.info() if (each["num_threads"] or 0) > threads]
    return functools.partial(pools.select(filepath=over).limit, limits=threads)
