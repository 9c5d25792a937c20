"""The options that every named problem on a table takes for reading it."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import attrs

from metaheur_problems.tables.options import ReadOptions

Factory = TypeVar("Factory", bound=Callable[..., Any])

_ABOUT = """
    categories: columns that are categories although they look like numbers.
    ignore: columns not to learn from.
    keep: columns to learn from although they look like identifiers or dates.
    group: the column that marks related rows, or none; by default an identifier that repeats.
    separator: what is between a file's cells: a character, tab or space.
    decimal: the decimal mark: point or comma.
    encoding: such as utf-8, cp1252 or cp1250.
    sheet: a workbook's sheet, by name or position.
    header: whether the first row names the columns.
    skip: lines above the table.
    footer: rows under the table, such as totals.
    missing: more words for an empty cell."""


def reads_table(factory: Factory) -> Factory:
    """Spell out the `**file` of a factory, so that those options are listed and checked."""
    signature = inspect.signature(factory)
    own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
    defaults: dict[str, Any] = dict.fromkeys(("categories", "ignore", "keep"), ())
    defaults |= {"group": None, **attrs.asdict(ReadOptions())}
    added = (
        inspect.Parameter(k, inspect.Parameter.KEYWORD_ONLY, default=v) for k, v in defaults.items()
    )
    vars(factory)["__signature__"] = signature.replace(parameters=[*own, *added])
    factory.__doc__ = f"{inspect.getdoc(factory)}{_ABOUT}"
    return factory
