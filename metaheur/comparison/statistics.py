"""Whether optimizers differ: on each problem, on the problems together, and on problems in general.

The first two are rank-sum tests of the runs. The last is Demšar's procedure (JMLR 7, 2006), with
the pairwise tests of Benavoli, Corani and Mangili (JMLR 17, 2016). Each tests every pair, with
Holm's correction. Throughout, a column is an optimizer, and lower is better.
"""

from __future__ import annotations

import functools
import gc
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats
from statsmodels.stats.multitest import multipletests

from metaheur.arrays import Floats, Integers
from metaheur.comparison import rank_sums

FEWEST_SEEDS_TOGETHER = 3  # With fewer, a lucky seed cannot be told from a better optimizer.
_MOST_PERMUTED = 13  # As in scipy.stats.wilcoxon.


class Runs(NamedTuple):
    """One problem's runs.

    Attributes:
        rank_values: one row for each of `seeds`.
        paired: the seed chooses the problem's instance, so only runs of one seed are comparable.
    """

    seeds: Sequence[int]
    rank_values: Floats
    paired: bool = False


class Pair(NamedTuple):
    """Two optimizers, of which `first` is ahead or level.

    `wins`, `ties` and `losses` count the meetings of a run of one with a run of the other or, for
    problems in general, the problems. `effect` is the rank-biserial correlation: 0 for level, 1 for
    always ahead.
    """

    first: str
    second: str
    wins: int
    ties: int
    losses: int
    effect: float
    p: float
    p_holm: float
    significant: bool


class Ranking(NamedTuple):
    """The optimizers' mean ranks, and the test of each pair.

    Attributes:
        trials: the seeds or, for problems in general, the problems.
        ranks: each one's mean rank, the best first.
        level: the largest `p_holm` that counts as a difference.
    """

    trials: int
    ranks: dict[str, float]
    pairs: list[Pair]
    level: float

    @property
    def differences(self) -> set[tuple[str, str]]:
        """Each pair of which the first is shown to beat the second."""
        return {(pair.first, pair.second) for pair in self.pairs if pair.significant}

    @property
    def leaders(self) -> list[str]:
        """Those that no other is shown to beat."""
        beaten = {pair.second for pair in self.pairs if pair.significant}
        return [name for name in self.ranks if name not in beaten]

    @property
    def winner(self) -> str | None:
        """The one that is shown to beat every other, if there is one."""
        ahead = [pair.first for pair in self.pairs if pair.significant]
        return next((n for n in self.ranks if ahead.count(n) == len(self.ranks) - 1), None)

    def groups(self) -> list[list[str]]:
        """The longest stretches of the ranking within which no two are shown to differ."""
        names = list(self.ranks)
        apart = {frozenset(pair[:2]) for pair in self.pairs if pair.significant}
        groups, end = [], 0
        for start in range(len(names)):
            stop = max(end, start + 1)
            while stop < len(names) and not any(
                frozenset((each, names[stop])) in apart for each in names[start:stop]
            ):
                stop += 1
            if stop > end and stop - start > 1:
                groups.append(names[start:stop])
            end = stop
        return groups


class _Test(NamedTuple):
    """One column against a later one, before any correction. The effect is the first's lead."""

    wins: int
    ties: int
    losses: int
    effect: float
    p: float


def on_each(names: Sequence[str], problems: Sequence[Runs], alpha: float) -> list[Ranking]:
    """Each problem's own ranking.

    Among many problems, some would show a difference by chance. So the level is `alpha` times the
    share of the problems that show one (Benjamini and Bogomolov, JRSS B 76, 2014).
    """
    if not problems:
        return []
    tests = [[_test_runs([runs], both) for both in _columns(names)] for runs in problems]
    smallest = [min(1.0, len(own) * min(test.p for test in own)) for own in tests]
    differing = int((stats.false_discovery_control(smallest) <= alpha).sum())
    level = alpha * max(differing, 1) / len(problems)
    return [
        _ranking(names, len(runs.seeds), _mean_ranks(runs), own, level)
        for runs, own in zip(problems, tests, strict=True)
    ]


