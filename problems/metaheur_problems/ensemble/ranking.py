"""The exact ROC AUC and average precision of a subset's mean score.

Only one class is sorted. Each row of the other is placed among it through a table of buckets, so
the cost grows with the rows and not with their logarithm too. Scores have shape `(models, rows)`.
"""

import numpy as np

from metaheur.arrays import Floats, Integers
from metaheur_problems.compiling import kernel

_BLOCK = 2048
_BUCKETS_PER_VALUE = 32
_PADDING = 4


def roc_auc(positives: Floats, negatives: Floats, members: Integers) -> float:
    """The share of pairs in which the positive row scores higher, with ties counted as half."""
    few, many = sorted((positives, negatives), key=lambda scores: scores.shape[1])
    repeats, reached, tied = _compare(few, many, members)
    pairs = few.shape[1] * many.shape[1]
    losses = int(repeats @ (2 * reached - tied))
    return float((2 * pairs - losses if few is positives else losses) / (2 * pairs))


def average_precision(positives: Floats, negatives: Floats, members: Integers) -> float:
    """The mean, over the positive rows, of the precision with that row's score as the threshold."""
    repeats, reached, _ = _compare(positives, negatives, members)
    found = repeats[::-1].cumsum()[::-1]
    return float(repeats @ (found / (found + reached)) / found[0])


def _compare(few: Floats, many: Floats, members: Integers) -> tuple[Integers, Integers, Integers]:
    """For each distinct mean of `few`: its rows, and the rows of `many` that reach and equal it."""
    means = np.empty(few.shape[1])
    _average(few, members, 0, means)
    distinct, repeats = np.unique(means, return_counts=True)
    counts = np.zeros(2 * len(distinct) + 2, np.int64)
    starts = np.zeros(_BUCKETS_PER_VALUE * len(distinct) + 2, np.uint32)
    # Arrays are made here, since compiling their making takes longer than all the rest.
    room = np.empty((3, max(_BLOCK, len(distinct))))
    edges = np.append(distinct, [np.inf] * _PADDING)
    _place(edges, many, members, starts, room, room.view(np.uint64), counts)
    between, tied = counts.reshape(-1, 2).T
    beyond = (between + tied)[::-1].cumsum()[::-1]
    return repeats, beyond[1:] + tied[:-1], tied[:-1]


@kernel()
def _average(scores: Floats, members: Integers, begin: int, out: Floats) -> None:
    """The members' mean on the rows from `begin`, summed in the order in which NumPy would."""
    for row in range(len(out)):
        out[row] = 0.0
    for member in members:
        own = scores[member, begin : begin + len(out)]
        for row in range(len(out)):
            out[row] += own[row]
    for row in range(len(out)):
        out[row] /= max(len(members), 1)


@kernel()
def _place(
    edges: Floats,
    many: Floats,
    members: Integers,
    starts: Integers,
    room: Floats,
    bits: Integers,
    counts: Integers,
) -> None:
    """Count the means of `many`: at 2i, those just below `edges[i]`; at 2i + 1, those on it.

    The last `_PADDING` edges are infinite. `bits` is `room` read as whole numbers.
    """
    distinct, keys, places = edges[:-_PADDING], bits[1], bits[2]
    _spread(distinct, distinct, room[1])
    least, shift, one = keys[0], np.uint64(0), np.uint64(1)  # Unsigned indices need no check.
    while (keys[len(distinct) - 1] - least) >> shift > len(starts) - 2:
        shift += one
    shared = 0
    for place in range(len(distinct)):
        following = ((keys[place] - least) >> shift) + one
        shared += starts[following] > 0
        starts[following] += 1
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]

    for begin in range(0, many.shape[1], _BLOCK):
        means = room[0, : min(_BLOCK, many.shape[1] - begin)]
        _average(many, members, begin, means)
        _spread(means, distinct, room[1])
        for row in range(len(means)):
            places[row] = starts[(keys[row] - least) >> shift]
        if 4 * shared > len(distinct):  # Rounded scores give many means that differ by a last bit.
            for step in (np.uint64(4), np.uint64(2)):
                for row in range(len(means)):
                    places[row] += step * np.uint64(edges[places[row] + step - one] < means[row])
        for row in range(len(means)):
            value, place = means[row], places[row]
            place += np.uint64(edges[place] < value)
            if edges[place] < value:  # Seldom, since most buckets hold one value or none.
                width = np.uint64(starts[((keys[row] - least) >> shift) + one]) - place
                while width > one:
                    half = width >> one
                    place += half * np.uint64(edges[place + half] < value)
                    width -= half
                place += one
            places[row] = place + place + np.uint64(edges[place] == value)
        for row in range(len(means)):
            counts[places[row]] += 1


@kernel()
def _spread(values: Floats, distinct: Floats, out: Floats) -> None:
    """Floats whose bits rise with `values`, and spread `distinct` out even where it crowds low.

    A positive float's bits grow like its logarithm, and the offset makes that linear near `low`.
    """
    low, high = distinct[0], distinct[-1]
    offset = distinct[len(distinct) // 16] - low + (high - low) * 1e-15
    for row in range(len(values)):
        out[row] = abs(min(max(values[row], low), high) - low + offset)
