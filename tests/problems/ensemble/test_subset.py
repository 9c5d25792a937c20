from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.neural_network import MLPClassifier

import metaheur as mh
from metaheur_problems.ensemble import SubsetProblem, holdout
from strategies import rngs

DRAWS = [
    lambda rng, shape: rng.random(shape),
    lambda rng, shape: rng.random(shape).round(1),
    lambda rng, shape: rng.choice([-1e150, -1, 0, 5e-324, 1e-300, 1e150], shape),
    lambda rng, shape: rng.standard_cauchy(shape) ** 5,
    lambda rng, shape: np.full(shape, 0.3),
]


@given(st.sampled_from(DRAWS), st.sampled_from([2, 7, 60, 5000]), st.integers(1, 12), rngs)
def test_both_metrics_equal_scikit_learns_with_ties_and_any_balance(draw, rows, models, rng):
    scores = draw(rng, (rows, models))
    y = np.append([0, 1], rng.random(rows - 2) < rng.random())
    subsets = rng.random((3, models)) < 0.7
    expected = [roc_auc_score(y, scores[:, s].mean(axis=1)) if s.any() else 0.5 for s in subsets]
    np.testing.assert_allclose(SubsetProblem(scores, y).auc(subsets), expected, rtol=0, atol=1e-12)
    means = [scores[:, s].mean(axis=1) if s.any() else np.zeros(rows) for s in subsets]
    found = SubsetProblem(scores, y, metric="average_precision").score(subsets)
    expected = [average_precision_score(y, each) for each in means]
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)


def pool(rng, rows=600, models=12):
    y = rng.random(rows) < 0.1
    noise = rng.normal(size=(rows, models)) @ rng.normal(size=(models, models))
    return y[:, None] * rng.uniform(0, 3, models) + noise, y


@pytest.mark.parametrize("optimizer", ["ga", "bso", "ebso", "egbso"])
def test_each_optimizer_finds_the_exhaustive_optimum_of_twelve_models(optimizer):
    scores, y = pool(np.random.default_rng(0))
    problem = mh.problem("ensemble-subset", scores=scores, y=y)
    best = mh.optimize(problem, "exhaustive", budget=4096).value
    result = mh.optimize(problem, optimizer, budget=800, seed=0)
    assert result.value >= best - 0.0002
    assert result.value == pytest.approx(roc_auc_score(y, scores[:, result.x].mean(axis=1)))


def test_the_front_holds_the_best_auc_for_each_number_of_models():
    scores, y = pool(np.random.default_rng(0), models=6)
    best = {}
    for size in range(1, 7):
        subsets = map(list, combinations(range(6), size))
        top = max(roc_auc_score(y, scores[:, each].mean(axis=1)) for each in subsets)
        if top > max(best.values(), default=0):
            best[size] = top
    problem = SubsetProblem(scores, y, objectives=2)
    result = mh.optimize(problem, "ga", seed=0)
    assert {size: auc for auc, size in result.front.values} == pytest.approx(best)
    assert f"{best[2]:.4f}" in problem.describe(result).text


@pytest.mark.parametrize("budget", [1, 2, 50])
def test_the_empty_subset_is_never_the_result_even_if_every_model_is_worse_than_chance(budget):
    problem = SubsetProblem([[0.9, 0.8], [0.1, 0.2]], [0, 1])
    result = mh.optimize(problem, "exhaustive", budget=budget)
    assert (result.x.any(), result.value) == (True, 0)


def test_scores_rise_with_pos_label():
    scores, y = pd.DataFrame({"tree": [0.1, 0.9, 0.4]}), ["well", "ill", "well"]
    assert [SubsetProblem(scores, y, label).auc([[1]])[0] for label in ("ill", "well")] == [1, 0]
    problem = SubsetProblem(scores, y, "ill")
    assert problem.describe(mh.optimize(problem)).facts["chosen"] == ["tree"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1], [2]], [1, 2]), "give pos_label"),
        (([[1], [2]], ["a", "b"], "c"), "'c' is not a label"),
        (([[1], [2]], [1, 1]), "two classes"),
        (([[1], [2]], [1, np.nan]), "missing labels"),
        (([[1], [np.nan]], [0, 1]), "row 1 of model 0"),
        (([[1, 2]], [0, 1]), r"\(n_samples, n_models\)"),
        (([1, 2], [0, 1]), r"\(n_samples, n_models\)"),
    ],
)
def test_bad_scores_or_labels_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        SubsetProblem(*arguments)


def test_held_out_rows_change_the_report_but_not_the_search(monkeypatch):
    frame = load_breast_cancer(as_frame=True).frame
    splits, split_rows = [], holdout.split_rows
    monkeypatch.setattr(
        holdout, "split_rows", lambda *a: splits.append(split_rows(*a)) or splits[-1]
    )

    def facts():
        problem = mh.problem("ensemble-subset", data=frame, target="target", models=3)
        return problem.describe(mh.optimize(problem, seed=0)).facts

    clean = facts()
    frame.iloc[splits[0][1], :-1] = 1e5
    spoiled = facts()
    assert (spoiled["chosen"], spoiled["validation_auc"]) == (
        clean["chosen"],
        clean["validation_auc"],
    )
    assert (clean["held_out_auc"] > 0.95, spoiled["held_out_auc"]) == (True, 0.5)


def test_ctrl_c_while_a_net_trains_is_not_swallowed(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        mh.problem("ensemble-subset", data="breast_cancer")
