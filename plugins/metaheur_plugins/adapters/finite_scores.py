"""Scores for libraries that cannot compare NaN or subtract infinities."""

import numpy as np

from metaheur import Scores
from metaheur.arrays import Floats

# Small enough to square, which distances between objectives do.
_LARGE, _INFINITE, _FAILED = 1e100, 1e103, 1e104


def finite(scores: Scores) -> tuple[Floats, Floats]:
    """Objectives and constraints in their order, with a failed row worst in every column."""
    table = np.hstack((scores.objectives, scores.constraints))
    large = np.abs(table) > _LARGE
    sizes = np.minimum(_LARGE * (1 + np.log(np.abs(table[large]) / _LARGE)), _INFINITE)
    table[large] = np.copysign(sizes, table[large])
    table[scores.failed] = _FAILED
    objectives, constraints = np.hsplit(table, [scores.objectives.shape[1]])
    return objectives, constraints
