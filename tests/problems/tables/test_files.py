"""Files as people save them."""

import csv
import datetime
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from metaheur_problems.tables import limits, sources
from metaheur_problems.tables.options import ReadOptions
from metaheur_problems.tables.reader import read_table
from workbooks import workbook

CLEAN = "age,city,class\n30.5,Köln,yes\n,None,no\n41,Köln,no\n52,Köln,yes\n19,,no\n"
HEADER, BODY = CLEAN.split("\n", 1)
CELLS = [["age", "city", "class"], [30.5, "Köln", "yes"], [None, "None", "no"]]
CELLS += [[41, "Köln", "no"], ["52", "Köln", "yes"], [19, None, "no"]]
ARFF = "% Cities\n@RELATION r\n@attribute age real\n@attribute 'city' {Köln, 'None'}\n"
ARFF += "@attribute class{yes,no}\n"
MANY_EXAMPLES = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def column(cells, separator=","):
    rows = (f'"{cell}"{separator}{row % 2}\n' for row, cell in enumerate(cells))
    return f"x{separator}class\n{''.join(rows)}"


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace("\n,", "\n?,").replace(",,", ",?,").replace(",", "   "),
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": CLEAN.replace(",", ", ").replace("Köln", '"Köln"'),
    "single quotes": CLEAN.replace("Köln", "'Köln'").replace("41", "'41'"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "some trailing separators": f"{HEADER}\n" + BODY.replace("\n", ",,\n", 3),
    "empty rows": "\n" + CLEAN.replace("\n41", "\n\n,,\n  \n41"),
    "missing words": CLEAN.replace("\n,None", "\n?,None").replace("19,,", "19,NA,"),
    "letter case": CLEAN.replace("52,Köln", "52,KÖLN").replace("41,Köln,no", "41,Köln,No. "),
    "name's case": CLEAN.replace("class", " Class"),
    "split accent": CLEAN.replace("41,Köln", "41,Ko\u0308ln"),
    "row numbers": "".join(
        f"{row or ''},{line}" for row, line in enumerate(CLEAN.splitlines(True))
    ),
    "comma in a name": CLEAN.replace(",", ";").replace("\n", ";0\n").replace("0", "ldl, mmol", 1),
    "title": f"Survey, 2024\nRows:,5\n# by class\n\n{CLEAN}",
    "group names": f"About,,Outcome\n{CLEAN}",
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "totals and notes": f"{CLEAN}Total,,\n\nSource: a survey, 2024\nAges are in years\n",
    "repeated header": CLEAN.replace("\n41", f"\n\ufeff{HEADER}\n41"),
    "rule and comment": f"{HEADER}\n---,---,---\n" + BODY.replace("\n41", "\n# more\n41"),
    "end of file mark": f"{CLEAN}\x1a",
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    "gzip": gzip.compress(CLEAN.encode("utf-16"), mtime=0),
    "arff": ARFF + "@data\n% rows\n" + BODY.replace("\n,None", "\n?,'None'").replace(",,", ",?,"),
    "keel": f"{ARFF}@inputs age, city\n@outputs class\n@data\n" + BODY.replace(",,", ", <null>, "),
    "parquet": pd.read_csv(io.StringIO(CLEAN), keep_default_na=False, na_values="").to_parquet(),
    "excel": workbook(data=CELLS),
    "excel with a title": workbook(data=[[], [None, "Survey"], *([None, *row] for row in CELLS)]),
    "excel with notes": workbook(about=[["a", "b"], ["c", "d"]], data=CELLS, empty=[]),
    "excel error": workbook(data=[*CELLS[:2], ["#DIV/0!", "None", "no"], *CELLS[3:]]),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(read, way):
    table = read(SAVED[way])
    assert list(table.columns) == ["age", "city"]
    np.testing.assert_array_equal(table.columns["age"], [30.5, np.nan, 41, 52, 19])
    assert table.columns["city"].iloc[:4].tolist() == ["Köln", "None", "Köln", "Köln"]
    assert table.columns["city"].isna().tolist() == [False] * 4 + [True]
    assert (table.labels.tolist(), table.unlabelled) == (["yes", "no", "no", "yes", "no"], 0)


CODE_PAGES = [
    *((word, "cp1252") for word in ("Muñoz", "Genève", "Søren", "São Paulo", "naïve", "£")),
    ("Niños", "cp1252"),
    ("Москва", "cp1251"),
    ("北京市 上海市 广州市 深圳市", "gbk"),
]


@pytest.mark.parametrize(("word", "encoding"), CODE_PAGES)
def test_a_code_page_is_guessed_and_its_words_are_shown(read, word, encoding):
    table = read(column(["Bonn", word, "Paris"] * 10).encode(encoding))
    assert table.columns["x"].iloc[1] == word
    assert word.split()[0] in table.notes[0]


def test_a_code_page_that_is_never_guessed_is_named_in_the_note(read):
    content = column(["Łódź", "Kraków"] * 10).encode("cp1250")
    assert "such as cp1250" in read(content).notes[0]
    assert read(content, encoding="cp1250").columns["x"].iloc[0] == "Łódź"


@pytest.mark.parametrize(("word", "encoding"), [*CODE_PAGES, ("Łódź", "cp1250")])
def test_a_first_foreign_word_far_down_is_read_as_utf8_or_else_asked_about(read, word, encoding):
    text = column(["a", "b"] * 20_000 + [word])
    assert read(text).columns["x"].iloc[-1] == word
    with pytest.raises(ValueError, match=r"not utf-8 throughout.*--encoding"):
        read(text.encode(encoding))
    assert read(text.encode(encoding), encoding=encoding).columns["x"].iloc[-1] == word


def test_a_letter_at_the_end_of_the_bytes_that_are_examined_is_not_cut(read, monkeypatch):
    monkeypatch.setattr(sources, "_HEAD", CLEAN.index("ö") + 1)
    assert read(CLEAN).columns["city"].iloc[0] == "Köln"


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1.234,5", "1.234", "1\u202f000"], [1234.5, 1234, 1000]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["1.234", "1'000"], [1.234, 1000]),
        (["1.1%", "-7 %", "0"], [0.011, -0.07, 0]),
        (["$5", "-$6", "$-7", "($8.50)", "9"], [5, -6, -7, -8.5, 9]),
        (["5,5 €", "6 €"], [5.5, 6]),
        (["\u22121", "2-", "+3", "\uff14", "1,5E-3", ".5"], [-1, -2, 3, 4, 0.0015, 0.5]),
    ],
)
def test_numbers_are_read_as_people_write_them(read, cells, numbers):
    assert read(column(cells)).columns["x"].tolist() == numbers


