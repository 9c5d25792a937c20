"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Collection
from datetime import timedelta
from typing import Any, BinaryIO

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from metaheur.checks import suggestion
from metaheur_problems.tables import limits
from metaheur_problems.tables.files.grid import Grid, text_block
from metaheur_problems.tables.names import name_key
from metaheur_problems.tables.reading import Reading, option


def workbook_grid(file: BinaryIO, source: str, reading: Reading, expected: Collection[str]) -> Grid:
    """The sheet that is named, or else the only one with a table, or with the `expected` names."""
    try:
        _check_size(file, source)
        merges = _reports_merges(file, source)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as book:
            sheet = _sheet(book, reading.sheet, expected, source, merges)
            others = len(book.sheet_names) > 1 and reading.sheet is None
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        NotImplementedError,
        UnicodeError,
    ) as error:
        hint = "; if it is an archive, unpack it" * ("detect" in str(error))
        raise ValueError(f"cannot read {source} as a workbook: {error}{hint}") from None
    limits.within(sheet.width, limits.MAX_COLUMNS, "columns", source)
    top = sheet.start[0] if sheet.start else 0
    cells: list[list[Any]] = sheet.to_python(preserve_errors=True)
    if merges:
        _spread_merged(sheet, cells, source)
    numbered = enumerate(cells, top + 1)
    kept = {n: row for n, row in numbered if n > (reading.skip or 0) and row.count("") < len(row)}
    rows, lines = list(kept.values()), list(kept)
    block = text_block([[_spelled(cell) for cell in row] for row in rows], lines)
    block.typed[:] = np.array([[type(cell) is float for cell in row] for row in rows], bool).T
    return Grid(source, iter([block]), notes=[f"Read the sheet {sheet.name!r}."] * others)


def _spread_merged(sheet: CalamineSheet, cells: list[list[Any]], source: str) -> None:
    """A cell that is merged down several rows stands for each of them."""
    (top, left), count = sheet.start or (0, 0), 0
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if first >= top and 0 <= column - left < sheet.width:
            rows = cells[first - top : last - top + 1]
            limits.within(
                count := count + len(rows), limits.MAX_SHEET_CELLS, "merged cells", source
            )
            for row in rows:
                row[column - left] = rows[0][column - left]


def _reports_merges(file: BinaryIO, source: str) -> bool:
    """calamine does not for OpenDocument, whose merged cells would pass for empty ones."""
    if not zipfile.is_zipfile(file):
        return True
    with zipfile.ZipFile(file) as archive:
        if "content.xml" not in archive.namelist():
            return True
        if re.search(rb'number-rows-spanned="(?!1")', archive.read("content.xml")):
            raise ValueError(
                f"a sheet of {source} has cells that are merged down several rows, which cannot be "
                "read from .ods; save it as .xlsx, or unmerge them"
            )
    return False


def _check_size(file: BinaryIO, source: str) -> None:
    size = packed = file.seek(0, 2)
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
    limit = min(limits.MAX_WORKBOOK_BYTES, limits.unpacked_limit(packed))
    limits.within(size, limit, "bytes when unpacked", source)


def _sheet(
    book: CalamineWorkbook, wanted: str | None, expected: Collection[str], source: str, merges: bool
) -> CalamineSheet:
    def load(name: str) -> CalamineSheet:
        sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
        if sheet.height * sheet.width > limits.MAX_SHEET_CELLS:
            raise ValueError(
                f"the sheet {name!r} of {source} spans {sheet.height:,} rows and {sheet.width:,} "
                f"columns, past the limit of {limits.MAX_SHEET_CELLS:,} cells; delete any stray "
                "cell far from the table, or save it as CSV"
            )
        return sheet

    if wanted is not None:
        known = {str(place): name for place, name in enumerate(book.sheet_names, 1)}
        known |= {name_key(name): name for name in book.sheet_names}
        if name_key(wanted) not in known:
            raise ValueError(f"unknown sheet {wanted!r}; {suggestion(wanted, book.sheet_names)}")
        return load(known[name_key(wanted)])

    keys, best = set(map(name_key, expected)), (False, False, False)
    sheets: list[CalamineSheet] = []
    for each in book.sheets_metadata:
        if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible:
            sheet = load(each.name)
            top = ({name_key(_spelled(c)) for c in row} for row in sheet.to_python(nrows=50))
            rank = any(keys <= row for row in top), sheet.height > 1, sheet.width > 1
            if rank >= best:
                best, sheets = rank, [*(sheets if rank == best else []), sheet]
    if not sheets:
        raise ValueError(f"{source} has no visible sheet; give {option('sheet', 'NAME')}")
    if len(sheets) > 1 and best[1]:
        names = ", ".join(repr(sheet.name) for sheet in sheets)
        raise ValueError(
            f"{source} has tables on the sheets {names}; give {option('sheet', 'NAME')}"
        )
    return sheets[0]


def _spelled(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, timedelta):  # As the sheet shows it, and not as "1 day, 4:00:00".
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.value if isinstance(cell, CellError) else str(cell)
