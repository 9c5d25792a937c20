"""The tests behind a study, against published examples, another library and plain counting."""

import itertools
import runpy

import numpy as np
import pytest
import scikit_posthocs
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from folders import ROOT
from metaheur.comparison import rank_sums, statistics
from metaheur.comparison.indicators import quartiles
from metaheur.comparison.statistics import Runs, fewest_problems, fewest_seeds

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


SIMULATION = runpy.run_path(str(ROOT / "benchmarks/false_winners.py"))


def runs(table, paired=False):
    return Runs(range(len(table)), table, paired)


def ranked(*problems, alpha=0.05, paired=False):
    names = "abcdefgh"[: problems[0].shape[1]]
    return statistics.together(names, [runs(each, paired) for each in problems], alpha)


def in_general(*problems, names="abcdefgh"):
    names, problems = names[: problems[0].shape[1]], [runs(each) for each in problems]
    return statistics.in_general(names, problems, statistics.together(names, problems, 0.05))


def with_lead(lead):
    """A problem on which the first optimizer wins so many more than half of the 400 meetings."""
    beaten_by = (200 + lead - 20 * np.arange(20)).clip(0, 20)
    return np.column_stack([np.arange(20), beaten_by - 0.5])


def test_demsars_ranks_and_friedman_statistic_are_reproduced():
    # His table ranks the third and fourth apart on one set, where they round to the same AUC.
    table = -AUC
    table[12, 2] -= 0.1
    ranking = in_general(*table[:, None], names=VARIANTS)
    statistic, p = statistics.friedman([runs(row) for row in table[:, None]])
    assert [round(ranking.ranks[name], 3) for name in VARIANTS] == [3.143, 2.0, 2.893, 1.964]
    # He gives 9.28, without the correction for ties: here three pairs and one set of four.
    ties = 1 - (3 * (2**3 - 2) + (4**3 - 4)) / (14 * (4**3 - 4))
    assert statistic * ties == pytest.approx(9.28, abs=0.005)
    assert p == pytest.approx(stats.chi2.sf(statistic, 3))


def test_darwins_maize_has_its_published_p_value():
    # Crossed less self-fertilized heights, in eighths of an inch (Wilcoxon, 1945): T = 24.
    leads = np.array([6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75])
    (pair,) = in_general(*map(with_lead, leads)).pairs
    assert pair[:5] == ("a", "b", 13, 0, 2)
    assert pair.p == pytest.approx(0.04126, abs=1e-5)
    assert pair.effect == pytest.approx((96 - 24) / 120)


def test_the_pairwise_tests_agree_with_scikit_posthocs():
    table = np.random.default_rng(0).normal(size=(60, 5)) + np.arange(5) * 0.4
    theirs = scikit_posthocs.posthoc_mannwhitney(table.T, p_adjust="holm").to_numpy()
    pairs = ranked(table).pairs
    assert {pair.significant for pair in pairs} == {True, False}
    for pair in pairs:
        first, second = ("abcde".index(name) for name in pair[:2])
        assert pair.p_holm == pytest.approx(theirs[first, second])


@given(st.lists(st.integers(-4, 4), min_size=1, max_size=9))
def test_a_general_p_value_is_the_share_of_sign_changes_that_are_as_extreme(steps):
    (pair,) = in_general(*(with_lead(each) for each in steps)).pairs
    leads = np.array([each for each in steps if each])
    ranks = stats.rankdata(np.abs(leads))
    sums = [np.dot(signs, ranks) for signs in itertools.product((-1, 1), repeat=len(ranks))]
    assert pair.p == pytest.approx(np.mean(np.abs(sums) >= abs(np.sign(leads) @ ranks)))


def dealt(values):
    """The first optimizer's lead, for every way to deal these values to two optimizers."""
    halves = itertools.combinations(values.ravel(), len(values))
    return values.sum() - 2 * np.array([sum(half) for half in halves])


def joint_ranks(table):
    return stats.rankdata(table).reshape(table.shape)


@given(tables.filter(lambda table: len(table) < 8))
def test_each_p_value_is_the_share_of_deals_of_the_runs_that_are_as_extreme(table):
    pairs = ranked(table).pairs
    for pair in pairs:
        both = table[:, ["abcde".index(name) for name in pair[:2]]]
        ranks = joint_ranks(both)
        lead = ranks[:, 1].sum() - ranks[:, 0].sum()
        assert pair.p == pytest.approx(np.mean(np.abs(dealt(ranks)) >= lead))
        signs = np.sign(both[:, 1, None] - both[:, 0])
        assert pair[2:5] == tuple((signs == each).sum() for each in (1, 0, -1))
        assert pair.effect == pytest.approx(signs.mean())
    ordered = sorted(pairs, key=lambda pair: pair.p)
    holm = np.maximum.accumulate([each.p * (len(pairs) - i) for i, each in enumerate(ordered)])
    assert [each.p_holm for each in ordered] == pytest.approx(np.minimum(holm, 1))


@given(tables, st.sampled_from([0.05, 0.5]))
def test_a_bar_never_joins_two_that_differ_and_always_joins_neighbours_that_do_not(table, alpha):
    ranking = ranked(table, alpha=alpha)
    apart = {frozenset(pair[:2]) for pair in ranking.pairs if pair.significant}
    joined = {frozenset(two) for g in ranking.groups() for two in itertools.combinations(g, 2)}
    assert not apart & joined
    assert {frozenset(two) for two in itertools.pairwise(ranking.ranks)} <= apart | joined


