"""Setting rows aside, so that no model is tested on rows like those that it has learnt by heart."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri, stdtrit

from metaheur.arrays import Integers
from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.distinct_rows import distinct_rows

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


def related_rows(table: CodedTable, copies: Integers | None = None) -> Integers:
    """Each row's group: the table's own groups, joined wherever a row has a copy.

    `copies` are those of `originals`.
    """
    copies = originals(table) if copies is None else copies
    if table.groups is None:
        return copies
    size = int(table.groups.max()) + 1
    links = coo_array((np.ones(len(copies)), (table.groups, table.groups[copies])), (size, size))
    return np.asarray(connected_components(links, directed=False)[1][table.groups], np.int64)


def groups_per_class(codes: Integers, groups: Integers, classes: int = 0) -> Integers:
    """How many groups have a row of each class."""
    classes = classes or int(codes.max()) + 1
    return np.bincount(pd.unique(groups * classes + codes) % classes, minlength=classes)


def split_rows(
    labels: NDArray[Any], groups: Integers, share: float, rng: Generator, fewest: int = 1
) -> tuple[Integers, Integers]:
    """The rows that are kept, and those of the `share` of each class's groups that is set aside.

    Each class keeps `fewest` groups, or all that it has.
    """
    codes, groups = (np.unique(each, return_inverse=True)[1] for each in (labels, groups))
    strata = _strata(codes, groups)
    aside = np.zeros(len(strata), dtype=bool)
    for code in np.unique(strata):
        own = np.flatnonzero(strata == code)
        count = min(max(round(share * len(own)), 1), max(len(own) - fewest, 0))
        aside[rng.choice(own, count, replace=False)] = True
    for code in range(codes.max() + 1):  # Its rows may lie in the groups of rarer classes.
        own = pd.unique(groups[codes == code])
        aside[own[np.argsort(aside[own], kind="stable")[:fewest]]] = False
    return np.flatnonzero(~aside[groups]), np.flatnonzero(aside[groups])


def assign_folds(codes: Integers, groups: Integers, folds: int) -> Integers:
    """Each row's fold. Groups are dealt out in the order of their rows, which should be shuffled.

    There are fewer folds if a class is in fewer groups.
    """
    groups = pd.factorize(groups)[0]
    turns = np.argsort(np.argsort(_strata(codes, groups), kind="stable"))
    return np.asarray(turns[groups] % min(folds, groups_per_class(codes, groups).min()))


def effective_rows(errors: NDArray[Any], groups: Integers | None) -> float:
    """How many independent rows would give a mean as precisely as these, by Korn and Graubard.

    Args:
        errors: each row's distance from the mean, of shape `(rows,)` or `(means, rows)`.
    """
    errors = np.atleast_2d(errors)
    if groups is None:
        return float(errors.shape[1])
    groups = pd.factorize(groups)[0]
    sizes = np.bincount(groups)
    fewest = len(groups) ** 2 / np.square(sizes).sum()  # If each group's rows were all alike.
    between = sum(np.square(np.bincount(groups, each)).sum() for each in errors)
    if len(sizes) < 2 or not errors.any():
        return float(fewest)
    design_effect = between / np.square(errors).sum() * len(sizes) / (len(sizes) - 1)
    doubt = (stdtrit(len(sizes) - 1, 0.975) / ndtri(0.975)) ** 2
    return float(max(len(groups) / max(design_effect * doubt, 1), fewest))


def _strata(codes: Integers, groups: Integers) -> Integers:
    """Each group's class: of those that it has, the one that is in the fewest groups."""
    by_rarity = np.argsort(groups_per_class(codes, groups), kind="stable")
    ranks = np.full(groups.max() + 1, len(by_rarity) - 1)
    np.minimum.at(ranks, groups, np.argsort(by_rarity)[codes])
    return by_rarity[ranks]
