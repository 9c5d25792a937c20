"""Empty cells, useless columns, many classes, and one treatment in Python and in `fit`."""

import json

import numpy as np
import pandas as pd
import pytest

from folders import FIXTURES
from metaheur.cli import main
from metaheur_problems.ensemble import BalancedEnsembleClassifier
from metaheur_problems.fuzzy import BGFSClassifier, FuzzyRuleClassifier
from metaheur_problems.tables import read_table

ROWS = 300


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def fit(tmp_path, capsys):
    def run(frame, *more, kind="rules"):
        frame.to_csv(tmp_path / "t.csv", index=False)
        line = ["fit", kind, str(tmp_path / "t.csv"), "--target", "y", "--seed", "0", "--json"]
        assert main([*line, "--out", str(tmp_path / "model"), *more]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def named_columns(model):
    return [each.feature for rule in model.rules_ for each in rule.conditions]


@pytest.mark.parametrize("kind", [FuzzyRuleClassifier, BGFSClassifier])
@pytest.mark.parametrize("values", [["sepsis", "sepsis", "stroke"], np.arange(20) / 3, [2, 5], [5]])
def test_being_empty_is_a_term_that_survives_saving(kind, values, rng, tmp_path):
    empty = rng.random(ROWS) < 0.4
    X = pd.DataFrame({"finding": rng.choice(values, ROWS), "age": rng.normal(60, 9, ROWS)})
    X["finding"] = X["finding"].mask(empty)
    model = kind(random_state=0).fit(X, empty)
    assert "finding is empty" in str(model) or "finding is not empty" in str(model)
    model.save(tmp_path / "m.json")
    assert (kind.load(tmp_path / "m.json").predict(X) == empty).all()
    assert model.plot_sets(X).get_size_inches().all()


def test_being_empty_differs_from_a_value_that_is_seen_once():
    X = pd.DataFrame({"finding": ["sepsis"] * 30 + [*"abcdefghijklmnopqrst"] + [None] * 100})
    empty = X["finding"].isna()
    assert FuzzyRuleClassifier(random_state=0).fit(X, empty).score(X, empty) == 1


def test_an_empty_number_is_not_medium(rng):
    x = np.where(rng.random(900) < 0.3, np.nan, rng.uniform(-1, 1, 900))
    X, y = pd.DataFrame({"x": x}), np.abs(x) < 0.4
    model = FuzzyRuleClassifier(random_state=0).fit(X, y)
    assert model.predict(pd.DataFrame({"x": [np.nan, 0, 0.9]})).tolist() == [False, True, False]
    assert not model.explain(X[X["x"].isna()])["rule"].str.contains("x is medium").any()


def test_a_few_blanks_that_say_nothing_count_as_the_median(rng):
    X = pd.DataFrame({"x": rng.normal(size=ROWS)})
    y = X["x"] > 0
    X.loc[[y.idxmax(), y.idxmin()], "x"] = np.nan
    assert "an empty cell counts as" in str(FuzzyRuleClassifier(random_state=0).fit(X, y))


def test_a_tick_box_prints_as_empty_and_takes_zeros(rng):
    ticked, old = rng.random((2, ROWS)) < 0.5
    X = pd.DataFrame({"treated": np.where(ticked, 1, np.nan), "old": old})
    model = FuzzyRuleClassifier(random_state=0).fit(X, ~ticked & old)
    assert "treated is empty" in str(model)
    assert (model.predict(X.fillna(0)) == (~ticked & old)).all()


@pytest.mark.parametrize("noise", ["20 numbers", "100 numbers", "surnames"])
def test_rules_seldom_name_a_useless_column(noise, rng):
    named = []
    for _ in range(4):
        X = pd.DataFrame(rng.normal(size=(600, 4)), columns=[*"abcd"])
        y = X @ [1.2, -0.9, 0.7, 0.7] + rng.logistic(size=600) > 0.5
        if noise == "surnames":
            X["noise"] = [f"{chr(97 + n % 26)}{'aeiou'[n % 5]}son" for n in rng.zipf(1.2, 600)]
        else:
            count = int(noise.split()[0])
            X = X.join(pd.DataFrame(rng.normal(size=(600, count))).add_prefix("noise"))
        named += named_columns(FuzzyRuleClassifier(random_state=0).fit(X, y))
    assert set(named) >= {*"abcd"}
    assert np.mean([name.startswith("noise") for name in named]) <= 0.1


def test_columns_that_matter_only_together_are_still_found(rng):
    X = pd.DataFrame(rng.normal(size=(800, 12))).add_prefix("x")
    y = (X["x0"] > 0) != (X["x1"] > 0)
    model = FuzzyRuleClassifier(random_state=0).fit(X, y)
    assert set(named_columns(model)) == {"x0", "x1"}
    assert model.score(X, y) > 0.95


def test_every_class_that_can_be_told_apart_is_predicted(rng):
    y = np.arange(600) % 30
    X = rng.normal(0, 5, (30, 6))[y] + rng.normal(size=(600, 6))
    assert set(FuzzyRuleClassifier(budget=0, random_state=0).fit(X, y).predict(X)) == set(y)


def test_fit_names_the_classes_that_no_row_gets(fit, rng):
    frame = pd.DataFrame({"x": rng.normal(size=ROWS)})
    frame["y"] = np.where(np.arange(ROWS) < 20, "odd", np.where(frame["x"] > 0, "up", "down"))
    assert any("no row the answer 'odd'" in each for each in fit(frame)["cautions"])


def test_a_count_is_no_target_unless_it_is_said_to_be_classes(rng):
    frame = pd.DataFrame({"x": rng.normal(size=ROWS), "years": rng.integers(0, 25, ROWS)})
    with pytest.raises(ValueError, match=r"not a quantity.*--categories years"):
        read_table(frame, "years")
    assert len(set(read_table(frame, "years", categories="years").labels)) == 25
    assert len(set(read_table(frame.rename(columns={"years": "class"}), "class").labels)) == 25
    assert len(set(read_table(frame.assign(years=frame["years"] % 7), "years").labels)) == 7


@pytest.mark.parametrize("leak", ["number", "category", "blank", None])
def test_a_column_that_decides_the_label_is_named_on_the_page(leak, fit, rng, tmp_path):
    grams = rng.normal(3000, 600, ROWS).round()
    low = grams < 2500
    column = {
        "number": grams,
        "category": np.where(low, rng.choice([*"pq"], ROWS), rng.choice([*"rst"], ROWS)),
        "blank": np.where(low, rng.normal(size=ROWS), np.nan),
        None: grams + rng.normal(0, 250, ROWS),
    }[leak]
    frame = pd.DataFrame({"age": rng.normal(size=ROWS), "z": column, "y": low})
    cautions = fit(frame, "--report", str(tmp_path / "p.html"))["cautions"]
    found = [each for each in cautions if "alone all but decides" in each]
    assert [each.split()[2] for each in found] == (["'z'"] if leak else [])
    assert ("alone all but decides" in (tmp_path / "p.html").read_text()) == bool(leak)


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ([f"{100 + n % 61}/{60 + n % 37}" for n in range(ROWS)], "two numbers in each cell"),
        (45_300 + np.arange(ROWS) % 90, "may be a spreadsheet's dates, from 2024-01-09"),
    ],
)
def test_what_a_column_seems_to_hold_is_said(cells, words, rng):
    frame = pd.DataFrame({"c": cells, "x": rng.normal(size=ROWS), "y": rng.random(ROWS) < 0.5})
    assert words in read_table(frame, "y").summary()


