"""Argument checks whose errors name the value, where it came from and the fix."""

from __future__ import annotations

import ast
import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
Validator: TypeAlias = Callable[[Any, Any, Any], None]

EXTRAS = {"dask": "distributed>=2024.8", "ioh": "ioh>=0.3.22", "testing": "hypothesis>=6.120"}


def integer(name: str, value: object, low: int, high: float = math.inf) -> int:
    """Return `value` as an int, or raise unless it is one from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be {_span(low, high)}, not {value}")
    return int(value)


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a float, or raise unless it is a number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or math.isnan(value):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not low <= float(value) <= high:
        raise ValueError(f"{name} must be {_span(low, high)}, not {value}")
    return float(value)


def flag(name: str, value: object) -> bool:
    """Return `value` as a bool. Text is refused, since "no" would count as true."""
    if value not in (True, False):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def validator(check: Callable[..., object], *limits: float, optional: bool = False) -> Validator:
    """Turn one of the checks above into an attrs validator: `validator(integer, 1)`."""

    def validate(_: object, field: Any, value: object) -> None:
        if not (optional and value is None):
            check(field.name, value, *limits)

    return validate


def choice(kind: str, name: object, options: Mapping[str, T]) -> T:
    """Look up `name`, or raise with the nearest valid name."""
    if not isinstance(name, str) or name not in options:
        raise ValueError(f"unknown {kind} {name!r}; {suggestion(name, options)}")
    return options[name]


def suggestion(name: object, valid: Iterable[object]) -> str:
    """Say which of the `valid` names is nearest to `name`, and list them."""
    import difflib

    names = [str(each) for each in valid]
    if not names:
        return "there are none"
    folded = {each.casefold(): each for each in names}
    nearest = difflib.get_close_matches(str(name).casefold(), folded, n=1, cutoff=0.45)
    guess = f"did you mean {folded[nearest[0]]!r}? " if nearest else ""
    return f"{guess}(choose from {', '.join(names[:30])}{', ...' if len(names) > 30 else ''})"


def build(factory: Callable[..., T], options: Mapping[str, Any], owner: str) -> T:
    """Call `factory(**options)`, refusing an option that it does not take."""
    parameters = inspect.signature(factory).parameters
    if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        for name in options:
            if name not in parameters:
                hint = suggestion(name, parameters) if parameters else "it takes no options"
                raise TypeError(f"unknown option {name!r} for {owner}; {hint}")
    return factory(**options)


def missing_extra(feature: str, extra: str) -> str:
    """Say that `feature` needs one of metaheur's extras, and give the command that installs it.

    The command names the library: metaheur is not on PyPI, where its name may be a stranger's.
    """
    library = EXTRAS[extra]
    return f'{feature} needs the extra {extra!r}; run: python -m pip install "{library}"'


def options(pairs: Iterable[str]) -> dict[str, Any]:
    """Options as a command line gives them, each as NAME=VALUE."""
    found = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals:
            raise ValueError(f"write an option as NAME=VALUE, not {pair!r}")
        found[name.strip().replace("-", "_")] = literal(text.strip())
    return found


def literal(text: str) -> Any:
    """A Python literal, true or false; anything else is text."""
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def _span(low: float, high: float) -> str:
    return f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"


def brief(value: object) -> str:
    """A value as an error message shows it: on one line, and cut short if it is long."""
    text = " ".join(repr(value).split())
    return text if len(text) <= 80 else f"{text[:77]}..."
