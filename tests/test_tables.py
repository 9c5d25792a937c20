import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metaheur_problems.tables.features import learn_features, read_features
from metaheur_problems.tables.reader import read_table
from metaheur_problems.tables.splits import split_rows
from strategies import rngs

CLEAN = "age,city,class\n30.5,Köln,yes\n,None,no\n41,Köln,no\n52,Köln,yes\n19,,no\n"


def read(tmp_path, content, name="table.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / name, **{"target": "class", **options})


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n41", "\n\n,,\n41"),
        CLEAN.replace("\n,None", "\n?,None").replace("19,,", "19,NA,"),
        CLEAN.replace("52,Köln", "52,KÖLN").replace("41,Köln,no", "41,Köln,No "),
        CLEAN.replace("class", "Class"),
        CLEAN.encode("utf-8-sig"),
        "\n" + CLEAN.replace("\n41", "\n  \n41"),
        CLEAN.replace("41,Köln", "41,Ko\u0308ln"),
        "".join(f"{row or ''},{line}" for row, line in enumerate(CLEAN.splitlines(True))),
        CLEAN.replace(",", ";").replace("\n", ";0\n").replace("class;0", "class;ldl, mmol"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    table = read(tmp_path, content)
    np.testing.assert_array_equal(table.columns["age"], [30.5, np.nan, 41, 52, 19])
    assert table.columns["city"].iloc[:4].tolist() == ["Köln", "None", "Köln", "Köln"]
    assert table.columns["city"].isna().tolist() == [False] * 4 + [True]
    assert table.labels.tolist() == ["yes", "no", "no", "yes", "no"]


def test_a_gzipped_file_is_read_and_rows_with_no_label_are_counted(tmp_path):
    table = read(tmp_path, gzip.compress(f"{CLEAN}7,Bonn,\n".encode()), "table.csv.gz")
    assert (
        table.summary().splitlines()[0]
        == "Read 5 rows, 2 features and 2 classes; 1 with no label left out."
    )


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN.replace("41", "4l"), {}, "'age' holds numbers, but line 4 has '4l'"),
        (CLEAN.replace("41", "inf"), {}, "line 4 has 'inf'"),
        ("x;class\n1,5;a\n2,5;b\n", {}, "line 2 has '1,5'"),
        ("x,class\n15%,a\n25%,b\n", {}, "line 2 has '15%'"),
        (CLEAN.replace("41,Köln,", "41,"), {}, "line 4 .* has 2 cells"),
        (CLEAN.replace("41,", "41,5,"), {}, "line 4"),
        (CLEAN.replace("city", "age"), {}, "two columns are named 'age'"),
        (CLEAN.replace("city", ""), {}, "column 2 .* has no name"),
        (CLEAN.replace("30.5,", '30.5,"').replace("41,Köln", '41,Köln"'), {}, "quote on line 2"),
        (
            "x,class\n" + "".join(f"{n} mmHg,{n % 2}\n" for n in range(40)),
            {},
            "line 2 has '0 mmHg'",
        ),
        ("x,class\n" + "".join(f"{n},0\n-,1\n-,0\n" for n in range(40)), {}, "line 3 has '-'"),
        ("1.0,1.0,a\n2,3,b\n", {}, "must name the columns"),
        (gzip.compress(b"", mtime=0)[:10] + b"\xff" * 9, {"name": "t.csv.gz"}, "cannot read"),
        (CLEAN.encode("cp1252"), {}, "not UTF-8"),
        (CLEAN.encode("utf-16"), {}, "not UTF-8"),
        (CLEAN.replace("no", "yes"), {}, "nothing to learn"),
        (CLEAN, {"target": "clas"}, "did you mean 'class'"),
        (CLEAN, {"target": None}, "name the label column"),
        ("", {}, "needs a line of column names"),
        ("x,class\n" + "".join(f"1,{n / 7}\n" for n in range(40)), {}, "not measurements"),
    ],
)
def test_an_unclear_file_is_refused_with_its_cause(tmp_path, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, content, **options)


def test_categories_settles_a_column_of_numbers_and_words(tmp_path):
    table = read(tmp_path, "doors,class\n2,1\n4,0\n5more,1.0\n", categories="doors")
    assert (table.columns["doors"].tolist(), table.labels.tolist()) == (
        ["2", "4", "5more"],
        [1, 0, 1],
    )


def test_features_fill_from_training_rows_and_match_columns_by_name():
    features = learn_features(pd.DataFrame({"x": [1, 5, 9, None], "kind": ["b", "b", "a", "a"]}))
    new = pd.DataFrame({"extra": 0, "kind": ["b", "unseen", None], "x": [None, "70", 2]})
    assert read_features(features, new).tolist() == [[5, 70, 2], [1, -1, 0]]
    with pytest.raises(ValueError, match="'x' is missing"):
        read_features(features, new.drop(columns="x"))


@given(st.lists(st.integers(0, 3), min_size=1), st.floats(0.01, 0.5), rngs)
def test_a_split_partitions_the_rows_and_keeps_every_class(labels, share, rng):
    labels = np.array(labels)
    kept, aside = split_rows(labels, share, rng)
    assert sorted([*kept, *aside]) == list(range(len(labels)))
    assert set(labels[kept]) == set(labels)
    assert set(labels[aside]) == set(np.flatnonzero(np.bincount(labels) > 1))
