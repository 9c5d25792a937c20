"""What the rare-event classifiers promise."""

import tracemalloc

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import metaheur as mh
from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.splits import originals
from metaheur_problems.ensemble import (
    BalancedEnsembleClassifier,
    EGFNMClassifier,
    make_synthetic_ems,
)
from metaheur_problems.ensemble.calibration import Calibration
from metaheur_problems.ensemble.evidence import clearly_better
from rare_events import QUICK, Memorizer, patients

matplotlib.use("agg")


@pytest.fixture(params=QUICK, ids=lambda kind: kind.__name__)
def make(request):
    return lambda **options: request.param(**{**QUICK[request.param], "random_state": 0, **options})


@parametrize_with_checks([kind(**options) for kind, options in QUICK.items()])
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize("labels", [("well", "ill"), (0, 1), (1, 0), (False, True), (-1.0, 4.0)])
def test_a_rare_class_of_any_label_is_found_in_a_messy_table(make, labels):
    model, (X, y) = make().fit(*patients(labels=labels)), patients(4000, 1, labels)
    rare = model.predict_proba(X)[:, model.classes_.tolist().index(labels[1])]
    assert model.rare_class_ == labels[1]
    assert roc_auc_score(y == labels[1], rare) > 0.87
    assert balanced_accuracy_score(y, model.predict(X)) > 0.78
    assert roc_auc_score(y == labels[1], model.member_scores(X).mean(axis=1)) > 0.87


def test_probabilities_match_the_true_risk_although_the_common_class_is_sampled(make):
    model = make().fit(*make_synthetic_ems(120_000, random_state=0)[:2])
    X, _, risk = make_synthetic_ems(30_000, random_state=1)
    predicted = model.predict_proba(X)[:, 1]
    assert predicted.mean() == pytest.approx(risk.mean(), rel=0.05)
    high = predicted > np.quantile(predicted, 0.75)
    assert predicted[high].mean() == pytest.approx(risk[high].mean(), rel=0.15)


def test_predict_follows_the_prior_or_the_threshold(make):
    X, y = patients()
    model = make().fit(X, y)
    ill = model.predict_proba(X)[:, 0]
    np.testing.assert_array_equal(model.predict(X) == "ill", ill > np.mean(y == "ill"))
    np.testing.assert_array_equal(model.set_params(threshold=0.4).predict(X) == "ill", ill >= 0.4)


def test_jobs_and_global_state_change_nothing(make):
    X, y = patients()
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    one, two = make(random_state=3).fit(X, y), make(random_state=3, n_jobs=2).fit(X, y)
    make(random_state=None).fit(X, y)
    many = patients(70_000, 1)[0]
    np.testing.assert_array_equal(one.predict_proba(many), two.predict_proba(many))
    np.testing.assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def test_columns_are_matched_by_name_and_odd_rows_get_an_answer(make):
    X, y = patients()
    model = make().fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(X.iloc[:, ::-1]), model.predict_proba(X))
    odd = pd.DataFrame(None, range(3), X.columns).assign(glucose=[1e99, -1e99, None], ward="west")
    np.testing.assert_allclose(model.predict_proba(odd).sum(axis=1), 1)
    assert model.predict_proba(X[:0]).shape == (0, 2)
    long = pd.concat([X] * 30, ignore_index=True).astype({"glucose": object})
    long.loc[40_000, "glucose"] = "high"
    with pytest.raises(ValueError, match="row 40000 has 'high'"):
        model.predict(long)


def test_predicting_needs_little_more_memory_than_its_answer():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400_000, 40)).astype(np.float32)
    model = BalancedEnsembleClassifier([GaussianNB()]).fit(X[:500], X[:500, 0] > 1)
    tracemalloc.start()
    model.predict_proba(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.75 * X.size * 8


def test_the_fewest_rare_rows_fit_and_fewer_are_refused_with_the_number(make):
    X, fewest = np.random.default_rng(0).normal(size=(200, 2)), make().fewest_rows
    X[:fewest] += 9
    assert make(folds=5).fit(X, np.arange(200) < fewest).predict([[9, 9], [0, 0]]).tolist() == [
        1,
        0,
    ]
    with pytest.raises(ValueError, match=f"at least {fewest} rows.* True has {fewest - 1}"):
        make().fit(X, np.arange(200) < fewest - 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"optimizer": "gaa"}, "did you mean 'ga'"),
        ({"budget": 0}, "budget must be"),
        ({"threshold": 2}, "threshold must be"),
        ({"folds": 1}, "folds must be"),
    ],
)
def test_bad_options_are_refused_before_any_training(make, options, message, monkeypatch):
    monkeypatch.setattr("metaheur_problems.ensemble.training.deepcopy", None)
    with pytest.raises(ValueError, match=message):
        make(**options).fit(*patients())


