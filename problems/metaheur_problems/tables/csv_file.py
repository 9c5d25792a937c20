"""The cells of a CSV file."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from metaheur.checks import integer

MAX_CHARACTERS = 1_000_000_000
MAX_COLUMNS = 10_000


def read_cells(path: Path) -> pd.DataFrame:
    """The cells as text, under the names of the first line, and indexed by line number."""
    lines = dict(_records(_text(path), path))
    if len(lines) < 2:
        raise ValueError(f"{path} needs a line of column names, and rows below it")
    cells = pd.DataFrame(list(lines.values()), pd.Index(list(lines), name="line"), dtype=object)
    names = pd.Index([" ".join(name.split()) for name in cells.iloc[0]])
    for name in names[names.duplicated() & names.str.fullmatch(r"-?[\d.]+")]:
        raise ValueError(f"{path} has {name} twice on its first line, which must name the columns")
    # pandas and R write row numbers in a first column with no name.
    for place in (names[1:] == "").nonzero()[0] + 1:
        if (cells[place] != "").any():
            raise ValueError(f"column {place + 1} of {path} has no name on the first line")
    return cells.iloc[1:].set_axis(names, axis=1).loc[:, names != ""]


def _text(path: Path) -> str:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(
            path, "rt", encoding="utf-8-sig"
        ) as file:
            text: str = file.read(MAX_CHARACTERS + 1)
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from None
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"cannot read {path}: {error}") from None
    integer(f"the number of characters in {path}", len(text), 0, MAX_CHARACTERS)
    return text


def _records(text: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line on which it begins."""
    sample = "\n".join(text[:65_536].strip().split("\n")[:20])
    try:
        separator = csv.Sniffer().sniff(sample, ",;\t|").delimiter
    except csv.Error:
        separator = ","
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line, width = 1, 0
    try:
        for row in reader:
            joined = "".join(row)
            if joined.strip():
                width = width or integer(
                    f"the number of columns in {path}", len(row), 1, MAX_COLUMNS
                )
                if reader.line_num > line and joined.count(separator) >= max(width - 1, 1):
                    raise ValueError(f"a quote on line {line} of {path} swallows the rows below it")
                if len(row) != width:
                    raise ValueError(
                        f"line {line} of {path} has {len(row)} cells between {separator!r}, but "
                        f"the first line, which must name the columns, has {width}"
                    )
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"cannot read line {line} of {path}: {error}") from None