@pytest.fixture
def untidy(rng):
    risk = rng.normal(size=ROWS)
    return pd.DataFrame(
        {
            "row": np.arange(ROWS),
            "patient_id": [f"P{n // 2:03}" for n in range(ROWS)],
            "seen": pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 20, ROWS), "D"),
            "site": "north",
            "risk": np.where(rng.random(ROWS) < 0.2, np.nan, risk.round(2)),
            "cost": [f"${each:,.2f}" for each in rng.uniform(500, 3000, ROWS) + 300 * risk],
            "sex": rng.choice(["Male", "male ", "Female", "#N/A"], ROWS),
            "y": np.where(risk + rng.normal(size=ROWS) > 0.7, "ill", "well"),
        }
    )


@pytest.mark.parametrize(
    ("kind", "estimator"),
    [("rules", FuzzyRuleClassifier), ("ensemble", BalancedEnsembleClassifier)],
)
@pytest.mark.parametrize("keep", [None, ["row"]])
def test_python_and_fit_learn_the_same_model(kind, estimator, keep, untidy, fit, tmp_path):
    facts = fit(untidy, "--held-out", "0", *(["--keep", "row"] if keep else []), kind=kind)
    X = untidy.drop(columns="y")
    model = estimator(keep=keep, random_state=0).fit(X, untidy["y"])
    assert model.left_out_ == facts["read"]["left_out"]
    assert len(model.left_out_) == (3 if keep else 4)
    expected = estimator.load(tmp_path / "model").predict_proba(X)
    np.testing.assert_array_equal(model.predict_proba(X), expected)
    table = read_table(tmp_path / "t.csv", "y", keep=keep or ())
    again = estimator(keep=table.kept, random_state=0)
    again.fit(table.columns, table.labels, groups=table.groups)
    np.testing.assert_array_equal(again.predict_proba(table.columns), expected)


def test_a_model_that_left_columns_out_finds_the_others_by_name_or_position(untidy, tmp_path):
    X, y = untidy.drop(columns="y"), untidy["y"]
    model = FuzzyRuleClassifier(random_state=0).fit(X, y)
    assert "Not learnt from, unless named in `keep`: row (an identifier)" in str(model)
    by_place = FuzzyRuleClassifier(sets={4: ("safe", "risky")}).fit(X.to_numpy(), y)
    by_place.save(tmp_path / "m.json")
    loaded = FuzzyRuleClassifier.load(tmp_path / "m.json")
    assert str(loaded) == str(by_place)
    assert "x4 is risky" in str(loaded) or "x4 is not safe" in str(loaded)
    assert (loaded.predict(X.to_numpy()) == by_place.predict(X.to_numpy())).all()
    assert (model.predict(X[["sex", "cost", "risk"]]) == model.predict(X)).all()


def test_a_decimal_comma_in_training_settles_a_doubtful_number_later():
    X = pd.DataFrame({"x": [f"{n % 40 * 50},5" for n in range(200)]})
    model = FuzzyRuleClassifier(random_state=0).fit(X, np.arange(200) % 40 > 15)
    assert model.predict(pd.DataFrame({"x": ["1.500", "1,500"]})).tolist() == [True, False]


def test_evenly_spaced_numbers_are_learnt_from_if_there_is_nothing_else():
    X = np.arange(100)[:, None]
    assert FuzzyRuleClassifier(random_state=0).fit(X, X[:, 0] > 40).score(X, X[:, 0] > 40) > 0.95


def test_files_of_format_version_2_keep_opening():
    folder = FIXTURES
    expected = json.loads((folder / "models-v2-probabilities.json").read_text())
    for kind, name in (
        (FuzzyRuleClassifier, "fuzzy-v2.json"),
        (
            BalancedEnsembleClassifier,
            "ensemble-v2.zip",
        ),
    ):
        found = kind.load(folder / name).predict_proba(pd.DataFrame(expected["rows"]))
        np.testing.assert_allclose(found, expected[name], atol=1e-6)
