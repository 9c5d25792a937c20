"""Reading and writing text whose cells have a separator between them."""

import csv
import re
import string
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from statistics import mode
from typing import Any

import attrs
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from metaheur.reports.escapes import FORMULA, HARMLESS
from metaheur_problems.tables.files.grid import (
    Block,
    Grid,
    Text,
    content,
    joined,
    matches,
    text_block,
)
from metaheur_problems.tables.limits import MAX_COLUMNS, MAX_RECORD, MAX_SHEET_CELLS, within
from metaheur_problems.tables.options import ReadOptions, option

# A formula holds one of these bytes. The last begins the full-width signs in UTF-8.
_SIGNS = b"=+-@\t\r\xef"
_PLAIN = f"{string.ascii_letters}{string.digits}.,?/#+-".encode()
# Some spreadsheets split at semicolons or tabs, and would find a formula after one.
_QUOTED = '",\r\n;\t'


def delimited_grid(pieces: Iterator[str], source: str, reading: ReadOptions) -> Grid:
    """The rows of a CSV file or the like."""
    first, skipped = next(pieces, ""), reading.skip or 0
    first = "".join(first.split("\n", skipped)[skipped:])
    separator = reading.separator
    if declared := re.match(r'"?sep=(.)"?[,;\t ]*\n', first, re.IGNORECASE):  # Excel's convention.
        first, skipped, separator = first[declared.end() :], skipped + 1, separator or declared[1]
    top = first.lstrip("\n").split("\n", 200)[:200]
    lines = [line.strip(" ") for line in top if re.search(r"\w", line) and line[0] != "#"]
    separator, quote = _dialect(lines, separator, source)
    parser = _Parser(source, separator, quote, trusted=reading.separator is not None)
    return Grid(
        source, parser.blocks(chain([first], pieces), skipped + 1), "line", separator=separator
    )


def _dialect(lines: list[str], separator: str | None, source: str) -> tuple[str, str]:
    """The separator and the quote."""

    def frequent(marks: str) -> list[str]:
        return [mark for mark in marks if 3 * sum(mark in line for line in lines) > len(lines)]

    # Spaces are in all kinds of text, so they separate cells only where nothing else does.
    candidates = [separator] if separator else frequent(",;\t|") or frequent(" ") or [","]
    sample = "\n".join(lines)[:10_000].replace("\0", "")
    if len(candidates) == 1 and "'" not in sample:  # There is nothing to choose between.
        return candidates[0], '"'

    from clevercsv import Detector

    found = Detector().detect(sample.rpartition("\n")[0] or sample, delimiters=candidates)
    if len(candidates) > 1 and not (found and found.delimiter):
        raise ValueError(
            f"the cells of {source} may be separated by {' or '.join(map(repr, candidates))}; "
            f"give {option('separator', 'MARK')}"
        )
    quote = "'" if found and found.quotechar == "'" else '"'
    return (found and found.delimiter) or candidates[0], quote