@MANY_EXAMPLES
@given(st.lists(st.floats(-1e150, 1e150), min_size=2, max_size=8, unique=True))
def test_every_format_gives_the_very_same_floats(read, numbers):
    frame = pd.DataFrame({"x": numbers, "class": np.arange(len(numbers)) % 2})
    assert read(frame.to_csv(index=False)).columns["x"].tolist() == numbers
    assert read(frame.to_parquet(), decimal=",").columns["x"].tolist() == numbers
    european = frame.to_csv(index=False, sep=";", decimal=",")
    assert read(european, decimal="comma").columns["x"].tolist() == numbers


@MANY_EXAMPLES
@given(
    st.lists(st.lists(st.text('a1 ,;"\né', max_size=6), min_size=2, max_size=2), max_size=8),
    st.sampled_from(",;\t"),
    st.integers(20, 80),
)
def test_cells_and_lines_are_those_of_pythons_csv_module(tmp_path, monkeypatch, rows, mark, piece):
    monkeypatch.setattr(sources, "_PIECE", piece)
    rows = [[str(number), *row] for number, row in enumerate(rows)]
    writer = csv.writer(text := io.StringIO(), delimiter=mark, lineterminator="\n")
    writer.writerows([["n", "p", "q"], *rows])
    (tmp_path / "t").write_bytes(text.getvalue().encode())
    with sources.open_table(
        tmp_path / "t", ReadOptions(separator=mark), ["n"], whole=False
    ) as grid:
        blocks = list(grid.blocks)
    found = [row for b in blocks for row in zip(*(c.to_pylist() for c in b.columns), strict=True)]
    assert found == list(map(tuple, rows))
    starts = np.cumsum([2, *(1 + "".join(row).count("\n") for row in rows)])[:-1]
    assert [line for block in blocks for line in block.lines] == starts.tolist()


