"""Telling a row that was entered twice from one that is equal to another by chance."""

import numpy as np
import pandas as pd

from metaheur.arrays import Integers
from metaheur_problems.tables.coded import CodedTable
from metaheur_problems.tables.distinct import distinct_rows

_MOST_COPIES = 20
_PADDING_SHARE = 0.2
_CHANCE = 0.05


def originals(table: CodedTable, padded: bool = False) -> Integers:
    """For each row, one row that stands for it and all its copies.

    Copies must be held out together, or a model is tested on what it has been trained on. Rows
    that are equal by chance must not be, since new rows will equal them too.

    `padded` allows for a rare class that was blown up with many copies of each of its rows.
    """
    rows = np.arange(len(table.codes))
    examples, places = distinct_rows(table.values.T)
    if len(examples) == len(rows):
        return rows
    examples, places = distinct_rows(np.column_stack((places, table.codes)))
    sizes = np.bincount(places)
    own = table.counts[table.codes[examples]]
    few = sizes <= np.minimum(np.maximum(_MOST_COPIES, padded * _PADDING_SHARE * own), own / 3)
    # Padding would make its own values look common.
    weights = np.where(few & padded, 1, sizes)
    # How many other rows would equal each one if the columns were independent, as a logarithm.
    expected = np.full(len(examples), np.log(len(rows)))
    for column in table.values:
        values, _ = pd.factorize(column[examples])
        expected += np.log(np.bincount(values, weights)[values] / weights.sum())
    return np.where((few & (expected < np.log(_CHANCE)))[places], examples[places], rows)
