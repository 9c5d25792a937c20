"""What every format is read into: cells as text, with where they came from."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import attrs
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metaheur.arrays import Floats, Integers, Mask
from metaheur_problems.tables.names import folded

Text: TypeAlias = Any
"""An Arrow array of strings. Arrow has no type stubs."""

NA_CODES = "NA", "Na", "NAN", "Nan"
"""Empty, or in a kept column of text: North America, Namibia, sodium or a name."""
ERRORS = ("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!")
_ABSENT = ("", "?", "na", "n/a", "#n/a", "nan", "null", "<na>", *ERRORS, "<null>", "\\n", '""')
_VISIBLE = bytes(range(33, 127))
_SAMPLE = 2000
_ZERO = pa.scalar(0, pa.int32())


def mask(flags: Any) -> Mask:
    """Arrow's booleans as NumPy's, with false for null."""
    flags = flags.fill_null(False) if flags.null_count else flags
    return np.asarray(flags.to_numpy(zero_copy_only=False))


def matches(text: Text, pattern: str) -> Mask:
    """Which cells hold a regular expression, in RE2's syntax."""
    return mask(pc.match_substring_regex(text, pattern))


def content(text: Text) -> bytes:
    """The cells' bytes end to end, for ruling a character out at little cost."""
    _, offsets, data = text.buffers()
    if not data:
        return b""
    start, end = np.frombuffer(offsets, np.int32)[[text.offset, text.offset + len(text)]]
    return bytes(memoryview(data)[start:end])


def filled(text: Text, missing: Collection[str], known: Collection[str] = ()) -> Text:
    """The cells trimmed, with null for those that say that there is no value, unless `known`."""
    # Most columns are plain numbers, and each pass that they are spared counts in a large file.
    others = content(text).translate(None, b"0123456789.,-+e")
    if others.translate(None, _VISIBLE):
        text = pc.utf8_trim(pc.utf8_trim_whitespace(text), "\0\u200b\ufeff")
    if others or missing:
        lower = pc.ascii_lower(text) if others.isascii() else pc.utf8_lower(text)
        absent = pc.is_in(lower, pa.array([*_ABSENT, *(word.lower() for word in missing)]))
    else:
        absent = pc.equal(pc.binary_length(text), _ZERO)
    if known and absent.true_count:
        absent = pc.and_not(absent, pc.is_in(text, pa.array(known)))
    return pc.if_else(absent, None, text) if absent.true_count else text


@attrs.frozen(eq=False, slots=False)
class Cells:
    """Some rows of one column, as `filled` gives them."""

    name: str
    text: Text
    typed: Mask
    lines: Integers
    unit: str

    @cached_property
    def sample(self) -> Text:
        """Cells that are not empty, from all along the column."""
        known = self.text.drop_null() if self.text.null_count else self.text
        if len(known) <= _SAMPLE:
            return known
        return known.take(np.linspace(0, len(known) - 1, _SAMPLE, dtype=int))

    @cached_property
    def plain_numbers(self) -> Floats | None:
        """The cells as floats, if all are as plain as 1.5 or -2e3. Most columns are."""
        try:
            # Arrow goes on after a cell fails, and slowly, so a few are tried first.
            self.text[:16].cast(pa.float64())
            return np.asarray(self.text.cast(pa.float64()).to_numpy(zero_copy_only=False))
        except pa.ArrowInvalid:
            return None

    def at(self, row: int) -> str:
        """A cell and its place, for a message."""
        return f"{self.unit} {self.lines[row]} has {self.text[row].as_py()[:60]!r}"


