"""What both rare-event classifiers do alike: take a table, predict, print, plot and save."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

import metaheur as mh
from metaheur.arrays import Floats, Integers
from metaheur.checks import choice, flag, integer
from metaheur_problems.classifiers import curves
from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.estimator_input import (
    generator,
    labelled_table,
    prediction_table,
)
from metaheur_problems.classifiers.splits import groups_per_class, related_rows
from metaheur_problems.classifiers.table_classifier import TableClassifier
from metaheur_problems.ensemble.inputs import MAX_CATEGORIES
from metaheur_problems.ensemble.members import one_thread
from metaheur_problems.ensemble.model import Ensemble, checked_threshold
from metaheur_problems.ensemble.subset import SubsetProblem

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class EnsembleClassifier(TableClassifier[Ensemble], ABC):
    """A scikit-learn classifier that averages some members of a pool, for a rare class.

    Attributes:
        members_: a line for each member, with its held-out `auc` and whether it was `chosen`.
        searches_: a line for each subset search, with the best `members` and their `auc`.
        priors_: each class's share of the training rows.
        rare_class_: the label with the fewest training rows.
    """

    fewest_rows: ClassVar[int]
    optimizer: str | mh.Optimizer
    budget: int | None
    threshold: float | None
    progress: bool
    random_state: Any
    n_jobs: int | None

    def fit(self, X: Any, y: ArrayLike, groups: Any = None) -> Self:
        """Learn from an array or a DataFrame, which may have text columns and empty cells.

        Args:
            groups: a value for each row that related rows share, or the name of a column that has
                it. By default an identifier that repeats. A group is never cut by an inner split.
        """
        self._forget()
        flag("progress", self.progress)
        if self.budget is not None:
            integer("budget", self.budget, 1)
        # A trial run, so that an unfit optimizer is refused before the members are trained.
        mh.optimize(SubsetProblem(np.eye(2), [0, 1]), self.optimizer, start=[], seed=0)
        frame, labels = labelled_table(self, X, y)
        table = CodedTable(
            frame, labels, keep=self._kept(), groups=groups, most_categories=MAX_CATEGORIES
        )
        checked_threshold(self.threshold, len(table.classes))
        related = related_rows(table)
        counts = groups_per_class(table.codes, related)
        if counts.min() < self.fewest_rows:
            unit = "rows" if table.groups is None else "groups of related rows"
            raise ValueError(
                f"each class needs at least {self.fewest_rows} {unit}, so that some can be held "
                f"out, but {table.classes.tolist()[counts.argmin()]!r} has {counts.min()} sample(s)"
            )
        with one_thread():
            return self._fitted(table, self._learn(table, related, generator(self.random_state)))

    @abstractmethod
    def _learn(self, table: CodedTable, groups: Integers, rng: Generator) -> Ensemble: ...

    @property
    def members_(self) -> pd.DataFrame:
        model = self._model()
        names = pd.Index([each.name for each in model.members], name="member")
        chosen = np.isin(np.arange(len(names)), model.chosen)
        return pd.DataFrame(model.details, index=names).assign(chosen=chosen)

    @property
    def searches_(self) -> pd.DataFrame:
        model = self._model()
        lines = [
            (each.name, each.auc, [model.members[place].name for place in each.members])
            for each in model.searches
        ]
        return pd.DataFrame(lines, columns=["search", "auc", "members"]).set_index("search")

    @property
    def priors_(self) -> Floats:
        return self._model().priors

    @property
    def rare_class_(self) -> Any:
        return self._model().classes[self._model().rare]

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each of `classes_`, at the training rows' true rates."""
        return self._apply(self._model().probabilities, X)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class whose probability is highest relative to its prior, or as `threshold` says."""
        model = self._model()
        codes = self._apply(lambda rows: model.decide(model.probabilities(rows), self.threshold), X)
        return model.classes.take(codes)

    def member_scores(self, X: Any, members: Sequence[str] | None = None) -> pd.DataFrame:
        """Each member's uncalibrated score for the rare class; by default, for all members."""
        model = self._model()
        known = {each.name: each for each in model.members}
        names = list(known) if members is None else np.ravel(members).tolist()
        wanted = [choice("member", name, known) for name in names]
        scores = self._apply(
            lambda inputs: np.column_stack([each.scores(inputs)[:, model.rare] for each in wanted]),
            X,
        )
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(scores, index, [each.name for each in wanted], copy=False)

    def plot_roc(self, X: Any, y: ArrayLike) -> Figure:
        """Draw the ROC curve. Give it rows that the model was not fitted on."""
        from metaheur_problems.classifiers.curve_plots import plot_roc

        return plot_roc(curves.roc(self._outcomes(X, y)))

    def plot_precision_recall(self, X: Any, y: ArrayLike) -> Figure:
        """Draw precision against recall. Give it rows that the model was not fitted on."""
        from metaheur_problems.classifiers.curve_plots import plot_precision_recall

        return plot_precision_recall(curves.precision_recall(self._outcomes(X, y)))

    def plot_calibration(self, X: Any, y: ArrayLike) -> Figure:
        """Draw the observed rate against the predicted, on rows that it was not fitted on."""
        from metaheur_problems.ensemble.plots import plot_calibration

        return plot_calibration(self._outcomes(X, y))

    def plot_search(self) -> Figure:
        """Draw each subset search's best held-out AUC against its evaluations."""
        from metaheur_problems.ensemble.plots import plot_search

        return plot_search(self._model().searches)

    def plot_members(self) -> Figure:
        """Draw each member's held-out AUC, and mark the chosen."""
        from metaheur_problems.ensemble.plots import plot_members

        return plot_members(self.members_)

    def save(
        self, path: str | os.PathLike[str], *, record: Mapping[str, Any] | None = None
    ) -> None:
        """Write the model to one file, which is replaced whole or not at all.

        `record` is for `metaheur fit`, which stores what it read and measured.
        """
        from metaheur_problems.ensemble import storage

        storage.save(self._saved(record), type(self).__name__, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], trusted: Sequence[str | type] = ()) -> Self:
        """Read what `save` wrote. Nothing in the file is run.

        Args:
            trusted: types, or their full names, that skops does not vouch for but you do.
        """
        from metaheur_problems.ensemble import storage

        return cls.restored(storage.load(path, [cls.__name__], trusted))

    def __str__(self) -> str:
        if not self.__sklearn_is_fitted__():
            return repr(self)
        members = self.members_
        shown = members if len(members) <= 20 else members[members["chosen"]]
        listed = shown.to_string(float_format="{:.4f}".format)
        return self._with_left_out(f"{self.model_.verdict}\n\n{listed}")

    def _search(self, problem: mh.Problem, rng: Generator, **options: Any) -> mh.Result:
        options = {"budget": self.budget, "seed": int(rng.integers(2**32)), **options}
        return mh.optimize(problem, self.optimizer, **options)

    def _apply(self, compute: Callable[[Floats], NDArray[Any]], X: Any) -> NDArray[Any]:
        return self._model().apply(compute, prediction_table(self, X), self.n_jobs)

    def _outcomes(self, X: Any, y: ArrayLike) -> curves.Outcomes:
        """For the rare class of two, or else the ten rarest: its rows and its probabilities."""
        model, labels, probabilities = (
            self._model(),
            np.ravel(np.asarray(y, object)),
            self.predict_proba(X),
        )
        if len(labels) != len(probabilities):
            raise ValueError(f"X has {len(probabilities):,} rows but y has {len(labels):,}")
        codes = pd.Index(model.classes.astype(object)).get_indexer(pd.Index(labels))
        for label in labels[codes < 0][:1].tolist():
            raise ValueError(f"y has the label {label!r}, but the classes are {model.classes}")
        if len(present := np.unique(codes).tolist()) < 2:
            raise ValueError("a curve needs rows of two classes, but y has fewer")
        rarest = sorted(present, key=model.priors.item)[: curves.MOST_CURVES]
        shown = [model.rare] if len(model.classes) == 2 else sorted(rarest)
        return {str(model.classes[c]): (codes == c, probabilities[:, c]) for c in shown}
