"""Turning a table's columns into a matrix of numbers, as learnt from the training rows alone."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import attrs
import numpy as np
import pandas as pd

from metaheur.arrays import Floats, Mask
from metaheur.checks import suggestion
from metaheur_problems.tables.cells import (
    LARGEST,
    Column,
    as_numbers,
    as_text,
    holds_numbers,
    loose_key,
)

MAX_CATEGORIES = 50


@attrs.frozen
class Feature:
    """One column, and how to read it.

    Attributes:
        fill: the number that stands for an empty cell: the median, or the commonest category's.
        span: the least and the greatest number in the training rows.
        categories: for a categorical column, its commonest values, each of which was seen at least
            twice. A cell reads as its place among them, or as -1 if it is not there.
    """

    name: str
    fill: float
    span: tuple[float, float]
    categories: tuple[str, ...] | None = None

    @classmethod
    def learn(cls, column: Column, most: int = MAX_CATEGORIES) -> "Feature":
        """Learn from a column's training rows, keeping at `most` so many categories."""
        if holds_numbers(column):
            known = as_numbers(column)
            known = known[~np.isnan(known)]
            if len(known):
                # A value of the column itself, so that it prints as briefly as the data does.
                fill = float(np.partition(known, middle := (len(known) - 1) // 2)[middle])
                low, high = float(known.min()), float(known.max())
                if low == high == 1 and len(known) < len(column):  # A tick box: 1 or nothing.
                    fill = low = 0.0
                return cls(str(column.name), fill, (low, high))
        counts = as_text(column).value_counts()
        ranked = sorted((-count, str(name)) for name, count in counts.items() if count > 1)
        categories = tuple(name for _, name in ranked[:most])
        # A column with one value and blanks is a tick box, where a blank means the opposite.
        fill = 0.0 if len(categories) > 1 else -1.0
        return cls(str(column.name), fill, (-1.0, float(len(categories))), categories)

    def read(self, column: Column) -> Floats:
        """A column's cells as numbers, with NaN for the empty."""
        if self.categories is None:
            return as_numbers(column)
        text = as_text(column, self.categories)
        exact = {name: place for place, name in enumerate(self.categories)}
        loose = {loose_key(name): place for name, place in exact.items()}
        if len(loose) < len(exact):  # Some differ only in spelling, so spelling matters.
            loose = {}
        places = [exact.get(name, loose.get(loose_key(name), -1)) for name in text.cat.categories]
        return np.append(places, np.nan)[text.cat.codes]


def as_frame(table: Any) -> pd.DataFrame:
    """A DataFrame with text names. An array's columns are named x0, x1, and so on."""
    if hasattr(table, "columns") and not isinstance(table, pd.DataFrame):  # Such as Polars'.
        table = pd.DataFrame({name: np.asarray(table[name]) for name in table.columns})
    elif not isinstance(table, pd.DataFrame):
        array = np.asarray(table)
        if array.ndim != 2:
            raise ValueError(f"expected a table of shape (rows, features), not {array.shape}")
        table = pd.DataFrame(array, columns=[f"x{i}" for i in range(array.shape[1])], copy=False)
    frame: pd.DataFrame = table
    if not all(type(name) is str for name in frame.columns.tolist()):
        frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    if not frame.columns.is_unique:
        name = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"two columns are named {name!r}; rename one")
    return frame


def learn_features(table: Any, most_categories: int = MAX_CATEGORIES) -> tuple[Feature, ...]:
    """One `Feature` for each column of the training rows."""
    return tuple(Feature.learn(column, most_categories) for _, column in as_frame(table).items())


def named_frame(features: Sequence[Feature], table: Any) -> pd.DataFrame:
    """The table as a DataFrame. An array's columns take the features' names."""
    frame = as_frame(table)
    if not hasattr(table, "columns"):
        if frame.shape[1] != len(features):
            raise ValueError(f"expected {len(features)} columns, not {frame.shape[1]}")
        frame.columns = pd.Index([feature.name for feature in features])
    return frame


def read_features(features: Sequence[Feature], table: Any) -> Floats:
    """The table as a matrix of shape `(features, rows)`. A DataFrame is matched by name."""
    return read_with_blanks(features, table)[0]


def read_with_blanks(features: Sequence[Feature], table: Any) -> tuple[Floats, dict[int, Mask]]:
    """The same, and which cells were empty, by the place of each feature that had any."""
    frame = named_frame(features, table)
    places = {name: place for place, name in enumerate(frame.columns.tolist())}
    for name in (each.name for each in features if each.name not in places):
        raise ValueError(f"the column {name!r} is missing; {suggestion(name, places)}")
    # Columns that are already numbers are taken together, and need no more unless they have gaps.
    numeric = [isinstance(each, np.dtype) and each.kind in "iuf" for each in frame.dtypes.tolist()]
    ready = np.array([f.categories is None and numeric[places[f.name]] for f in features], bool)
    chosen = [places[each.name] for each in compress(features, ready)]
    numbers = frame if chosen == list(range(len(places))) else frame.take(chosen, axis=1)
    values = np.empty((len(features), len(frame)))
    values[ready] = numbers.to_numpy(float).T
    with np.errstate(all="ignore"):
        ready &= np.vecdot(values, values) <= LARGEST
    blanks = {}
    for row in np.flatnonzero(~ready).tolist():
        values[row] = features[row].read(frame[features[row].name])
        if (empty := np.isnan(values[row])).any():
            values[row, empty], blanks[row] = features[row].fill, empty
    return values, blanks
