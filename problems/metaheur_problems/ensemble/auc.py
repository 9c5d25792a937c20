"""The exact ROC AUC of many subsets' mean scores.

Only the smaller class is sorted. Each row of the larger is placed among it through a table of
buckets, so the cost grows with the rows and not with their logarithm too.
"""

import numpy as np
from numba import njit

from metaheur.arrays import Floats, Integers, Mask

_BLOCK = 2048


def subset_auc(positives: Floats, negatives: Floats, subsets: Mask) -> Floats:
    """Each subset's AUC, with ties counted as half; 0.5 for the empty subset.

    The scores have shape `(models, rows)` and `subsets` has shape `(n, models)`.
    """
    few, many = sorted((positives, negatives), key=lambda scores: scores.shape[1])
    pairs = few.shape[1] * many.shape[1]
    means, starts = np.empty(few.shape[1]), np.empty(4 * few.shape[1] + 2, dtype=np.int64)
    halves = np.full(len(subsets), pairs)
    for row, subset in enumerate(subsets):
        (members,) = subset.nonzero()
        if len(members):
            _average(few, members, 0, means)
            means.sort()
            halves[row] = _half_wins(means, many, members, starts)
    return np.asarray((halves if few is positives else 2 * pairs - halves) / (2 * pairs))


@njit(cache=True, nogil=True)
def _average(scores: Floats, members: Integers, begin: int, out: Floats) -> None:
    """The members' mean on the rows from `begin`, summed in the order in which NumPy would."""
    for row in range(len(out)):
        out[row] = 0.0
    for member in members:
        own = scores[member, begin : begin + len(out)]
        for row in range(len(out)):
            out[row] += own[row]
    for row in range(len(out)):
        out[row] /= len(members)


@njit(cache=True, nogil=True)
def _half_wins(ordered: Floats, many: Floats, members: Integers, starts: Integers) -> int:
    """Over all pairs, 2 where the value from `ordered` is the greater, and 1 where they tie."""
    low, high = ordered[0], ordered[-1]
    scale = (len(starts) - 2) / max(high - low, 1e-290)
    place = 0
    for bucket in range(len(starts)):
        while place < len(ordered) and int((ordered[place] - low) * scale) < bucket:
            place += 1
        starts[bucket] = place

    total = 0
    block = np.empty(_BLOCK)
    for begin in range(0, many.shape[1], _BLOCK):
        means = block[: min(_BLOCK, many.shape[1] - begin)]
        _average(many, members, begin, means)
        for value in means:
            bucket = int((min(max(value, low), high) - low) * scale)
            first, last = starts[bucket], starts[bucket + 1]
            below = _bisect(ordered, first, last, value, False)
            total += 2 * len(ordered) - below - _bisect(ordered, below, last, value, True)
    return total


@njit(cache=True, nogil=True, inline="always")
def _bisect(ordered: Floats, first: int, last: int, value: float, past_ties: bool) -> int:
    while first < last:
        middle = (first + last) // 2
        if ordered[middle] < value or (past_ties and ordered[middle] == value):
            first = middle + 1
        else:
            last = middle
    return first
