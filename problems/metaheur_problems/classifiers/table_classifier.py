"""What every classifier of tables does: read its training table, and keep its fitted model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.saved_model import Model, Saved


class TableClassifier(ClassifierMixin, BaseEstimator, Generic[Model]):  # type: ignore[misc]
    """A scikit-learn classifier that takes text and empty cells, and keeps all in `model_`.

    Attributes:
        left_out_: the columns that were not learnt from, each with the reason.
        notes_: sentences about how the table was read. They are not saved.
    """

    model_: Model
    keep: str | Sequence[str | int] | None

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _model(self) -> Model:
        check_is_fitted(self)
        return self.model_

    def _forget(self) -> None:
        """If the next fit fails, the old model must not be used with the new columns."""
        if self.__sklearn_is_fitted__():
            del self.model_

    def _kept(self) -> list[Any]:
        """The columns to take as they are: `keep`, and those that other options name."""
        if isinstance(self.keep, str) or not isinstance(self.keep, Iterable | None):
            return [self.keep]
        return [] if self.keep is None else list(self.keep)

    def _fitted(self, table: CodedTable, model: Model) -> Self:
        self._columns, self.left_out_, self.notes_ = table.columns, table.left_out, table.notes
        self.model_, self.classes_ = model, table.classes
        return self

    def _with_left_out(self, text: str) -> str:
        if not self.left_out_:
            return text
        reasons = ", ".join(f"{name} ({why})" for name, why in self.left_out_.items())
        return f"{text}\n\nNot learnt from, unless named in `keep`: {reasons}."

    def _saved(self, record: Mapping[str, Any] | None) -> Saved[Model]:
        model, parameters = self._model(), self.get_params(deep=False)
        return Saved(model, parameters, self._named, self._columns, self.left_out_, record)

    @classmethod
    def restored(cls, saved: Saved[Any]) -> Self:
        """The classifier whose file has been read as `saved`.

        :meta private:
        """
        loaded = cls()
        known = loaded.get_params(deep=False)
        loaded.set_params(**{k: v for k, v in saved.parameters.items() if k in known})
        loaded.model_, loaded.classes_ = saved.model, saved.model.classes
        loaded._columns, loaded.left_out_ = saved.columns, saved.left_out
        loaded.n_features_in_, loaded._named = len(saved.columns), saved.named
        if saved.named:
            loaded.feature_names_in_ = np.array(saved.columns, dtype=object)
        return loaded