def together(names: Sequence[str], problems: Sequence[Runs], alpha: float) -> Ranking:
    """The ranking on these problems, from all of their runs."""
    ranks = np.full(len(names), math.nan)
    if problems:
        ranks = np.mean([_mean_ranks(runs) for runs in problems], axis=0)
    seeds = len({seed for runs in problems for seed in runs.seeds})
    few = seeds < fewest_seeds(len(names), alpha, any(runs.paired for runs in problems))
    by_problem = few and len(problems) > 1 and seeds >= FEWEST_SEEDS_TOGETHER
    tests = [_test_runs(problems, both, by_problem) for both in _columns(names)]
    return _ranking(names, seeds, ranks, tests, alpha)


def in_general(names: Sequence[str], problems: Sequence[Runs], shown: Ranking) -> Ranking:
    """The ranking on problems of which these are a sample, so that each is one trial.

    Their values have no common scale. So a problem ranks by medians, and a pair's difference on it
    is the effect there. Nothing holds in general unless it is `shown` on these problems together.
    """
    ranks = np.full(len(names), math.nan)
    if problems:
        ranks = stats.rankdata(_medians(problems), axis=1).mean(axis=0)
    tests = []
    for both in _columns(names):
        leads = np.array([_effect([_scores(runs, both)]) for runs in problems])
        wins, ties, losses = (int(each.sum()) for each in (leads > 0, leads == 0, leads < 0))
        tests.append(_Test(wins, ties, losses, *_wilcoxon(leads)))
    ranking = _ranking(names, len(problems), ranks, tests, shown.level)
    allowed = set() if friedman(problems)[1] > shown.level else shown.differences
    pairs = [
        pair._replace(significant=pair.significant and (pair.first, pair.second) in allowed)
        for pair in ranking.pairs
    ]
    return ranking._replace(pairs=pairs)


def friedman(problems: Sequence[Runs]) -> tuple[float, float]:
    """Friedman's chi-square on the medians, and its p. NaN for two optimizers or one problem."""
    if len(problems) < 2 or (medians := _medians(problems)).shape[1] < 3:
        return math.nan, math.nan
    if not np.ptp(medians, axis=1).any():
        return 0.0, 1.0
    statistic, p = stats.friedmanchisquare(*medians.T)
    return float(statistic), float(p)


def fewest_seeds(optimizers: int, alpha: float, paired: bool = False) -> int:
    """How many seeds it takes before any pair can differ, even if one's runs all win."""
    orders = 2 * math.comb(optimizers, 2) / alpha
    return next(
        n for n in itertools.count(1) if (2**n if paired else math.comb(2 * n, n)) >= orders
    )


def fewest_problems(optimizers: int, alpha: float) -> int:
    """How many problems it takes before any pair can differ in general."""
    return fewest_seeds(optimizers, alpha, paired=True)


def _test_runs(problems: Sequence[Runs], both: list[int], by_problem: bool = False) -> _Test:
    """The rank-sum test of two columns, with runs ranked within their problem.

    A seed that is lucky on one problem may be as lucky on a similar one. So an optimizer's runs
    with one seed count as one, whose score is their sum. Where the seeds are too few for any test
    of those sums to be significant, runs are exchanged `by_problem`, as in van Elteren's test, and
    the sums must also differ by more than their own scatter.
    """
    if not problems:
        return _Test(0, 0, 0, 0.0, 1.0)
    scores = [_scores(runs, both) for runs in problems]
    seeds = dict.fromkeys(seed for runs in problems for seed in runs.seeds)
    rows = {seed: row for row, seed in enumerate(seeds)}
    sums = np.zeros((len(rows), 2), np.int64)
    for runs, own in zip(problems, scores, strict=True):
        sums[[rows[seed] for seed in runs.seeds]] += own
    paired = any(runs.paired for runs in problems)
    if by_problem:
        parts = map(rank_sums.strata, scores, [runs.paired for runs in problems])
        p = rank_sums.p_value([group for part in parts for group in part])
        p = max(p, rank_sums.p_value_of_means(sums, paired))
    else:
        p = rank_sums.p_value(rank_sums.strata(sums, paired))
    wins, ties, losses = np.sum([_meetings(runs, both) for runs in problems], axis=0).tolist()
    return _Test(wins, ties, losses, _effect(scores), p)


