"""From a table's columns to features and labels."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metaheur as mh
from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.features import read_features, read_with_blanks
from metaheur_problems.classifiers.splits import split_rows
from metaheur_problems.tables.reader import read_table
from strategies import rngs

ROWS = 60
RNG = np.random.default_rng(0)


def table_with(name, cells, **options):
    frame = pd.DataFrame({name: cells, "x": np.arange(ROWS) / 7, "y": np.repeat(["a", "b"], 30)})
    return read_table(frame, "y", **options)


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("n", range(1, ROWS + 1), "an identifier"),
        ("n", RNG.permutation(ROWS) + 1001, "an identifier"),
        ("customer_id", RNG.choice(10**6, ROWS), "an identifier"),
        ("PatientID", np.repeat(RNG.choice(10**6, ROWS), [2, 1, 0, 1] * 15), "an identifier"),
        ("Order No.", RNG.choice(10**6, ROWS), "an identifier"),
        ("n", [f"{n * 977:06}" for n in range(ROWS)], "an identifier"),
        ("ref", [f"C-{n}" for n in range(ROWS)], "an identifier"),
        ("remark", [f"rang on day {n} and again later" for n in range(ROWS)], "free text"),
        ("seen", [f"{n % 28 + 1}.01.2024" for n in range(ROWS)], "dates or times"),
        ("seen", pd.date_range("2024", periods=ROWS, freq="h"), "dates or times"),
        ("Visit date", 45_000 + np.arange(ROWS) // 3, "dates or times"),
        ("site", "north", "the same in every row"),
        ("spare", None, "empty"),
    ],
)
def test_a_column_that_cannot_generalise_is_left_out_unless_kept(name, cells, reason):
    table = table_with(name, cells)
    assert (table.left_out, list(table.columns)) == ({name: reason}, ["x"])
    assert f"{name} ({reason})" in table.summary()
    assert list(table_with(name, cells, keep=name).columns) == [name, "x"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("amount_paid", np.sort(RNG.choice(np.arange(100_000, 999_999), ROWS, replace=False))),
        ("number of visits", RNG.choice(900, ROWS, replace=False)),
        ("price_index", RNG.choice(900, ROWS, replace=False)),
        ("dose", np.arange(ROWS) * 5),
        ("region_id", np.arange(ROWS) % 4),
        ("ticked", ["x", None] * 30),
    ],
)
def test_a_measurement_is_learnt_from_although_it_is_whole_or_unique(name, cells):
    assert table_with(name, cells).left_out == {}


def test_a_column_that_may_be_row_numbers_with_gaps_is_pointed_out():
    assert "'n' rises with every row" in table_with("n", np.arange(ROWS) * 5).summary()


def test_columns_are_named_loosely_or_by_position_and_may_have_commas():
    table = table_with("Size, in cm", np.arange(ROWS) % 3, categories="Size, in cm", ignore=[2])
    assert table.columns["Size, in cm"].tolist()[:4] == ["0", "1", "2", "0"]
    assert table.left_out == {"x": "ignored on request"}
    assert list(table_with("Heart rate", np.arange(ROWS) % 3, ignore="HEART_RATE").columns) == ["x"]


def test_letter_case_tells_categories_apart_only_on_request_or_in_genotypes():
    towns = ["Ely", "Ely", "ELY", "Hull"] * 15
    assert set(table_with("town", towns).columns["town"]) == {"Ely", "Hull"}
    assert "read 'ELY' as 'Ely'" in table_with("town", towns).summary()
    assert table_with("town", towns, keep="town").columns["town"].tolist() == towns
    genes = ["AA", "AA", "Aa", "aa"] * 15
    assert table_with("gene", genes).columns["gene"].tolist() == genes


def test_a_dataframes_declared_category_is_not_missing():
    regions = pd.Categorical(["NA", "EU", None] * 20)
    assert table_with("region", regions).columns["region"].value_counts().tolist() == [20, 20]


@pytest.mark.parametrize("name", ["fuzzy-rules", "fuzzy-membership", "ensemble-subset"])
def test_a_named_problem_takes_and_checks_the_reading_options(name, tmp_path):
    rows = "".join(f"{n % 7}.000:{n % 5}:{'ab'[n % 2]}\n" for n in range(30))
    (tmp_path / "t").write_text(rows)
    options = {"data": tmp_path / "t", "target": -1, "separator": ":", "header": False}
    options |= {"models": 2} if name == "ensemble-subset" else {}
    assert mh.problem(name, **options, ignore=2).encoding
    with pytest.raises(TypeError, match="did you mean 'decimal'"):
        mh.problem(name, **options, decimals=",")


def test_features_fill_from_training_rows_and_match_columns_by_name():
    features = CodedTable(
        pd.DataFrame({"x": [1, 5, 9, None], "kind": [*"bbaa"]}), [0, 1] * 2
    ).features
    new = pd.DataFrame({"extra": 0, "kind": ["b", "unseen", None], "x": [None, "70", 2]})
    assert read_features(features, new).tolist() == [[5, 70, 2], [1, -1, 0]]
    with pytest.raises(ValueError, match="'x' is missing"):
        read_features(features, new.drop(columns="x"))


@given(st.lists(st.integers(0, 3), min_size=1), st.floats(0.01, 0.5), rngs)
def test_a_split_partitions_the_rows_and_keeps_every_class(labels, share, rng):
    labels = np.array(labels)
    kept, aside = split_rows(labels, np.arange(len(labels)), share, rng)
    assert sorted([*kept, *aside]) == list(range(len(labels)))
    assert set(labels[kept]) == set(labels)
    assert set(labels[aside]) == set(np.flatnonzero(np.bincount(labels) > 1))


@given(st.permutations(range(5)), rngs)
def test_columns_read_together_are_what_each_gives_alone(order, rng):
    gaps = np.where(rng.random(20) < 0.3, np.nan, rng.random(20))
    columns = [
        rng.random(20),
        rng.integers(9, size=20),
        gaps,
        rng.choice(["a", "b"], 20),
        1e90 * gaps,
    ]
    frame = pd.DataFrame(dict(zip("vwxyz", columns, strict=True)))
    features = CodedTable(frame, [0, 1] * 10, keep=frame).features
    alone = [np.nan_to_num(each.read(frame[each.name]), nan=each.fill) for each in features]
    values, blanks = read_with_blanks(features, frame.iloc[:, order])
    np.testing.assert_array_equal(values, alone)
    expected = {place: np.isnan(gaps).tolist() for place in (2, 4) if np.isnan(gaps).any()}
    assert {place: empty.tolist() for place, empty in blanks.items()} == expected
