"""How the problems' hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def kernel(fastmath: bool | set[str] = False) -> Callable[[F], F]:
    """Compile a function on first use, and keep the result for later processes.

    A kernel is serial and releases the GIL, so that the engine's workers can share it. Dividing by
    zero gives what NumPy would. Numba keeps it beside the source or, where that is read-only, in
    the user's cache folder or `NUMBA_CACHE_DIR`.
    """
    options: Any = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    options["no_cfunc_wrapper"] = True  # A kernel is never passed as a value.

    def compiled(function: F) -> F:
        try:
            return cast(F, njit(cache=True, **options)(function))
        except RuntimeError:  # Nowhere is writable, so each process compiles for itself.
            return cast(F, njit(**options)(function))

    return compiled
