"""Fuzzy c-means, the linguistic filter, the under-sampler and the synthetic calls."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import skfuzzy
from hypothesis import given
from hypothesis import strategies as st
from imblearn.pipeline import make_pipeline
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from metaheur_problems.classifiers.distinct_rows import distinct_rows
from metaheur_problems.ensemble import (
    FuzzyCMeans,
    FuzzyUnderSampler,
    LinguisticFilter,
    make_synthetic_ems,
)
from metaheur_problems.ensemble.balancing import kernels
from metaheur_problems.ensemble.balancing.sampler import draw_from

rngs = st.integers(0, 2**32).map(np.random.default_rng)


@parametrize_with_checks([FuzzyCMeans(3, random_state=0)])
def test_the_clusterer_passes_scikit_learns_checks(estimator, check):
    check(estimator)


@given(
    st.sampled_from([9, 255, 256, 700]),
    st.integers(1, 8),
    st.integers(1, 7),
    st.sampled_from([1.1, 1.2, 1.25, 1.3, 1 + 1 / 7, 1.5, 2, 3.5]),
    rngs,
)
def test_each_iteration_equals_scikit_fuzzys(rows, features, clusters, m, rng):
    X, start = rng.normal(size=(rows, features)), rng.normal(size=(clusters, features))
    ours = FuzzyCMeans(clusters, fuzzifier=m, init=start, max_iter=3, tol=0).fit(X)
    first = cdist(start, X) ** (-2 / (m - 1))
    centres, shares, *_ = skfuzzy.cmeans(X.T, clusters, m, 0, 3, init=first / first.sum(axis=0))
    np.testing.assert_allclose(ours.cluster_centers_, centres, atol=1e-7)
    np.testing.assert_allclose(ours.predict_proba(X), shares.T, atol=1e-6)
    np.testing.assert_array_equal(ours.labels_, cdist(X, ours.cluster_centers_).argmin(axis=1))


@given(st.floats(0.01, 200), st.integers(0, 100), rngs)
def test_memberships_at_any_power_keep_ten_digits_across_all_magnitudes(power, decades, rng):
    centres = 10 ** rng.uniform(-decades, 0, (6, 1))
    ours = kernels.memberships(np.zeros((1, 1)), centres, power)[0]
    expected = softmax(-2 * power * np.log(centres[:, 0]))
    np.testing.assert_allclose(ours, expected, rtol=1e-10, atol=1e-100)


def test_the_objective_is_the_papers():
    X = np.random.default_rng(0).normal(5, 40, size=(300, 2))
    model = FuzzyCMeans(3, fuzzifier=1.5, tol=1e-20, random_state=0).fit(X)
    expected = (model.predict_proba(X) ** 1.5 * cdist(X, model.cluster_centers_) ** 2).sum()
    assert model.objective_ == pytest.approx(expected)


@given(st.sampled_from([1e-200, 1e-3, 1e140]), rngs)
def test_weights_repeats_order_and_units_make_no_difference(unit, rng):
    X, counts = rng.normal(size=(30, 2)), rng.integers(0, 4, 30)
    weighted = FuzzyCMeans(3, random_state=0).fit(X, sample_weight=counts)
    repeated = FuzzyCMeans(3, random_state=0).fit(rng.permutation(X.repeat(counts, 0)) * unit)
    np.testing.assert_allclose(
        np.sort(repeated.cluster_centers_ / unit, 0), np.sort(weighted.cluster_centers_, 0), 0, 0.01
    )


@pytest.mark.parametrize("m", [1.01, 2, 20])
def test_a_point_on_a_centre_belongs_to_it_and_spare_centres_repeat(m):
    X = np.array([[0.0, 0], [0, 0], [1, 3], [5, 5]])
    exact = FuzzyCMeans(3, fuzzifier=m).fit(X)
    np.testing.assert_allclose(exact.predict_proba(X), np.eye(3)[[0, 0, 1, 2]], atol=1e-12)
    spare = FuzzyCMeans(4, fuzzifier=m).fit(X)
    np.testing.assert_allclose(spare.cluster_centers_[spare.labels_], X, atol=1e-12)
    np.testing.assert_allclose(spare.predict_proba(X[:1]), [[0.5, 0, 0, 0.5]], atol=1e-12)
    np.testing.assert_allclose(spare.predict_proba([[1e150, -1e150]]), 0.25)


@pytest.mark.parametrize("features", [8, 30, 200])
def test_centres_that_collapse_at_a_fuzzifier_of_two_stay_apart_by_default(features):
    X = np.random.default_rng(0).normal(size=(2000, features))
    collapsed, default = (FuzzyCMeans(20, fuzzifier=m, random_state=0).fit(X) for m in (2, None))
    assert pdist(collapsed.cluster_centers_).max() < 0.1
    assert pdist(default.cluster_centers_).min() > 0.5


def test_an_outlier_does_not_end_the_search_early():
    X = np.vstack([np.random.default_rng(0).normal(size=(300, 2)), [[1e5, 0]]])
    default, exact = (FuzzyCMeans(5, tol=tol, random_state=0).fit(X) for tol in (1e-5, 0))
    assert default.objective_ == pytest.approx(exact.objective_, rel=0.01)


def test_memory_does_not_grow_with_the_clusters():
    X = np.random.default_rng(0).normal(size=(40_000, 2))
    FuzzyCMeans(2, max_iter=1).fit(X[:9])
    tracemalloc.start()
    FuzzyCMeans(400, max_iter=1, random_state=0).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000 * 400 * 8 / 10


@given(st.integers(1, 50), st.integers(1, 4), rngs)
def test_distinct_rows_are_numpys(rows, columns, rng):
    matrix = rng.choice([-0.0, 0.0, 1.5, -2, 7], (rows, columns))
    examples, places = distinct_rows(matrix)
    np.testing.assert_array_equal(matrix[examples], np.unique(matrix + 0, axis=0))
    np.testing.assert_array_equal(matrix[examples[places]], matrix)


@given(st.lists(st.sampled_from([0, 1, 2, 5, 40]), min_size=1).filter(any), st.floats(0, 1), rngs)
def test_draws_have_the_exact_size_and_fair_shares_whatever_the_clusters(sizes, share, rng):
    sizes = np.array(sizes)
    labels, size = np.arange(len(sizes)).repeat(sizes), max(round(share * sizes.sum()), 1)
    equal, proportional = (draw_from(labels, size, draw, rng) for draw in ("equal", "proportional"))
    assert len(set(equal)) == len(equal) == len(set(proportional)) == len(proportional) == size
    taken = np.bincount(labels[equal], minlength=len(sizes))
    assert ((taken == sizes) | (taken >= taken.max() - 1)).all()
    taken = np.bincount(labels[proportional], minlength=len(sizes))
    assert (np.abs(taken - sizes * size / sizes.sum()) < 1).all()


def test_an_equal_draw_favours_a_small_cluster_and_returns_the_users_own_rows():
    X = pd.DataFrame({"x": [0.0] * 900 + [50.0] * 100 + [20.0] * 40, "note": ["a", None] * 520})
    X["note"], X.index = X["note"].where(X["x"] == 20), X.index + 7
    y = pd.Series(["well"] * 1000 + ["ill"] * 40, index=X.index)
    for draw, far in (("equal", 20), ("proportional", 4)):
        rows, labels = FuzzyUnderSampler(2, draw=draw, random_state=0).fit_resample(X, y)
        assert rows["x"].value_counts().to_dict() == {20: 40, 0: 40 - far, 50: far}
        pd.testing.assert_frame_equal(rows, X.loc[rows.index])
        pd.testing.assert_series_equal(labels, y.loc[rows.index])


def test_every_larger_class_is_cut_to_the_ratio():
    y = [0] * 200 + [1] * 10 + [2] * 15 + [3] * 50
    X = np.random.default_rng(0).normal(size=(len(y), 2)).tolist()
    _, labels = FuzzyUnderSampler(100, ratio=2, random_state=0).fit_resample(X, y)
    assert np.bincount(labels).tolist() == [20, 10, 15, 20]


def test_both_samplers_work_in_an_imbalanced_learn_pipeline():
    X, y, _ = make_synthetic_ems(20_000, random_state=0)
    X["sex"] = X["sex"].cat.codes
    steps = LinguisticFilter(), FuzzyUnderSampler(random_state=0), LogisticRegression(max_iter=999)
    predicted = make_pipeline(*steps).fit(X, y).predict(X)
    assert recall_score(y, predicted, average="macro") > 0.6


def test_the_range_filter_drops_any_class_but_no_empty_cell():
    X = pd.DataFrame({"age": [200, 200, 200, 200, None, 30, 40, -1]})
    y = [0, 0, 0, 1, 0, 0, 1, 1]
    for ranges in ({"age": (0, 110)}, {0: (0, 110)}):
        sampler = LinguisticFilter(ranges, max_removed=0).fit(X, y)
        assert (sampler.sample_indices_.tolist(), sampler.removed_["range"]) == ([4, 5, 6], 5)


def test_the_deviation_filter_is_the_papers_when_it_is_not_capped():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.lognormal(0, 0.5, 2000), rng.random(2000) < 0.01])
    y = np.arange(2000) < 100
    z = (X[:, 0] - X[~y, 0].mean()) / X[~y, 0].std()
    kept = LinguisticFilter(coverage=1, max_removed=0.9).fit(X, y).sample_indices_
    np.testing.assert_array_equal(kept, np.flatnonzero(y | (z >= -1) & (z <= 3)))


def test_the_table_counts_combinations_and_keeps_the_most_frequent():
    lines = [(0, "m")] * 60 + [(10, "f")] * 36 + [(5, "m")] * 3 + [(3, "f")] + [(3, "f")] * 4
    X, y = pd.DataFrame(lines, columns=["time", "sex"]), [0] * 100 + [1] * 4
    sampler = LinguisticFilter().fit(X, y)
    assert sampler.table_.to_numpy().tolist() == [
        ["very low", "m", 60, True],
        ["very high", "f", 36, True],
        ["medium", "m", 3, False],
        ["low", "f", 1, False],
    ]
    assert sampler.sample_indices_.tolist() == [*range(96), *range(100, 104)]


@given(st.integers(3, 300), st.integers(1, 30), st.sampled_from([0, 0.02, 0.1, 0.99]), rngs)
def test_the_filters_spare_the_rare_class_and_keep_within_their_cap(rows, columns, cap, rng):
    X, y = rng.standard_cauchy((rows, columns)).round(), np.arange(rows) < max(rows // 5, 1)
    kept = LinguisticFilter(max_removed=cap).fit(X, y).sample_indices_
    assert y[kept].sum() == y.sum()
    assert rows - len(kept) <= cap * (~y).sum() + 1e-9


@pytest.mark.parametrize(
    ("sampler", "message"),
    [
        (LinguisticFilter({"agee": (0, 1)}), "did you mean 'age'"),
        (LinguisticFilter({"sex": (0, 1)}), "needs numbers"),
        (LinguisticFilter({"age": (5, 1)}), "low before high"),
        (LinguisticFilter({"age": 5}), "two numbers"),
        (LinguisticFilter({"age": (200, 300)}), "no row of the class 0"),
        (FuzzyUnderSampler(draw="equally"), "did you mean 'equal'"),
        (FuzzyUnderSampler(ratio=0.5), "ratio must be"),
    ],
)
def test_bad_options_are_named(sampler, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sampler.fit(*make_synthetic_ems(500, random_state=0)[:2])


def test_synthetic_calls_follow_their_seed_and_their_stated_risk():
    X, y, risk = make_synthetic_ems(400_000, random_state=0)
    pd.testing.assert_frame_equal(X, make_synthetic_ems(400_000, random_state=0).X)
    assert y.sum() == round(400_000 * 26_346 / 3_129_733)
    assert roc_auc_score(y, risk) == pytest.approx(0.73, abs=0.012)
    high = risk > np.median(risk)
    assert y[high].mean() == pytest.approx(risk[high].mean(), rel=0.04)
