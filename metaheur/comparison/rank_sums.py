"""The rank-sum test of two optimizers' runs, on one problem or on several.

SciPy's is exact only without ties, and takes one problem. Ties are the rule here: runs reach the
same optimum, or fail alike. Throughout, `scores` are whole numbers with a row for each seed and a
column for each of the two optimizers, and lower is better.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from metaheur.arrays import Floats, Integers

_MOST_ADDITIONS = 20_000_000  # For an exact p-value.


def rank_scores(rank_values: Floats, paired: bool) -> Integers:
    """For each run, how many runs of either optimizer beat it, less how many it beats.

    That is its rank, centred and doubled. A paired run meets only the run with its own seed, which
    then counts once for each seed, so that every problem has the same weight.
    """
    if paired:
        signs: Integers = np.sign(rank_values - rank_values[:, ::-1]).astype(np.int64)
        return signs * len(rank_values)
    ordered = np.sort(rank_values, axis=None)
    return (
        ordered.searchsorted(rank_values)
        + ordered.searchsorted(rank_values, "right")
        - ordered.size
    )


def strata(scores: Integers, paired: bool) -> list[Integers]:
    """The groups of runs within which equal optimizers could as well have exchanged results."""
    return list(scores[:, None]) if paired else [scores]


def p_value(groups: Sequence[Integers]) -> float:
    """The two-sided permutation test of the columns' sums, with runs exchanged within groups."""
    groups = [each - each.min() for each in groups if each.min() < each.max()]
    if not groups:
        return 1.0
    unit = int(np.gcd.reduce(np.concatenate(groups), axis=None))
    lead = abs(sum(int(each[:, 1].sum() - each[:, 0].sum()) for each in groups)) // unit
    values = tuple(sorted(tuple(sorted((each.ravel() // unit).tolist())) for each in groups))
    total = sum(map(sum, values))
    if total * sum(len(each) ** 2 // 2 for each in values) <= _MOST_ADDITIONS:
        leads = np.abs(2 * np.arange(total + 1) - total)
        return min(float(_chances_of_sums(values)[leads >= lead].sum()), 1.0)
    variance = sum(len(each) * np.var(each, ddof=1) for each in values)
    # The usual correction for continuity, which grows with the steps that ties make.
    step = max(np.diff(each).max() for each in values)
    return float(2 * stats.norm.sf(max(lead - step, 0) / math.sqrt(variance)))


def p_value_of_means(scores: Integers, paired: bool) -> float:
    """A t-test of the columns' means. On sums of ranks, it is O'Brien's (1984).

    It takes one column's degrees of freedom, not both's, since a few ranks are far from normal.
    """
    first, second = scores.T
    variance = np.var(second - first, ddof=1) if paired else scores.var(axis=0, ddof=1).sum()
    lead = abs(second.mean() - first.mean())
    if not variance:
        return 0.0 if lead else 1.0
    return float(2 * stats.t.sf(lead / math.sqrt(variance / len(scores)), len(scores) - 1))


@functools.lru_cache(64)
def _chances_of_sums(groups: tuple[tuple[int, ...], ...]) -> Floats:
    """The chance of each sum from 0, if half of each group's values are drawn."""
    chances = np.zeros(sum(map(sum, groups)) + 1)
    chances[0] = 1
    for values in groups:
        ways = np.zeros((len(values) // 2 + 1, len(chances)))  # By the number drawn, and their sum.
        ways[0] = chances
        for value in values:
            ways[1:, value:] += ways[:-1, : len(chances) - value].copy()
        chances = ways[-1] / ways[-1].sum()
    return chances