def test_a_spreadsheets_own_numbers_are_never_in_doubt(read):
    day = datetime.date(2024, 1, 31)
    rows = [["x", "day", "ok", "class"], [1.234, day, True, 0], ["2,5", None, False, 1]]
    table = read(workbook(data=rows))
    assert table.columns.to_dict("list") == {"x": [1.234, 2.5], "ok": ["TRUE", "FALSE"]}
    assert (table.left_out, table.labels.tolist()) == ({"day": "dates or times"}, [0, 1])


@pytest.mark.parametrize("target", [1, "first", -3])
def test_a_file_with_no_names_keeps_its_first_row(read, target):
    table = read("1,?,u\n2,0.5,u\n1,1.5,v\n2,2.5,v\n", target)
    assert (table.labels.tolist(), table.target) == ([1, 2, 1, 2], "column 1")
    assert list(table.columns) == ["column 2", "column 3"]


def test_a_label_may_be_spelled_like_its_column(read):
    table = read("size,spam\n1,spam\n2,ham\n3,spam\n", "spam")
    assert table.labels.tolist() == ["spam", "ham", "spam"]


def test_arff_declares_its_label_and_categories_but_two_numbers_stay_numbers(read):
    names = "@attribute a {0,1}\n@attribute b {1,2,3}\n@attribute c string\n@attribute d {p,q}"
    table = read(f"@relation r\n{names}\n@data\n0,1,'it\\'s, so',p\n1,3,x,q\n", None)
    assert table.columns.to_dict("list") == {"a": [0, 1], "b": ["1", "3"], "c": ["it's, so", "x"]}
    assert table.target == "d"


def test_rows_with_no_label_are_counted_and_skipped_lines_are_named(read):
    table = read("Survey\nx,y,class\nkg,cm,\n1,2,a\n3,4,\n5,7,b\nMean,4,\n")
    assert table.summary().splitlines()[:3] == [
        "Read 2 rows, 2 features and 2 classes; 1 with no label left out.",
        "Skipped what is above line 2.",
        "Skipped line 3, which is a rule or units; if it is data, give --skip 0 "
        "(in Python or after -p, skip=0).",
    ]
    assert "from line 7 on" in table.notes[2]


SUMS = "x,class\n" + "".join(f"{n * n},{n % 2}\n" for n in range(8)) + "140,4\n"


