"""The intervals and curves that `metaheur fit` reports."""

import numpy as np
import pytest
from scipy.stats import norm
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from metaheur_problems.classifiers import curves
from metaheur_problems.commands import measures


@pytest.mark.parametrize(("hits", "rows"), [(0, 3), (3, 3), (81, 263)])
def test_a_shares_interval_is_statsmodels(hits, rows):
    found = measures.proportion(np.arange(rows) < hits)
    expected = proportion_confint(hits, rows, method="beta")
    assert (found["low"], found["high"]) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("few", "many", "shift"), [(3, 100, 2), (30, 30, 1), (10, 200, 0)])
def test_the_aucs_interval_covers_the_true_area(few, many, shift):
    rng, truth = np.random.default_rng(0), np.arange(few + many) < few
    found = [measures.auc(truth, rng.normal(shift * truth)) for _ in range(100)]
    true = norm.cdf(shift / np.sqrt(2))
    assert np.mean([each["low"] <= true <= each["high"] for each in found]) >= 0.9


def test_a_few_rows_ranked_perfectly_leave_doubt_and_many_do_not():
    few, many = (measures.auc(np.arange(2 * n) >= n, np.arange(2.0 * n)) for n in (2, 500))
    assert few["low"] < 0.5 < 0.99 < many["low"] < many["high"] == 1


def test_the_interval_of_a_mean_sensitivity_covers_the_true_one():
    rng, rates, sizes, covered = np.random.default_rng(0), [0.6, 0.9, 0.97], [4, 20, 80], []
    for _ in range(50):
        each = [measures.proportion(rng.random(n) < p) for n, p in zip(sizes, rates, strict=True)]
        mean = measures.mean(each, independent=True)
        covered.append(mean["low"] <= np.mean(rates) <= mean["high"])
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize(("wins", "losses"), [(5, 0), (6, 0), (14, 5), (15, 5), (0, 9), (0, 0)])
def test_right_more_often_is_mcnemars_test(wins, losses):
    hits, other = np.repeat([[True, False, True], [False, True, True]], [wins, losses, 7], axis=1)
    expected = wins > losses and mcnemar([[7, wins], [losses, 0]]).pvalue < 0.05
    assert measures.right_more_often(hits, other) == expected


def test_a_thinned_curve_is_small_and_keeps_its_ends_and_area():
    rng = np.random.default_rng(0)
    truth = rng.random(50_000) < 0.1
    (thin,) = map(curves.thinned, curves.roc({"rare": (truth, rng.normal(2 * truth))}))
    assert len(thin["up"]) <= 400
    assert [thin[axis][end] for end in (0, -1) for axis in ("across", "up")] == [0, 0, 1, 1]
    assert np.trapezoid(thin["up"], thin["across"]) == pytest.approx(thin["area"], abs=1e-3)
