"""A column's values in bins, which is all that a picture of its sets needs of the rows."""

import math
from typing import TypedDict

import numpy as np

from metaheur.arrays import Floats
from metaheur_problems.fuzzy.rules import RuleModel

_BINS = 30


class Histogram(TypedDict):
    """Rows in each bin. A categorical column has no `edges`, and a count for each category."""

    edges: list[float]
    counts: list[int]


def histogram(model: RuleModel, place: int, column: Floats) -> Histogram:
    """Bin the values of the feature at `place`."""
    categories = model.features[place].categories
    if categories is not None:
        counts = np.bincount(column[column >= 0].astype(int), minlength=len(categories))
        return Histogram(edges=[], counts=counts.tolist())
    column = column[~np.isnan(column)]
    if not len(column):
        column = np.array(model.features[place].span)
    # The view leaves out the furthest 1% at either end.
    low, high = view(model, place, *np.quantile(column, [0.01, 0.99]))
    distinct = np.unique(column)
    width, first = (high - low) / _BINS, low
    if 1 < len(distinct) <= 200 and (step := np.diff(distinct).min()) > width / 100:
        # Bins that are whole steps wide show no comb on a column of whole numbers.
        width = step * math.ceil(width / step)
        start = distinct[distinct >= low].min(initial=high)
        first = start - step / 2 + width * math.floor((low - start + step / 2) / width)
    counts, edges = np.histogram(
        column, first + width * np.arange(math.ceil((high - first) / width) + 1)
    )
    return Histogram(edges=edges.tolist(), counts=counts.tolist())


def view(model: RuleModel, place: int, low: float, high: float) -> tuple[float, float]:
    """A range with a margin, widened to show wherever one of the feature's sets changes."""
    sets = [each for each in model.sets_of(place) if each.shape == "trapmf"]
    knots = [k for s in sets for k in s.parameters if s.span[0] < k < s.span[1]]
    low, high = min([low, *knots]), max([high, *knots])
    low, high = model.features[place].span if low == high else (low, high)
    return low - (high - low) * 0.06, high + (high - low) * 0.06
