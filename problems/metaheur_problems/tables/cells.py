"""Deciding whether a column holds numbers or categories, and reading its cells as such."""

import re
import unicodedata
from collections.abc import Collection, Hashable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from metaheur.arrays import Floats

Column: TypeAlias = "pd.Series[Any]"

LARGEST = 1e150
MISSING = ("", "?", "na", "n/a", "#n/a", "nan", "null", "<na>")
_NUMBER_OBJECTS = ("floating", "integer", "mixed-integer-float", "decimal")

# Digits with a decimal comma, a thousands separator, a currency or a percent sign.
_DRESSED_NUMBER = re.compile(r"[-+(\u2212]?[$€£¥]?\s*-?\d[\d.,'\u2019\s]*([eE][-+]?\d+)?[%$€£¥)-]?")
_MEASUREMENT = re.compile(r"-?\d+([.,]\d+)?\s?[^\d\s]{0,8}")


def holds_numbers(column: Column) -> bool:
    """Whether a column is numeric: by its type, or because most of its text is numbers."""
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "b":
        return False
    if column.dtype.kind in "iuf":
        return True
    if pd.api.types.infer_dtype(column) in _NUMBER_OBJECTS:
        return True
    counts = as_text(column).value_counts()
    spelled = counts.index.to_numpy(dtype=object)
    numeric = pd.notna(pd.to_numeric(spelled, errors="coerce"))
    numeric[~numeric] = [bool(_DRESSED_NUMBER.fullmatch(text)) for text in spelled[~numeric]]
    if 2 * counts[numeric].sum() >= counts.sum():
        return True
    # Many different numbers are measurements, even with a unit or among many placeholders.
    measured = sum(bool(_MEASUREMENT.fullmatch(text)) for text in spelled)
    return measured >= max(10, 0.8 * len(spelled))


def as_numbers(column: Column) -> Floats:
    """The cells as floats, with NaN for the missing. Any other cell is an error that names it."""
    if column.dtype.kind in "iufb" or pd.api.types.infer_dtype(column) in (
        *_NUMBER_OBJECTS,
        "boolean",
    ):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        wrong = np.abs(values) > LARGEST
    else:
        text = as_text(column)
        spelled = pd.to_numeric(text.cat.categories.to_numpy(dtype=object), errors="coerce")
        values = np.append(np.asarray(spelled, dtype=float), np.nan)[text.cat.codes]
        wrong = ~(np.abs(values) <= LARGEST) & text.notna().to_numpy()
    if wrong.any():
        row = int(wrong.argmax())
        raise ValueError(
            f"column {column.name!r} holds numbers, but {column.index.name or 'row'} "
            f"{column.index[row]} has {str(column.iloc[row])!r}; write a finite number as in "
            "1234.5, leave the cell empty, or mark the column as categorical (the `categories` "
            "option, or pandas' category dtype)"
        )
    return values


def as_text(column: Column, known: Collection[str] = ()) -> Column:
    """The cells as a categorical of trimmed text. 1 and 1.0 are one category.

    A word such as "NA" is missing, unless it is `known` or the column declares it as a category.
    """
    if column.dtype.kind in "mMc":
        raise ValueError(
            f"column {column.name!r} holds {column.dtype} values; turn them into numbers or text"
        )
    try:
        codes, distinct = pd.factorize(column)
    except TypeError as error:
        raise TypeError(
            f"in column {column.name!r}, each argument must be a string or a number: {error}"
        ) from None
    spelled = [_spelling(each) for each in distinct]
    missing = ("",) if isinstance(column.dtype, pd.CategoricalDtype) else MISSING
    kept = [None if text.casefold() in missing and text not in known else text for text in spelled]
    merged, names = pd.factorize(np.array(kept, dtype=object))
    text = pd.Categorical.from_codes(np.append(merged, -1)[codes], pd.Index(names, dtype=object))
    return pd.Series(text, index=column.index, name=column.name)


def loose_key(text: str) -> str | float:
    """What a category still has in common with itself after a change of dtype or letter case."""
    folded = text.casefold()
    try:
        number = float({"true": "1", "false": "0"}.get(folded, folded))
    except ValueError:
        return folded
    return number if number.is_integer() else float(f"{number:.7g}")


def _spelling(value: Hashable) -> str:
    whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return unicodedata.normalize("NFC", f"{value:.0f}" if whole else str(value)).strip()
