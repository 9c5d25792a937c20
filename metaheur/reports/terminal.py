"""Writing to the terminal and to other programs."""

import json
import math
import sys
from collections.abc import Mapping
from typing import Any, TextIO

import numpy as np

from metaheur.reports.escapes import visible


def say(text: str, stream: TextIO | None = None) -> None:
    """Print text, with control characters, and any that the stream cannot encode, spelled out."""
    stream = stream or sys.stdout
    text = visible(text)
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def complain(text: str) -> None:
    """Print a warning or an error."""
    say(f"metaheur: {text}", sys.stderr)


def say_json(value: Any) -> None:
    """Print strict JSON. NaN becomes null, and an infinity the text "inf" or "-inf"."""
    print(json.dumps(plain(value), allow_nan=False))


def plain(value: Any) -> Any:
    """`value` in the types that JSON has. Anything else becomes its text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if isinstance(value, str | int | float | None) else str(value)
