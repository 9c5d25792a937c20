"""Checking the numbers that an objective or a constraint returns."""

from collections.abc import Sequence
from numbers import Number
from typing import Any

import numpy as np

from metaheur import checks
from metaheur.arrays import Floats

_FLOAT = np.dtype(float)


class BadReturnError(ValueError):
    """User code returned something other than the numbers that were expected."""


def read_row(returned: Any, width: int | None, source: str) -> Floats:
    """What `source` returned for one candidate, as `width` floats. None allows any number."""
    values = _floats(returned, source)
    if values is None or not values.size or width not in (None, values.size):
        expected = "one number" if width in (None, 1) else f"{width} numbers"
        raise BadReturnError(
            f"{source} returned {checks.brief(returned)}; expected {expected}"
            + _hint(returned, source, 0 if values is None else values.size)
        )
    return values.reshape(-1)


def read_returned_table(returned: Any, rows: int, width: int | None, source: str) -> Floats:
    """As `read_table`, for what a vectorized function has returned."""
    # `return first, second` gives columns, which would pass for rows in a batch of two.
    if isinstance(returned, tuple) and getattr(_floats(returned, source), "ndim", 0) == 2:
        raise BadReturnError(f"{source} returned a tuple of arrays; use numpy.column_stack")
    return read_table(returned, rows, width, source)


def read_table(returned: Any, rows: int, width: int | None, source: str) -> Floats:
    """What `source` returned for a batch, as a new array of shape `(rows, width)`."""
    if type(returned) is np.ndarray and returned.dtype is _FLOAT:  # Twice in every batch.
        if returned.shape == (rows, width):
            return returned.copy()
        if returned.shape == (rows,) and width in (None, 1):
            return returned[:, None].copy()
    values = _floats(returned, source)
    table = values[:, None] if values is not None and values.ndim == 1 else values
    if (
        table is None
        or table.ndim != 2
        or len(table) != rows
        or width not in (None, table.shape[1])
    ):
        found = checks.brief(returned) if values is None else f"shape {values.shape}"
        expected = f"({rows},)" if width in (None, 1) else f"({rows}, {width})"
        columns = table.shape[1] if table is not None and table.shape[:-1] == (rows,) else 0
        raise BadReturnError(
            f"{source} returned {found}; expected numbers of shape {expected}, one row for each "
            f"of the {rows} candidates" + _hint(returned, source, columns)
        )
    return table


def _floats(returned: Any, source: str) -> Floats | None:
    """A float copy, or None where NumPy would invent one: of text, None or complex numbers."""
    try:
        values = np.asanyarray(returned)
        # Among numbers, NumPy has made 1 of True, which would read as a violation.
        if "constraint" in source and _holds_bool(returned):
            raise BadReturnError(
                f"{source} returned True or False; expected a number that is <= 0 when it is met, "
                "such as 1 - x for x >= 1"
            )
        if values.dtype.kind not in "biuf" and not (
            values.dtype.kind == "O" and all(isinstance(each, Number) for each in values.flat)
        ):
            return None
        values = values.astype(float)
    except BadReturnError:
        raise
    except (TypeError, ValueError):
        return None
    # A masked value is a failure, whatever number lies under the mask.
    return values if type(values) is np.ndarray else np.asarray(np.ma.filled(values, np.nan))


def _holds_bool(returned: Any) -> bool:
    if isinstance(returned, float):
        return False
    if isinstance(returned, Sequence) and not isinstance(returned, str):
        return any(map(_holds_bool, returned))
    values = np.asarray(returned)
    if values.dtype.kind == "O" and values.ndim:
        return any(map(_holds_bool, values.flat))
    return values.dtype.kind == "b"


def _hint(returned: Any, source: str, width: int) -> str:
    if returned is None:
        return " (is a return statement missing?)"
    if width > 1 and source == "the objective":
        return f" (for several objectives, pass objectives={width})"
    return ""
