"""Reading a labelled table to learn from."""

import math
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from metaheur.arrays import Floats, Integers
from metaheur.checks import build, suggestion
from metaheur_problems.tables import kinds, limits
from metaheur_problems.tables.categories import as_labels
from metaheur_problems.tables.choosing import ColumnRoles, choose_columns
from metaheur_problems.tables.files.grid import (
    ERRORS,
    NA_CODES,
    Block,
    Cells,
    Grid,
    content,
    joined,
    mask,
)
from metaheur_problems.tables.names import Header
from metaheur_problems.tables.numerals import Numerals
from metaheur_problems.tables.options import Layout, Names, ReadOptions, listed, option
from metaheur_problems.tables.sources import Data, open_table


class Table(NamedTuple):
    """A table to learn from, as `read_table` gives it.

    Attributes:
        columns: the columns to learn from, each of floats or categorical.
        labels: each row's label.
        groups: a number for each row, which related rows share; or None.
        group: the column that gives the groups.
        kept: the columns that are to be taken as they are: a classifier's `keep`.
        unlabelled: how many rows were left out for having no label.
        target: the label column.
        left_out: the columns that are not learnt from, each with the reason.
        notes: sentences about whatever the reader decided or dropped.
        layout: what reading another file in the same way needs to know of this one.
    """

    columns: pd.DataFrame
    labels: NDArray[Any]
    groups: Integers | None
    group: str | None
    kept: list[str]
    unlabelled: int
    target: str
    left_out: dict[str, str]
    notes: tuple[str, ...]
    layout: dict[str, Any]

    def summary(self) -> str:
        """What was read, in a few lines."""
        rows, features = self.columns.shape
        read = f"Read {rows:,} rows, {features} features and {len(np.unique(self.labels))} classes"
        if self.unlabelled:
            read += f"; {self.unlabelled:,} with no label left out"
        lines = [f"{read}."]
        if len(text := self.columns.select_dtypes("category").columns):
            lines.append(f"Read as categories: {', '.join(text)}.")
        if reasons := [f"{name} ({why})" for name, why in self.left_out.items()]:
            lines.append(f"Not learnt from: {', '.join(reasons)}.")
        return "\n".join([*lines, *self.notes])


def read_table(
    data: Data | None,
    target: str | int | None = None,
    *,
    categories: Names = (),
    ignore: Names = (),
    keep: Names = (),
    group: str | int | None = None,
    **options: Any,
) -> Table:
    """Read a table as `metaheur fit` does. Columns go by name, or by position from 1.

    Args:
        data: a file, a DataFrame, or the name of a set bundled with scikit-learn.
        target: the label column.
        categories: columns that are categories although they look like numbers.
        ignore: columns not to learn from.
        keep: columns to learn from as they are, although they look like identifiers or dates.
        group: the column that marks related rows, or "none". By default an identifier that repeats.
        options: `separator`, `decimal`, `encoding`, `sheet`, `header`, `skip`, `footer` and
            `missing`, which settle how a file is read.
    """
    reading: ReadOptions = build(ReadOptions, options, "read_table")
    with open_table(data, reading, [] if target is None else [str(target)], whole=True) as grid:
        header = Header([grid.name(place) for place in range(len(grid.names))])
        target = _target(grid.target if target is None else str(target), header, grid)
        block = _whole(grid)
    categorical, ignored, kept = (
        {header.find(name) for name in listed(names, header.names)}
        for names in (categories, ignore, keep)
    )
    for name in header.names:
        header.place(name)  # Refuses a name that is there twice.
    grouping = _grouping(group, header)
    if target in ignored or target == grouping:
        raise ValueError(f"{target!r} is the target, so it cannot be ignored or give the groups")

    def column(rows: Block, place: int) -> Cells:
        cells = grid.cells(rows, place, reading.missing)
        if header.names[place] in kept and not kinds.is_numeric(cells):
            return grid.cells(rows, place, reading.missing, NA_CODES)
        return cells

    labelled = block.without(mask(column(block, header.names.index(target)).text.is_null()))
    if not len(labelled):
        raise ValueError(f"no row of {grid.source} has a {target!r}")
    cells = {name: column(labelled, place) for place, name in enumerate(header.names)}
    answers = cells.pop(target)
    unwanted = dict.fromkeys(grid.unused - kept - {target}, "not among the @inputs")
    unwanted |= dict.fromkeys(ignored, "ignored on request")
    unwanted |= _unnamed(grid, cells, {*ignored, *kept, *categorical, grouping})
    numerals = Numerals(reading.decimal, grid.separator, reading.missing)
    roles = ColumnRoles(kept, categorical, grid.categorical, unwanted, grouping)
    chosen = choose_columns(cells, kinds.value_codes(answers), roles, numerals)
    if reading.footer is None:
        _refuse_totals([c for c in chosen.values.values() if isinstance(c, np.ndarray)], answers)
    stated = target in categorical | grid.categorical
    labels = as_labels(answers, target in kept, stated, grid.notes)
    if not chosen.values:
        message = f"{grid.source} has no column besides {target!r} to learn from"
        for name, why in list(chosen.left_out.items())[:5]:
            message += f"; {name!r}: {why}"
        if chosen.left_out:
            message += f"; to use one, give {option('keep', 'NAME')}"
        raise ValueError(message)

    worded = [name for name, each in chosen.values.items() if not isinstance(each, np.ndarray)]
    unsure = [name for name in (target, *worded) if name not in {*kept, *grid.declared}]
    notes = [*grid.notes, *chosen.notes, *_codes_notes(block, header, unsure)]
    layout = Layout(
        list(header.names),
        grid.headed,
        grid.separator,
        numerals.mark,
        [*reading.missing],
    )
    return Table(
        pd.DataFrame(chosen.values, index=pd.Index(labelled.lines, name=grid.unit)),
        labels,
        chosen.groups,
        chosen.group,
        [name for name in chosen.values if name in kept | categorical],
        len(block) - len(labelled),
        target,
        chosen.left_out,
        (*notes, *numerals.notes(), *_notes(labelled, chosen.left_out)),
        attrs.asdict(layout),
    )


