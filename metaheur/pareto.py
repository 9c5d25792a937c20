"""Dominance and crowding for several objectives, all minimized and none NaN."""

from typing import Any

import numpy as np

from metaheur.arrays import Floats, Integers, Mask

# The most objectives that moocore sorts, and the most whose hypervolume it measures.
MAX_OBJECTIVES = 255
MAX_HYPERVOLUME_OBJECTIVES = 31


def nondominated(objectives: Floats) -> Mask:
    """Mark the rows that no row dominates; of equal rows, only the first."""
    import moocore

    return np.asarray(moocore.is_nondominated(finite(objectives)))


def fronts(objectives: Floats) -> Integers:
    """Number each row's front. The nondominated rows have the lowest number."""
    import moocore

    return np.asarray(moocore.pareto_rank(finite(objectives)))


def crowding(objectives: Floats, front: Integers | None = None) -> Floats:
    """NSGA-II's crowding distance within each front, or among all; infinite at a front's ends."""
    distance = np.zeros(len(objectives))
    # Once sorted, where each front begins and ends.
    first: Any = 0
    last: Any = -1
    if front is not None:
        sizes = np.unique(front, return_counts=True)[1]
        first, last = sizes.cumsum() - sizes, sizes.cumsum() - 1
    for values in finite(objectives).T:
        order = values.argsort(kind="stable") if front is None else np.lexsort((values, front))
        ordered, gap = values.take(order), np.empty(len(order))
        np.subtract(ordered[2:], ordered[:-2], out=gap[1:-1])
        gap[first] = gap[last] = np.inf
        span = ordered[last] - ordered[first]
        gap /= (span or 1.0) if front is None else (span + (span == 0)).repeat(sizes)
        distance[order] += gap
    return distance


def finite(objectives: Floats) -> Floats:
    """The objectives, or their ranks if any is too large to subtract. Dominance is unchanged."""
    sizes = np.abs(objectives)
    if not sizes.size or sizes.item(sizes.argmax()) < 1e300:  # `max` takes longer on few rows.
        return objectives
    ranks = [np.searchsorted(np.sort(values), values) for values in objectives.T]
    return np.column_stack(ranks).astype(float)
