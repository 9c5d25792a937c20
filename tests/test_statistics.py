"""The tests behind a study, against published examples, another library and plain counting."""

import itertools

import numpy as np
import pytest
import scikit_posthocs
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from metaheur.comparison.indicators import quartiles
from metaheur.comparison.statistics import across_problems, fewest_trials, within_problem

# Demšar (JMLR 7, 2006), table 6: the AUC of four variants of C4.5 on 14 data sets.
VARIANTS = ["C4.5", "C4.5+m", "C4.5+cf", "C4.5+m+cf"]
AUC = np.array(
    [
        [763, 768, 771, 798],
        [599, 591, 590, 569],
        [954, 971, 968, 967],
        [628, 661, 654, 657],
        [882, 888, 886, 898],
        [936, 931, 916, 931],
        [661, 668, 609, 685],
        [583, 583, 563, 625],
        [775, 838, 866, 875],
        [1000, 1000, 1000, 1000],
        [940, 962, 965, 962],
        [619, 666, 614, 669],
        [972, 981, 975, 975],
        [957, 978, 946, 970],
    ],
    dtype=float,
)

tables = st.tuples(st.integers(1, 9), st.integers(2, 5)).flatmap(
    lambda shape: arrays(float, shape, elements=st.integers(0, 6).map(float))
)


def ranked(table, alpha=0.05):
    return within_problem("abcdefgh"[: table.shape[1]], table, alpha)


def test_demsars_ranks_and_friedman_statistic_are_reproduced():
    # His table ranks the third and fourth apart on one set, where they round to the same AUC.
    table = -AUC
    table[12, 2] -= 0.1
    ranking = within_problem(VARIANTS, table, 0.05)
    assert [round(ranking.ranks[name], 3) for name in VARIANTS] == [3.143, 2.0, 2.893, 1.964]
    # He gives 9.28, without the correction for ties: here three pairs and one set of four.
    ties = 1 - (3 * (2**3 - 2) + (4**3 - 4)) / (14 * (4**3 - 4))
    assert ranking.statistic * ties == pytest.approx(9.28, abs=0.005)
    assert ranking.p == pytest.approx(stats.chi2.sf(ranking.statistic, 3))


def test_darwins_maize_has_its_published_p_value():
    # Crossed less self-fertilized heights, in eighths of an inch (Wilcoxon, 1945): T = 24.
    leads = np.array([6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75.0])
    (pair,) = ranked(np.column_stack([np.zeros(15), leads])).pairs
    assert pair[:5] == ("a", "b", 13, 0, 2)
    assert pair.p == pytest.approx(0.04126, abs=1e-5)
    assert pair.effect == pytest.approx((96 - 24) / 120)


def test_the_pairwise_tests_agree_with_scikit_posthocs():
    table = np.random.default_rng(0).normal(size=(20, 5)) + np.arange(5) * 0.4
    theirs = scikit_posthocs.posthoc_wilcoxon(table.T, p_adjust="holm").to_numpy()
    pairs = ranked(table).pairs
    assert {pair.significant for pair in pairs} == {True, False}
    for pair in pairs:
        first, second = ("abcde".index(name) for name in pair[:2])
        assert pair.p_holm == pytest.approx(theirs[first, second])


@given(tables)
def test_each_p_value_is_the_share_of_sign_changes_that_are_as_extreme(table):
    pairs = ranked(table).pairs
    for pair, (first, second) in zip(pairs, itertools.combinations(table.T, 2), strict=True):
        leads = (second - first)[second != first]
        ranks = stats.rankdata(np.abs(leads))
        sums = [np.dot(signs, ranks) for signs in itertools.product((-1, 1), repeat=len(ranks))]
        assert pair.p == pytest.approx(np.mean(np.abs(sums) >= abs(np.sign(leads) @ ranks)))
    ordered = sorted(pairs, key=lambda pair: pair.p)
    holm = np.maximum.accumulate([each.p * (len(pairs) - i) for i, each in enumerate(ordered)])
    assert [each.p_holm for each in ordered] == pytest.approx(np.minimum(holm, 1))


@given(tables, st.sampled_from([0.05, 0.5]))
def test_a_bar_never_joins_two_that_differ_and_always_joins_neighbours_that_do_not(table, alpha):
    ranking = ranked(table, alpha)
    apart = {frozenset(pair[:2]) for pair in ranking.pairs if pair.significant}
    joined = {frozenset(two) for g in ranking.groups() for two in itertools.combinations(g, 2)}
    assert not apart & joined
    assert {frozenset(two) for two in itertools.pairwise(ranking.ranks)} <= apart | joined


def test_equal_optimizers_are_told_apart_in_no_more_than_alpha_of_studies():
    rng = np.random.default_rng(1)
    studies = [ranked(rng.normal(size=(15, 3))) for _ in range(200)]
    assert sum(any(pair.significant for pair in each.pairs) for each in studies) <= 10


@pytest.mark.parametrize("optimizers", [2, 3, 6])
def test_the_fewest_trials_are_just_enough_for_one_that_always_wins(optimizers):
    fewest = fewest_trials(optimizers, 0.05)
    table = np.arange(optimizers) * np.arange(1.0, fewest + 1)[:, None]
    assert ranked(table).winner == "a"
    assert ranked(table[1:]).leaders == list("abcdef"[:optimizers])


def test_a_problems_scale_has_no_say_across_problems():
    rng = np.random.default_rng(2)
    problems = [rng.normal(size=(7, 3)) + np.array([0, 0.5, 2]) for _ in range(12)]
    scaled = [each * 10.0**power + power for power, each in enumerate(problems)]
    ranking = across_problems("abc", problems, 0.05)
    assert ranking == across_problems("abc", scaled, 0.05)
    assert "c" not in ranking.leaders


def test_a_quartile_that_rests_on_a_failed_run_has_no_value():
    losses = np.array([[1, 1], [2, 2], [3, 3], [4, np.inf], [np.inf, np.inf]])
    np.testing.assert_equal(quartiles(losses), [[2, 2], [3, 3], [4, np.nan]])
