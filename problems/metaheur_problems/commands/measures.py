"""How good a classifier's answers are, each measure with its 95% interval."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from scipy.optimize import brentq
from scipy.stats import binomtest, norm
from sklearn.metrics import roc_auc_score

from metaheur.arrays import Floats, Mask
from metaheur_problems.commands.record import Measure

_TAIL = 0.025
_DEVIATIONS = float(norm.isf(_TAIL))


def proportion(hits: Mask) -> Measure:
    """The share of hits, with Clopper and Pearson's interval, which holds for few rows too."""
    low, high = binomtest(int(hits.sum()), len(hits)).proportion_ci(1 - 2 * _TAIL)
    return Measure(value=float(hits.mean()), low=float(low), high=float(high))


def auc(truth: Mask, scores: Floats) -> Measure:
    """The area under the ROC curve, with Newcombe's score interval.

    A bootstrap, or DeLong's variance, would claim certainty once a few rows are ranked perfectly.
    """
    area, rows = float(roc_auc_score(truth, scores)), len(truth)
    pairs = int(truth.sum()) * int((~truth).sum())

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


def right_more_often(hits: Mask, other: Mask) -> bool:
    """Whether `hits` clearly outnumber the `other`'s on the same rows: McNemar's exact test."""
    wins, losses = int((hits & ~other).sum()), int((other & ~hits).sum())
    return wins > 0 and bool(binomtest(wins, wins + losses, alternative="greater").pvalue < _TAIL)
