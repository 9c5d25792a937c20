"""How the problems' hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache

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
        dispatcher = njit(**options)(function)
        with suppress(RuntimeError):  # Nowhere is writable, so each process compiles for itself.
            dispatcher._cache = _OptionalCache(function)  # In place of what `cache=True` sets.
        return cast(F, dispatcher)

    return compiled


class _OptionalCache(FunctionCache):
    """Numba's cache, in which a full disk or a damaged file costs only the time to compile."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling damaged bytes can raise anything.
            self._discard_index()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:
            # The index is written first, and may now point to the code of an older source.
            self._discard_index()

    def _discard_index(self) -> None:
        with suppress(OSError):
            Path(self._cache_file._index_path).unlink()