def _grouping(group: str | int | None, header: Header) -> str | bool:
    if group is None:
        return True
    if str(group).lower() == "none" and header.place(str(group)) is None:
        return False
    return header.find(str(group))


def _unnamed(grid: Grid, cells: dict[str, Cells], settled: Collection[Any]) -> dict[str, str]:
    """pandas and R write row names in a first column with no name, and people write remarks."""
    unnamed = {grid.name(place) for place, name in enumerate(grid.names) if not name}
    found = [each for each in cells.values() if grid.headed and each.name in unnamed - {*settled}]
    for each in found:
        if each.name != "column 1" and 2 * each.text.null_count < len(each.text):
            raise ValueError(
                f"{each.name} of {grid.source} has no name; name it, or give "
                f"{option('ignore', each.name.split()[-1])} or --keep"
            )
    return {each.name: "has no name" for each in found}


def _target(name: str | None, header: Header, grid: Grid) -> str:
    if (
        not grid.headed
        and not (name or "").lstrip("-").isdigit()
        and name not in ("first", "last", *header.names)
    ):
        raise ValueError(
            f"{grid.source} seems not to name its columns, so give the target's position, from 1 "
            f"to {len(header.names)}; if it does, give {option('header', 'true')}"
        )
    if name is None:
        raise ValueError(f"name the label column as the target {suggestion('', header.names)}")
    return header.find(name)


def _whole(grid: Grid) -> Block:
    blocks, rows, size = [], 0, 0
    for block in grid.blocks:
        blocks.append(block)
        rows, size = rows + len(block), size + sum(column.nbytes for column in block.columns)
        limits.within(rows, limits.MAX_ROWS, "rows", grid.source)
        limits.within(rows * len(grid.names), limits.MAX_CELLS, "cells", grid.source)
        limits.within(size, 2 * limits.MAX_BYTES, "bytes in memory", grid.source)
    if not rows:
        raise ValueError(f"{grid.source} has no rows under its column names")
    return joined(blocks)


def _refuse_totals(columns: list[Floats], labels: Cells) -> None:
    """A row of sums that does not say so would add a class, and stretch every column's range."""
    sums = [
        math.isclose(
            each[-1], each[:-1].sum(where=~np.isnan(each[:-1])), rel_tol=1e-4, abs_tol=1e-8
        )
        for each in columns
        if np.count_nonzero(each[:-1] > 0) > 4
    ]
    if 2 * sum(sums) > len(sums):
        raise ValueError(
            f"{labels.unit} {labels.lines[-1]} holds the sums of the rows above it; to leave it "
            f"out, give {option('footer', 1)}, and to keep it, 0"
        )


def _codes_notes(block: Block, header: Header, names: list[str]) -> Iterator[str]:
    columns = {name: block.columns[header.names.index(name)] for name in names}
    if found := [
        name for name, text in columns.items() if pc.is_in(text, pa.array(NA_CODES)).true_count
    ]:
        yield (
            f"Read NA as an empty cell in {', '.join(map(repr, found[:5]))}; if it is a category, "
            f"give {option('keep', 'NAME')}."
        )


def _notes(block: Block, unfit: dict[str, str]) -> Iterator[str]:
    errors = pa.array([each.upper() for each in ERRORS])
    suspects = (column for column in block.columns if b"#" in content(column))
    if count := sum(pc.is_in(column, errors).true_count for column in suspects):
        yield f"Read {count:,} spreadsheet error(s), such as #DIV/0!, as empty cells."
    if kinds.IDENTIFIER in unfit.values():
        yield f"To learn from an identifier after all, give {option('keep', 'NAME')}."
