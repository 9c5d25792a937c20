"""What both classifiers promise."""

import json
import pickle
import re

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import metaheur as mh
from folders import FIXTURES
from metaheur_problems.fuzzy import BGFSClassifier, FuzzyRuleClassifier, rules

matplotlib.use("agg")
QUICK = {FuzzyRuleClassifier: {"budget": 20}, BGFSClassifier: {"budget": 3, "rule_budget": 600}}


@pytest.fixture(params=QUICK, ids=lambda kind: kind.__name__)
def make(request):
    return lambda **options: request.param(**{**QUICK[request.param], "random_state": 0, **options})


def patients(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "glucose": rng.normal(120, 30, rows).round(),
            "cost $_$": rng.lognormal(3, 1, rows),
            "ward": rng.choice(["north", "south", "east"], rows),
            "smoker": rng.random(rows) < 0.3,
            "site": 7,
            "note": None,
        }
    )
    risk = (X["glucose"] - 130) / 8 + 4 * (X["ward"] == "north") + rng.logistic(size=rows)
    X.loc[rng.random(rows) < 0.05, ["glucose", "ward"]] = None
    return X, np.where(risk > 0, "ill", "well")


# scikit-learn expects these of its own randomized estimators, such as RandomForestClassifier.
RANDOMIZED = {"check_sample_weight_equivalence_on_dense_data": "a weight is not a repeated row"}


@parametrize_with_checks(
    [kind(**options) for kind, options in QUICK.items()],
    expected_failed_checks=lambda estimator: RANDOMIZED,
)
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


def test_it_works_in_a_pipeline_and_a_grid_search(make):
    X, y = load_wine(return_X_y=True)
    assert cross_val_score(make_pipeline(StandardScaler(), make()), X, y, cv=3).mean() > 0.75
    search = GridSearchCV(make(), {"max_rules": [1, 6]}, cv=2, scoring="accuracy").fit(X, y)
    assert search.best_params_ == {"max_rules": 6}


def test_a_messy_table_is_learnt_in_its_own_words(make):
    model = make().fit(*patients())
    assert model.score(*patients(seed=1)) > 0.75
    assert re.search(r"IF glucose is .* THEN (ill|well)", str(model))
    assert not {"site", "note"} & {c.feature for rule in model.rules_ for c in rule.conditions}


def test_columns_are_matched_by_name_or_refused(make):
    X, y = patients()
    for frame in (X, X.set_axis(range(6), axis=1)):
        model = make().fit(frame, y)
        shuffled = frame.iloc[:, ::-1].assign(extra=1)
        np.testing.assert_array_equal(model.predict_proba(shuffled), model.predict_proba(frame))
        with pytest.raises(ValueError, match="is missing"):
            model.predict(frame.iloc[:, 1:])


def test_the_same_cells_give_the_same_model_in_any_dtype(make):
    X, y = patients()
    expected = make().fit(X, y).predict_proba(X)
    for other in (
        X.convert_dtypes(),
        X.astype(object),
        X.astype({"ward": "category"}),
        X.to_numpy(),
    ):
        np.testing.assert_array_equal(make().fit(other, y).predict_proba(other), expected)


def test_unseen_values_and_empty_rows_get_a_defined_answer(make):
    X, y = patients()
    model = make().fit(X, y)
    odd = pd.DataFrame(None, range(3), X.columns).assign(glucose=[1e9, -1e9, None], ward="west")
    assert model.predict(odd)[:2].tolist() == ["ill", "well"]
    np.testing.assert_allclose(model.predict_proba(odd).sum(axis=1), 1)
    with pytest.raises(ValueError, match="'glucose' holds numbers, but row 1 has 'high'"):
        model.predict(odd.assign(glucose=["1", "high", "3"]))


