"""Plain data as JSON, and back exactly as it was. Nothing here can name a class or run code."""

from __future__ import annotations

import base64
import math
from pathlib import Path
from typing import Any

import numpy as np

from metaheur.results.rows import Unstored

_ARRAY_KINDS = "biufcUSmM"


class NotDataError(TypeError):
    """A value is something other than numbers, text, arrays and containers of them."""


def to_json(value: Any) -> Any:
    """`value` in JSON's types. Any other type becomes an object whose one key begins with `$`."""
    kind = type(value)
    if value is None or kind in (bool, int, str):
        return value
    if kind is float:
        return value if math.isfinite(value) else {"$float": str(value)}
    if kind is list:
        return [to_json(each) for each in value]
    if kind is tuple:
        return {"$tuple": to_json(list(value))}
    if kind is dict:
        if all(type(key) is str and not key.startswith("$") for key in value):
            return {key: to_json(each) for key, each in value.items()}
        return {"$dict": [to_json(list(pair)) for pair in value.items()]}
    if kind is bytes:
        return {"$bytes": base64.b64encode(value).decode()}
    if isinstance(value, Path):
        return {"$path": str(value)}
    if kind is Unstored:
        return {"$unstored": list(value)}
    if (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind in _ARRAY_KINDS:
        array = np.asarray(value)
        parts = [array.dtype.str, list(array.shape), base64.b64encode(array.tobytes()).decode()]
        return {"$array" if kind is np.ndarray else "$scalar": parts}
    raise NotDataError(kind.__name__)


def from_json(value: Any) -> Any:
    """The inverse of `to_json`."""
    if isinstance(value, list):
        return [from_json(each) for each in value]
    if not isinstance(value, dict):
        return value
    match list(value.items()):
        case [("$float", text)]:
            return float(text)
        case [("$tuple", items)]:
            return tuple(from_json(items))
        case [("$dict", pairs)]:
            return dict(from_json(pairs))
        case [("$bytes", text)]:
            return base64.b64decode(text)
        case [("$path", text)]:
            return Path(text)
        case [("$unstored", [seed, number])]:
            return Unstored(seed, number)
        case [("$array" | "$scalar" as tag, [dtype, shape, text])]:
            array = np.frombuffer(base64.b64decode(text), dtype).reshape(shape).copy()
            return array if tag == "$array" else array[()]
    return {key: from_json(each) for key, each in value.items()}
