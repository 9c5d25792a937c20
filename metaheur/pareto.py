"""Dominance and crowding for several objectives, all minimized and none NaN."""

import numpy as np

from metaheur.arrays import Floats, Integers, Mask


def nondominated(objectives: Floats) -> Mask:
    """Mark the rows that no row dominates; of equal rows, only the first."""
    import moocore

    kept: Mask = moocore.is_nondominated(finite(objectives), keep_weakly=True)
    rows = np.flatnonzero(kept)
    rows = rows[np.lexsort(objectives[rows].T)]
    kept[rows[1:][(objectives[rows[1:]] == objectives[rows[:-1]]).all(axis=1)]] = False
    return kept


def fronts(objectives: Floats) -> Integers:
    """Number each row's front. The nondominated rows have the lowest number."""
    import moocore

    return np.asarray(moocore.pareto_rank(finite(objectives)))


def crowding(objectives: Floats, front: Integers) -> Floats:
    """NSGA-II's crowding distance within each front; infinite at a front's ends."""
    distance = np.zeros(len(objectives))
    for values in finite(objectives).T:
        order = np.lexsort((values, front))
        ordered = values[order]
        first = np.flatnonzero(np.diff(front[order], prepend=-1))
        last = np.append(first[1:], len(order)) - 1
        span = np.repeat(ordered[last] - ordered[first], last - first + 1)
        gap = (np.roll(ordered, -1) - np.roll(ordered, 1)).clip(0, span)
        gap /= np.where(span > 0, span, 1)
        gap[first] = gap[last] = np.inf
        distance[order] += gap
    return distance


def finite(objectives: Floats) -> Floats:
    """The objectives, or their ranks if any is too large to subtract. Dominance is unchanged."""
    if np.abs(objectives).max(initial=0) < 1e300:
        return objectives
    ranks = [np.searchsorted(np.sort(values), values) for values in objectives.T]
    return np.column_stack(ranks).astype(float)
