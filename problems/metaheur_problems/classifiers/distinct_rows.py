"""Finding a matrix's equal rows."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metaheur.arrays import Integers


def distinct_rows(matrix: NDArray[Any]) -> tuple[Integers, Integers]:
    """One example of each distinct row, in sorted order, and each row's place among them.

    Hashing a column at a time is many times faster than `np.unique(matrix, axis=0)`.
    """
    places, count = np.zeros(len(matrix), dtype=np.int64), 1
    for column in matrix.T:
        if count == len(matrix):
            break
        codes, values = pd.factorize(column, sort=True)
        places, distinct = pd.factorize(places * len(values) + codes, sort=True)
        count = len(distinct)
    examples = np.empty(min(count, len(matrix)), dtype=np.int64)
    examples[places] = np.arange(len(matrix))
    return examples, places
