"""An ensemble's members, and their scores."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, softmax
from threadpoolctl import ThreadpoolController

from metaheur.arrays import Floats
from metaheur_problems.ensemble.plain_models import Layers, Trees


class Member(NamedTuple):
    """Fitted estimators or plain models that vote as one. They see the first `width` inputs."""

    name: str
    estimators: list[Any]
    width: int

    def scores(self, inputs: Floats) -> Floats:
        """The estimators' mean probability of each class, of shape `(rows, classes)`."""
        own = np.ascontiguousarray(inputs[:, : self.width])
        total: Floats = sum(_probabilities(each, own) for each in self.estimators)  # type: ignore[assignment]
        return total / len(self.estimators)


@contextmanager
def one_thread(library: str | None = None) -> Iterator[None]:
    """Keep "blas", "openmp" or both to one thread, since the order of sums changes last digits."""
    pools = _thread_pools(len(sys.modules))
    with (pools if library is None else pools.select(user_api=library)).limit(limits=1):
        yield


@lru_cache(1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them is slow, and only the import of more `modules` brings new ones."""
    return ThreadpoolController()


def _probabilities(estimator: Any, inputs: Floats) -> Floats:
    if isinstance(estimator, Trees | Layers):
        return estimator.predict_proba(inputs)
    inputs = inputs.astype(float)
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(inputs), dtype=float)
    margins = np.asarray(estimator.decision_function(inputs), dtype=float)
    if margins.ndim == 1:
        return np.asarray(expit(np.column_stack([-margins, margins])))
    return np.asarray(softmax(margins, axis=1))
