"""The options that settle how a file is read, and what a model remembers of them."""

import io
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import attrs
from attrs.validators import deep_iterable, in_, instance_of, optional

from metaheur.checks import choice, flag, integer, validator

Names: TypeAlias = str | int | Iterable[str | int]
"""One or several names. Text may list them with commas."""

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " ", "bar": "|"}
_DECIMALS = {"point": ".", "comma": ",", ".": ".", ",": ","}


def option(name: str, value: object) -> str:
    """An option as a message names it, since commands and named problems spell it differently."""
    switch = f"--{name} {value}"
    if name == "header":
        switch = "--no-header" if value == "false" else "--header"
    return f"{switch} (in Python or after -p, {name}={value})"


def listed(names: Names, whole: Iterable[str] = ()) -> tuple[str, ...]:
    """Each name by itself. Those among `whole` have commas of their own."""
    several = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    given, known = map(str, several), set(whole)
    parts = (part for each in given for part in ([each] if each in known else each.split(",")))
    return tuple(part.strip() for part in parts if part.strip())


def _separator(given: str | None) -> str | None:
    mark = None if given is None else _SEPARATORS.get(given, str(given))
    if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
        raise ValueError(f"the separator must be one character, tab or space, not {given!r}")
    return mark


def _decimal(given: str | None) -> str | None:
    return None if given is None else choice("decimal mark", given, _DECIMALS)


def _encoding(given: str | int | None) -> str | None:
    try:
        return None if given is None else io.TextIOWrapper(io.BytesIO(), str(given)).encoding
    except LookupError:
        raise ValueError(f"unknown encoding {given!r}; try utf-8, utf-16 or cp1252") from None


def _sheet(given: str | int | None) -> str | None:
    return None if given is None else str(given)


def _words(given: Names) -> tuple[str, ...]:
    return listed(given)


@attrs.frozen
class ReadOptions:
    """What the user says of a file. Whatever is None is worked out from the file."""

    separator: str | None = attrs.field(default=None, converter=_separator)
    decimal: str | None = attrs.field(default=None, converter=_decimal)
    encoding: str | None = attrs.field(default=None, converter=_encoding)
    sheet: str | None = attrs.field(default=None, converter=_sheet)
    header: bool | None = attrs.field(default=None, validator=validator(flag, optional=True))
    skip: int | None = attrs.field(default=None, validator=validator(integer, 0, optional=True))
    footer: int | None = attrs.field(default=None, validator=validator(integer, 0, optional=True))
    missing: tuple[str, ...] = attrs.field(default=(), converter=_words)


_TEXTS = deep_iterable(instance_of(str), instance_of(list))


@attrs.frozen
class Layout:
    """What a model keeps of its training file.

    Attributes:
        columns: all their names, in order, with the target and those that were left out.
        headed: whether the file gave those names.
    """

    columns: list[str] = attrs.field(validator=_TEXTS)
    headed: bool = attrs.field(default=True, validator=instance_of(bool))
    separator: str | None = attrs.field(default=None, validator=optional(instance_of(str)))
    decimal: str | None = attrs.field(default=None, validator=in_((None, ".", ",")))
    missing: list[str] = attrs.field(factory=list, validator=_TEXTS)

    @classmethod
    def saved(cls, fields: Mapping[str, Any]) -> "Layout":
        """The layout in a model's record. Those of release 0.3 also have an encoding."""
        return cls(**{name: value for name, value in fields.items() if name != "encoding"})
