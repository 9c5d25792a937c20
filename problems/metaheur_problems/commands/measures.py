"""How good a classifier's answers are, each measure with its 95% interval.

Where `groups` mark related rows, an interval is that of their effective number.
"""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from scipy.optimize import brentq
from scipy.stats import beta, norm

from metaheur.arrays import Floats, Integers, Mask
from metaheur_problems.classifiers.curves import shares_won
from metaheur_problems.classifiers.splits import effective_rows
from metaheur_problems.commands.record import Measure

_TAIL = 0.025
_DEVIATIONS = float(norm.isf(_TAIL))


def proportion(hits: Mask, groups: Integers | None = None) -> Measure:
    """The share of hits, with Clopper and Pearson's interval, which holds for few rows too."""
    share = float(hits.mean())
    rows = effective_rows(hits - share, groups)
    right, wrong = share * rows, (1 - share) * rows
    low = beta.ppf(_TAIL, right, wrong + 1) if right else 0
    high = beta.isf(_TAIL, right + 1, wrong) if wrong else 1
    return Measure(value=share, low=float(low), high=float(high))


def auc(truth: Mask, scores: Floats, groups: Integers | None = None) -> Measure:
    """The area under the ROC curve, with Newcombe's score interval.

    A bootstrap, or DeLong's variance, would claim certainty once a few rows are ranked perfectly.
    """
    won = shares_won(scores, truth)
    area = float(won[truth].mean())
    sizes = [
        effective_rows(won[side] - area, None if groups is None else groups[side])
        for side in (truth, ~truth)
    ]
    rows, pairs = sum(sizes), math.prod(sizes)

    def excess(true: float) -> float:
        spread = 1 + (rows / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
        error = math.sqrt(true * (1 - true) * spread / pairs)
        return abs(area - true) - _DEVIATIONS * error

    inside = float(np.clip(area, 1e-12, 1 - 1e-12))
    low, high = (end if end == area else brentq(excess, end, inside) for end in (0.0, 1.0))
    return Measure(value=area, low=low, high=high)


def mean(measures: Sequence[Measure], *, independent: bool) -> Measure:
    """Their mean. Errors on different rows add in squares; on shared rows they may all add up."""
    value = fmean(each["value"] for each in measures)
    below = [each["value"] - each["low"] for each in measures]
    above = [each["high"] - each["value"] for each in measures]
    down, up = (math.hypot(*gaps) if independent else sum(gaps) for gaps in (below, above))
    return Measure(value=value, low=value - down / len(below), high=value + up / len(above))


def right_more_often(hits: Mask, other: Mask, groups: Integers | None = None) -> bool:
    """Whether `hits` clearly outnumber the `other`'s on the same rows: McNemar's exact test."""
    differ = hits != other
    if not differ.any():
        return False
    return proportion(hits[differ], None if groups is None else groups[differ])["low"] > 0.5
