"""Finding columns that make a test too easy: they give the label away, or mark related rows."""

import numpy as np
import pandas as pd

from metaheur.arrays import Floats, Integers, Mask
from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.splits import assign_folds
from metaheur_problems.tables.kinds import names_identifiers

_MOST_ROWS, _FEWEST_ROWS = 5_000, 5
_DECIDES = 0.97
_FEWEST_GROUPS = 10


def leak_cautions(table: CodedTable, groups: Integers, rng: np.random.Generator) -> list[str]:
    """A caution that names such columns, if there are any. It changes nothing in the model."""
    members = (np.flatnonzero(table.codes == code) for code in range(len(table.classes)))
    members = (each for each in members if len(np.unique(groups[each])) >= _FEWEST_ROWS)
    drawn = [rng.permutation(each)[:_MOST_ROWS] for each in members]
    if len(drawn) < 2:
        return []
    rows = np.concatenate(drawn)
    codes = np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
    halves = assign_folds(codes, groups[rows], 2) == 0
    names = []
    for place, feature in enumerate(table.features):
        values = table.values[place, rows]
        if place in table.blanks:
            values[table.blanks[place][rows]] = 1e300
        if _balanced_accuracy(values, codes, halves) >= _DECIDES:
            names.append(repr(feature.name))
    if not names:
        return []
    listed = _listed(names)
    subject = f"Each of the columns {listed}" if names[1:] else f"The column {listed}"
    return [
        f"{subject} alone all but decides the label. Check that it is known before the label is, "
        "and does not define it or name whom the row is about; otherwise the figures are too good."
    ]


def group_cautions(columns: pd.DataFrame, codes: Integers) -> list[str]:
    """A caution that names the columns that may mark related rows, for a table with no groups."""
    names = [
        repr(name)
        for name, column in columns.items()
        if _marks_groups(str(name), pd.factorize(column, sort=True)[0], codes)
    ]
    if not names:
        return []
    return [
        f"Rows with the same value in {'each of ' if names[1:] else ''}{_listed(names)} may be "
        "related, as one patient's visits are. If so, the figures are too good: give --group NAME, "
        "with the column that says whom a row is about."
    ]


def _marks_groups(name: str, values: Integers, codes: Integers) -> bool:
    """Whether it is named so, or equal values share a class far more often than neighbours do."""
    sizes = np.bincount(values + 1)
    repeated = (values >= 0) & (sizes[values + 1] > 1)
    values, codes = np.unique(values[repeated], return_inverse=True)[1], codes[repeated]
    sizes = np.bincount(values)
    if len(sizes) < _FEWEST_GROUPS:
        return False
    shares = np.zeros((len(sizes), codes.max() + 1))
    np.add.at(shares, (values, codes), 1 / sizes[values])
    # The chances that two rows differ in class, summed over the values.
    within = (1 - np.square(shares).sum(axis=1)) @ (sizes / (sizes - 1))
    between = (1 - np.vecdot(shares[1:], shares[:-1])).sum()
    return names_identifiers(name) or bool(between >= 4 * within + _FEWEST_GROUPS)


def _listed(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if names[5:] else "")


def _balanced_accuracy(values: Floats, codes: Integers, halves: Mask) -> float:
    """That of giving each row the likeliest class of the nearest value in the other half."""
    weights, answers = 1 / np.bincount(codes)[codes], np.empty_like(codes)
    for seen in (halves, ~halves):
        known, places = np.unique(values[seen], return_inverse=True)
        votes = np.zeros((len(known), codes.max() + 1))
        np.add.at(votes, (places, codes[seen]), weights[seen])
        nearest = np.searchsorted((known[1:] + known[:-1]) / 2, values[~seen])
        answers[~seen] = votes.argmax(axis=1)[nearest]
    return float(np.average(answers == codes, weights=weights))
