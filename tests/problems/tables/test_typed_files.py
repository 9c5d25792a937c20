"""What workbooks, Parquet and ARFF say of their own cells: types, categories and merges."""

import io
import struct
import zipfile
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

from folders import FIXTURES
from metaheur_problems.tables import sources
from metaheur_problems.tables.files import workbook as workbooks
from metaheur_problems.tables.reader import read_table
from workbooks import workbook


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
    table = read_table(FIXTURES / "merged.xls", "class")
    assert table.columns.to_dict("list") == {
        "city": ["Köln", "Köln", "Bonn", "Bonn"],
        "dose": [1.234, 2.5, 0.75, 4.0],
    }


def opendocument(body):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="a">{body}</table:table>')
    return packed.getvalue()


def test_an_opendocument_sheet_is_read_unless_cells_are_merged_down(read):
    def saved(span):
        def cell(text):
            spanned = f' table:number-rows-spanned="{span}"' * (text == "Köln")
            opening = f'<table:table-cell office:value-type="string"{spanned}>'
            return f"{opening}<text:p>{text}</text:p></table:table-cell>"

        rows = ["city class", "Köln a", "Bonn b", "Köln a", "Bonn b"]
        cells = ("".join(map(cell, row.split())) for row in rows)
        body = "".join(f"<table:table-row>{each}</table:table-row>" for each in cells)
        return opendocument(body)

    assert read(saved(1)).columns["city"].tolist() == ["Köln", "Bonn", "Köln", "Bonn"]
    with pytest.raises(ValueError, match=r"merged down several rows.*save it as \.xlsx"):
        read(saved(12))


def far_cell(kind, filled):
    """A small table, and in row 60,000 and column 200 a cell that is filled or only formatted."""
    rows = [["x", "class"], ["1", "a"], ["2", "b"]]
    if kind == "xlsx":
        book = openpyxl.load_workbook(io.BytesIO(workbook(data=rows)))
        book.active.cell(60_000, 200, "x" if filled else None).number_format = "0.00"
        book.save(saved := io.BytesIO())
        return saved.getvalue()
    if kind == "xls":  # Its DIMENSIONS record has the rows, and then the columns.
        saved = (FIXTURES / "merged.xls").read_bytes()
        start = saved.index(b"\0\x02\x0e\0") + 4
        return saved[:start] + struct.pack("<IIHH", 0, 60_000, 0, 200) + saved[start + 12 :]
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(
        f"<table:table-row>{''.join(map(cell.format, r))}</table:table-row>" for r in rows
    )
    gap = '<table:table-cell table:number-columns-repeated="199"/>'
    body += f'<table:table-row table:number-rows-repeated="59996">{gap}</table:table-row>'
    last = cell.format("x") if filled else "<table:table-cell/>"
    return opendocument(f"{body}<table:table-row>{gap}{last}</table:table-row>")


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_stray_cell_far_away_is_refused_before_the_workbook_is_loaded(read, monkeypatch, kind):
    monkeypatch.setattr(workbooks, "CalamineWorkbook", None)
    with pytest.raises(ValueError, match=r"row 60,000 and column 200.*stray cell"):
        read(far_cell(kind, filled=True))


@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_an_empty_cell_far_away_does_no_harm(read, kind):
    assert read(far_cell(kind, filled=False)).labels.tolist() == ["a", "b"]


def test_float32_in_parquet_is_the_same_number_as_in_the_dataframe(read):
    frame = pd.DataFrame({"x": np.float32([0.1, 2.7, 1 / 3]), "class": [0, 1, 0]})
    assert read(frame.to_parquet()).columns["x"].tolist() == frame["x"].astype(float).tolist()


ATTRIBUTES = """@relation r % a comment
@attribute x numeric % it's a number
@attribute "a b" {none, '5% {or} so', "it's, \\"x\\""}
@attribute class {'class a' "class b"}
@data % rows
"""
ROWS = {
    "comments": "0,none,'class a' % it's \"\n%1,2\n1.234,'5% {or} so','class b'%\n?,{},'class a'",
    "quotes": "'0',\"none\",\"class a\"\n1.234,\"5% {or} so\",'class b'\n?,{},'class\\040a'",
    "spaces": "0 none\t'class a'\n\n 1.234 ,, '5% {or} so'  'class b',\n? {} 'class a'",
    "weights": "0,none,'class a', {2}\n1.234,'5% {or} so','class b'\n?,{},'class a' { 0.5 }",
    "sparse": "{ }\n{0 1.234, 1 '5% {or} so', 2 'class b'}\n{0 ?,1 {}}",
    "sparse weights": "{2 'class a'}, {3}\n1.234,'5% {or} so','class b'\n{0 ? 1 {}} {2}",
}


@pytest.mark.parametrize("piece", [len(ATTRIBUTES), 10**6])
@pytest.mark.parametrize("way", ROWS)
def test_arff_rows_are_split_as_weka_splits_them(read, monkeypatch, way, piece):
    monkeypatch.setattr(sources, "_PIECE", piece)
    table = read(ATTRIBUTES + ROWS[way].replace("{}", r"""'it\'s, "x"'"""), None)
    np.testing.assert_array_equal(table.columns["x"], [0, 1.234, np.nan])
    assert table.columns["a b"].tolist() == ["none", "5% {or} so", 'it\'s, "x"']
    assert table.labels.tolist() == ["class a", "class b", "class a"]
    assert ("Ignored the weights of 2 row(s)" in table.notes[0]) == ("weights" in way)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,none", "does not have 3 values"),
        ("1,none,'class a',4", "does not have 3 values"),
        ("1,none,'class a", "has a quote that is never closed"),
        ("{0 1, 3 none}", "has an index that is not 0 to 2"),
        ("{0 1, none}", "needs an index"),
        ("{0 1, 1 none", "has no closing brace"),
    ],
)
def test_a_faulty_arff_row_is_named(read, monkeypatch, row, message):
    monkeypatch.setattr(sources, "_PIECE", len(ATTRIBUTES))
    with pytest.raises(ValueError, match=f"line 108 of .* {message}"):
        read(ATTRIBUTES + "1,none,'class a'\n" * 100 + f"\n% note\n{row}\n")


@pytest.mark.parametrize("kind", ["string", "{'?', a}"])
def test_a_question_mark_in_quotes_is_a_value(read, kind):
    table = read(f"@attribute x {kind}\n@attribute class {{p,q}}\n@data\n'?',p\n?,q\na,q\n")
    assert table.columns["x"].astype(object).fillna("empty").tolist() == ["?", "empty", "a"]


@pytest.mark.parametrize("outputs", ["@outputs y\n", ""])
def test_only_the_inputs_of_a_keel_file_are_learnt_from(tmp_path, outputs):
    text = "@relation r\n@attribute spare real[0,9]\n@attribute y {Iris a, Iris b}\n"
    text += f"@attribute x real [0, 9]\n@inputs {'x' if outputs else 'x, spare'}\n{outputs}@data\n"
    (path := tmp_path / "t.dat").write_text(
        f"{text}1.5, Iris a, 2\n3, Iris b, <null>\n4, Iris a, 5"
    )
    table = read_table(path)
    assert table.labels.tolist() == ["Iris a", "Iris b", "Iris a"]
    assert table.left_out == ({"spare": "not among the @inputs"} if outputs else {})
    assert list(read_table(path, keep="spare").columns) == ["spare", "x"]
