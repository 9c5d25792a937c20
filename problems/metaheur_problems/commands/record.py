"""What `metaheur fit` stores beside a model: plain JSON, with no rows of the data."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

if TYPE_CHECKING:
    from metaheur_problems.classifiers.curves import Curve
    from metaheur_problems.fuzzy.histograms import Histogram


class Column(TypedDict):
    """A column that was learnt from. Its `kind` is "number" or "category"."""

    name: str
    kind: str
    distinct: int
    empty: int


class Contents(TypedDict):
    """What was read. `rows` have a label, and `classes` counts them."""

    data: str
    rows: int
    unlabelled: int
    classes: dict[str, int]
    columns: list[Column]
    left_out: dict[str, str]
    notes: list[str]


class Measure(TypedDict):
    """A share or an area, with its 95% interval."""

    value: float
    low: float
    high: float


class HeldOut(TypedDict):
    """How a model that was fitted on `training_rows` did on `rows` others.

    Attributes:
        positive: the class that sensitivity, specificity and AUC are about. If it is None, they
            are means over the classes, each against the rest.
        commonest: the held-out rows' commonest class, which the baseline always answers.
        better: the measures on which the model clearly beats the baseline.
        confusion: a row for each true class and a column for each answer, ordered as `classes`.
    """

    rows: int
    training_rows: int
    classes: list[str]
    positive: str | None
    commonest: str
    model: dict[str, Measure]
    baseline: dict[str, float]
    better: list[str]
    by_class: dict[str, dict[str, Measure]]
    confusion: list[list[int]]
    roc: list[Curve]
    precision_recall: list[Curve]


class Record(NamedTuple):
    """How a model came about.

    Attributes:
        layout: how the table was read, so that new rows are read in the same way.
        held_out: None if no rows were held out.
        cautions: what to bear in mind about the measures, in sentences.
        histograms: by name, each column that a rule uses.
    """

    target: str
    layout: dict[str, Any]
    read: Contents
    held_out: HeldOut | None
    cautions: list[str]
    histograms: dict[str, Histogram]
    seed: int
    command: str
    versions: dict[str, str]