def test_it_shows_and_draws_itself(make):
    model, (X, y) = (
        make().fit(*patients(labels=("well", "$i_$"))),
        patients(1500, 1, ("well", "$i_$")),
    )
    assert all(name in str(model) for name in model.members_.query("chosen").index)
    auc = roc_auc_score(y == "$i_$", model.predict_proba(X)[:, 0])
    roc = model.plot_roc(X, y)
    assert f"{auc:.3f}" in roc.axes[0].get_legend().get_texts()[0].get_text()
    others = model.plot_precision_recall(X, y), model.plot_calibration(X, y)
    for figure in (roc, *others, model.plot_search(), model.plot_members()):
        figure.canvas.draw()
        pyplot.close(figure)
    with pytest.raises(ValueError, match="has the label 'ill'"):
        model.plot_roc(*patients())


def test_egfnm_chooses_on_rows_that_it_neither_filtered_nor_trained_on():
    X, y = patients(3000)
    model = EGFNMClassifier(range(2, 12), folds=2, optimizer="exhaustive", random_state=0)
    model.set_params(budget=256).fit(X, y)
    rows, members = model.validation_rows_, model.members_
    scores, truth = model.member_scores(X.iloc[rows]), y[rows] == "ill"
    assert model.filter_.table_["frequency"].sum() + model.filter_.removed_["deviation"] == np.sum(
        np.delete(y, rows) == "well"
    )
    for name, search in model.searches_.iterrows():
        assert roc_auc_score(truth, scores[search.members].mean(axis=1)) == pytest.approx(
            search.auc, abs=1e-4
        )
        if name != "inter":
            assert {f"intra {each}" for each in members.loc[search.members, "clusters"]} == {name}
    best = members.groupby("clusters")["auc"].max()
    chosen = members.query("chosen")
    assert chosen.index.tolist() == model.searches_.loc["inter", "members"]
    assert set(chosen["auc"]) <= set(best.nlargest(8))


@pytest.mark.parametrize("optimizer", ["bso", "egbso", mh.optimizer("ga", population=6)])
def test_egfnm_keeps_the_best_intra_cluster_choice_of_any_optimizer(optimizer):
    model = EGFNMClassifier((3, 9), folds=3, ensemble="intra", optimizer=optimizer, random_state=0)
    searches = model.fit(*patients()).searches_.drop("inter")
    assert model.members_.query("chosen").index.tolist() == searches.members[searches.auc.idxmax()]


def test_several_classes_are_each_found_and_calibrated():
    X, y = make_classification(
        8000, 8, n_informative=5, n_classes=3, weights=[0.9, 0.07], class_sep=1.5, random_state=0
    )
    model = BalancedEnsembleClassifier(folds=3, random_state=0).fit(X[:4000], y[:4000])
    assert balanced_accuracy_score(y[4000:], model.predict(X[4000:])) > 0.8
    np.testing.assert_allclose(model.predict_proba(X[4000:]).mean(axis=0), model.priors_, rtol=0.2)
    with pytest.raises(ValueError, match="a threshold needs two classes"):
        model.set_params(threshold=0.5).predict(X)


def test_own_members_are_judged_only_on_rows_that_they_did_not_see():
    members = [Memorizer(), LinearSVC(), LinearSVC(C=0.1)]
    model = BalancedEnsembleClassifier(members, random_state=0).fit(*patients())
    assert model.members_.index.tolist() == ["Memorizer", "LinearSVC", "LinearSVC 3"]
    assert model.members_["auc"].round(1).tolist() == [0.5, 0.9, 0.9]
    assert not hasattr(members[1], "coef_")


