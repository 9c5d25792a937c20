"""Telling a table's rows from what people put above, among and under them."""

import re
from collections.abc import Collection, Iterator
from itertools import chain

import attrs
import numpy as np
import pyarrow.compute as pc

from metaheur.arrays import Integers
from metaheur_problems.tables.files.grid import Block, Grid, joined, mask, matches
from metaheur_problems.tables.files.header import find_top
from metaheur_problems.tables.limits import MAX_COLUMNS, within
from metaheur_problems.tables.names import tidy
from metaheur_problems.tables.reading import Reading, option

_LONGEST_FOOTER = 30
_TOTAL = re.compile(
    r"(grand )?(totals?|totale|totaal|sum|summe|gesamt|suma|average|mean|median|count):?", re.I
)
_REMARK = re.compile(
    r"#(?!\d)|[*`]|(sources?|notes?)\b|[^\d:]+:( |$)|\(?\d+ (rows?|records?)\b", re.I
)


def table_in(grid: Grid, reading: Reading, expected: Collection[str]) -> Grid:
    """The grid with its names, and with blocks that hold only data and are as wide as the names."""
    blocks, blanks = grid.blocks, list[Integers]()
    if grid.separator or not grid.names:  # In typed columns, an empty row is still a row.
        blocks = _without_blanks(blocks, blanks)
    if not grid.names:
        if (first := next(blocks, None)) is None:
            raise ValueError(f"{grid.source} is empty")
        start, data = find_top(grid, first, reading, expected)
        if start:
            grid.notes.append(f"Skipped what is above {grid.unit} {first.lines[start]}.")
        if data > start + 1:
            grid.notes.append(
                f"Skipped {grid.unit} {first.lines[start + 1]}, which is a rule or units; if it is "
                f"data, give {option('skip', 0)}."
            )
        grid.headed = data > start
        grid.names = _names(first[start:], grid.headed)
        if len(grid.names) == 1 and re.search(r"\w[,;\t|]\w", grid.names[0]):
            raise ValueError(
                f"each {grid.unit} of {grid.source} is one cell, as {grid.names[0][:60]!r} is; "
                f"split it into columns, or give {option('separator', 'MARK')}"
            )
        header = first.row(start)[: len(grid.names)] if grid.headed else []
        blocks = chain([first[data:]], blocks)
        blocks = _without_asides(blocks, header, grid)
        if reading.footer is None:
            blocks = _without_footer(blocks, None, grid)
    if reading.footer:
        blocks = _without_footer(blocks, reading.footer, grid)
    within(len(grid.names), MAX_COLUMNS, "columns", grid.source)
    squared = (_squared(block, grid) for block in blocks if len(block))
    return attrs.evolve(grid, blocks=_noting_gaps(squared, blanks, grid))


def _without_blanks(blocks: Iterator[Block], lines: list[Integers]) -> Iterator[Block]:
    """Drop the empty rows, and add their numbers to `lines`."""
    for block in blocks:
        blank = block.equal([""] * len(block.columns))
        lines.append(block.lines[blank])
        if not blank.all():
            yield block.without(blank)


def _noting_gaps(blocks: Iterator[Block], blanks: list[Integers], grid: Grid) -> Iterator[Block]:
    """Report empty rows among the data, since they get no answer."""
    first = last = 0
    for block in blocks:
        first, last = first or block.lines[0], block.lines[-1]
        yield block
    lines = np.concatenate([np.zeros(0, int), *blanks])
    if len(gaps := lines[(first < lines) & (lines < last)]):
        grid.notes.append(
            f"Skipped {len(gaps):,} empty row(s), the first at {grid.unit} {gaps[0]}."
        )


def _names(table: Block, headed: bool) -> list[str]:
    """Empty for a column with no name. Separators at the ends of lines make no column."""
    cells, width = table.row(0), int(table.counts[0])
    while width > 1 and not matches(table.columns[width - 1], r"\S").any():
        width -= 1
    return [tidy(cell) if headed else "" for cell in cells[:width]]


def _without_asides(blocks: Iterator[Block], header: list[str], grid: Grid) -> Iterator[Block]:
    """Drop comments, and the headers of files that were joined end to end."""
    # Where the names are numbers, a row of data may equal them.
    worded, count = any(name.strip("0123456789.") for name in header), 0
    for block in blocks:
        aside = mask(pc.starts_with(block.columns[0], "# ")) & (len(grid.names) > 1)
        if aside.any():  # A spreadsheet pads a comment with empty cells.
            marked = block[aside]
            rest = attrs.evolve(marked, columns=marked.columns[1:])
            aside[aside] = (marked.counts < len(grid.names)) | rest.equal([""] * len(rest.columns))
        aside |= worded and block.equal(header)
        count += aside.sum()
        yield block.without(aside)
    if count:
        grid.notes.append(f"Skipped {count:,} {grid.unit}(s) of comments or repeated names.")


def _without_footer(blocks: Iterator[Block], stated: int | None, grid: Grid) -> Iterator[Block]:
    """Only the end of the file shows which rows are last, so enough of them are held back."""
    held: list[Block] = []
    for block in blocks:
        held.append(block)
        while sum(map(len, held[1:])) > (stated or _LONGEST_FOOTER):
            yield held.pop(0)
    if held:
        last = joined(held)
        end = max(len(last) - stated, 0) if stated else _end(last, grid)
        if end < len(last) and not stated:
            grid.notes.append(
                f"Skipped totals or notes from {grid.unit} {last.lines[end]} on; if they are "
                f"data, give {option('footer', 0)}."
            )
        yield last[:end]


def _end(block: Block, grid: Grid) -> int:
    """Where totals and notes begin."""
    end, width = len(block), len(grid.names)
    while end > max(len(block) - _LONGEST_FOOTER, 1):
        cells = block.row(end - 1)
        place, text = next((place, cell) for place, cell in enumerate(cells) if cell)
        size = sum(map(bool, cells))
        above = pc.utf8_trim_whitespace(block.columns[place][: end - 1])
        total = _TOTAL.fullmatch(text) and not mask(pc.equal(above, text)).any()
        short = block.counts[end - 1] < width
        apart = block.lines[end - 1] > block.lines[end - 2] + 1
        remark = _REMARK.match(text) and (short or 2 * size <= width)
        prose = size == 1 < width and re.search(r"[^\W\d]{2} ", text) and (short or apart)
        if not (total or remark or prose) or grid.has_known(cells):
            break
        end -= 1
    return end


def _squared(block: Block, grid: Grid) -> Block:
    """A row with too few cells, or too many, has them in columns that cannot be known."""
    width = len(grid.names)
    wrong = block.counts < width
    for column in block.columns[width:]:
        wrong |= matches(column, r"\S")
    for row in np.flatnonzero(wrong):
        raise ValueError(
            f"{grid.unit} {block.lines[row]} of {grid.source} has {block.counts[row]} cells "
            f"between {grid.separator!r}, but the table has {width} columns; mend it, or give "
            f"{option('separator', 'MARK')}, or --skip or --footer for lines around the table"
        )
    return block.fitted(width)
