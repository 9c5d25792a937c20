"""Setting rows aside."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from metaheur.arrays import Integers


def split_rows(
    labels: NDArray[Any], share: float, rng: Generator, fewest: int = 1
) -> tuple[Integers, Integers]:
    """The rows that are kept, and the `share` of each class that is set aside.

    Each class keeps `fewest` rows, or all that it has. A class with more is on both sides.
    """
    aside = np.zeros(len(labels), dtype=bool)
    classes, codes = np.unique(labels, return_inverse=True)
    for code in range(len(classes)):
        rows = np.flatnonzero(codes == code)
        count = min(max(round(share * len(rows)), 1), max(len(rows) - fewest, 0))
        aside[rng.choice(rows, count, replace=False)] = True
    return np.flatnonzero(~aside), np.flatnonzero(aside)
