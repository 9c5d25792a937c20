"""Reading a labelled table: a CSV file, a set bundled with scikit-learn, or a DataFrame."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metaheur.checks import brief, choice, suggestion
from metaheur_problems.tables.cells import Column, as_numbers, as_text, holds_numbers
from metaheur_problems.tables.csv_file import read_cells
from metaheur_problems.tables.features import as_frame
from metaheur_problems.tables.reading import Reading

Data: TypeAlias = str | os.PathLike[str] | pd.DataFrame

BUNDLED = ("breast_cancer", "digits", "iris", "wine")
MAX_CLASSES = 100


class Table(NamedTuple):
    """Feature columns, each of floats or categorical, and a label for each row."""

    columns: pd.DataFrame
    labels: NDArray[Any]
    unlabelled: int
    """How many rows were left out for having no label."""
    target: str
    left_out: dict[str, str]
    """The columns that are not learnt from, each with the reason."""
    notes: tuple[str, ...]
    """Sentences about whatever the reader decided or dropped."""
    layout: dict[str, Any]
    """What reading another file in the same way needs to know of this one, ready for JSON."""

    def summary(self) -> str:
        """What was read, in a sentence."""
        left_out = f"; {self.unlabelled:,} with no label left out" * bool(self.unlabelled)
        rows, features = self.columns.shape
        classes = len(np.unique(self.labels))
        summary = f"Read {rows:,} rows, {features} features and {classes} classes{left_out}."
        text = self.columns.select_dtypes("category").columns
        return summary + f"\nRead as categories: {', '.join(text)}." * bool(len(text))


def read_table(
    data: Data | None,
    target: str | None = None,
    categories: str | Sequence[str] = (),
    *,
    ignore: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    reading: Reading | None = None,
) -> Table:
    """Read `data`, whose `target` column holds the labels.

    `categories` names columns that are categories although they look like numbers.
    """
    if data is None:
        raise ValueError(f"this problem needs data: a CSV file, or one of {', '.join(BUNDLED)}")
    if isinstance(data, pd.DataFrame):
        frame = data
    elif not isinstance(data, str | os.PathLike):
        raise TypeError(f"data must be a path, a name or a DataFrame, not {brief(data)}")
    elif data in BUNDLED and not Path(data).is_file():
        frame, target = _bundled(str(data)), target or "class"
    else:
        path = Path(data).expanduser()
        if not path.exists():
            hint = suggestion(path.stem, BUNDLED)
            raise ValueError(f"there is no file or bundled set {str(path)!r}; {hint}")
        frame = read_cells(path)

    frame = as_frame(frame)
    if target is None:
        raise ValueError(f"name the label column as the target {suggestion('', frame.columns)}")
    target = _column(str(target), frame)
    categorical = _columns(categories, frame)
    left_out = dict.fromkeys(_columns(ignore, frame), "ignored on request")

    labelled = frame[as_text(frame[target]).notna().to_numpy()]
    if frame.shape[1] < 2 or labelled.empty:
        raise ValueError(f"the table needs rows that have a {target!r}, and another column")
    columns = {
        name: as_numbers(column)
        if name not in categorical and holds_numbers(column)
        else _one_spelling(column)
        for name, column in labelled.drop(columns=[target, *left_out]).items()
    }
    return Table(
        pd.DataFrame(columns, index=labelled.index),
        _labels(labelled[target]),
        len(frame) - len(labelled),
        target,
        left_out,
        (),
        {"columns": list(frame.columns)},
    )


def _columns(names: str | Sequence[str], frame: pd.DataFrame) -> list[str]:
    listed = [names] if isinstance(names, str | int) else names
    return [_column(name, frame) for each in listed for name in str(each).split(",")]


def _bundled(name: str) -> pd.DataFrame:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    frame: pd.DataFrame = bunch.data.assign(**{"class": bunch.target_names[bunch.target]})
    return frame


def _column(name: str, frame: pd.DataFrame) -> str:
    """The column of that name, or the only one that differs from it just in letter case."""
    alike = [each for each in frame.columns if each.casefold() == name.strip().casefold()]
    return alike[0] if len(alike) == 1 else choice("column", name, {n: n for n in frame.columns})


def _one_spelling(column: Column) -> Column:
    """Categories, with those that differ only in letter case given their commonest spelling."""
    text = as_text(column)
    commonest: dict[str, str] = {}
    for name in text.value_counts().index:
        commonest.setdefault(name.casefold(), name)
    return text.map(lambda name: commonest[name.casefold()], na_action="ignore").astype("category")


def _labels(column: Column) -> NDArray[Any]:
    labels = _one_spelling(column).to_numpy(dtype=str)
    distinct, codes = np.unique(labels, return_inverse=True)
    numbers = np.asarray(pd.to_numeric(distinct.astype(object), errors="coerce"))
    if np.isfinite(numbers).all() and (numbers == np.rint(numbers)).all():
        labels = numbers.astype(np.int64)[codes]
    classes = len(np.unique(labels))
    if classes == 1:
        raise ValueError(f"every row has the same {column.name!r}, so there is nothing to learn")
    if classes > MAX_CLASSES or classes > max(10, len(labels) / 3):
        raise ValueError(
            f"the target {column.name!r} has {classes:,} different values in {len(labels):,} rows; "
            f"it must hold class labels (at most {MAX_CLASSES}), not measurements"
        )
    return labels
