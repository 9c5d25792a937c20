"""A labelled table as numbers."""

import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from metaheur.arrays import Integers
from metaheur_problems.tables.features import (
    MAX_CATEGORIES,
    as_frame,
    learn_features,
    read_with_blanks,
)


class CodedTable:
    """Training rows, from which the way to read each column is learnt.

    Attributes:
        values: shape `(features, rows)`, with empty cells filled.
        blanks: which cells those were, by the place of each feature that had any.
        classes: the sorted labels.
        codes: each row's place among them.
        counts: each class's number of rows.
    """

    def __init__(self, X: Any, y: ArrayLike, most_categories: int = MAX_CATEGORIES) -> None:
        labels = np.asarray(y)
        if labels.shape != (len(X),) or not len(X):
            raise ValueError(f"y must have one label for each of {len(X)} rows, not {labels.shape}")
        if pd.isna(labels).any():
            raise ValueError("y has missing labels; leave those rows out")
        frame = as_frame(X)
        self.features = learn_features(frame, most_categories)
        self.values, self.blanks = read_with_blanks(self.features, frame)
        self.codes, classes = pd.factorize(labels, sort=True)
        self.classes = np.asarray(classes, dtype=labels.dtype)
        if len(self.classes) < 2:
            raise ValueError("y holds only one class, so there is nothing to learn")
        self.counts = np.bincount(self.codes)

    def part(self, rows: Integers) -> Self:
        """Some of the rows, read as all of them are."""
        part = copy.copy(self)
        part.blanks = {place: empty[rows] for place, empty in self.blanks.items()}
        part.values, part.codes = self.values[:, rows], self.codes[rows]
        part.counts = np.bincount(part.codes, minlength=len(self.classes))
        return part
