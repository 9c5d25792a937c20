"""Telling a table's rows from what people put above, among and under them."""

import re
from collections.abc import Collection, Iterator
from itertools import chain

import attrs
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metaheur.arrays import Floats, Integers, Mask
from metaheur_problems.tables.files.grid import Block, Grid, joined, mask, matches
from metaheur_problems.tables.files.header import read_header
from metaheur_problems.tables.limits import MAX_COLUMNS, within
from metaheur_problems.tables.numerals import Numerals
from metaheur_problems.tables.options import ReadOptions, option

_LONGEST_FOOTER = _MOST_SUMMED = 30
_CONVINCING = 4  # So many additions seldom give a later row's number by chance.
_TOTAL = re.compile(
    r"(grand )?(totals?|totale|totaal|sum|summe|gesamt|suma|average|mean|median|count):?", re.I
)
_REMARK = re.compile(
    r"#(?!\d)|[*`]|(sources?|notes?)\b|[^\d:]+:( |$)|\(?\d+ (rows?|records?)\b", re.I
)


def table_in(grid: Grid, reading: ReadOptions, expected: Collection[str]) -> Grid:
    """The grid with its names, and with blocks that hold only data and are as wide as the names."""
    blocks, blanks = grid.blocks, list[Integers]()
    declared = bool(grid.names)  # Such formats hold only data, in which an empty row is a row.
    if not declared:
        blocks = _without_blanks(blocks, blanks)
        if (first := next(blocks, None)) is None:
            raise ValueError(f"{grid.source} is empty")
        header, data = read_header(grid, first, reading, expected)
        blocks = _without_asides(chain([data], blocks), header, grid)
    if reading.footer or (reading.footer is None and not declared):
        blocks = _without_footer(blocks, reading.footer, grid)
    within(len(grid.names), MAX_COLUMNS, "columns", grid.source)
    blocks = (_squared(block, grid) for block in blocks if len(block))
    if not declared and reading.footer != 0:
        blocks = _without_sums(blocks, grid, reading)
    return attrs.evolve(grid, blocks=_noting_gaps(blocks, blanks, grid))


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
        if worded:
            aside |= block.equal(header)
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


def _without_sums(blocks: Iterator[Block], grid: Grid, reading: ReadOptions) -> Iterator[Block]:
    """Drop totals and subtotals by their arithmetic, or refuse them if they may be chance."""
    if (block := next(blocks, None)) is None:
        return
    tops = pa.concat_arrays([text[:50] for text in block.columns])
    places = np.flatnonzero(matches(tops, r"^\W*\d").reshape(len(block.columns), -1).any(axis=1))
    cells = [grid.cells(block, place, reading.missing) for place in places[-_MOST_SUMMED:]]
    numerals = Numerals(reading.decimal, grid.separator, reading.missing)
    values = np.reshape(list(map(numerals.likely, cells)), (-1, len(block))).T
    rows, evidence = _sums(values)
    if evidence < _CONVINCING:  # A pivot table puts each subtotal above its rows.
        rows, evidence = _sums(values[::-1])
        rows = [len(block) - 1 - row for row in reversed(rows)]
    if evidence >= _CONVINCING:
        first, *others = block.lines[rows[:6]]
        found = f"{grid.unit} {first} holds the sums of other rows"
        if others:
            found += f", as do {len(rows) - 1:,} more, such as {', '.join(map(str, others))}"
        keep = f"to keep such rows, give {option('footer', 0)}"
        if evidence < 2 * _CONVINCING or next(blocks, None):
            fix = "give --footer 1" if rows == [len(block) - 1] else "delete them"
            raise ValueError(f"in {grid.source}, {found}; {fix}, or {keep}")
        grid.notes.append(f"Skipped {len(rows):,} row(s): {found}; {keep}.")
        block = block.without(np.isin(np.arange(len(block)), rows))
    yield block
    yield from blocks


def _sums(values: Floats) -> tuple[list[int], int]:
    """The rows that add up the groups above them, and how many additions bear that out.

    The groups follow one another from the first row, to the last or, on good evidence, halfway.
    """
    rows, subtotals = list[int](), list[int]()
    start = evidence = 0
    while start < len(values) and len(rows) <= 10 + evidence:
        above = np.nancumsum(values[subtotals[:-1000:-1]], axis=0)
        if _repeats(values[start], above).any():  # The total of the last few subtotals.
            rows.append(start)
        elif found := _subtotal(values[start:]):
            start, evidence = start + found[0], evidence + found[1]
            rows.append(start)
            subtotals.append(start)
        else:
            break
        start += 1
    needed = len(values) / 2 if evidence >= 2 * _CONVINCING else len(values)
    return (rows, evidence) if start >= needed else ([], 0)


def _subtotal(values: Floats) -> tuple[int, int] | None:
    """The likeliest row in which most numbers are the sums of all above, and the evidence."""
    for size in 200, 5000, len(values):  # Most groups are short.
        above, last = np.where(np.isnan(values[:size]), 0, values[:size])[:-1], values[1:size]
        sums = above.cumsum(axis=0)
        equal = _close(last, sums) & (sums != 0)
        if len(rows := np.unique(np.nonzero(equal)[0])):  # Seldom, so the rest looks only at these.
            above, equal = above[: rows[-1] + 1], equal[rows]
            additions = (above != 0).cumsum(axis=0)[rows] - 1
            # Numbers of both signs come back to any value sooner or later.
            telling = equal & (2 * np.abs(sums[rows]) > np.abs(above).cumsum(axis=0)[rows])
            evidence = np.where(telling, np.minimum(additions, _CONVINCING), 0)
            votes = equal.sum(axis=1) + (evidence == _CONVINCING).sum(axis=1)
            evidence = evidence.sum(axis=1) * (2 * votes > (np.abs(last[rows]) > 0).sum(axis=1))
            if evidence.any():
                return int(rows[evidence.argmax()]) + 1, int(evidence.max())
        if len(last) and _repeats(last[0], above[:1]).any():  # A group of one row.
            return 1, 0
        if size >= len(values):
            break
    return None


def _repeats(row: Floats, others: Floats) -> Mask:
    """Which of the other rows have every number that this one has."""
    stated = ~np.isnan(row)
    return np.asarray(_close(row, others)[:, stated].all(axis=1) & stated.any())


def _close(stated: Floats, sums: Floats) -> Mask:
    """A sheet adds up its numbers before it rounds them."""
    return np.abs(stated - sums) <= 1e-3 * np.abs(sums)
