"""Recognising an objective or an optimizer in another process, and naming what has changed.

A pickle will not do: it holds file names, line numbers and the order of sets, and it names a
module's functions without saying what they do.
"""

from __future__ import annotations

import enum
import functools
import inspect
import io
import logging
import random
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from metaheur.journal.digests import (
    LIBRARIES,
    array_digest,
    as_arrays,
    code_digest,
    digest,
    names_in,
    sources_of,
    state_of,
)

_NUMBERS = (bool, int, float, complex, type(None))
_PLAIN = {*_NUMBERS, str, bytes}
# What these hold differs from one process to the next, and decides no score.
_OPAQUE = (io.IOBase, logging.Logger, random.Random, np.random.Generator, np.random.RandomState)
_MOST_NAMED_PARTS, _NAMED_DEPTH, _DEPTH = 1000, 6, 40


def name_of(value: Any) -> str:
    """A function's, a class's or an enum member's name, or that of an object's class."""
    if isinstance(value, enum.Enum):
        return f"{type(value).__qualname__}.{value.name}"
    name = getattr(value, "__qualname__", None) or getattr(value, "__name__", None)
    return name if isinstance(name, str) else type(value).__qualname__


class Fingerprint:
    """Digests of everything that some objects can reach.

    Args:
        package: an installed package whose code is followed, as the user's own files are.
        reads_code: if false, functions count by their names and by the values that they enclose.

    Attributes:
        code: a digest for each function, by its name.
        values: a number or a digest for each value, by the way to it, as in `objective.data`.
    """

    def __init__(self, package: str = "", reads_code: bool = True) -> None:
        self.code: dict[str, str] = {}
        self.values: dict[str, str] = {}
        self._package, self._reads_code = package, reads_code
        self._seen: dict[int, tuple[Any, str]] = {}
        self._attributes: set[str] = set()
        self._imported: set[str] = set()
        self._modules: dict[ModuleType, set[str]] = {}

    def add(self, path: str, value: Any, depth: int = 0) -> None:
        """Note `value`, part by part as far as its parts have names."""
        leaf = self._leaf(value)
        if leaf is None and id(value) not in self._seen and depth < _NAMED_DEPTH:
            label, parts = self._parts(value)
            if len(parts) <= _MOST_NAMED_PARTS:
                self._seen[id(value)] = value, label
                if label:
                    self.values[path] = label
                for name, part in parts.items():
                    self.add(f"{path}{name}", part, depth + 1)
                return
        if whole := leaf or self._whole(value, depth):
            self.values[path] = whole

    def add_modules(self) -> None:
        """Note what the code may read from the user's modules that it can reach, by any way."""
        while unread := [
            (module, name)
            for module, read in self._modules.items()
            for name in sorted(self._attributes.intersection(vars(module)) - read)
        ]:
            for module, name in unread:
                self._modules[module].add(name)
                self.add(f"{module.__name__}.{name}", vars(module)[name])

    def pass_over(self, value: Any) -> None:
        """Let `value` count by its name alone, wherever it is met."""
        self._seen[id(value)] = value, name_of(value)

    def _whole(self, value: Any, depth: int) -> str:
        if (leaf := self._leaf(value)) is not None:
            return leaf
        if id(value) not in self._seen:
            self.pass_over(value)  # For a part that leads back here.
            if depth < _DEPTH:
                label, parts = self._parts(value)
                inner = [self._whole(each, depth + 1) for each in parts.values()]
                self._seen[id(value)] = value, "#" + digest(label, inner)
        return self._seen[id(value)][1]

    def _leaf(self, value: Any) -> str | None:
        """Numbers are shown. Text is not, since it may be a password."""
        if isinstance(value, np.generic):
            value = value.item()
        if type(value) in _NUMBERS:
            return repr(value)
        if isinstance(value, str | bytes | PurePath):
            return "#" + digest(value if isinstance(value, bytes) else str(value))
        if isinstance(value, ModuleType) and self._follows(value.__name__):
            self._modules.setdefault(value, set())
        if isinstance(value, enum.Enum | ModuleType):
            return name_of(value)
        if isinstance(value, _OPAQUE):
            return ""
        if isinstance(value, np.ndarray) and not np.ma.isMaskedArray(value):
            if value.dtype.kind in "OT" or value.dtype.hasobject:
                return "#" + digest(value.shape, self._whole(value.ravel().tolist(), _NAMED_DEPTH))
            return "#" + array_digest(value)
        if (arrays := as_arrays(value)) is not None:
            return "#" + digest([self._leaf(each) for each in arrays])
        if type(value) in (list, tuple, set, frozenset) and set(map(type, value)) <= _PLAIN:
            unordered = isinstance(value, set | frozenset)
            return "#" + digest(sorted(map(ascii, value)) if unordered else list(value))
        return None

    def _parts(self, value: Any) -> tuple[str, Mapping[str, Any]]:
        """What kind of thing `value` is, and what it holds."""
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, type):
            return value.__qualname__, self._members(value)
        if isinstance(value, MethodType):
            return name_of(value), {".self": value.__self__, ".function": value.__func__}
        if isinstance(value, functools.partial):
            named = {f".{name}": each for name, each in value.keywords.items()}
            return "", {".func": value.func, ".args": value.args, **named}
        if isinstance(value, Mapping):
            keys = [self._whole(key, _NAMED_DEPTH) for key in value]
            names = (
                f"[{k!r}]" if type(k) in (str, int) else f"[{own}]"
                for k, own in zip(value, keys, strict=True)
            )
            parts = sorted(zip(names, value.values(), strict=True), key=lambda part: part[0])
            return "#" + digest(sorted(keys)), dict(parts)
        if isinstance(value, set | frozenset):
            inner = sorted(self._whole(each, _NAMED_DEPTH) for each in value)
            return "#" + digest(inner), {}
        if isinstance(value, list | tuple):
            return f"{len(value)} items", {f"[{index}]": each for index, each in enumerate(value)}
        # Numba's and functools' wrappers keep caches, beside the function that matters.
        with suppress(Exception):
            if callable(value) and (wrapped := inspect.unwrap(value)) is not value:
                own = self.attributes(value) if self._follows(type(value).__module__) else {}
                return "", {**own, ".wrapped": wrapped}
        return name_of(value), self.attributes(value)

    def attributes(self, value: Any) -> dict[str, Any]:
        """An object's state, with those members of its class that are followed."""
        own = {f".{name}": each for name, each in sorted(state_of(value).items())}
        return self._members(type(value)) | own

    def _members(self, kind: type) -> dict[str, Any]:
        members = {}
        for base in reversed(kind.__mro__):
            for name, member in vars(base).items() if self._follows(base.__module__) else ():
                for holder in ("__func__", "fget", "func"):
                    if inspect.ismethoddescriptor(member) or isinstance(member, property):
                        member = getattr(member, holder, member)
                special = name.startswith(("__", "_abc_", "_is_"))
                special &= name in ("__repr__", "__str__") or not isinstance(member, FunctionType)
                # attrs writes a number into this method that differs in each process.
                special |= name == "__hash__" and hasattr(base, "__attrs_attrs__")
                if not (special or inspect.isdatadescriptor(member)):
                    members[f".{name}"] = member
                    if isinstance(member, FunctionType):  # One that is overridden may be called.
                        members[f".{base.__name__}.{name}"] = members.pop(f".{name}")
        return members

    def _function(self, function: FunctionType) -> tuple[str, Mapping[str, Any]]:
        code, parts = function.__code__, {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # The cell is empty.
                parts[f".{name}"] = cell.cell_contents
        if not self._follows(function.__globals__.get("__name__")):
            return function.__qualname__, parts
        own = code_digest(code, function.__doc__)
        known = self.code.get(code.co_qualname)
        self.code[code.co_qualname] = own if known is None else digest(known, own)
        arguments = code.co_varnames[: code.co_argcount][::-1]
        defaults = dict(zip(arguments, (function.__defaults__ or ())[::-1], strict=False))
        names = names_in(code, "LOAD_GLOBAL", "LOAD_NAME")
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        self._read_imports(code)
        names = names_in(code, "LOAD_ATTR", "LOAD_METHOD")
        self._attributes.update(name for name in names if not name.endswith("__"))
        named = used | defaults | (function.__kwdefaults__ or {})
        return "", parts | {f".{name}": each for name, each in named.items()}

    def _read_imports(self, code: CodeType) -> None:
        """A module or package of the user's that a function imports for itself counts whole."""
        for package in {name.partition(".")[0] for name in names_in(code, "IMPORT_NAME")}:
            if package not in self._imported and self._follows(package):
                self._imported.add(package)
                for name, source in sources_of(package):
                    self.code[name] = code_digest(source)
                    self._read_imports(source)

    def _follows(self, module: str | None) -> bool:
        """Whether this module's code is the objective's own, and not a library's."""
        package = (module or "").partition(".")[0]
        if not self._reads_code or package == "metaheur" or package in sys.stdlib_module_names:
            return False
        file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
        return package in (self._package, "__main__") or not file.startswith(LIBRARIES)