@pytest.mark.parametrize(("rows", "chosen"), [(300, [True, True]), (6000, [True, False])])
def test_a_member_is_dropped_only_on_enough_evidence(rows, chosen):
    members = {"good": LogisticRegression(), "noise": DummyClassifier(strategy="stratified")}
    model = BalancedEnsembleClassifier(members, random_state=0).fit(*patients(rows))
    assert model.searches_["members"].iloc[0] == ["good"]
    assert model.members_["chosen"].tolist() == chosen


def test_equally_good_rankings_are_seldom_called_different():
    rng, truth = np.random.default_rng(0), np.arange(600)[None] < 60
    shared = truth + rng.normal(size=(400, 1, 600))
    alarms = [
        clearly_better(*(each + rng.normal(size=(2, 1, 600))), truth, np.arange(600))
        for each in shared
    ]
    assert 0.005 < np.mean(alarms) < 0.05


@given(st.integers(2, 5), st.sampled_from([0, 1, 50]), st.integers(0, 2**32))
def test_calibration_gives_each_class_its_prior_whatever_the_scores(classes, signal, seed):
    rng = np.random.default_rng(seed)
    codes, priors = np.arange(200) % classes, rng.dirichlet(np.full(classes, 0.7)) * 0.99 + 0.002
    scores, priors = (
        rng.random((200, classes)) + signal * np.eye(classes)[codes],
        priors / priors.sum(),
    )
    scores /= scores.sum(axis=1, keepdims=True)
    calibration = Calibration.learn(scores, codes, priors)
    means = pd.DataFrame(calibration.probabilities(scores)).groupby(codes).mean()
    np.testing.assert_allclose(priors @ means, priors, rtol=0.01)
    assert calibration.slope > 0


def test_a_table_of_few_distinct_rows_is_calibrated(make):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"sex": rng.choice(["f", "m"], 3000), "area": rng.choice(list("NSW"), 3000)})
    y = rng.random(3000) < 0.02 + 0.04 * (X["sex"] == "m")
    assert make().fit(X, y).predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.05)


def test_copies_of_a_row_are_held_out_together(make):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(500, 30)).repeat(4, axis=0), (rng.random(500) < 0.15).repeat(4)
    assert make().fit(X, y).members_["auc"].max() < 0.7


def test_rows_that_are_equal_by_chance_are_not_taken_for_copies():
    rng = np.random.default_rng(0)
    table = CodedTable(rng.integers(0, 6, (2000, 3)), rng.random(2000) < 0.2)
    np.testing.assert_array_equal(originals(table), np.arange(2000))


def test_a_wide_table_is_calibrated():
    X = np.random.default_rng(0).normal(size=(1120, 2000))
    y = np.arange(1120) % 8 == 0
    model = BalancedEnsembleClassifier(random_state=0).fit(X[:120], y[:120])
    assert model.predict_proba(X[120:])[:, 1].mean() == pytest.approx(1 / 8, rel=0.15)


@pytest.mark.parametrize("cells", [[1.0], [3.0, 4.0, 5.0], ["a", "b"]])
def test_a_cells_being_empty_is_learnt_from(make, cells):
    rng = np.random.default_rng(0)
    y = rng.random(1500) < 0.1
    X = pd.DataFrame({"test": pd.Series(rng.choice(cells, 1500)).where(y)})
    np.testing.assert_array_equal(make().fit(X, y).predict(X), y)


def test_a_risk_that_lies_in_many_categories_is_learnt():
    rng = np.random.default_rng(0)
    wards = rng.integers(0, 200, 6000)
    X, y = pd.DataFrame({"ward": pd.Categorical(wards)}), wards % 10 == 0
    assert BalancedEnsembleClassifier([LogisticRegression()]).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("labels", [(1, 2), ("well", "ill")])
def test_a_members_class_weight_names_the_users_labels(labels):
    X, y = patients(labels=labels)
    members = {str(each): LogisticRegression(class_weight={each: 30}) for each in labels}
    scores = BalancedEnsembleClassifier(members).fit(X, y).member_scores(X).mean()
    assert scores[str(labels[0])] < 0.05 < 0.25 < scores[str(labels[1])]
