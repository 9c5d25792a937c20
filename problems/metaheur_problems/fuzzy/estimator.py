"""What both rule classifiers do alike: take a table, predict, explain, print, plot and save."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from metaheur.arrays import Floats
from metaheur_problems.classifiers.estimator_input import (
    generator,
    labelled_table,
    prediction_table,
    row_weights,
)
from metaheur_problems.classifiers.table_classifier import TableClassifier
from metaheur_problems.fuzzy import storage
from metaheur_problems.fuzzy.explanation import explain
from metaheur_problems.fuzzy.rules import Rule, RuleModel, in_blocks
from metaheur_problems.fuzzy.training import Training

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class RuleClassifier(TableClassifier[RuleModel], ABC):
    """A scikit-learn classifier whose whole model is what `print` shows.

    Attributes:
        rules_: the rules, each with `conditions`, `label`, `weight`, `support` and `confidence`.
        model_: the rules with their sets and features.
    """

    class_weight: Any
    random_state: Any
    n_jobs: int | None

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: Any = None
    ) -> Self:
        """Learn from an array or a DataFrame, which may have text columns and empty cells.

        Args:
            groups: a value for each row that related rows share, or the name of a column that has
                it. By default an identifier that repeats. Related rows count as less evidence.
        """
        self._forget()
        frame, labels = labelled_table(self, X, y)
        counted, weights, emphasis = row_weights(self, labels, sample_weight)
        if not counted.all():
            frame, labels = frame[counted], labels[counted]
            if np.shape(groups) == counted.shape:
                groups = np.asarray(groups)[counted]
        training = Training(frame, labels, weights, emphasis, keep=self._kept(), groups=groups)
        return self._fitted(training, self._learn(training, generator(self.random_state)))

    @abstractmethod
    def _learn(self, training: Training, rng: Generator) -> RuleModel: ...

    @property
    def rules_(self) -> tuple[Rule, ...]:
        return self._model().rules

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's label. A DataFrame's columns are matched by name."""
        model = self._model()
        return model.classes.take(in_blocks(model.decide, self._values(X), self.n_jobs))

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each of `classes_`."""
        return in_blocks(self._model().probabilities, self._values(X), self.n_jobs)

    def explain(self, X: Any) -> pd.DataFrame:
        """One line for each rule that fires on each row, the strongest first.

        The columns are `row` (its index in `X`), `prediction`, `margin` (its lead over the next
        class), `number` (the rule's, as printed; 0 for a base score or when none fires), `rule`,
        `label`, `firing` and `contribution` (weight times firing).
        """
        return explain(
            self._model(), self._values(X), X.index if isinstance(X, pd.DataFrame) else None
        )

    def plot_sets(self, X: Any) -> Figure:
        """Draw each feature's sets over the histogram of its values in `X`."""
        from metaheur_problems.fuzzy.plots import plot_sets

        return plot_sets(self._model(), self._values(X))

    def plot_rules(self) -> Figure:
        """Draw the rules, with their weight, support and confidence."""
        from metaheur_problems.fuzzy.plots import plot_rules

        return plot_rules(self._model())

    def save(
        self, path: str | os.PathLike[str], *, record: Mapping[str, Any] | None = None
    ) -> None:
        """Write the model as JSON. The file is replaced whole or not at all.

        `record` is for `metaheur fit`, which stores what it read and measured.
        """
        storage.save(self._saved(record), type(self).__name__, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote. Nothing in the file is run."""
        model = next(
            storage.MODELS[c.__name__] for c in cls.__mro__ if c.__name__ in storage.MODELS
        )
        return cls.restored(storage.load(path, {cls.__name__: model}))

    def __str__(self) -> str:
        return self._with_left_out(str(self.model_)) if self.__sklearn_is_fitted__() else repr(self)

    def _values(self, X: Any) -> Floats:
        return self._model().read(prediction_table(self, X))