@pytest.mark.parametrize(
    ("content", "message", "options", "last"),
    [
        (column(["1,234", "5"]), "line 2 has '1,234'.*--decimal", {"decimal": "."}, 5),
        (column(["5", "1.234"], ";"), "line 3 has '1.234'.*--decimal", {"decimal": ","}, 1234),
        (column(["1", "-", "2"]), "line 3 has '-'.*--missing", {"missing": "-"}, 2),
        (column(["2", "4", "5more"]), "line 4.*--categories", {"categories": "x"}, "5more"),
        (SUMS, "line 10 holds the sums.*--footer 1", {"footer": 1}, 49),
        ("1,2,a\n3,4,b\nx,y,class\n5,6,a\n7,8,b\n", "line 3.*--skip 2", {"skip": 2}, 7),
        (workbook(a=CELLS, b=CELLS[:3]), "sheets 'a', 'b'.*--sheet", {"sheet": "A"}, 19),
        ('x,class\n"a,\nb",0\nc,1\n', "quote on line 2", {"separator": ","}, "c"),
    ],
    ids=lambda each: each if isinstance(each, str) and "\n" not in each else "",
)
def test_a_doubt_names_its_place_and_the_option_that_settles_it(
    read, content, message, options, last
):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert read(content, **options).columns.iloc[-1, 0] == last


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN.replace("41", "4l"), {}, "'age' holds numbers, but line 4 has '4l'"),
        (CLEAN.replace("41", "inf"), {}, "line 4 has 'inf'"),
        (column(["1", "2", "1,2,3"]), {}, "line 4 has '1,2,3'"),
        (column(["1.5", "2,5", "1,234"]), {}, "--decimal"),
        (column(["15%", "25"]), {}, "mixes the units"),
        (column(["$15", "€25"]), {}, "mixes the units"),
        (column([f"{n} mmHg" for n in range(40)]), {}, "line 2 has '0 mmHg'"),
        (column([cell for n in range(40) for cell in (n, "-", "-")]), {}, "line 3 has '-'"),
        (CLEAN.replace("41,Köln,", "41,"), {}, "line 4 .* has 2 cells"),
        (CLEAN.replace("41,", "41,5,"), {}, "line 4 .* has 4 cells"),
        (CLEAN.replace("city", "age"), {}, "two columns are named 'age'"),
        (CLEAN.replace("city", ""), {}, "column 2 .* has no name"),
        (CLEAN.replace("30.5,", '30.5,"').replace("41,Köln", '41,Köln"'), {}, "quote on line 2"),
        (CLEAN.replace("41,", '41,"'), {}, "quote on line 4 .* never closed"),
        ("1.0,1.0,a\n2,3,a\n", {}, "give the target's position"),
        (BODY, {"target": 0}, "positions run from 1 to 3"),
        (gzip.compress(b"", mtime=0)[:10] + b"\xff" * 9, {}, "cannot read"),
        (SAVED["excel"][:900], {}, "cannot read .* as a workbook"),
        (SAVED["parquet"][:900], {}, "cannot read .* as Parquet"),
        (bytes(range(256)), {}, "neither text"),
        ("<html><table>", {}, "HTML"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "not utf-8 .*--encoding"),
        (CLEAN, {"encoding": "hex"}, "unknown encoding"),
        (CLEAN.replace("no", "yes"), {}, "nothing to learn"),
        (CLEAN, {"target": "clas"}, "did you mean 'class'"),
        (CLEAN, {"target": None}, "name the label column"),
        ('"x,class"\n"1,a"\n', {}, "each line .* is one cell"),
        ("", {}, "is empty"),
        (HEADER, {}, "has no rows"),
        (
            "x,class\n" + "".join(f"{n % 3},{n % 12 / 7}\n" for n in range(90)),
            {},
            "not a quantity",
        ),
    ],
    ids=lambda each: each if isinstance(each, str) and "\n" not in each else "",
)
def test_a_faulty_file_is_refused_with_its_cause(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


def test_a_file_past_a_limit_is_refused(read, monkeypatch):
    with pytest.raises(ValueError, match="more than 10,000 columns"):
        read(("1," * 10_001 + "\n") * 2)
    with pytest.raises(ValueError, match="more than 10,000 categories"):
        read(column([f"c{n // 3}" for n in range(30_003)]))
    with pytest.raises(ValueError, match="limit"):
        read(workbook(data=[*CELLS, *[[]] * 2000, {16_000: 1}]))
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * 2_000_000)
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 1_000_000)
    for bomb in packed.getvalue(), gzip.compress(b"\n" * 2_000_000):
        with pytest.raises(ValueError, match="more than 1,000,000 bytes when unpacked"):
            read(bomb)
    monkeypatch.setattr(limits, "MAX_ROWS", 4)
    for way in "clean", "parquet":
        with pytest.raises(ValueError, match="more than 4 rows"):
            read(SAVED[way])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", [*range(1, 201), 200]),
        ("x", [*range(1, 100), 9100, *range(101, 201)]),
        ("custid", [7919 * n % 100_003 for n in range(200)]),
    ],
)
def test_an_identifier_is_still_one_with_a_repeat_a_slip_or_a_short_name(name, values):
    frame = pd.DataFrame({name: values, "paid": [7919 * n % 100_003 for n in range(len(values))]})
    table = read_table(frame.assign(y=np.arange(len(values)) < 100), "y")
    assert table.left_out == {name: "an identifier"}


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["850", "1.500", "2.322", "300"], "\t"),
        (["85", "45.000", "1.000", "7"], "\t"),
        (["85", "45.000", "1.000", "0"], ","),
        (["12.500", "45.000", "1.000"], "\t"),
    ],
)
def test_points_that_may_be_thousands_are_asked_about(read, cells, separator):
    content = column(cells, separator)
    with pytest.raises(ValueError, match="decimals or thousands; give --decimal"):
        read(content)
    whole = [int(cell.replace(".", "")) for cell in cells]
    assert read(content, decimal="comma").columns["x"].tolist() == whole
    assert read(column([*cells, "2.5"], separator)).columns["x"][:-1].tolist() == [
        float(cell) for cell in cells
    ]