def _columns(names: Sequence[str]) -> list[list[int]]:
    return [list(both) for both in itertools.combinations(range(len(names)), 2)]


def _scores(runs: Runs, both: list[int]) -> Integers:
    return rank_sums.rank_scores(runs.rank_values[:, both], runs.paired)


def _effect(scores: Sequence[Integers]) -> float:
    return sum(int(each[:, 1].sum()) for each in scores) / sum(len(each) ** 2 for each in scores)


def _meetings(runs: Runs, both: list[int]) -> tuple[int, int, int]:
    """How often a run of the first column beats, ties and loses to one of the second."""
    first, second = runs.rank_values[:, both].T
    if runs.paired:
        count, wins, losses = len(first), (first < second).sum(), (second < first).sum()
    else:
        count = len(first) ** 2
        wins = np.sort(first).searchsorted(second).sum()
        losses = np.sort(second).searchsorted(first).sum()
    return wins, count - wins - losses, losses


def _mean_ranks(runs: Runs) -> Floats:
    """The rank that each optimizer can expect, if one run of each is drawn."""
    if runs.paired:
        return np.asarray(stats.rankdata(runs.rank_values, axis=1).mean(axis=0))
    ranks = stats.rankdata(runs.rank_values).reshape(runs.rank_values.shape).mean(axis=0)
    return np.asarray((ranks - 0.5) / len(runs.seeds) + 0.5)


def _medians(problems: Sequence[Runs]) -> Floats:
    return np.array([np.median(runs.rank_values, axis=0) for runs in problems])


def _ranking(
    names: Sequence[str], trials: int, ranks: Floats, tests: Sequence[_Test], level: float
) -> Ranking:
    pairs = []
    for (first, second), (wins, ties, losses, effect, p), holm in zip(
        itertools.combinations(names, 2), tests, _holm([test.p for test in tests]), strict=True
    ):
        if effect < 0:
            first, second, wins, losses = second, first, losses, wins
        pairs.append(Pair(first, second, wins, ties, losses, abs(effect), p, holm, holm <= level))
    ordered = sorted(zip(names, map(float, ranks), strict=True), key=lambda each: each[1])
    return Ranking(trials, dict(ordered), pairs, level)


def _holm(p_values: list[float]) -> list[float]:
    # statsmodels collects garbage on each call, which takes longer than all the tests together
    # unless the program's objects are set aside meanwhile.
    gc.freeze()
    try:
        return list(map(float, multipletests(p_values, method="holm")[1]))
    finally:
        gc.unfreeze()


def _wilcoxon(leads: Floats) -> tuple[float, float]:
    """The effect and the two-sided p-value. Ties are left out, as Wilcoxon did."""
    leads = leads[leads != 0]
    if not len(leads):
        return 0.0, 1.0
    signed = stats.rankdata(np.abs(leads)) * np.sign(leads)
    return float(signed.sum() / np.abs(signed).sum()), _p_value(tuple(np.sort(signed)))


@functools.lru_cache(4096)
def _p_value(signed: tuple[float, ...]) -> float:
    if len(signed) == 1:
        return 1.0
    if len(signed) > _MOST_PERMUTED or len(set(map(abs, signed))) == len(signed):
        return float(stats.wilcoxon(signed).pvalue)
    # With equal ranks, `wilcoxon` makes this same test, but one permutation at a time.
    options = {"permutation_type": "samples", "vectorized": True, "n_resamples": np.inf}
    return float(stats.permutation_test((signed,), np.sum, **options).pvalue)
