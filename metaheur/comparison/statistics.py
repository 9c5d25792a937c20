"""Whether optimizers differ: Friedman's test, then Wilcoxon's for each pair with Holm's correction.

The procedure is Demšar's (JMLR 7, 2006), with the pairwise tests of Benavoli, Corani and Mangili
(JMLR 17, 2016). Throughout, a row is a trial, a column an optimizer, and lower is better.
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

from metaheur.arrays import Floats

_MOST_PERMUTED = 13  # As in scipy.stats.wilcoxon.


class Pair(NamedTuple):
    """Two optimizers, of which `first` is ahead or level.

    `effect` is the matched-pairs rank-biserial correlation: 0 for level, 1 for always ahead.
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
    """What some trials say of the optimizers.

    Attributes:
        ranks: each one's mean rank, the best first.
        statistic: Friedman's chi-square. It and `p` are NaN for two optimizers or one trial.
    """

    trials: int
    ranks: dict[str, float]
    statistic: float
    p: float
    pairs: list[Pair]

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


def within_problem(names: Sequence[str], standings: Floats, alpha: float) -> Ranking:
    """The ranking on one problem, whose trials are seeds."""
    pairs = itertools.combinations(standings.T, 2)
    return _ranking(names, standings, [second - first for first, second in pairs], alpha)


def across_problems(names: Sequence[str], problems: Sequence[Floats], alpha: float) -> Ranking:
    """The ranking over problems, each of which is one trial.

    Their values have no common scale. So a problem ranks by medians, and a pair's difference on it
    is the share of the seeds that one wins, less the share that it loses.
    """
    medians = np.reshape([np.median(each, axis=0) for each in problems], (-1, len(names)))
    leads = [
        np.array([np.sign(each[:, second] - each[:, first]).mean() for each in problems])
        for first, second in itertools.combinations(range(len(names)), 2)
    ]
    return _ranking(names, medians, leads, alpha)


def fewest_trials(optimizers: int, alpha: float) -> int:
    """How many trials it takes before any pair can differ, even if one wins them all."""
    return math.ceil(math.log2(2 * math.comb(optimizers, 2) / alpha))


def _ranking(names: Sequence[str], table: Floats, leads: list[Floats], alpha: float) -> Ranking:
    ranks = stats.rankdata(table, axis=1).mean(axis=0) if len(table) else [math.nan] * len(names)
    statistic = p = math.nan
    if len(names) > 2 and len(table) > 1:
        level = not np.ptp(table, axis=1).any()
        statistic, p = (0.0, 1.0) if level else map(float, stats.friedmanchisquare(*table.T))
    tests = [_wilcoxon(lead) for lead in leads]
    adjusted = _holm([each for _, each in tests])
    pairs = []
    for both, lead, (effect, raw), holm in zip(
        itertools.combinations(names, 2), leads, tests, adjusted, strict=True
    ):
        first, second = both[::-1] if effect < 0 else both
        lead = -lead if effect < 0 else lead
        wins, ties, losses = (int(each.sum()) for each in (lead > 0, lead == 0, lead < 0))
        significant = holm <= alpha and not p > alpha
        pairs.append(Pair(first, second, wins, ties, losses, abs(effect), raw, holm, significant))
    ordered = sorted(zip(names, map(float, ranks), strict=True), key=lambda each: each[1])
    return Ranking(len(table), dict(ordered), statistic, p, pairs)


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
