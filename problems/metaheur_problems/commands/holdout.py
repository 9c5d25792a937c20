"""Testing a classifier on rows that it has not seen, beside a baseline."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix

from metaheur.arrays import Floats, Integers
from metaheur_problems.classifiers import curves
from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.splits import (
    groups_per_class,
    originals,
    related_rows,
    split_rows,
)
from metaheur_problems.commands import measures
from metaheur_problems.commands.kinds import Classifier
from metaheur_problems.commands.leaks import group_cautions, leak_cautions
from metaheur_problems.commands.record import HeldOut, Measure
from metaheur_problems.tables.reader import Table

_HANDFUL = 10


class Split(NamedTuple):
    """The places of the rows to fit on and to test on, and what to bear in mind about them."""

    training: Integers
    held_out: Integers
    groups: Integers
    """Each row's group of related rows."""
    cautions: list[str]


def split(table: Table, share: float, fewest: int, seed: int) -> Split:
    """Hold out a `share` of each class's groups, leaving it `fewest` to learn from.

    A row's copies go with it, and are tested once. No rows are held out unless two classes can be.
    """
    coded, rows = CodedTable.of(table), np.arange(len(table.labels))
    firsts = originals(coded, padded=True)
    groups = related_rows(coded, firsts)
    # A stream of its own, so that the split is unrelated to the classifier's draws.
    rng = np.random.default_rng([seed, 1])
    training, aside = split_rows(coded.codes, groups, share, rng, fewest)
    held_out = aside[firsts[aside] == aside]
    cautions = leak_cautions(coded, groups, rng)
    if share == 0:
        return Split(rows, rows[:0], groups, cautions)
    unit = "rows" if table.groups is None else "groups"
    if table.groups is None:
        cautions += group_cautions(table.columns[firsts == rows], coded.codes[firsts == rows])
    counts = groups_per_class(coded.codes[held_out], groups[held_out], len(coded.classes))
    if np.count_nonzero(counts) < 2:
        cautions.append(f"There are too few {unit} to hold some of two classes out.")
        return Split(rows, rows[:0], groups, cautions)

    if len(few := coded.classes[(counts > 0) & (counts < _HANDFUL)]):
        cautions.append(
            f"Fewer than {_HANDFUL} {unit} of {_listed(few)} were held out, so the figures are "
            "rough: go by their intervals."
        )
    if len(untested := coded.classes[counts == 0]):
        cautions.append(
            f"There are too few {unit} of {_listed(untested)} to hold any out, so the figures say "
            "nothing about such rows."
        )
    if copies := np.count_nonzero(firsts != rows):
        cautions.append(
            f"Rows that repeat another: {copies:,}. Each stayed on its original's side of the "
            "split, and a held-out row counts once."
        )
    hashes = pd.util.hash_pandas_object(table.columns, index=False)
    if (equal := hashes.iloc[held_out].isin(hashes.iloc[training]).mean()) >= 0.05:
        cautions.append(
            f"{equal:.0%} of the held-out rows equal a training row in every column, as happens "
            "when columns have few values. If they are copies, the figures are too good."
        )
    return Split(training, held_out, groups, cautions)


def tested(classifier: Classifier, table: Table, parts: Split, positive: Any) -> HeldOut:
    """The measures of a classifier that was fitted on the training rows."""
    classes, unseen = pd.Index(classifier.classes_), table.columns.iloc[parts.held_out]
    codes, names = classes.get_indexer(pd.Index(table.labels)), [str(each) for each in classes]
    truth, answers = (
        codes[parts.held_out],
        classes.get_indexer(pd.Index(classifier.predict(unseen))),
    )
    probabilities = classifier.predict_proba(unseen)
    sizes = np.bincount(codes[parts.training])
    # The best single answer. Copies can make another class the commonest in training.
    commonest = int(np.bincount(truth).argmax())
    constant = np.full_like(truth, commonest)
    present: list[int] = np.unique(truth).tolist()
    focus = names.index(str(positive)) if positive is not None else None
    focus = focus if focus in present else None

    groups = parts.groups[parts.held_out]
    by_class, model = _measured(truth, answers, probabilities, focus, groups)
    _, baseline = _measured(truth, constant, np.zeros_like(probabilities), focus, groups)
    better = []
    if measures.right_more_often(answers == truth, constant == truth, groups):
        better.append("accuracy")
    better += [k for k in ("balanced accuracy", "AUC") if model[k]["low"] > baseline[k]["value"]]
    rarest = sorted(sorted(present, key=sizes.item)[: curves.MOST_CURVES])
    drawn = rarest if focus is None else [focus]
    outcomes = {names[code]: (truth == code, probabilities[:, code]) for code in drawn}
    return HeldOut(
        rows=len(truth),
        training_rows=len(parts.training),
        classes=names,
        positive=None if focus is None else names[focus],
        commonest=names[commonest],
        model=model,
        baseline={name: each["value"] for name, each in baseline.items()},
        better=better,
        by_class={names[code]: each for code, each in by_class.items()},
        confusion=confusion_matrix(truth, answers, labels=range(len(names))).tolist(),
        roc=[curves.thinned(each) for each in curves.roc(outcomes)],
        precision_recall=[curves.thinned(each) for each in curves.precision_recall(outcomes)],
    )


def _measured(
    truth: Integers, answers: Integers, probabilities: Floats, focus: int | None, groups: Integers
) -> tuple[dict[int, dict[str, Measure]], dict[str, Measure]]:
    """Each held-out class's measures against the rest, and those of the whole."""
    by_class = {
        code: {
            "sensitivity": measures.proportion(
                answers[truth == code] == code, groups[truth == code]
            ),
            "specificity": measures.proportion(
                answers[truth != code] != code, groups[truth != code]
            ),
            "AUC": measures.auc(truth == code, probabilities[:, code], groups),
        }
        for code in np.unique(truth).tolist()
    }
    means = {
        name: measures.mean(
            [each[name] for each in by_class.values()], independent=name == "sensitivity"
        )
        for name in ("sensitivity", "specificity", "AUC")
    }
    return by_class, {
        "accuracy": measures.proportion(answers == truth, groups),
        "balanced accuracy": means["sensitivity"],
        **(means if focus is None else by_class[focus]),
    }


def _listed(labels: Sequence[Any] | NDArray[Any]) -> str:
    if len(labels) > 4:
        return f"each of {len(labels)} classes"
    return " or ".join(repr(str(each)) for each in labels)
