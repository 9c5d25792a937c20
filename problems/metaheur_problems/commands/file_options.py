"""The options with which `fit` and `predict` read a file."""

from __future__ import annotations

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import TYPE_CHECKING

import attrs

from metaheur_problems.tables.reading import Reading

if TYPE_CHECKING:
    from metaheur_problems.tables.reader import Table


def configure(parser: ArgumentParser) -> None:
    """Add the options that settle a file."""
    add = parser.add_argument_group("reading the file (seldom needed)").add_argument
    add("--separator", metavar="MARK", help="what is between cells: a character, tab or space")
    add("--decimal", metavar="MARK", help="the decimal mark: point or comma")
    add("--encoding", metavar="NAME", help="such as utf-8, cp1252 or cp1250")
    add("--sheet", metavar="NAME", help="a workbook's sheet, by name or position")
    add("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    add("--skip", type=int, metavar="N", help="lines above the table")
    add("--footer", type=int, metavar="N", help="rows under the table, such as totals")
    add("--missing", action="append", metavar="WORDS", help="more words for an empty cell")


def configure_columns(parser: ArgumentParser) -> None:
    """Add the options that say what each column is for."""
    add = parser.add_argument
    add("--target", metavar="COLUMN", help="the label column, by name or position (1 is the first)")
    for option, meaning in (
        ("--ignore", "columns not to learn from"),
        ("--categories", "columns that are categories although they look like numbers"),
        ("--keep", "columns to learn from although they look like identifiers or dates"),
    ):
        add(option, action="append", default=[], metavar="A,B", help=meaning)
    add(
        "--group",
        metavar="COLUMN",
        help="the column that marks related rows, such as one patient's visits, or none; "
        "by default an identifier that repeats",
    )


def reading(arguments: Namespace) -> Reading:
    """What the options of `configure` say."""
    given = {name: getattr(arguments, name) for name in attrs.fields_dict(Reading)}
    return Reading(**{name: value for name, value in given.items() if value is not None})


def read(arguments: Namespace) -> Table:
    """The labelled table in `arguments.data`."""
    from metaheur_problems.tables.reader import read_table

    return read_table(
        arguments.data,
        arguments.target,
        categories=arguments.categories,
        ignore=arguments.ignore,
        keep=arguments.keep,
        group=arguments.group,
        **attrs.asdict(reading(arguments)),
    )
