"""Code, tables and objects in forms that are the same in every process."""

from __future__ import annotations

import copyreg
import dis
import hashlib
import importlib.util
import site
import sys
import sysconfig
import warnings
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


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


def sources_of(package: str) -> list[tuple[str, CodeType]]:
    """The code of a user's module, or of each module in a package but the running script.

    Nothing is imported.
    """
    found, script = [], getattr(sys.modules["__main__"], "__file__", None)
    with suppress(Exception):
        spec: Any = importlib.util.find_spec(package)
        files = {package: Path(spec.origin)} if spec.origin else {}
        for folder in map(Path, spec.submodule_search_locations or ()):
            if not str(folder).startswith(LIBRARIES):
                inner = sorted(folder.rglob("*.py"))
                files |= {each.relative_to(folder.parent).as_posix(): each for each in inner}
        for name, file in files.items():
            if not str(file).startswith(LIBRARIES) and file != Path(script or "").resolve():
                with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                    found.append(
                        (name, compile(file.read_bytes(), name, "exec", dont_inherit=True))
                    )
    return found


def own_files() -> dict[Path, bytes]:
    """The source of each imported module of the user's, other than the script."""
    modules = (each for name, each in list(sys.modules.items()) if not name.endswith("main__"))
    files = (vars(each).get("__file__") or "" for each in modules if hasattr(each, "__dict__"))
    sources = {}
    for file in files:
        if file.endswith(".py") and not file.startswith(LIBRARIES):
            with suppress(OSError):
                sources[Path(file)] = Path(file).read_bytes()
    return sources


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
        # Python adds attributes such as `__signature__` when they are first asked for.
        state = {name: each for name, each in (state or {}).items() if not name.endswith("__")}
        if state or (hasattr(value, "__dict__") and kind.__new__ is object.__new__):
            return dict(state)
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
