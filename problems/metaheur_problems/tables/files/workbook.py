"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Collection
from datetime import timedelta
from typing import IO, Any, BinaryIO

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
from metaheur_problems.tables.options import ReadOptions, option

_XLSX_CELL = re.compile(rb"""<(?:\w+:)?c\b[^>]*?\sr=["']([A-Z]+)(\d+)[^>]*+(?<!/)><(?!/)""")
_XLS_DIMENSIONS = re.compile(rb"\0\x02\x0e\0..\0\0(..[\0\1]\0).\0(.[\0\1])\0\0", re.DOTALL)


def workbook_grid(
    file: BinaryIO, source: str, reading: ReadOptions, expected: Collection[str]
) -> Grid:
    """The sheet that is named, or else the only one with a table, or with the `expected` names."""
    try:
        most, merges = _inspect(file, source)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as book:
            sheet = _sheet(book, reading.sheet, expected, source, most, merges)
            others = len(book.sheet_names) > 1 and reading.sheet is None
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        NotImplementedError,
        UnicodeError,
    ) as error:
        hint = "; if it is an archive, unpack it" if "detect" in str(error) else ""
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
    return Grid(source, iter([block]), notes=[f"Read the sheet {sheet.name!r}."] if others else [])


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


def _inspect(file: BinaryIO, source: str) -> tuple[int, bool]:
    """Refuse what calamine must not load: it allots memory to a sheet's whole rectangle.

    Returns the cells that a sheet may span, and whether calamine reports the merged ones.
    """
    size = packed = file.seek(0, 2)
    archive = zipfile.ZipFile(file) if zipfile.is_zipfile(file) else None
    if archive:
        size = sum(member.file_size for member in archive.infolist())
    limit = min(limits.MAX_WORKBOOK_BYTES, limits.unpacked_limit(packed))
    limits.within(size, limit, "bytes when unpacked", source)
    # A filled cell takes several bytes, so a sheet with more cells than bytes is mostly empty.
    most = min(limits.MAX_SHEET_CELLS, max(limits.ALWAYS_SPANNED, size))
    if not archive:
        file.seek(0)
        for found in _XLS_DIMENSIONS.finditer(file.read()):
            height, width = (int.from_bytes(each, "little") for each in found.groups())
            _check_span(height, width, most, source)
        return most, True
    for name in archive.namelist():
        if name == "content.xml":
            for table in re.split(rb"<table:table\s", archive.read(name)):
                _check_span(*_ods_span(table, source), most, source)
        elif re.search(r"worksheets/[^/]*\.xml$", name):
            with archive.open(name) as member:
                _check_span(*_xlsx_span(member), most, source)
    return most, "content.xml" not in archive.namelist()


def _xlsx_span(xml: IO[bytes]) -> tuple[int, int]:
    """The last filled row and column. The sheet's own <dimension> counts formatted cells too."""
    height, letters, rest = 0, {b""}, b""
    while piece := xml.read(1 << 22):
        if cells := _XLSX_CELL.findall(rest + piece):
            height = max(height, *(int(row) for _, row in cells))
            letters |= {column for column, _ in cells}
        rest = piece[-500:]
    last = max(letters, key=lambda column: (len(column), column))
    return height, sum((letter - 64) * 26**place for place, letter in enumerate(last[::-1]))


def _ods_span(table: bytes, source: str) -> tuple[int, int]:
    """The last filled row and column."""

    def repeats(xml: bytes, what: bytes) -> int:
        return sum(int(n) - 1 for n in re.findall(rb'number-%b-repeated="(\d+)' % what, xml))

    if re.search(rb'number-rows-spanned="(?!1")', table):  # They would pass for empty cells.
        raise ValueError(
            f"a sheet of {source} has cells that are merged down several rows, which cannot be "
            "read from .ods; save it as .xlsx, or unmerge them"
        )
    rows = height = width = 0
    for row in re.split(rb"<table:table-row[\s>]", table)[1:]:
        rows += 1 + repeats(row, b"rows")
        if (last := row.rfind(b"office:value-type")) >= 0:
            cells = row[: row.find(b">", last)]
            height = rows
            width = max(width, cells.count(b"<table:table-cell") + repeats(cells, b"columns"))
    return height, width


def _check_span(height: int, width: int, most: int, source: str) -> None:
    if height * width > most:
        raise ValueError(
            f"a sheet of {source} reaches row {height:,} and column {width:,}, past its limit of "
            f"{most:,} cells; delete any stray cell far from the table, or save it as CSV"
        )


def _sheet(
    book: CalamineWorkbook,
    wanted: str | None,
    expected: Collection[str],
    source: str,
    most: int,
    merges: bool,
) -> CalamineSheet:
    def load(name: str) -> CalamineSheet:
        sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
        _check_span(sheet.height, sheet.width, most, source)  # Not every file states its span.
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
        return f"{'-' if cell.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.value if isinstance(cell, CellError) else str(cell)
