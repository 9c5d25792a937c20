"""The built-in encodings as data, so that a journal can be read without its program."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any

import numpy as np

from metaheur.arrays import Floats, Genomes
from metaheur.encodings import Binary, Categorical, Encoding, Integer, Permutation, Real, Space
from metaheur.encodings.interface import example
from metaheur.journal.data import NotDataError, from_json, to_json


def describe(encoding: Any, foreign: list[Any]) -> dict[str, Any]:
    """The encoding as JSON. Its parts that are not data are named there, and added to `foreign`."""
    kind, described = type(encoding), dict[str, Any]()
    if kind is Space:
        parts = encoding.variables.items()
        described["variables"] = [[_data(k, foreign), describe(v, foreign)] for k, v in parts]
    elif kind in (Real, Integer):
        bounds = {"low": _bound(encoding.low), "high": _bound(encoding.high)}
        described |= bounds | {"size": _size(encoding), "log": encoding.log}
    elif kind is Categorical:
        choices = [_data(choice, foreign) for choice in encoding.choices]
        described |= {"choices": choices, "size": _size(encoding)}
    elif kind in (Binary, Permutation):
        described["size"] = _size(encoding)
    else:
        foreign.append(encoding)
        return {"kind": "other", "name": kind.__qualname__, "genes": example(encoding).shape[1]}
    return {"kind": kind.__name__, **described}


def without_bounds(described: dict[str, Any]) -> dict[str, Any]:
    """What stays the same while genomes keep their meaning."""
    rest = {name: each for name, each in described.items() if name not in ("low", "high", "log")}
    if "variables" in rest:
        rest["variables"] = [[name, without_bounds(each)] for name, each in rest["variables"]]
    return rest


def name_of(value: Any) -> str:
    """A function's, a class's or an enum member's name, or that of an object's class."""
    if isinstance(value, enum.Enum):
        return f"{type(value).__qualname__}.{value.name}"
    name = getattr(value, "__qualname__", None) or getattr(value, "__name__", None)
    return name if isinstance(name, str) else type(value).__qualname__


def decoder(described: dict[str, Any]) -> Callable[[Genomes], Any]:
    """The `decode` of a described encoding. One that is not built in gives the genes themselves."""
    return np.copy if described["kind"] == "other" else rebuilt(described).decode


def rebuilt(described: dict[str, Any]) -> Encoding:
    """A described encoding, in which one that is not built in allows any genes."""
    options = {name: value for name, value in described.items() if name != "kind"}
    match described["kind"]:
        case "Space":
            return Space({from_json(name): rebuilt(each) for name, each in options["variables"]})
        case "Categorical":
            return Categorical(from_json(options["choices"]), options["size"])
        case "other":
            return Real(-1e300, 1e300, size=options["genes"])
    kinds = {each.__name__: each for each in (Real, Integer, Binary, Permutation)}
    encoding: Encoding = kinds[described["kind"]](**options)
    return encoding


def _data(value: Any, foreign: list[Any]) -> Any:
    try:
        return to_json(value)
    except NotDataError:
        foreign.append(value)
        return name_of(value)


def _bound(bound: Floats) -> Any:
    return bound.item(0) if (bound == bound[0]).all() else bound.tolist()


def _size(encoding: Any) -> int | None:
    return None if encoding.size is None else int(encoding.size)
