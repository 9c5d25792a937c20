"""Reading a labelled table: a CSV file, a set bundled with scikit-learn, or a DataFrame."""

import csv
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metaheur.checks import brief, choice, integer, suggestion
from metaheur_problems.tables.cells import Column, as_numbers, as_text, holds_numbers
from metaheur_problems.tables.features import as_frame

Data: TypeAlias = str | os.PathLike[str] | pd.DataFrame

BUNDLED = ("breast_cancer", "digits", "iris", "wine")
MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000
MAX_CLASSES = 100


class Table(NamedTuple):
    """Feature columns, each of floats or categorical, and a label for each row."""

    columns: pd.DataFrame
    labels: NDArray[Any]
    unlabelled: int
    """How many rows were left out for having no label."""

    def summary(self) -> str:
        """What was read, in a sentence."""
        left_out = f"; {self.unlabelled:,} with no label left out" * bool(self.unlabelled)
        rows, features = self.columns.shape
        classes = len(np.unique(self.labels))
        return f"Read {rows:,} rows, {features} features and {classes} classes{left_out}."


def read_table(
    data: Data | None, target: str | None = None, categories: str | Sequence[str] = ()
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
        frame = _csv(Path(data).expanduser())

    frame = as_frame(frame)
    if target is None:
        raise ValueError(f"name the label column as the target {suggestion('', frame.columns)}")
    target = _column(str(target), frame)
    named = categories.split(",") if isinstance(categories, str) else categories
    categorical = {_column(str(name), frame) for name in named}

    labelled = frame[as_text(frame[target]).notna().to_numpy()]
    if frame.shape[1] < 2 or labelled.empty:
        raise ValueError(f"the table needs rows that have a {target!r}, and another column")
    columns = {
        name: as_numbers(column)
        if name not in categorical and holds_numbers(column)
        else _one_spelling(column)
        for name, column in labelled.drop(columns=target).items()
    }
    return Table(
        pd.DataFrame(columns, index=labelled.index),
        _labels(labelled[target]),
        len(frame) - len(labelled),
    )


def _bundled(name: str) -> pd.DataFrame:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    frame: pd.DataFrame = bunch.data.assign(**{"class": bunch.target_names[bunch.target]})
    return frame


def _csv(path: Path) -> pd.DataFrame:
    """The file's cells as text, indexed by line."""
    if not path.is_file():
        raise ValueError(
            f"there is no file or bundled set {str(path)!r}; {suggestion(path.stem, BUNDLED)}"
        )
    try:
        cells = pd.read_csv(
            path,
            sep=None,
            engine="python",
            encoding="utf-8-sig",
            header=None,
            dtype=object,
            keep_default_na=False,
            skip_blank_lines=False,
            nrows=MAX_ROWS + 2,
        )
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from None
    except (ValueError, csv.Error, EOFError, OSError) as error:
        raise ValueError(
            f"cannot read {path}: {error}. A CSV file has the column names on its first line, "
            "and as many cells on every other"
        ) from None
    integer(f"the number of rows in {path}", len(cells) - 1, 1, MAX_ROWS)
    integer(f"the number of columns in {path}", cells.shape[1], 2, MAX_COLUMNS)
    cells.index = pd.RangeIndex(1, len(cells) + 1, name="line")
    # pandas fills a short line with NaN, and gives "" for a cell that is there but empty.
    blank = cells.isna() | (cells == "")
    for line in cells.index[cells.isna().any(axis=1) & ~blank.all(axis=1)]:
        found = cells.loc[line].count()
        raise ValueError(f"line {line} of {path} has {found} cells, not {cells.shape[1]}")
    cells = cells.loc[~blank.all(axis=1), ~blank.all(axis=0)]
    names = [name.strip() for name in cells.iloc[0]] if len(cells) else []
    if not names or "" in names:
        raise ValueError(f"a column of {path} has no name on the first line; name it, or delete it")
    return cells.iloc[1:].set_axis(names, axis=1)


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
