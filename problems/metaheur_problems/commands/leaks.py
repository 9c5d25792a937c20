"""Finding a column that alone all but decides the label, as one recorded after the event does."""

import numpy as np

from metaheur.arrays import Floats, Integers, Mask
from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.splits import assign_folds

_MOST_ROWS, _FEWEST_ROWS = 5_000, 5
_DECIDES = 0.97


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
    listed = ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if names[5:] else "")
    subject = f"Each of the columns {listed}" if names[1:] else f"The column {listed}"
    return [
        f"{subject} alone all but decides the label. Check that it is known before the label is, "
        "and does not define it or name whom the row is about; otherwise the figures are too good."
    ]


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
