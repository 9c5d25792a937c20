"""Digests of code and of tables that are the same in every process."""

from __future__ import annotations

import hashlib
import sys
from types import CodeType
from typing import Any

import numpy as np


def digest(*parts: object) -> str:
    """A short digest of plain values."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=12).hexdigest()


def code_digest(code: CodeType, docstring: str | None = None) -> str:
    """What a function does, whatever its file, lines, comments and docstring."""
    constants = [
        None if index == 0 and each == docstring else _constant(each)
        for index, each in enumerate(code.co_consts)
    ]
    return digest(code.co_code, constants, code.co_names, code.co_freevars)


def names_in(code: CodeType) -> list[str]:
    """The globals and attributes that a function, or one inside it, refers to."""
    inner = (names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return sorted(set(code.co_names).union(*inner))


def as_arrays(value: Any) -> list[Any] | None:
    """A pandas table, column or index as arrays, whatever its layout in memory; otherwise None."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(value, pandas.DataFrame | pandas.Series | pandas.Index):
        return None
    table = pandas.DataFrame(value)
    return [table.columns.to_numpy(), table.index.to_numpy()] + [
        column.to_numpy() for _, column in table.items()
    ]


def array_digest(array: Any) -> str:
    """An array of numbers or text."""
    contents = hashlib.sha256(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest(array.dtype.str, array.shape, contents.hexdigest())


def _constant(value: object) -> object:
    if isinstance(value, CodeType):
        return code_digest(value)
    # A set's order changes from one process to the next.
    return sorted(map(ascii, value)) if isinstance(value, frozenset) else value
