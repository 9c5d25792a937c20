"""A labelled table as numbers."""

import copy
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import attrs
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from metaheur.arrays import Integers
from metaheur.checks import suggestion
from metaheur_problems.classifiers.features import MAX_CATEGORIES, Feature, read_with_blanks
from metaheur_problems.tables.choosing import ColumnRoles, choose_columns, group_numbers
from metaheur_problems.tables.files.grid import NA_CODES, Cells
from metaheur_problems.tables.kinds import is_numeric, names_identifiers
from metaheur_problems.tables.numerals import Numerals
from metaheur_problems.tables.series import Column, Series, as_column, as_frame

if TYPE_CHECKING:
    from metaheur_problems.tables.reader import Table


class CodedTable:
    """Training rows, from which the way to read each column is learnt.

    Args:
        keep: columns to take as they are, by name or by position from 0.
        groups: a value for each row that related rows share, or the name of a column that has it.
            By default an identifier that repeats, and with "none" there are none.

    Attributes:
        columns: the names of all the table's columns.
        left_out: those that are not learnt from, each with the reason.
        features: the others.
        values: shape `(features, rows)`, with empty cells filled.
        blanks: which cells those were, by the number of each feature that had any.
        classes: the sorted labels.
        codes: each row's place among them.
        counts: each class's number of rows.
        groups: a number for each row, which related rows share; or None.
        notes: sentences about whatever was decided.
    """

    def __init__(
        self,
        X: Any,
        y: ArrayLike,
        *,
        keep: Iterable[Any] = (),
        groups: Any = None,
        most_categories: int = MAX_CATEGORIES,
    ) -> None:
        labels = np.asarray(y)
        if labels.shape != (len(X),) or not len(X):
            raise ValueError(f"y must have one label for each of {len(X)} rows, not {labels.shape}")
        if pd.isna(labels).any():
            raise ValueError("y has missing labels; leave those rows out")
        self.codes, classes = pd.factorize(labels, sort=True)
        self.classes = np.asarray(classes, dtype=labels.dtype)
        if len(self.classes) < 2:
            raise ValueError("y holds only one class, so there is nothing to learn")
        self.counts = np.bincount(self.codes)

        frame, numerals = as_frame(X), Numerals(None, None, ())
        self.columns: list[str] = frame.columns.tolist()
        declined = isinstance(groups, str) and groups == "none" and groups not in self.columns
        indexed = _identifiers_in_index(frame)
        roles = ColumnRoles(
            kept={self.name_of(each) for each in keep},
            declared=set(frame.select_dtypes("category").columns),
            unwanted=dict.fromkeys(indexed, "the index"),
            group=not declined
            and (self.name_of(groups) if isinstance(groups, str) else groups is None),
        )
        columns = {str(name): _column(each, name in roles.kept) for name, each in frame.items()}
        chosen = choose_columns(indexed | columns, self.codes, roles, numerals)
        self.left_out = {name: why for name, why in chosen.left_out.items() if name in columns}
        self.notes = [*chosen.notes, *numerals.notes()]
        given = not (groups is None or isinstance(groups, str))
        self.groups = _given_groups(groups, len(frame)) if given else chosen.groups
        most_categories = max(most_categories, len(self.classes))  # Each may mark one class.
        features = (
            Feature.learn(name, place, chosen.values[name], most_categories)
            for place, name in enumerate(self.columns)
            if name in chosen.values
        )
        self.features = tuple(attrs.evolve(each, decimal=numerals.mark) for each in features)
        read = pd.DataFrame(chosen.values, index=pd.RangeIndex(len(frame)), copy=False)
        self.values, self.blanks = read_with_blanks(self.features, read)

    @classmethod
    def of(cls, table: "Table") -> Self:
        """A table whose columns and groups the reader has chosen."""
        return cls(table.columns, table.labels, keep=table.columns, groups=table.groups)

    def name_of(self, column: Any) -> str:
        """The column of that name, or else at that position."""
        if str(column) in self.columns:
            return str(column)
        if isinstance(column, int | np.integer) and 0 <= column < len(self.columns):
            return self.columns[column]
        raise ValueError(f"unknown column {column!r}; {suggestion(column, self.columns)}")

    def part(self, rows: Integers) -> Self:
        """Some of the rows, read as all of them are."""
        part = copy.copy(self)
        part.blanks = {place: empty[rows] for place, empty in self.blanks.items()}
        part.values, part.codes = self.values[:, rows], self.codes[rows]
        part.counts = np.bincount(part.codes, minlength=len(self.classes))
        part.groups = None if self.groups is None else self.groups[rows]
        return part


def _column(series: Series, kept: bool) -> Column:
    column = as_column(series)
    if kept and isinstance(column, Cells) and not is_numeric(column):
        return as_column(series, NA_CODES)
    return column


def _identifiers_in_index(frame: pd.DataFrame) -> dict[str, Column]:
    """An index such as `patient_id` is never learnt from, but may give the groups."""
    return {
        name: as_column(frame.index.get_level_values(level).to_series())
        for level, name in enumerate(frame.index.names)
        if isinstance(name, str) and names_identifiers(name) and name not in frame.columns
    }


def _given_groups(groups: Any, rows: int) -> Integers:
    if np.shape(groups) != (rows,):
        raise ValueError(
            f"groups must name a column, or have one value for each of {rows:,} rows, not the "
            f"shape {np.shape(groups)}"
        )
    codes = pd.factorize(pd.Series(groups))[0]
    return group_numbers(np.where(codes < 0, np.nan, codes))