def sales(sizes):
    rng = np.random.default_rng(0)
    region = np.repeat([f"Total knee {n}" for n in range(len(sizes))], sizes)
    numbers = {"x": rng.integers(1, 99, len(region)), "y": rng.uniform(1, 9, len(region)).round(2)}
    return pd.DataFrame({"region": region, **numbers, "class": np.arange(len(region)) % 2})


def with_subtotals(table, name, columns=("x", "y", "class"), above=False):
    parts = []
    for region, rows in table.groupby("region"):
        total = pd.DataFrame([{"region": name.format(region), **rows[list(columns)].sum()}])
        parts += [total, rows] if above else [rows, total]
    return pd.concat(parts)[table.columns]


@pytest.mark.parametrize("sizes", [[20, 30, 10], [3, 1, 2, 4, 1, 3], [300, 6]], ids=str)
@pytest.mark.parametrize(
    "saved",
    [
        lambda t: with_subtotals(t, "{} Total").to_csv(index=False),
        lambda t: with_subtotals(t, "小计").to_csv(index=False, sep=";", decimal=","),
        lambda t: with_subtotals(t, "", ["x", "y"]).to_csv(index=False),
        lambda t: with_subtotals(t, "{}", above=True).to_csv(index=False),
        lambda t: workbook(data=[list(t), *with_subtotals(t, "Σ").to_numpy().tolist()]),
        lambda t: pd.concat(
            [with_subtotals(t, "{}"), with_subtotals(t.assign(region=""), "All")[-1:]]
        ).to_csv(index=False),
    ],
    ids=["named", "foreign", "unnamed", "above", "excel", "grand total"],
)
def test_subtotals_are_skipped_whatever_they_are_called(read, saved, sizes):
    table = read(saved(clean := sales(sizes)))
    assert table.columns.to_dict("list") == clean.drop(columns="class").to_dict("list")
    assert (table.labels.tolist(), table.unlabelled) == (clean["class"].tolist(), 0)
    assert "holds the sums of other rows" in table.notes[0]


def test_subtotals_are_kept_on_request_and_refused_in_a_file_of_many_blocks(read, monkeypatch):
    content = with_subtotals(sales([8] * 20), "{}").to_csv(index=False)
    assert len(read(content, footer=0).labels) == 180
    monkeypatch.setattr(sources, "_PIECE", 1000)
    with pytest.raises(ValueError, match=r"line 10 holds the sums.*such as 19, 28.*delete them"):
        read(content)


@pytest.mark.parametrize("seed", range(20))
def test_rows_that_add_up_by_chance_are_data(read, seed):
    rng = np.random.default_rng(seed)
    columns = {"count": rng.poisson(0.7, 30), "change": rng.integers(-2, 3, 30)}
    table = pd.DataFrame(columns).assign(**{"class": np.arange(30) % 2})
    assert len(read(table.to_csv(index=False)).labels) == 30


def test_a_lone_unit_under_the_names_is_skipped(read):
    table = read("x,y,class\nkg,,\n1,2,a\n3,4,b\n")
    assert (table.unlabelled, table.columns["x"].tolist()) == (0, [1, 3])


@pytest.mark.parametrize("form", ["SEK {}", "Rs. {}", "{} m2", "{} years old"])
def test_numbers_with_units_do_not_become_categories(read, form):
    with pytest.raises(ValueError, match="holds numbers"):
        read(column([form.format(20 + n % 30) for n in range(120)]))


def test_na_is_noted_as_missing_and_can_be_kept_as_a_category(tmp_path):
    (path := tmp_path / "t.csv").write_text("region,x,y\n" + "NA,1.5,NA\nEU,NA,EU\nAS,2.5,AS\n" * 3)
    assert "Read NA as an empty cell in 'y';" in " ".join(read_table(path, "y").notes).replace(
        ", 'region'", ""
    )
    table = read_table(path, "y", keep="region,x,y")
    assert table.columns["region"].tolist() == table.labels.tolist() == ["NA", "EU", "AS"] * 3
    assert table.columns["x"].isna().sum() == 3


@pytest.mark.parametrize("labels", [["01", "1", "2"], ["10", "1E1", "2E2"]])
def test_labels_that_are_only_equal_as_numbers_stay_apart(read, labels):
    rows = "".join(f"{n / 7},{labels[n % 3]}\n" for n in range(9))
    assert read(f"x,class\n{rows}").labels.tolist() == labels * 3
