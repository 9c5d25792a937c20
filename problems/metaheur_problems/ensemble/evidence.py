"""Whether one ranking of the rows is better than another by more than chance."""

import numpy as np
from scipy import stats

from metaheur.arrays import Floats, Mask

FEWEST_RARE_ROWS = 30
_CONFIDENCE = 0.975


def clearly_better(first: Floats, second: Floats, truths: Mask) -> bool:
    """DeLong's paired test of the mean AUC. Each array has a row for each class that is judged."""
    fewest = min(truths.sum(axis=1).min(), (~truths).sum(axis=1).min())
    if fewest < FEWEST_RARE_ROWS:
        return False
    gain, influence = 0.0, np.zeros(truths.shape[1])
    for one, other, truth in zip(first, second, truths, strict=True):
        changes = _shares_won(one, truth) - _shares_won(other, truth)
        own = changes[truth].mean()
        gain += own
        influence += (changes - own) / np.where(truth, truth.sum(), (~truth).sum())
    return bool(gain > stats.t.ppf(_CONFIDENCE, fewest - 1) * np.linalg.norm(influence))


def _shares_won(scores: Floats, truth: Mask) -> Floats:
    """For each row, the share of its pairs with the other class that are in the right order."""
    below: Floats = stats.rankdata(scores)
    for side in (truth, ~truth):
        below[side] = (below[side] - stats.rankdata(scores[side])) / (~side).sum()
    return np.where(truth, below, 1 - below)
