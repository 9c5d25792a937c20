"""Turning a table's columns into a matrix of numbers, as learnt from the training rows alone."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import Any

import attrs
import numpy as np
import pandas as pd

from metaheur.arrays import Floats, Integers, Mask
from metaheur.checks import suggestion
from metaheur_problems.tables.categories import category_key
from metaheur_problems.tables.files.grid import Cells
from metaheur_problems.tables.limits import LARGEST
from metaheur_problems.tables.names import tidy
from metaheur_problems.tables.numerals import Numerals
from metaheur_problems.tables.series import Series, as_column, as_frame, distinct_words

MAX_CATEGORIES = 50


@attrs.frozen
class Feature:
    """One column that is learnt from, and how to read it.

    Attributes:
        place: where it stood among the training table's columns, from 0.
        fill: the number that stands for an empty cell: the median, or the commonest category's.
            With None, an empty cell is a value of its own, which reads as NaN.
        span: the least and the greatest number in the training rows.
        categories: for a categorical column, its commonest values, each of which was seen at least
            twice. A cell reads as its place among them, or as -1 if it is not there.
        decimal: the decimal mark of the training table's text, for a number that could have either.
    """

    name: str
    place: int
    fill: float | None
    span: tuple[float, float]
    categories: tuple[str, ...] | None = None
    decimal: str | None = None

    @classmethod
    def learn(cls, name: str, place: int, values: Any, most: int = MAX_CATEGORIES) -> "Feature":
        """Learn from floats, or from a categorical of which at `most` so many values are kept."""
        if isinstance(values, pd.Categorical):
            ranked = sorted((-n, str(name)) for name, n in values.value_counts().items() if n > 1)
            categories = tuple(name for _, name in ranked[:most])
            # A column with one value and blanks is a tick box, where a blank means the opposite.
            fill = 0.0 if len(categories) > 1 else -1.0
            return cls(name, place, fill, (-1.0, float(len(categories))), categories)
        known = values[~np.isnan(values)]
        if not len(known):
            return cls(name, place, 0.0, (0.0, 0.0))
        # A value of the column itself, so that it prints as briefly as the data does.
        fill = float(np.partition(known, middle := (len(known) - 1) // 2)[middle])
        low, high = float(known.min()), float(known.max())
        if low == high == 1 and len(known) < len(values):  # A tick box: 1 or nothing.
            fill = low = 0.0
        return cls(name, place, fill, (low, high))

    def read(self, series: Series) -> Floats:
        """A column's cells as numbers, with NaN for the empty."""
        if self.categories is not None:
            words, _, places = distinct_words(series, self.categories)
            codes = np.where(words.is_null(), np.nan, self.codes(words.fill_null("").to_pylist()))
            return np.append(codes, np.nan)[places]
        if pd.api.types.infer_dtype(series) == "boolean":
            return series.to_numpy(float, na_value=np.nan)
        column = as_column(series)
        if isinstance(column, Cells):
            return Numerals(None, None, (), self.decimal).read([column])[0]
        return column.astype(float, copy=False)

    def codes(self, words: Sequence[str]) -> Integers:
        """Each word's place among the categories, or -1. Spelling matters only where it must."""
        exact = {name: place for place, name in enumerate(self.categories or ())}
        if not (others := set(words) - exact.keys()):
            return np.array([exact[word] for word in words], dtype=int)
        keys = Counter(map(category_key, exact))
        alike = {key: exact[name] for name in exact if keys[key := category_key(name)] == 1}
        found = {word: exact.get(tidy(word), alike.get(category_key(word), -1)) for word in others}
        return np.array([found.get(word, exact.get(word)) for word in words], dtype=int)


def named_frame(features: Sequence[Feature], table: Any) -> pd.DataFrame:
    """The table as a DataFrame. An array's columns are found by position."""
    frame = as_frame(table)
    if hasattr(table, "columns"):
        return frame
    places = [each.place for each in features]
    if frame.shape[1] <= max(places, default=-1):
        raise ValueError(f"expected {max(places) + 1} columns or more, not {frame.shape[1]}")
    frame = frame if len(places) == frame.shape[1] else frame.take(places, axis=1)
    frame.columns = pd.Index([each.name for each in features])
    return frame


def read_features(features: Sequence[Feature], table: Any) -> Floats:
    """The table as a matrix of shape `(features, rows)`. A DataFrame is matched by name."""
    return read_with_blanks(features, table)[0]


def read_with_blanks(features: Sequence[Feature], table: Any) -> tuple[Floats, dict[int, Mask]]:
    """The same, and which cells were empty, by the number of each feature that had any."""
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
            blanks[row] = empty
            if features[row].fill is not None:
                values[row, empty] = features[row].fill
    return values, blanks