@pytest.mark.parametrize(
    "labels",
    [[False, True], [-1.0, 1.0], ["b", "a"], pd.Categorical([3, 9]), pd.array([1, 2], "Int64")],
)
def test_labels_of_any_type_come_back_as_they_were_given(make, labels, tmp_path):
    X, y = np.arange(40.0)[:, None], pd.Series(labels).repeat(20)
    model = make().fit(X, y)
    model.save(tmp_path / "model.json")
    for each in (model, type(model).load(tmp_path / "model.json")):
        assert repr(each.predict([[0], [39]]).tolist()) == repr(pd.Series(labels).tolist())


def test_a_class_of_two_rows_or_nothing_to_learn_from_is_no_obstacle(make):
    X, y = patients()
    y[:2] = "odd"
    assert make().fit(X, y).predict_proba(X).shape == (400, 3)
    model = make().fit(X[["site", "note"]], y)
    assert (model.rules_, set(model.predict(X))) == ((), {"well"})
    assert set(model.explain(X)["prediction"]) == {"well"}


def test_weights_move_the_answer_and_a_zero_weight_removes_a_row(make):
    X, y = patients()
    plain, tilted = make().fit(X, y), make(class_weight={"ill": 20}).fit(X, y)
    assert (tilted.predict(X) == "ill").sum() > 1.2 * (plain.predict(X) == "ill").sum()
    weighted = make().fit(X, y, sample_weight=np.where(y == "ill", 20, 1))
    np.testing.assert_allclose(weighted.predict_proba(X), tilted.predict_proba(X))
    assert str(make().fit(X, y, sample_weight=np.arange(400) < 300)) == str(
        make().fit(X[:300], y[:300])
    )


def test_blocks_and_jobs_do_not_change_the_result(make, monkeypatch):
    X, y = patients()
    alone = make().fit(X, y)
    expected, explained = alone.predict_proba(X), alone.explain(X)
    monkeypatch.setattr(rules, "_BLOCK", 64)
    shared = make(n_jobs=2).fit(X, y)
    np.testing.assert_array_equal(shared.predict_proba(X), expected)
    pd.testing.assert_frame_equal(shared.explain(X), explained)


def test_no_seed_leaves_the_global_random_state_alone(make):
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    make(random_state=None).fit(*patients())
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


@pytest.mark.parametrize(
    "optimizer", ["ga", "bso", "ebso", "egbso", "random", mh.optimizer("ga", population=5)]
)
def test_any_optimizer_can_be_swapped_in(make, optimizer):
    X, y = patients()
    assert make(optimizer=optimizer).fit(X, y).score(X, y) > 0.75


def test_contributions_add_up_to_the_decision(make):
    X, y = patients()
    model = make().fit(X, y)
    lines = model.explain(X.set_axis(X.index + 1000))
    combine = "sum" if isinstance(model, FuzzyRuleClassifier) else "max"
    evidence = lines.pivot_table("contribution", "row", "label", combine, fill_value=0)
    rows = lines.groupby("row").first()
    assert rows.index.tolist() == list(range(1000, 1400))
    np.testing.assert_array_equal(rows["prediction"], model.predict(X))
    lead = (evidence["ill"] - evidence["well"]) * np.where(rows["prediction"] == "ill", 1, -1)
    np.testing.assert_allclose(lead, rows["margin"], atol=1e-6)
    fired = lines[lines["number"] > 0]
    assert fired["rule"].tolist() == [str(model.rules_[number - 1]) for number in fired["number"]]


def test_plots_show_each_used_feature_and_rule_with_names_as_text(make):
    X, y = patients()
    X = X.rename(columns={"glucose": r"$\bad$"})
    model = make().fit(X, y)
    sets, drawn = model.plot_sets(X), model.plot_rules()
    sets.canvas.draw()
    drawn.canvas.draw()
    assert len(sets.axes) == len({c.feature for rule in model.rules_ for c in rule.conditions})
    assert [bar.get_width() for bar in drawn.axes[0].patches] == [r.weight for r in model.rules_]
    pyplot.close("all")


def test_a_saved_model_loads_whole(make, tmp_path):
    X, y = patients()
    model = make(class_weight={"ill": np.float64(2)}).fit(X, y)
    model.save(tmp_path / "model.json")
    loaded = type(model).load(tmp_path / "model.json")
    assert (loaded.rules_, str(loaded)) == (model.rules_, str(model))
    assert loaded.get_params() == model.get_params()
    np.testing.assert_array_equal(loaded.predict_proba(X.iloc[:, ::-1]), model.predict_proba(X))
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]


