"""Finding where a table begins, and whether its first row names the columns."""

import re
from collections.abc import Collection
from functools import cache

import numpy as np
import pyarrow as pa

from metaheur.arrays import Mask
from metaheur_problems.tables.files.grid import Block, Grid, filled, mask, matches
from metaheur_problems.tables.names import name_key, tidy
from metaheur_problems.tables.numerals import are_numbers
from metaheur_problems.tables.options import ReadOptions, option

_SAMPLE_ROWS, _SAMPLE_CELLS = 300, 30_000
_MOST_ABOVE = 100
_RULE = re.compile(r"[-+=: ]*(---|===)[-+=: ]*")
_DATE_OR_TIME = r"^\d+[-/.:]\d[\d\s,./:-]*$"


class _Sample:
    """The first rows, as arrays of shape `(rows, columns)`."""

    def __init__(self, block: Block, missing: Collection[str]) -> None:
        width = len(block.columns)
        block = block[: min(_SAMPLE_ROWS, _SAMPLE_CELLS // width)]
        written = pa.concat_arrays(block.columns)
        text = filled(written, missing)
        self.cells = text.fill_null("").to_numpy(zero_copy_only=False).reshape(width, -1).T
        self.sizes = matches(written, r"\S").reshape(width, -1).sum(axis=0)
        self.numbers = (are_numbers(text) | matches(text, _DATE_OR_TIME)).reshape(width, -1).T
        self.words = mask(text.is_valid()).reshape(width, -1).T & ~self.numbers

    def below(self, row: int) -> Mask:
        """The rows under one. If it may be names over numbers, its repeats do not count."""
        under = np.arange(len(self.cells)) > row
        if self.numbers.any() and not self.numbers[row].any():
            under &= (self.cells != self.cells[row]).any(axis=1)
        return under

    def votes(self, row: int) -> tuple[int, int, int]:
        """How many of a row's cells are words above numbers, new categories, and like data."""
        below = self.below(row)
        numeric = self.numbers[below].sum(axis=0) > self.words[below].sum(axis=0)
        seen = (self.cells[below] == self.cells[row]).any(axis=0)
        strange = self.words[row] & ~seen
        new = sum(2 * len(set(c)) <= len(c) for c in self.cells[:, strange & ~numeric][below].T)
        like_data = (self.numbers[row] & numeric) | (self.words[row] & seen & ~numeric)
        return (strange & numeric).sum(), new, like_data.sum()

    def naming(self, expected: Collection[str], rows: int) -> int | None:
        """The fullest of the first rows that has all these names. A number may be a position."""
        keys = set(map(name_key, expected))
        width, key = self.cells.shape[1], cache(name_key)
        if len(keys) < 2 and all(re.fullmatch(r"-?\d+", k) and abs(int(k)) <= width for k in keys):
            return None
        # Numbers can be names only where nothing as full is above them.
        first = int((self.sizes >= np.median(self.sizes)).argmax())
        found = [
            row
            for row, cells in enumerate(self.cells[:rows])
            if (row in (0, first) or not keys.isdisjoint(map(key, cells[~self.numbers[row]])))
            and keys <= set(map(key, cells))
        ]
        # A label that was given in place of the target's name is in many rows of data.
        found = [row for row in found if len(found) == 1 or not self.numbers[row].any()]
        return max(found, key=self.sizes.item, default=None)


def read_header(
    grid: Grid, block: Block, reading: ReadOptions, expected: Collection[str]
) -> tuple[list[str], Block]:
    """Name the grid's columns from its first block. Returns the header as written, and the data."""
    sample = _Sample(block, reading.missing)
    may_skip = _MOST_ABOVE if reading.skip is None else 1
    start = None if reading.header is False else sample.naming(expected, may_skip)
    headed = True if start is not None else reading.header
    if start is None:
        start = 0 if reading.skip is not None else _first_full_row(sample)
    if headed is None:
        headed = _is_header(sample, start)
    where = f"{grid.unit} {block.lines[start]} of {grid.source}"
    if headed is None:
        raise ValueError(
            f"{where} may be names or data; give {option('header', 'true')} or --no-header"
        )
    # Titles are few and short. Anything more may be data, which must not be lost.
    if (sample.sizes[:start] >= max(sample.sizes[start], 3)).sum() > 1:
        raise ValueError(
            f"the names seem to be on {where}, with other rows above them; to leave those out, "
            f"give {option('skip', block.lines[start] - 1)}"
        )
    if start:
        grid.notes.append(f"Skipped what is above {grid.unit} {block.lines[start]}.")
    cells = block.row(start)[: block.counts[start]]
    # Separators at the ends of lines make no column.
    while len(cells) > 1 and not matches(block.columns[len(cells) - 1][start:], r"\S").any():
        cells.pop()
    grid.headed, grid.names = headed, [tidy(cell) if headed else "" for cell in cells]
    if len(cells) == 1 and re.search(r"\w[,;\t|]\w", grid.names[0]):
        raise ValueError(
            f"each {grid.unit} of {grid.source} is one cell, as {grid.names[0][:60]!r} is; "
            f"split it into columns, or give {option('separator', 'MARK')}"
        )
    if not headed:
        return [], block[start:]
    if (data := start + 1) < len(sample.cells) and _is_subheading(sample, data, grid, reading):
        grid.notes.append(
            f"Skipped {grid.unit} {block.lines[data]}, which is a rule or units; if it is data, "
            f"give {option('skip', 0)}."
        )
        data += 1
    return cells, block[data:]


def _is_subheading(sample: _Sample, row: int, grid: Grid, reading: ReadOptions) -> bool:
    """Whether the row under the names is a rule, or units."""
    words, _, like_data = sample.votes(row)
    units = words > 1 or words == sample.sizes[row] < sample.sizes[row - 1]
    data = like_data or reading.skip == 0 or grid.has_known(sample.cells[row].tolist())
    return bool(_RULE.fullmatch("".join(sample.cells[row])) or (units and not data))


def _first_full_row(sample: _Sample) -> int:
    """The first row that is not a title, a comment or a row of group names."""
    usual = np.median(sample.sizes)
    for row, cells in enumerate(sample.cells[: min(_MOST_ABOVE, len(sample.cells) - 1)]):
        short = sample.sizes[row] < usual
        lone = sample.sizes[row] == 1 and sample.words[row, 0]
        above_names = short and sample.sizes[row + 1] >= usual and _is_header(sample, row + 1)
        remark = cells[0].startswith("#") or cells[0].endswith(":")
        if not (short and (lone or remark or above_names or not sample.votes(row)[2])):
            return row
        if sample.words[row].sum() >= max(usual - 1, 2) and not (remark or above_names):
            return row  # Names, with none over the row numbers.
    return 0


def _is_header(sample: _Sample, row: int) -> bool | None:
    """None if the row is like both."""
    cells = sample.cells[row, int(not sample.cells[row, 0]) :].tolist()
    if len(cells) > 2 and cells == list(map(str, range(len(cells)))):  # pandas' own names.
        return True
    if not sample.below(row).any():
        return not sample.numbers[row].any()
    words, new, like_data = sample.votes(row)
    if not like_data or (words and not sample.numbers[row].any()):
        return True
    return False if not words and like_data > 4 * new else None
