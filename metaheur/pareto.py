"""Dominance and crowding for several objectives, all minimized and none NaN."""

import numpy as np

from metaheur.arrays import Floats, Integers, Mask


def nondominated(objectives: Floats) -> Mask:
    """Mark the rows that no row dominates; of equal rows, only the first."""
    import moocore

    kept: Mask = moocore.is_nondominated(finite(objectives), keep_weakly=True)
    (rows,) = kept.nonzero()
    firsts = np.sort(objectives[:, 0].take(rows))
    if np.count_nonzero(firsts[1:] == firsts[:-1]):
        rows = rows[np.lexsort(objectives[rows].T)]
        kept[rows[1:][(objectives[rows[1:]] == objectives[rows[:-1]]).all(axis=1)]] = False
    return kept


def fronts(objectives: Floats) -> Integers:
    """Number each row's front. The nondominated rows have the lowest number."""
    import moocore

    return np.asarray(moocore.pareto_rank(finite(objectives)))


def crowding(objectives: Floats, front: Integers | None = None) -> Floats:
    """NSGA-II's crowding distance within each front, or among all; infinite at a front's ends."""
    distance, ends = np.zeros(len(objectives)), np.array([0, len(objectives)])
    if front is not None:
        ends = np.unique(np.append(0, np.bincount(front).cumsum()))
    first, last = ends[:-1], ends[1:] - 1
    for values in finite(objectives).T:
        order = values.argsort(kind="stable") if front is None else np.lexsort((values, front))
        ordered, gap = values.take(order), np.empty(len(order))
        gap[1:-1] = ordered[2:] - ordered[:-2]
        gap[first] = gap[last] = np.inf
        span = ordered[last] - ordered[first]
        distance[order] += gap / (span + (span == 0)).repeat(last - first + 1)
    return distance


def finite(objectives: Floats) -> Floats:
    """The objectives, or their ranks if any is too large to subtract. Dominance is unchanged."""
    if np.abs(objectives).max(initial=0) < 1e300:
        return objectives
    ranks = [np.searchsorted(np.sort(values), values) for values in objectives.T]
    return np.column_stack(ranks).astype(float)
