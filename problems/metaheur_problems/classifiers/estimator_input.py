"""The arguments of a scikit-learn classifier that takes tables as they come."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import assert_all_finite, check_array, check_consistent_length, column_or_1d
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from metaheur.arrays import Floats, Mask
from metaheur.checks import integer
from metaheur_problems.tables.limits import MAX_CLASSES
from metaheur_problems.tables.series import as_frame


def labelled_table(estimator: Any, X: Any, y: ArrayLike) -> tuple[pd.DataFrame, NDArray[Any]]:
    """The rows and their labels. Notes the columns on the estimator."""
    table = X if hasattr(X, "columns") else _array(X)
    validate_data(estimator, table, y, skip_check_array=True)
    estimator._named = hasattr(X, "columns")
    # NumPy would turn a list's NaN, or its numbers among text, into text.
    labels = column_or_1d(np.asarray(y, object if isinstance(y, list | tuple) else None), warn=True)
    frame = as_frame(table)
    check_consistent_length(frame, labels)
    if frame.empty:
        raise ValueError(f"X has the shape {frame.shape}; it needs rows and columns")
    if pd.isna(labels).any():
        raise ValueError("y has missing labels (NaN or None); leave those rows out")
    if labels.dtype == object:
        labels = pd.Series(labels, dtype=object).infer_objects().to_numpy()
        if labels.dtype == object and len(kinds := {type(each).__name__ for each in labels}) > 1:
            raise ValueError(f"y mixes labels of the types {sorted(kinds)}; use one type")
    if labels.dtype.kind in "fc":
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
    integer("the number of classes in y", len(pd.unique(labels)), 1, MAX_CLASSES)
    return frame, labels


def row_weights(
    estimator: Any, labels: NDArray[Any], sample_weight: ArrayLike | None
) -> tuple[Mask, Floats, Floats]:
    """Which rows count, and their sample weights and class weights."""
    weights = sample_weights(sample_weight, len(labels))
    balanced = isinstance(estimator.class_weight, str) and estimator.class_weight == "balanced"
    if balanced:
        totals = pd.Series(weights).groupby(labels).transform("sum").to_numpy()
        emphasis = 1 / np.where(totals > 0, totals, 1)
    else:
        emphasis = compute_sample_weight(estimator.class_weight, labels)
    if not (np.isfinite(emphasis) & (emphasis >= 0)).all():
        raise ValueError(f"class_weight must be finite and not negative: {estimator.class_weight}")
    kept = (weights > 0) & (emphasis > 0)
    if not kept.any():
        raise ValueError("every row's weight is zero")
    return kept, weights[kept] / weights.max(), emphasis[kept] / emphasis.max()


def sample_weights(given: ArrayLike | None, rows: int) -> Floats:
    """One checked weight for each row; by default 1."""
    weights = np.ones(rows) if given is None else np.asarray(given, float)
    if weights.shape != (rows,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"sample_weight must be {rows} finite numbers, none negative")
    if not weights.any():
        raise ValueError("every row's weight is zero")
    return weights


def prediction_table(estimator: Any, X: Any) -> Any:
    """`X` itself if its columns can be matched by name, or else an array of the right width."""
    if estimator._named and hasattr(X, "columns"):
        return X
    array = _array(X)
    validate_data(
        estimator, X if hasattr(X, "columns") else array, reset=False, skip_check_array=True
    )
    return array


def generator(random_state: Any) -> Generator:
    """A generator for scikit-learn's `random_state`. None does not mean NumPy's global state."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng(random_state)


def _array(X: Any) -> NDArray[Any]:
    if hasattr(X, "columns"):
        X = np.asarray(X)
    array: NDArray[Any] = check_array(X, dtype=None, ensure_all_finite=False)
    return array
