"""What every classifier of tables does with its fitted model."""

from typing import Any, Generic, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from metaheur_problems.tables.document import Model, Saved


class TableClassifier(ClassifierMixin, BaseEstimator, Generic[Model]):  # type: ignore[misc]
    """A scikit-learn classifier that takes text and empty cells, and keeps all in `model_`."""

    model_: Model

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

    @classmethod
    def restored(cls, saved: Saved[Any]) -> Self:
        """The classifier whose file has been read as `saved`.

        :meta private:
        """
        loaded, features, classes = cls(), saved.model.features, saved.model.classes
        known = loaded.get_params(deep=False)
        loaded.set_params(**{k: v for k, v in saved.parameters.items() if k in known})
        loaded.model_, loaded.classes_ = saved.model, classes
        loaded.n_features_in_, loaded._named = len(features), saved.named
        if saved.named:
            loaded.feature_names_in_ = np.array([each.name for each in features], dtype=object)
        return loaded