@attrs.frozen(eq=False)
class Block:
    """Some rows, as they were written.

    Attributes:
        lines: the number of the line, or of the sheet's row, on which each begins.
        counts: how many cells each had, before short rows were padded.
        typed: of shape `(columns, rows)`; true where the file stores a value rather than its
            spelling, so that 1.234 is not in doubt and the category "NA" is not missing.
    """

    columns: list[Text]
    lines: Integers
    counts: Integers
    typed: Mask

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | Mask | Integers) -> "Block":
        if isinstance(rows, slice):
            columns = [column[rows] for column in self.columns]
            if rows.start:  # In some releases, Arrow's if_else garbles text that has an offset.
                columns = [pa.concat_arrays([column]) for column in columns]
        else:
            places = pa.array(np.arange(len(self))[rows])
            columns = [column.take(places) for column in self.columns]
        return Block(columns, self.lines[rows], self.counts[rows], self.typed[:, rows])

    def row(self, place: int) -> list[str]:
        """One row's cells, trimmed."""
        return [column[place].as_py().strip() for column in self.columns]

    def fitted(self, width: int) -> "Block":
        """The same rows, cut or padded to a width."""
        more = max(width - len(self.columns), 0)
        columns = self.columns[:width] + [pa.repeat("", len(self))] * more
        typed = np.vstack((self.typed[:width], np.zeros((more, len(self)), bool)))
        return Block(columns, self.lines, self.counts, typed)

    def equal(self, cells: Sequence[str]) -> Mask:
        """Which rows have just these cells."""
        same = np.ones(len(self), dtype=bool)
        for column, cell in zip(self.columns, cells, strict=False):
            if same.any():
                rest = pc.utf8_trim_whitespace(column if same.all() else column.filter(same))
                same[same] = mask(pc.equal(pc.utf8_ltrim(rest, "\ufeff\0\x1a"), cell))
        return same

    def without(self, rows: Mask) -> "Block":
        """The other rows."""
        return self[~rows] if rows.any() else self


def text_block(rows: Sequence[Sequence[str]], lines: Sequence[int] | Integers) -> Block:
    """A block of rows that may differ in length."""
    counts = np.array([len(row) for row in rows], dtype=np.int64)
    width = int(counts.max(initial=0))
    padded = ([*row, *[""] * (width - len(row))] for row in rows)
    columns = [pa.array(column, pa.string()) for column in zip(*padded, strict=True)]
    return Block(columns, np.asarray(lines), counts, np.zeros((width, len(rows)), bool))


def joined(blocks: Sequence[Block]) -> Block:
    """One block after another."""
    if len(blocks) == 1:
        return blocks[0]
    width = max(len(block.columns) for block in blocks)
    blocks = [block.fitted(width) for block in blocks]
    return Block(
        [pa.concat_arrays(each) for each in zip(*(b.columns for b in blocks), strict=True)],
        np.concatenate([block.lines for block in blocks]),
        np.concatenate([block.counts for block in blocks]),
        np.hstack([block.typed for block in blocks]),
    )


@attrs.define(eq=False)
class Grid:
    """A file's rows, which can be gone through once.

    Attributes:
        source: what messages call the file.
        unit: what they call a row's number.
        names: the columns' names, once they are known. Some formats declare them.
        headed: whether the file names its columns.
        categorical: the columns that the file declares as categories.
        declared: the values that it lists for them, none of which means an empty cell.
        target: the column that it declares as the label.
        unused: the columns that it declares not to be inputs.
        known: the categories that a model has, as `folded` gives them.
        notes: sentences about what was decided or dropped. They grow as the blocks are read.
    """

    source: str
    blocks: Iterator[Block]
    unit: str = "row"
    names: list[str] = attrs.Factory(list)
    headed: bool = True
    categorical: set[str] = attrs.Factory(set)
    declared: dict[str, list[str]] = attrs.Factory(dict)
    target: str | None = None
    separator: str | None = None
    unused: set[str] = attrs.Factory(set)
    known: set[str] = attrs.Factory(set)
    notes: list[str] = attrs.Factory(list)

    def name(self, place: int) -> str:
        """A column's name, or its position if it has none."""
        return self.names[place] or f"column {place + 1}"

    def has_known(self, cells: Sequence[str]) -> bool:
        """Whether a row holds one of the `known` categories, and so is data."""
        return not self.known.isdisjoint(map(folded, cells))

    def cells(
        self, block: Block, place: int, missing: Collection[str], known: Collection[str] = ()
    ) -> Cells:
        """One column of a block."""
        written, typed = block.columns[place], block.typed[place]
        declared, stated = self.declared.get(self.name(place), ()), {*map(str.lower, missing)}
        text = filled(written, missing, [*known, *(v for v in declared if v.lower() not in stated)])
        if text.null_count and typed.any():
            blank = pc.is_in(written, pa.array(["", *missing]))
            text = pc.if_else(typed & ~mask(blank), written, text)
        return Cells(self.name(place), text, typed, block.lines, self.unit)