@attrs.frozen
class _Parser:
    """Feeds Arrow's parser whole rows, and keeps those of another width, which it refuses."""

    source: str
    separator: str
    quote: str
    trusted: bool

    def blocks(self, pieces: Iterator[str], line: int) -> Iterator[Block]:
        text = ""
        for piece in pieces:
            text += piece
            even = self._evened(text).rstrip("\n")
            if self._inside_quotes(even):
                if len(text) - len(piece) > MAX_RECORD:
                    break
                continue
            if even:
                yield self._block(even, line)
            line, text = line + text.count("\n"), ""
        if text:
            even = self._evened(text)
            whole = pc.extract_regex(pa.array([even]), f"^(?P<rows>{self._closed()})")[0]["rows"]
            line += whole.as_py().count("\n")
            raise ValueError(f"a quote on line {line} of {self.source} is never closed")

    def _evened(self, text: str) -> str:
        """The text without the spaces that would pass for cells, or hide a cell's first quote."""
        mark, quote = re.escape(self.separator), self.quote
        if self.separator == " ":
            runs = rf"({quote}[^{quote}\n]*{quote})|^[ \t]+|[ \t]+$|[ \t]+(?=[ \t])"
            return re.sub(runs, r"\1", text.replace("\t", " "), flags=re.MULTILINE)
        if quote in text and f" {quote}" in text:
            return re.sub(
                rf"{mark} +{quote}(?=[^{quote}{mark}\n])", lambda _: self.separator + quote, text
            )
        return text

    def _closed(self) -> str:
        """A pattern for any number of whole cells."""
        q, ends = self.quote, rf"\x{ord(self.separator):02x}\n"
        return rf"(?:(?:{q}(?:[^{q}]|{q}{q})*{q})?(?:[^{q}{ends}][^{ends}]*)?[{ends}])*"

    def _inside_quotes(self, text: str) -> bool:
        return self.quote in text and not matches(pa.array([text + "\n"]), f"^{self._closed()}$")[0]

    def _split(self, rows: list[str]) -> list[list[str]]:
        try:
            return [
                next(csv.reader([row], delimiter=self.separator, quotechar=self.quote))
                for row in rows
            ]
        except csv.Error as error:
            raise ValueError(f"cannot read {self.source}: {error}") from None

    def _block(self, text: str, line: int) -> Block:
        top = [row for row in text[: MAX_RECORD // 10].split("\n", 20)[:20] if row]
        unquoted = (re.sub(f"{self.quote}.*?{self.quote}", "", row) for row in reversed(top))
        width = mode([*(row.count(self.separator) + 1 for row in unquoted), 1])
        within(width, MAX_COLUMNS, "columns", self.source)
        count = text.count("\n") + 1
        within(count * width, MAX_SHEET_CELLS, "cells in rows that are mostly blank", self.source)
        odd: dict[int, str] = {}

        def set_aside(row: Any) -> str:
            odd[row.number - 1] = row.text
            return "skip"

        names, encoded = [str(place) for place in range(width)], f"{text}\n".encode()
        table = pyarrow.csv.read_csv(
            pa.BufferReader(encoded),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(encoded) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                quote_char=self.quote,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )
        places = np.delete(np.arange(len(table) + len(odd)), list(odd))
        columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
        block = Block(
            columns, places + line, np.full(len(table), width), np.zeros((width, len(table)), bool)
        )
        if odd:
            rows = self._split(list(odd.values()))
            widest = max(map(len, rows))
            within(widest, min(MAX_COLUMNS, MAX_SHEET_CELLS // count), "columns", self.source)
            block = joined([block, text_block(rows, np.array(list(odd)) + line)])
            block = block[np.argsort(block.lines)]
        return block if len(block) == count else self._renumbered(block, width)

    def _renumbered(self, block: Block, width: int) -> Block:
        """Allow for cells of several lines, which may be rows between two stray quotes."""
        breaks = np.array([pc.count_substring(column, "\n") for column in block.columns])
        added = breaks.sum(axis=0)
        block = attrs.evolve(block, lines=block.lines + added.cumsum() - added)
        for place in np.flatnonzero(breaks.any(axis=1) & (not self.trusted)):
            marks = np.asarray(pc.count_substring(block.columns[place], self.separator))
            for line in block.lines[(marks > 0) & (marks == breaks[place] * (width - 1))]:
                raise ValueError(
                    f"a quote on line {line} of {self.source} swallows the rows below it; if they "
                    f"are one cell, give {option('separator', repr(self.separator))}"
                )
        return block


def csv_lines(columns: Sequence[Text]) -> bytes:
    """The rows in UTF-8, with no formulas. Arrow's writer would quote every cell, numbers too."""
    *others, last = map(_cells, columns)
    return content(pc.binary_join_element_wise(*others, _around("", last, "\n"), ","))


def _cells(text: Text) -> Text:
    if pa.types.is_dictionary(text.type):
        return _cells(text.dictionary).take(text.indices)
    held = content(text)
    if _may_hold_formula(text, held):
        risky = pc.match_substring_regex(text, FORMULA)
        if risky.true_count:
            risky = pc.and_not(risky, pc.match_substring_regex(text, HARMLESS))
            text = pc.if_else(risky, _around("'", text, ""), text)
    if b"," in held and not held.translate(None, b"0123456789.,-"):
        return _around('"', text, '"')  # Decimal commas, in nearly every cell.
    if any(mark in held for mark in _QUOTED.encode()):
        quoted = _around('"', pc.replace_substring(text, '"', '""'), '"')
        return pc.if_else(pc.match_substring_regex(text, f"[{_QUOTED}]"), quoted, text)
    return text


def _may_hold_formula(text: Text, held: bytes) -> bool:
    """Rules out most columns, and those of negative numbers, far sooner than the patterns do."""
    if not any(sign in held for sign in _SIGNS):
        return False
    if held.translate(None, _PLAIN) or pc.starts_with(text, "+").true_count:
        return True
    negative = text.filter(pc.starts_with(text, "-"))
    rest = content(negative).translate(None, b"0123456789.,")
    if rest == b"-" * len(negative):
        return False
    if not rest.translate(None, b"eE+-"):
        with suppress(pa.ArrowInvalid):
            negative.cast(pa.float64())
            return False
    return True


def _around(before: str, text: Text, after: str) -> Text:
    return pc.binary_join_element_wise(before, text, after, "")