def test_on_several_problems_a_seeds_runs_are_dealt_together():
    problems = np.random.default_rng(3).integers(5, size=(4, 6, 2)) + np.array([0.0, 1.0])
    sums = sum(map(joint_ranks, problems))
    (pair,) = ranked(*problems).pairs
    assert pair.p == pytest.approx(np.mean(np.abs(dealt(sums)) >= np.ptp(sums.sum(axis=0))))
    assert ranked(*[problems[0]] * 9).pairs[0].p == pytest.approx(ranked(problems[0]).pairs[0].p)


def test_runs_are_dealt_only_within_their_group():
    groups = list(np.random.default_rng(4).integers(6, size=(3, 3, 2)) + np.array([0, 2]))
    leads = np.array([sum(each) for each in itertools.product(*map(dealt, groups))])
    lead = np.ptp(np.sum(groups, axis=(0, 1)))
    assert rank_sums.p_value(groups) == pytest.approx(np.mean(np.abs(leads) >= lead))


def test_paired_runs_get_the_sign_test():
    instances = 100.0 * np.arange(12)[:, None]
    table = instances + np.array([[0, 1]] * 10 + [[1, 0], [0, 0]])
    (pair,) = ranked(table, paired=True).pairs
    assert pair[:5] == ("a", "b", 10, 1, 1)
    assert pair.p == pytest.approx(stats.binomtest(10, 11).pvalue)


def test_a_few_runs_that_differ_among_many_ties_are_not_taken_for_a_difference():
    table = np.zeros((300, 2))
    table[:4, 1] = 1, 2, 3, 4  # All four fall to one optimizer in an eighth of the studies.
    assert ranked(table).pairs[0].p == pytest.approx(1 / 8, abs=0.02)


def test_the_order_of_an_optimizers_runs_has_no_say():
    rng = np.random.default_rng(5)
    problems = rng.normal(size=(5, 8, 3)) + np.array([0, 0.5, 1])
    shuffled = np.stack([problems[:, rng.permutation(8), each] for each in range(3)], axis=-1)
    assert ranked(*problems) == ranked(*shuffled)
    assert in_general(*problems) == in_general(*shuffled)


@pytest.mark.parametrize(
    ("kind", "size"),
    [
        ("distinct", (3, 1, 15)),
        ("ties", (3, 4, 6)),
        ("failures", (3, 2, 6)),
        ("related", (2, 8, 4)),
        ("related", (2, 8, 3)),
        ("related", (2, 8, 1)),
        ("paired", (2, 3, 6)),
    ],
)
def test_equal_optimizers_are_told_apart_in_no_more_than_alpha_of_studies(kind, size):
    rng = np.random.default_rng(1)
    claims = [SIMULATION["claims"](SIMULATION["equal_study"](kind, *size, rng)) for _ in range(200)]
    assert np.sum(claims, axis=0).max() <= 10


def test_a_problem_needs_more_evidence_only_among_others_that_show_no_difference():
    apart = runs(np.arange(10.0).reshape(2, 5).T)  # p = 2 / 252
    level = runs(np.zeros((5, 2)))
    assert {each.winner for each in statistics.on_each("ab", [apart] * 20, 0.05)} == {"a"}
    assert statistics.on_each("ab", [apart, *[level] * 19], 0.05)[0].winner is None


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("optimizers", [2, 3, 6])
def test_the_fewest_seeds_are_just_enough_for_one_that_always_wins(optimizers, paired):
    fewest = fewest_seeds(optimizers, 0.05, paired)
    table = np.arange(optimizers) + np.linspace(0, 0.5, fewest)[:, None]
    assert ranked(table, paired=paired).winner == "a"
    assert ranked(table[1:], paired=paired).leaders == list("abcdef"[:optimizers])


@pytest.mark.parametrize("optimizers", [2, 3, 6])
def test_the_fewest_problems_are_just_enough_for_one_that_always_wins(optimizers):
    problems = [np.tile(np.arange(float(optimizers)), (6, 1))] * fewest_problems(optimizers, 0.05)
    assert in_general(*problems).winner == "a"
    assert in_general(*problems[1:]).leaders == list("abcdef"[:optimizers])


def test_many_problems_make_up_for_few_seeds():
    problems = np.random.default_rng(6).normal(size=(24, 4, 5)) + 2 * np.arange(5)
    assert ranked(problems[0]).winner is None
    assert ranked(*problems).winner == in_general(*problems).winner == "a"


def test_a_problems_scale_has_no_say_across_problems():
    rng = np.random.default_rng(2)
    problems = [rng.normal(size=(7, 3)) + np.array([0, 0.5, 2]) for _ in range(12)]
    scaled = [each * 10.0**power + power for power, each in enumerate(problems)]
    for judge in (ranked, in_general):
        assert judge(*problems) == judge(*scaled)
        assert "c" not in judge(*problems).leaders


def test_a_quartile_that_rests_on_a_failed_run_has_no_value():
    losses = np.array([[1, 1], [2, 2], [3, 3], [4, np.inf], [np.inf, np.inf]])
    np.testing.assert_equal(quartiles(losses), [[2, 2], [3, 3], [4, np.nan]])
