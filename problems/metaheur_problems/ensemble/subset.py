"""The search for the subset of models whose mean score ranks the rows best."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from metaheur import Binary, Context, Direction, Evaluation, Report, Result
from metaheur.arrays import Floats, Integers, Mask
from metaheur.checks import choice, integer, suggestion
from metaheur_problems.ensemble import ranking

_LARGEST_SCORE = 1e150
_METRICS = {
    "auc": ("AUC", ranking.roc_auc),
    "average_precision": ("average precision", ranking.average_precision),
}


class SubsetProblem:
    """Choose which models to average, by how well their mean score ranks the rows.

    A candidate has one bit for each model. The search starts from all of them, so the result is
    never worse than that on these rows. Choosing at least one is a constraint.

    Args:
        scores: shape `(n_samples, n_models)`, rising with `pos_label`, on rows that the models
            were not trained on. A DataFrame's columns name the models.
        y: each row's label.
        pos_label: the class that high scores mean. It may be left out for labels 0 and 1.
        metric: "auc" or "average_precision". Both are exact, and treat ties as scikit-learn does.
        objectives: with 2, the number of models is minimized as well, and the result has a front.
    """

    version = 1
    constraints = 1
    deterministic = True

    def __init__(
        self,
        scores: ArrayLike,
        y: ArrayLike,
        pos_label: Any = None,
        *,
        metric: str = "auc",
        objectives: int = 1,
    ) -> None:
        self.metric = metric
        self.title, self._measure = choice("metric", metric, _METRICS)
        self.directions = (Direction.MAXIMIZE, Direction.MINIMIZE)[
            : integer("objectives", objectives, 1, 2)
        ]
        matrix, positive = _checked_scores(scores), positive_rows(y, pos_label)
        rows, models = matrix.shape
        if rows != len(positive):
            raise ValueError(
                f"scores has {rows:,} rows but y has {len(positive):,}; "
                "scores must have the shape (n_samples, n_models)"
            )
        columns = getattr(scores, "columns", None)
        self.names: Sequence[str] = [
            f"model {index}" if columns is None else str(columns[index]) for index in range(models)
        ]
        self.encoding = Binary(models)
        self.start = np.ones(models, dtype=bool)
        if objectives == 2:  # Both ends of the front.
            self.start = np.unique(np.vstack([self.start, np.eye(models, dtype=bool)]), axis=0)
        self.budget = min(2**models, objectives * max(800, 50 * models))
        self.batch_size = max(1, 20_000_000 // matrix.size)
        self._positives = np.ascontiguousarray(matrix[positive].T)
        self._negatives = np.ascontiguousarray(matrix[~positive].T)

    @property
    def journal_identity(self) -> dict[str, Any]:
        """What a journal recognises it by."""
        return {"scores": (self._positives, self._negatives), "metric": self.metric}

    def auc(self, subsets: ArrayLike) -> Floats:
        """The ROC AUC of each row of `subsets`, a mask of shape `(n, n_models)`."""
        return self._each(ranking.roc_auc, subsets)

    def score(self, subsets: ArrayLike) -> Floats:
        """The problem's metric for each row of `subsets`. The empty subset ties every row."""
        return self._each(self._measure, subsets)

    def evaluate(self, candidates: Mask, context: Context) -> Evaluation:
        sizes = candidates.sum(axis=1)
        values = np.column_stack([self.score(candidates), sizes])
        return Evaluation(values[:, : len(self.directions)], 1 - sizes)

    def describe(self, result: Result) -> Report:
        alone = self.score(np.eye(len(self.names)))
        chosen = np.flatnonzero(result.x).tolist()
        width = max((len(self.names[index]) for index in chosen), default=0)
        lines = [
            f"Chose {len(chosen)} of {len(self.names)} models "
            f"(with each one's {self.title} alone):",
            *(f"  {self.names[index]:{width}}  {alone[index]:.4f}" for index in chosen),
        ]
        if result.front is not None:
            lines.append(f"The best {self.title} for each number of models:")
            lines += [f"  {size:3.0f}  {value:.4f}" for value, size in result.front.values]
        facts = {
            "chosen": [self.names[index] for index in chosen],
            f"validation_{self.metric}": float(np.ravel(result.value)[0]),
        }
        return Report("\n".join(lines), facts)

    def _each(
        self, measure: Callable[[Floats, Floats, Integers], float], subsets: ArrayLike
    ) -> Floats:
        masks = np.asarray(subsets)
        if not ((masks == 0) | (masks == 1)).all():
            raise ValueError("subsets must have a 0 or a 1 for each model, not models' numbers")
        if masks.shape[1:] != (len(self.names),):
            raise ValueError(f"subsets must have shape (n, {len(self.names)}), not {masks.shape}")
        members = map(np.flatnonzero, masks)
        return np.array([measure(self._positives, self._negatives, each) for each in members])


def positive_rows(y: ArrayLike, pos_label: Any) -> Mask:
    """Mark the rows whose label is `pos_label`. Both kinds of row must be there."""
    labels = np.asarray(y)
    if labels.ndim != 1:
        raise ValueError(f"y must have one label for each row, not the shape {labels.shape}")
    distinct = pd.unique(labels).tolist()
    if any(label is None or str(label) in ("nan", "<NA>") for label in distinct):
        raise ValueError("y has missing labels; leave those rows out")
    if pos_label is None and not set(distinct) <= {0, 1}:
        raise ValueError(
            f"give pos_label, the class that high scores mean {suggestion('', distinct)}"
        )
    if len(distinct) < 2:
        raise ValueError("AUC needs rows of two classes, but y has fewer")
    wanted = 1 if pos_label is None else pos_label
    # The command line cannot tell 1 from "1", nor True from "true".
    alike = [each for each in distinct if str(each).casefold() == str(wanted).casefold()]
    for label in [each for each in distinct if each == wanted] or alike[: len(alike) == 1]:
        return np.asarray(labels == label)
    raise ValueError(f"pos_label {wanted!r} is not a label; {suggestion(wanted, distinct)}")


def _checked_scores(scores: ArrayLike) -> Floats:
    try:
        matrix = np.asarray(scores, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"scores must be numbers: {error}") from None
    if matrix.ndim != 2 or not matrix.size:
        raise ValueError(f"scores must have the shape (n_samples, n_models), not {matrix.shape}")
    for row, model in np.argwhere(~(np.abs(matrix) <= _LARGEST_SCORE)):
        raise ValueError(
            f"scores must be finite and within {_LARGEST_SCORE:g}, but row {row} of model {model} "
            f"is {matrix[row, model]}"
        )
    return matrix
