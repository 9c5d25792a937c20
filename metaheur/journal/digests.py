"""Code, tables and objects in forms that are the same in every process."""

from __future__ import annotations

import copyreg
import dis
import hashlib
import importlib.util
import sys
import warnings
from contextlib import suppress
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


def names_in(code: CodeType, *operations: str) -> list[str]:
    """The names on which a function, or one inside it, performs these bytecode operations."""
    own = {each.argval for each in dis.get_instructions(code) if each.opname in operations}
    inner = (names_in(each, *operations) for each in code.co_consts if isinstance(each, CodeType))
    return sorted(own.union(*inner))


def source_of(module: str) -> tuple[str, CodeType] | None:
    """A module's file and code, if it has any. Only the packages that hold it are imported."""
    with suppress(Exception):
        spec: Any = importlib.util.find_spec(module)
        if code := spec.loader.get_code(spec.name):
            return spec.origin, code
    return None


def as_arrays(value: Any) -> list[Any] | None:
    """A pandas table, column or index as arrays, whatever its layout in memory; otherwise None."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(value, pandas.DataFrame | pandas.Series | pandas.Index):
        return None
    table = pandas.DataFrame(value)
    return [table.columns.to_numpy(), table.index.to_numpy()] + [
        column.to_numpy() for _, column in table.items()
    ]


def state_of(value: Any) -> dict[str, Any]:
    """An object's attributes or, since a compiled one has none, what it would give to pickle."""
    kind: Any = type(value)
    with warnings.catch_warnings(), suppress(Exception):
        warnings.simplefilter("ignore")
        state: Any = None
        with suppress(TypeError):
            state = object.__getstate__(value)
        if isinstance(state, tuple):  # It has slots.
            state = {**(state[0] or {}), **state[1]}
        if state or (hasattr(value, "__dict__") and kind.__new__ is object.__new__):
            return dict(state or {})
        reduce = copyreg.dispatch_table.get(kind)
        reduced: Any = reduce(value) if reduce else value.__reduce_ex__(4)
        return {"state": [*reduced[1:3], *(list(each or ()) for each in reduced[3:5])]}
    return {}


def array_digest(array: Any) -> str:
    """An array of numbers or text."""
    contents = hashlib.sha256(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest(array.dtype.str, array.shape, contents.hexdigest())


def _constant(value: object) -> object:
    if isinstance(value, CodeType):
        return code_digest(value)
    # A set's order changes from one process to the next.
    return sorted(map(ascii, value)) if isinstance(value, frozenset) else value
