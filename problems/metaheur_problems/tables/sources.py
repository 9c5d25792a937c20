"""Opening a table: a file of any format, a set bundled with scikit-learn, or a DataFrame."""

import codecs
import gzip
import io
import math
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TextIO, TypeAlias, cast

import pandas as pd

from metaheur.checks import brief, suggestion
from metaheur_problems.tables.files.arff import arff_grid, is_arff
from metaheur_problems.tables.files.columnar import frame_grid, parquet_grid
from metaheur_problems.tables.files.delimited import delimited_grid
from metaheur_problems.tables.files.grid import Grid
from metaheur_problems.tables.files.rows import table_in
from metaheur_problems.tables.files.workbook import workbook_grid
from metaheur_problems.tables.limits import MAX_BYTES, MAX_RECORD, unpacked_limit, within
from metaheur_problems.tables.names import folded
from metaheur_problems.tables.options import ReadOptions, option

Data: TypeAlias = str | os.PathLike[str] | pd.DataFrame

BUNDLED = ("breast_cancer", "digits", "iris", "wine")

_HEAD, _PIECE = 200_000, 6_000_000
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHERS = ("<?xml", "<!doctype", "<html", "<table", '{"', "[{", "{\n", "[\n", "%pdf")
# Offered cp1250 or cp1257, chardet often takes them for Spanish, French and English text.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS += ["gb18030", "big5", "cp932", "cp949", *(f"cp{page}" for page in range(1251, 1257))]


@contextmanager
def open_table(
    data: Data | None,
    reading: ReadOptions,
    expected: list[str],
    *,
    whole: bool,
    categories: Collection[str] = (),
) -> Iterator[Grid]:
    """The table's names, and only its rows of data. "-" is standard input.

    Args:
        expected: names that the table should have, which help to find its sheet and header.
        whole: whether the caller will hold all of it in memory.
        categories: words that mark a row as data, however much they look like a total or a note.
    """
    if data is None:
        raise ValueError(f"this problem needs data: a file, or one of {', '.join(BUNDLED)}")
    if isinstance(data, pd.DataFrame):
        yield frame_grid(data)
    elif not isinstance(data, str | os.PathLike):
        raise TypeError(f"data must be a path, a name or a DataFrame, not {brief(data)}")
    elif data in BUNDLED and not Path(data).is_file():
        yield _bundled(str(data))
    elif data != "-" and not Path(data).expanduser().exists():
        hint = suggestion(Path(data).stem, BUNDLED)
        raise ValueError(f"there is no file or bundled set {str(data)!r}; {hint}")
    else:
        with ExitStack() as stack:
            grid = _file_grid(data, reading, expected, whole, stack)
            grid.known = {folded(each) for each in categories if any(map(str.isalpha, each))}
            yield table_in(grid, reading, expected)


def _bundled(name: str) -> Grid:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    grid = frame_grid(bunch.data.assign(**{"class": bunch.target_names[bunch.target]}))
    grid.target = "class"
    return grid


def _file_grid(
    path: str | os.PathLike[str],
    reading: ReadOptions,
    names: list[str],
    whole: bool,
    stack: ExitStack,
) -> Grid:
    """A file's first bytes give its format, since its name often does not."""
    source = "standard input" if path == "-" else str(path)
    try:
        file = sys.stdin.buffer
        if path != "-":
            file = stack.enter_context(Path(path).expanduser().open("rb"))
        if path == "-" or not file.seekable():
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(pipe, file)
        size, limit = file.seek(0, 2), MAX_BYTES if whole else math.inf
        within(size, limit, "bytes", source)
        if (head := _head(file)).startswith(_WORKBOOKS):
            return workbook_grid(file, source, reading, names)
        if head.startswith(b"PAR1\x15"):
            return parquet_grid(file, source, whole)
        if head.startswith(b"\x1f\x8b"):
            file = cast(BinaryIO, stack.enter_context(gzip.GzipFile(fileobj=file, mode="rb")))
            most = int(min(limit, unpacked_limit(size)))
            within(file.seek(most + 1), most, "bytes when unpacked", source)
            head = _head(file)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise ValueError(f"cannot read {source}: {reason}") from None

    encoding = reading.encoding or _encoding(head, source)
    pieces = _pieces(stack.enter_context(io.TextIOWrapper(file, encoding)), source)
    first = next(pieces, "")
    if first[:100].lstrip().lower().startswith(_OTHERS):
        raise ValueError(f"{source} is HTML, XML, JSON or PDF; save its table as CSV or .xlsx")
    pieces = chain([first], pieces)
    grid = arff_grid(pieces, source) if is_arff(first) else delimited_grid(pieces, source, reading)
    if not reading.encoding and not encoding.startswith("utf"):
        words = dict.fromkeys(re.findall(r"\w{0,20}[^\0-\x7f]\w{0,20}", first[: len(head)]))
        grid.notes.append(
            f"Read the text as {encoding}, as in {' '.join(list(words)[:8])!r}; if that is "
            f"garbled, give {option('encoding', 'NAME')}, such as cp1250 for Central Europe."
        )
    return grid


def _head(file: BinaryIO) -> bytes:
    """The first lines, whole, so that no letter is cut in two."""
    file.seek(0)
    head = file.read(_HEAD) + file.readline(MAX_RECORD)
    file.seek(0)
    return head


def _encoding(head: bytes, source: str) -> str:
    """ASCII is read as UTF-8, which refuses any later letter that is in another encoding."""
    import chardet

    found = chardet.detect(head, max_bytes=len(head) + 1, include_encodings=_ENCODINGS)["encoding"]
    if found is None and not head.isascii():
        raise ValueError(f"{source} is neither text, a workbook nor Parquet")
    return "utf-8" if found is None or found == "ascii" else codecs.lookup(found).name


def _pieces(text: TextIO, source: str) -> Iterator[str]:
    """The text, many whole lines at a time. Every line end becomes a line feed."""
    try:
        piece = text.read(_PIECE).removeprefix("\ufeff")
        while piece:
            rest = text.readline(MAX_RECORD + 1)
            within(len(rest), MAX_RECORD, "characters on a line", source)
            yield piece + rest
            piece = text.read(_PIECE)
    except UnicodeError as error:
        start = getattr(error, "start", 0)
        near = getattr(error, "object", b"")[max(start - 20, 0) : start + 20]
        raise ValueError(
            f"{source} is not {text.encoding} throughout, near "
            f"{near.decode(text.encoding, 'replace')!r}; give {option('encoding', 'NAME')}, such "
            "as cp1252"
        ) from None
