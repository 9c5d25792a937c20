"""Which columns are learnt from, and which rows are related. Files and DataFrames go this way."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import attrs
import numpy as np
import pyarrow.compute as pc

from metaheur.arrays import Integers
from metaheur_problems.tables import kinds
from metaheur_problems.tables.categories import as_categories
from metaheur_problems.tables.files.grid import Cells
from metaheur_problems.tables.numerals import Numerals, StrayCellError
from metaheur_problems.tables.options import option
from metaheur_problems.tables.series import Column


class ColumnRoles(NamedTuple):
    """What the user, or a file's format, says of columns, by name.

    Attributes:
        kept: learnt from whatever they look like, with their categories as they are spelled.
        categorical: categories, although they may look like numbers.
        declared: categories whose spellings are meant, because the table lists them.
        unwanted: not learnt from, each with the reason.
        group: the column that marks related rows; by default an identifier, and with False none.
    """

    kept: Collection[str] = ()
    categorical: Collection[str] = ()
    declared: Collection[str] = ()
    unwanted: Mapping[str, str] = {}
    group: str | bool = True


class ChosenColumns(NamedTuple):
    """Floats or categories by name, why the other columns are left out, and the rows' groups."""

    values: dict[str, Any]
    left_out: dict[str, str]
    group: str | None
    groups: Integers | None
    notes: list[str]


def choose_columns(
    columns: Mapping[str, Column], labels: Integers, roles: ColumnRoles, numerals: Numerals
) -> ChosenColumns:
    """Read each column, and leave out those that say nothing of new rows."""
    numbers = _numbers(columns, roles, numerals)
    unfit: dict[str, str | None] = {}
    for name, column in columns.items():
        if name in roles.kept or name in roles.categorical:
            unfit[name] = None
        elif isinstance(column, Cells) and name not in numbers:
            unfit[name] = kinds.why_not_text(column, labels)
        else:
            unfit[name] = kinds.why_not_numbers(name, numbers[name], column, labels)
    left_out = {name: why for name, why in unfit.items() if why} | dict(roles.unwanted)
    if len(left_out) == len(columns):  # With nothing else, evenly spaced numbers are meant.
        for name in numbers.keys() - roles.unwanted.keys():
            if unfit[name] == kinds.IDENTIFIER and not kinds.names_identifiers(name):
                del left_out[name]

    # An identifier that the user ignores marks related rows all the same.
    identifiers = [name for name in left_out if unfit[name] == kinds.IDENTIFIER]
    group, groups, notes = _groups(columns, identifiers, roles.group)
    if group is not None and group not in roles.kept:
        left_out.setdefault(group, "it gives the groups")

    values: dict[str, Any] = {}
    for name, column in columns.items():
        if name in left_out:
            continue
        if isinstance(column, Cells) and name not in numbers:
            values[name] = as_categories(column, name in {*roles.kept, *roles.declared}, notes)
            continue
        values[name] = numbers[name]
        if name not in roles.kept and (doubt := kinds.doubt_about_numbers(numbers[name])):
            notes.append(f"{name!r} {doubt}; if so, give {option('ignore', 'NAME')}.")
    left_out = {name: left_out[name] for name in columns if name in left_out}
    return ChosenColumns(values, left_out, group, groups, notes)


def group_numbers(column: Column) -> Integers:
    """Each row's group, from 0. 007, 7 and 7.0 are one, and an empty cell is a group of its own."""
    if isinstance(column, Cells):
        text = pc.replace_substring_regex(column.text, r"^0*(\d+)(\.0)?$", r"\1")
        column = attrs.evolve(column, text=text)
    codes = kinds.value_codes(column).astype(np.int64)
    codes[codes < 0] = codes.max() + 1 + np.arange(np.count_nonzero(codes < 0))
    return codes


def _numbers(
    columns: Mapping[str, Column], roles: ColumnRoles, numerals: Numerals
) -> dict[str, Any]:
    """The columns that are numbers, as floats."""
    numbers, spelled = {}, []
    for name, column in columns.items():
        if not isinstance(column, Cells):
            numbers[name] = column.astype(float, copy=False)
        elif name in roles.categorical or name in roles.declared:
            continue
        elif name in roles.kept or not (
            name in roles.unwanted or name == roles.group or kinds.names_identifiers(name)
        ):
            if kinds.is_numeric(column):
                spelled.append(column)
        # A word among numbers that will not be learnt from is no mistake.
        elif column.plain_numbers is not None:
            numbers[name] = column.plain_numbers
    try:
        return numbers | {c.name: v for c, v in zip(spelled, numerals.read(spelled), strict=True)}
    except StrayCellError as error:
        raise ValueError(
            f"{error}; for the whole column, there are --categories (pandas' category dtype) and "
            "--ignore"
        ) from None


def _groups(
    columns: Mapping[str, Column], identifiers: list[str], wanted: str | bool
) -> tuple[str | None, Integers | None, list[str]]:
    """The column that marks related rows, each row's group, and sentences that say so."""
    names = [wanted] if isinstance(wanted, str) else identifiers if wanted else []
    found = {name: group_numbers(columns[name]) for name in names}
    if wanted is True:
        found = {name: each for name, each in found.items() if each.max() + 1 < len(each)}
    if not found:
        return None, None, []

    def rank(name: str) -> tuple[bool, bool, bool, int]:
        """Visits lie within a patient, who may see several doctors. A stray repeat says little."""
        own, sizes = found[name], np.bincount(found[name])
        coarser = (each for each in found.values() if each.max() < own.max())
        within = any(len(np.unique(own * len(own) + each)) == len(sizes) for each in coarser)
        return not within, len(sizes) < 0.9 * len(own), kinds.names_people(name), len(sizes)

    name = max(found, key=rank)
    note = (
        f"Rows with the same {name!r} are related, so each of its {found[name].max() + 1:,} "
        "groups stays on one side of every split."
    )
    if wanted is True:
        note += f" To name another column, give {option('group', 'NAME')}, or none."
    return name, found[name], [note]
