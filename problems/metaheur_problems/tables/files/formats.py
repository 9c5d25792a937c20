"""Opening a file of any format. Its first bytes say which, since its name often does not."""

import gzip
import math
import shutil
import sys
import tempfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

from metaheur.files import FilePath
from metaheur_problems.tables.files.arff import arff_grid, is_arff
from metaheur_problems.tables.files.columnar import parquet_grid
from metaheur_problems.tables.files.decoding import encoding_of, foreign_words, pieces
from metaheur_problems.tables.files.delimited import delimited_grid
from metaheur_problems.tables.files.grid import Grid
from metaheur_problems.tables.files.rows import table_in
from metaheur_problems.tables.files.workbook import workbook_grid
from metaheur_problems.tables.limits import MAX_BYTES, within
from metaheur_problems.tables.names import folded
from metaheur_problems.tables.reading import Reading

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHERS = ("<?xml", "<!doctype", "<html", "<table", '{"', "[{", "{\n", "[\n", "%pdf")


@contextmanager
def opened(
    path: FilePath,
    reading: Reading,
    expected: Collection[str],
    *,
    whole: bool,
    likely_encoding: str | None = None,
    categories: Collection[str] = (),
) -> Iterator[Grid]:
    """The table in a file, or on standard input for "-": its names, and only its rows of data.

    Args:
        expected: names that the table should have, which help to find its sheet and header.
        whole: whether the caller will hold all of it in memory.
        likely_encoding: the code page to prefer where several fit.
        categories: words that mark a row as data, however much it looks like a total or a note.
    """
    source = "standard input" if path == "-" else str(path)
    with ExitStack() as stack:
        file = sys.stdin.buffer if path == "-" else stack.enter_context(_open(path))
        if path == "-" or not file.seekable():
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, file)
        size, limit = file.seek(0, 2), MAX_BYTES if whole else math.inf
        within(size, limit, "bytes", source)
        if _head(file).startswith(_WORKBOOKS):
            grid = workbook_grid(file, source, reading, expected)
        elif _head(file).startswith(b"PAR1\x15"):
            grid = parquet_grid(file, source, whole)
        else:
            if _head(file).startswith(b"\x1f\x8b"):
                file = cast(BinaryIO, stack.enter_context(gzip.GzipFile(fileobj=file, mode="rb")))
            try:
                words = foreign_words(file, size, limit, source)
            except (OSError, EOFError, zlib.error) as error:
                raise ValueError(f"cannot read {source}: {error}") from None
            encoding, notes = (
                (reading.encoding, [])
                if reading.encoding
                else encoding_of(_head(file), words, likely_encoding, source)
            )
            text = stack.enter_context(closing(pieces(file, encoding, source)))
            grid = _text_grid(text, source, reading)
            grid.notes += notes
            grid.encoding = None if encoding.lower().startswith("utf") else encoding
        grid.known = {folded(each) for each in categories if any(map(str.isalpha, each))}
        yield table_in(grid, reading, expected)


def _open(path: FilePath) -> BinaryIO:
    try:
        return Path(path).expanduser().open("rb")
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None


def _head(file: BinaryIO) -> bytes:
    file.seek(0)
    head = file.read(4096)
    file.seek(0)
    return head


def _text_grid(text: Iterator[str], source: str, reading: Reading) -> Grid:
    first = next(text, "")
    if first[:100].lstrip().lower().startswith(_OTHERS):
        raise ValueError(f"{source} is HTML, XML, JSON or PDF; save its table as CSV or .xlsx")
    return (arff_grid if is_arff(first) else delimited_grid)(chain([first], text), source, reading)
