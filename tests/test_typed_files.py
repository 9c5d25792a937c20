"""What workbooks, Parquet and ARFF say of their own cells: types, categories and merges."""

import io
import zipfile
from datetime import timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from metaheur_problems.tables.reader import read_table
from test_files import workbook


def test_a_value_that_arff_declares_is_not_missing_unless_the_user_says_so(read):
    text = "@relation r\n@attribute x {NA, 'low', ?}\n@attribute class {null,alt}\n@data\n"
    text += "NA,null\nlow,alt\n?,null\nNA,alt\nlow,alt\n"
    table = read(text)
    assert table.labels.tolist() == ["null", "alt", "null", "alt", "alt"]
    assert (table.columns["x"].isna().tolist(), table.notes) == ([0, 0, 1, 0, 0], ())
    assert read(text, missing=["na"]).columns["x"].isna().sum() == 3


def test_numbers_that_pandas_saved_as_categories_stay_categories(read):
    frame = pd.DataFrame({"x": pd.Categorical([10, 20, 30] * 4), "class": [0, 1] * 6})
    assert read(frame.to_parquet()).columns["x"].cat.categories.tolist() == ["10", "20", "30"]


def test_durations_past_a_day_are_times_too(read):
    rows = [[timedelta(hours=row % 5 * 30 + 7), row % 7, row % 2] for row in range(20)]
    saved = workbook(stays=[["stay", "x", "class"], *rows])
    assert read(saved).left_out == {"stay": "dates or times"}


def test_a_cell_that_is_merged_down_stands_for_each_of_its_rows(read):
    book = openpyxl.Workbook()
    rows = [["A title"], ["city", "class"], ["Köln", "a"], [None, "b"], ["Bonn", "a"], [None, "b"]]
    for row in [[], *([None, *row] for row in rows)]:
        book.active.append(row)
    for cells in ("B2:C2", "B4:B5", "B6:B7"):
        book.active.merge_cells(cells)
    book.save(saved := io.BytesIO())
    assert read(saved.getvalue()).columns["city"].tolist() == ["Köln", "Köln", "Bonn", "Bonn"]


def test_a_workbook_in_excels_old_format_is_read_with_its_merged_cells():
    table = read_table(Path(__file__).parent / "fixtures/merged.xls", "class")
    assert table.columns.to_dict("list") == {
        "city": ["Köln", "Köln", "Bonn", "Bonn"],
        "dose": [1.234, 2.5, 0.75, 4.0],
    }


def test_an_opendocument_sheet_is_read_unless_cells_are_merged_down(read):
    def saved(span):
        def cell(text):
            spanned = f' table:number-rows-spanned="{span}"' * (text == "Köln")
            opening = f'<table:table-cell office:value-type="string"{spanned}>'
            return f"{opening}<text:p>{text}</text:p></table:table-cell>"

        rows = ["city class", "Köln a", "Bonn b", "Köln a", "Bonn b"]
        cells = ("".join(map(cell, row.split())) for row in rows)
        body = "".join(f"<table:table-row>{each}</table:table-row>" for each in cells)
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            archive.writestr("content.xml", f'<table:table table:name="a">{body}</table:table>')
        return packed.getvalue()

    assert read(saved(1)).columns["city"].tolist() == ["Köln", "Bonn", "Köln", "Bonn"]
    with pytest.raises(ValueError, match=r"merged down several rows.*save it as \.xlsx"):
        read(saved(12))
