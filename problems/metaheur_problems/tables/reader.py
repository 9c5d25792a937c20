"""Reading a labelled table to learn from."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from metaheur.arrays import Floats
from metaheur.checks import suggestion
from metaheur_problems.tables import limits
from metaheur_problems.tables.categories import as_labels
from metaheur_problems.tables.choosing import chosen_columns, unnamed_columns
from metaheur_problems.tables.files.grid import ERRORS, Block, Cells, Grid, content, joined, mask
from metaheur_problems.tables.kinds import is_numeric
from metaheur_problems.tables.matching import Layout
from metaheur_problems.tables.names import Header
from metaheur_problems.tables.numerals import Numerals
from metaheur_problems.tables.reading import Names, Reading, listed, option
from metaheur_problems.tables.sources import Data, open_table

_CODES = "NA", "Na", "NAN", "Nan"  # Missing, or North America, Namibia, sodium or a name.


class Table(NamedTuple):
    """Feature columns, each of floats or categorical, and a label for each row."""

    columns: pd.DataFrame
    labels: NDArray[Any]
    unlabelled: int
    """How many rows were left out for having no label."""
    target: str
    left_out: dict[str, str]
    """The columns that are not learnt from, each with the reason."""
    notes: tuple[str, ...]
    """Sentences about whatever the reader decided or dropped."""
    layout: dict[str, Any]
    """What reading another file in the same way needs to know of this one, ready for JSON."""

    def summary(self) -> str:
        """What was read, in a few lines."""
        unlabelled = f"; {self.unlabelled:,} with no label left out" * bool(self.unlabelled)
        rows, features = self.columns.shape
        classes = len(np.unique(self.labels))
        lines = [f"Read {rows:,} rows, {features} features and {classes} classes{unlabelled}."]
        if len(text := self.columns.select_dtypes("category").columns):
            lines.append(f"Read as categories: {', '.join(text)}.")
        if reasons := [f"{name} ({why})" for name, why in self.left_out.items()]:
            lines.append(f"Not learnt from: {', '.join(reasons)}.")
        return "\n".join([*lines, *self.notes])


def read_table(
    data: Data | None,
    target: str | int | None = None,
    categories: Names = (),
    *,
    ignore: Names = (),
    keep: Names = (),
    reading: Reading | None = None,
) -> Table:
    """Read `data`, whose `target` column holds the labels. Columns go by name or position.

    Args:
        categories: columns that are categories although they look like numbers.
        ignore: columns not to learn from.
        keep: columns to take as they are: even if they look like identifiers or dates, and with
            categories that differ only in letter case kept apart.
    """
    reading = reading or Reading()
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
    if target in ignored:
        raise ValueError(f"{target!r} is the target, so it cannot be ignored")

    def column(rows: Block, place: int) -> Cells:
        words = _CODES * (header.names[place] in kept)
        cells = grid.cells(rows, place, reading.missing, words)
        # Among numbers, such a word is an empty cell all the same.
        return grid.cells(rows, place, reading.missing) if words and is_numeric(cells) else cells

    place = header.names.index(target)
    labelled = block.without(mask(column(block, place).text.is_null()))
    if not len(labelled):
        raise ValueError(f"no row of {grid.source} has a {target!r}")
    cells = [column(labelled, each) for each in range(len(header.names))]
    answers = cells.pop(place)
    numerals = Numerals(reading.decimal, grid.separator, reading.missing)
    left_out = {name: "ignored on request" for name in header.names if name in ignored}
    left_out |= dict.fromkeys(grid.unused - ignored - kept - {target}, "not among the @inputs")
    left_out |= unnamed_columns(grid, cells, ignored | kept | categorical)
    values, unfit = chosen_columns(
        [c for c in cells if c.name not in left_out], numerals, categorical, kept, grid
    )
    left_out |= unfit
    if reading.footer is None:
        _refuse_totals([each for each in values.values() if isinstance(each, np.ndarray)], answers)
    labels = as_labels(answers, target in kept, grid.notes)
    if not values:
        reasons = "".join(f"; {name!r}: {why}" for name, why in list(left_out.items())[:5])
        hint = f"; to use one, give {option('keep', 'NAME')}" * bool(reasons)
        raise ValueError(
            f"{grid.source} has no column besides {target!r} to learn from{reasons}{hint}"
        )

    worded = [name for name, each in values.items() if not isinstance(each, np.ndarray)]
    unsure = [name for name in (target, *worded) if name not in {*kept, *grid.declared}]
    grid.notes.extend(_codes_notes(block, header, unsure))

    layout = Layout(
        list(header.names),
        grid.headed,
        grid.separator,
        numerals.mark,
        [*reading.missing],
    )
    return Table(
        pd.DataFrame(values, index=pd.Index(labelled.lines, name=grid.unit)),
        labels,
        len(block) - len(labelled),
        target,
        {name: left_out[name] for name in header.names if name in left_out},
        (*grid.notes, *numerals.notes(), *_notes(labelled, unfit)),
        attrs.asdict(layout),
    )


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
        name for name, text in columns.items() if pc.is_in(text, pa.array(_CODES)).true_count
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
    if "an identifier" in unfit.values():
        yield f"To learn from an identifier after all, give {option('keep', 'NAME')}."
