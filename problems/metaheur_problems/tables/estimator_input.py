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

from metaheur.arrays import Floats
from metaheur.checks import integer
from metaheur_problems.tables.features import as_frame
from metaheur_problems.tables.reader import MAX_CLASSES


def training_table(
    estimator: Any, X: Any, y: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[pd.DataFrame, NDArray[Any], Floats]:
    """The rows that have any weight, their labels and their weights. Notes the columns seen."""
    table = X if hasattr(X, "columns") else _array(X)
    validate_data(estimator, table, y, skip_check_array=True)
    estimator._named = hasattr(X, "columns")
    frame, labels = as_frame(table), column_or_1d(np.asarray(y), warn=True)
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

    weights = np.ones(len(labels)) if sample_weight is None else np.asarray(sample_weight, float)
    if weights.shape != labels.shape or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"sample_weight must be {len(labels)} finite numbers, none negative")
    if estimator.class_weight is not None:
        weights = weights * compute_sample_weight(estimator.class_weight, labels)
    if not (weights >= 0).all() or not weights.any():
        raise ValueError("the weights are all zero, or a class_weight is negative")
    kept = weights > 0
    weights = weights / weights.max()
    return (frame, labels, weights) if kept.all() else (frame[kept], labels[kept], weights[kept])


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
