"""Whether one ranking of the rows is better than another by more than chance."""

import numpy as np
from scipy import stats

from metaheur.arrays import Floats, Integers, Mask
from metaheur_problems.classifiers.curves import shares_won

FEWEST_RARE_ROWS = 30
_CONFIDENCE = 0.975


def clearly_better(first: Floats, second: Floats, truths: Mask, groups: Integers) -> bool:
    """DeLong's paired test of the mean AUC, in which each group of related rows counts once.

    The scores and `truths` have a row for each class that is judged.
    """
    fewest = min(len(np.unique(groups[side])) for truth in truths for side in (truth, ~truth))
    if fewest < FEWEST_RARE_ROWS:
        return False
    gain, influence = 0.0, np.zeros(truths.shape[1])
    for one, other, truth in zip(first, second, truths, strict=True):
        changes = shares_won(one, truth) - shares_won(other, truth)
        own = changes[truth].mean()
        gain += own
        influence += (changes - own) / np.where(truth, truth.sum(), (~truth).sum())
    error = np.linalg.norm(np.bincount(groups, influence))
    return bool(gain > stats.t.ppf(_CONFIDENCE, fewest - 1) * error)
