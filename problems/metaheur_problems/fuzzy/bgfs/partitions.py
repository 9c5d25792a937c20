"""From a feature's 18 genes to its fuzzy sets: always valid, overlapping and in order.

Each set has four knots: a foot and a shoulder on either side. The shoulder genes of all the sets
are sorted and read as quantiles of the feature, which puts the sets in order. A foot gene says how
far the foot stops short of the neighbour's shoulder. Every shape is fitted to its set's knots.
"""

from collections.abc import Sequence

import numpy as np

from metaheur.arrays import Floats
from metaheur_problems.fuzzy.axis import Axis
from metaheur_problems.fuzzy.sets import FuzzySet
from metaheur_problems.fuzzy.shapes import HALF_WIDTH

NAMES = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("low", "medium-low", "medium-high", "high"),
}
MOST_SETS = 4

_LEAST_GAP = 0.01
_SHORTFALL = 0.4  # Below one half, so that neighbours always overlap.

# The shapes of the first and last set, where the chosen shape cannot stay open towards the end.
_END_SHAPES = {
    "dsigmf": ("sigmf", "sigmf"),
    "pimf": ("zmf", "smf"),
    "smf": ("zmf", "smf"),
    "trimf": ("trapmf", "trapmf"),
    "zmf": ("zmf", "smf"),
}
_NESTED = {"sigmf": "at least ", "smf": "at least ", "zmf": "at most "}


def decode_sets(axis: Axis, shape: str, count: int, genes: Floats) -> Sequence[FuzzySet]:
    """Decode `genes`, from 0 to 1 and of shape `(4, 4)`, into `count` sets of a `shape`.

    A categorical feature has one crisp set for each category instead; a constant one has none. The
    set of empty cells, if there is one, comes last.
    """
    if axis.distinct < 2:
        return (*axis.crisp, *axis.empty)
    inner = np.sort(genes[:count, 1:3].ravel()[1:-1])
    gaps = _LEAST_GAP * np.arange(1, len(inner) + 2)
    quantiles = np.concatenate(([0, 0], inner * (1 - gaps[-1]) + gaps[:-1], [1, 1]))
    # Set i has its shoulders at 2i + 1 and 2i + 2, and its neighbours' on either side of them.
    shoulders = axis.at(quantiles).tolist()
    middles = axis.at((quantiles[1:-1:2] + quantiles[2::2]) / 2).tolist()
    edge = min(shoulders[left + 1] - shoulders[left] for left in range(2, 2 * count, 2))
    digits = axis.decimals(edge)

    sets = []
    for place, name in enumerate(NAMES[count]):
        first, last = place == 0, place == count - 1
        own = _END_SHAPES.get(shape, (shape, shape))[last] if first or last else shape
        a, b, c, d = shoulders[2 * place : 2 * place + 4]
        a += (b - a) * _SHORTFALL * float(genes[place, 0])
        d -= (d - c) * _SHORTFALL * float(genes[place, 3])
        if own == "trimf":
            b = c = middles[place]
        parameters = _fit(own, (a, b, c, d), first, last, digits)
        prefix = "" if first or last else _NESTED.get(shape, "")
        sets.append(FuzzySet(axis.index, place, prefix + name, own, parameters, axis.span))
    return (*sets, *axis.empty)


def even_genes(count: int) -> Floats:
    """The genes of `count` sets that share a feature's quantiles evenly."""
    genes = np.zeros((MOST_SETS, 4))
    genes[:count, 1:3] = ((np.arange(count)[:, None] + [-0.1, 0.1]) / (count - 1)).clip(0, 1)
    return genes


def _fit(
    shape: str, knots: tuple[float, float, float, float], first: bool, last: bool, digits: int
) -> tuple[float, ...]:
    """The parameters of a `shape` that follows the knots. An end set peaks at its end."""
    a, b, c, d = (round(knot, digits) + 0.0 for knot in knots)
    if first:
        a = b = knots[0]
        c, d = max(c, b), max(d, b)
    if last:
        c = d = knots[3]
        a, b = min(a, c), min(b, c)
    rise, fall = round((a + b) / 2, digits + 1), round((c + d) / 2, digits + 1)
    up, down = (max(width, 10.0**-digits) for width in (b - a, d - c))
    peak = a if first else d if last else round((rise + fall) / 2, digits + 2)
    reach = max(fall - peak if first else peak - rise, 10.0**-digits)
    edge = down if first else up if last else min(up, down)

    match shape:
        case "trapmf" | "pimf":
            return a, b, c, d
        case "trimf":
            return a, b, d
        case "smf":
            return a, b
        case "zmf":
            return c, d
        case "sigmf":
            return (_short(-6 / down), fall) if first else (_short(6 / up), rise)
        case "dsigmf":
            # With one slope for both sides, the difference is never negative. Each side starts
            # at its foot, or one that is steeper than its knots would leave a gap.
            rise, fall = round(a + edge / 2, digits + 1), round(d - edge / 2, digits + 1)
            return _short(6 / edge), rise, _short(6 / edge), fall
        case "gauss2mf":
            up, down = (edge, edge) if first or last else (up, down)
            return _short(up / 2 / HALF_WIDTH), b, _short(down / 2 / HALF_WIDTH), c
        case "gaussmf":
            return _short(reach / HALF_WIDTH), peak
        case _:
            edge = edge if first or last else max(up, down)  # The gentler side leaves no gap.
            return _short(reach), float(round(min(max(2 * reach / edge, 1), 50))), peak


def _short(value: float) -> float:
    return float(f"{value:.4g}")