def test_files_of_format_version_1_keep_opening(make):
    kind = type(make())
    expected = json.loads((FIXTURES / "fuzzy-v1-probabilities.json").read_text())
    loaded = kind.load(FIXTURES / f"fuzzy-v1-{kind.__name__}.json")
    found = loaded.predict_proba(pd.DataFrame(expected["rows"]))
    np.testing.assert_allclose(found, expected[kind.__name__], atol=1e-6)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: "[]", "not a saved fuzzy rule model"),
        (lambda text: text.replace('"version": 1', '"version": 9'), "version 9"),
        (lambda text: text.replace('Classifier"', 'Other"'), "load it with that class"),
        (lambda text: text.replace('"feature": 0', '"feature": 99'), "a set's feature"),
        (lambda text: text.replace('"set": 0', '"set": -1'), "a condition's set"),
        (lambda text: text.replace('"priors"', '"prior"'), "'priors' is missing"),
        (lambda text: text.replace('"None"', '"exit(1)"'), "damaged"),
    ],
)
def test_a_damaged_file_is_refused_and_never_run(make, tmp_path, damage, message):
    kind = type(make())
    text = (FIXTURES / f"fuzzy-v1-{kind.__name__}.json").read_text()
    (tmp_path / "model.json").write_text(damage(text))
    with pytest.raises(ValueError, match=message):
        kind.load(tmp_path / "model.json")


def test_a_failed_save_leaves_the_old_file(make, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError("no space left")

    (tmp_path / "model.json").write_text("old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="no space"):
        make().fit(*patients()).save(tmp_path / "model.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


HALVES = np.arange(200) % 2


@pytest.mark.parametrize(
    ("fitted", "predicted"),
    [
        ([False, True], [0.0, 1.0]),
        ([False, True], ["FALSE", "TRUE"]),
        ([0, 1], np.array([False, True], dtype=object)),
        (pd.Categorical(["01", "02"]), [1, 2]),
        (pd.Categorical([0.1, 0.7]), np.float32([0.1, 0.7])),
        (pd.Categorical(["NA", "EU"]), ["NA", "EU"]),
        ([None, "yes"], [None, "yes"]),
    ],
)
def test_a_two_valued_column_keeps_its_meaning_in_any_spelling(make, fitted, predicted):
    before, after = (pd.Series(each).iloc[HALVES].to_frame("a") for each in (fitted, predicted))
    assert make().fit(before, HALVES).score(after, HALVES) == 1


def test_a_code_for_unknown_does_not_hide_the_rest_of_its_column(make):
    X = np.append(9999, HALVES[1:])[:, None]
    assert make().fit(X, HALVES).score(X, HALVES) > 0.99


def test_support_and_confidence_are_of_the_real_rows_whatever_the_class_weights(make):
    X, y = patients()
    model = make(class_weight={"ill": 9}).fit(X, y)
    for rule, firing in zip(model.rules_, model.model_.firing(model.model_.read(X)), strict=True):
        expected = firing.mean(), firing[y == rule.label].sum() / firing.sum()
        assert (rule.support, rule.confidence) == pytest.approx(expected, rel=1e-4)


def test_balanced_classes_are_balanced_in_their_sample_weights(make):
    X, y = patients()
    weights = np.where(y == "ill", np.arange(400) < 40, 3)
    assert make(class_weight="balanced").fit(X, y, weights).model_.priors == pytest.approx(
        [0.5] * 2
    )


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (["a", "b", np.nan], {}, "missing labels"),
        ([1, "a", 1], {}, "mixes labels"),
        ([0, 1, 1], {"class_weight": {0: np.inf}}, "class_weight must be finite"),
    ],
)
def test_bad_labels_or_weights_are_named(make, y, options, message):
    with pytest.raises(ValueError, match=message):
        make(**options).fit([[1], [2], [3]], y)
