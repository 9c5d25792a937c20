"""A DataFrame's columns in the form that a file's are read into: numbers, or cells of text."""

import unicodedata
from collections.abc import Collection, Hashable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from metaheur.arrays import Integers
from metaheur_problems.tables.files.grid import Cells, filled
from metaheur_problems.tables.limits import LARGEST

Series: TypeAlias = "pd.Series[Any]"
Column: TypeAlias = NDArray[Any] | Cells
"""Numbers, with NaN for the empty, or text that may spell them."""

_NUMBER_OBJECTS = ("floating", "integer", "mixed-integer-float", "decimal")


def as_column(series: Series, known: Collection[str] = ()) -> Column:
    """Numbers if the series' type says so, and otherwise text. `known` words are not missing."""
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iu":
        return series.to_numpy()  # As floats, long identifiers would lose their last digits.
    if series.dtype.kind in "iuf" or pd.api.types.infer_dtype(series) in _NUMBER_OBJECTS:
        values = series.to_numpy(dtype=float, na_value=np.nan)
        for row in np.flatnonzero(np.abs(values) > LARGEST).tolist():
            raise ValueError(
                f"column {series.name!r} holds numbers, but {_unit(series)} {series.index[row]} "
                f"has {str(series.iloc[row])!r}; write a finite number, or leave the cell empty"
            )
        return values
    words, typed, places = distinct_words(series, known)
    text = words.take(pa.array(places, mask=places < 0))
    lines = series.index.to_numpy()
    return Cells(str(series.name), text, np.array([*typed, False])[places], lines, _unit(series))


def distinct_words(series: Series, known: Collection[str] = ()) -> tuple[Any, list[bool], Integers]:
    """The different cells as text, which of them were floats, and each row's place among them.

    An empty cell has the place -1. A word such as "NA" is null, unless it is `known` or the series
    declares it as a category.
    """
    if series.dtype.kind in "mc":
        raise ValueError(
            f"column {series.name!r} holds {series.dtype} values; turn them into numbers or text"
        )
    try:
        places, distinct = pd.factorize(series)
    except TypeError as error:
        raise TypeError(
            f"in column {series.name!r}, each argument must be a string or a number: {error}"
        ) from None
    cells = (distinct.astype(str) if series.dtype.kind == "M" else distinct).tolist()
    spelled = list(map(_spelling, cells))
    if isinstance(series.dtype, pd.CategoricalDtype):
        known = [each for each in spelled if each]
    words = filled(pa.array(spelled, pa.string()), (), list(known))
    return words, [isinstance(each, float | np.floating) for each in cells], places


def as_frame(table: Any) -> pd.DataFrame:
    """A DataFrame with text names. An array's columns are named x0, x1, and so on."""
    if hasattr(table, "columns") and not isinstance(table, pd.DataFrame):  # Such as Polars'.
        table = pd.DataFrame({name: np.asarray(table[name]) for name in table.columns})
    elif not isinstance(table, pd.DataFrame):
        array = np.asarray(table)
        if array.ndim != 2:
            raise ValueError(f"expected a table of shape (rows, features), not {array.shape}")
        table = pd.DataFrame(array, columns=[f"x{i}" for i in range(array.shape[1])], copy=False)
    frame: pd.DataFrame = table
    if not all(type(name) is str for name in frame.columns.tolist()):
        frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    if not frame.columns.is_unique:
        name = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"two columns are named {name!r}; rename one")
    return frame


def _spelling(value: Hashable) -> str:
    """1 and 1.0 are spelled alike."""
    whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return unicodedata.normalize("NFC", f"{value:.0f}" if whole else str(value)).strip()


def _unit(series: Series) -> str:
    return str(series.index.name or "row")
