"""An ensemble's members: training them, and reading their scores."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy, deepcopy
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from rich.console import Console
from rich.progress import track
from scipy.special import expit, softmax
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from threadpoolctl import ThreadpoolController

from metaheur.arrays import Floats, Integers
from metaheur_problems.ensemble.plain_models import Layers, Trees

T = TypeVar("T")
_EPOCHS, _FEWEST_STEPS = 10, 100


class Member(NamedTuple):
    """Fitted estimators or plain models that vote as one. They see the first `width` inputs."""

    name: str
    estimators: list[Any]
    width: int

    def scores(self, inputs: Floats) -> Floats:
        """The estimators' mean probability of each class, of shape `(rows, classes)`."""
        own = np.ascontiguousarray(inputs[:, : self.width])
        with config_context(assume_finite=True):
            total: Floats = sum(_probabilities(each, own) for each in self.estimators)  # type: ignore[assignment]
        return total / len(self.estimators)


def net(layers: Sequence[int], rows: int, penalty: float, activation: str) -> MLPClassifier:
    """A net whose large batches and high rate train it quickly on so many `rows`.

    `penalty` is the precision of the weights' prior, so it matters less as the rows grow.
    """
    penalty *= min(rows / 100, 1)  # On a handful of rows, all of it would flatten the net.
    batches = max(min(rows // 16, 4), math.ceil(rows / 512))
    return MLPClassifier(
        hidden_layer_sizes=tuple(layers),
        activation=activation,
        alpha=penalty / batches,  # scikit-learn divides it by the batch's size, not by all rows.
        batch_size=math.ceil(rows / batches),
        learning_rate_init=0.01,
        max_iter=max(_EPOCHS, _FEWEST_STEPS // batches),
        n_iter_no_change=_FEWEST_STEPS,
    )


def tanh_net(rows: int, rng: Generator) -> MLPClassifier:
    """The EGFNM paper's net: three hidden layers, each of 5 to 50 units."""
    return net(rng.integers(5, 51, 3).tolist(), rows, 2, "tanh")


def trained(estimator: Any, inputs: Floats, codes: Integers, rng: Generator) -> Any:
    """A fitted copy of the unfitted `estimator`, with each of its seeds drawn from `rng`."""
    if type(estimator) is ExtraTreeClassifier:  # There are many, each quicker than its checks.
        tree = copy(estimator)
        tree.random_state = int(rng.integers(2**31))
        return tree.fit(inputs.astype(np.float32, copy=False), codes, check_input=False)
    seeds = [name for name in estimator.get_params() if name.split("__")[-1] == "random_state"]
    fresh = deepcopy(estimator).set_params(**{name: int(rng.integers(2**31)) for name in seeds})
    with warnings.catch_warnings(), config_context(assume_finite=True):
        warnings.simplefilter("ignore", ConvergenceWarning)
        # scikit-learn turns Ctrl-C into this warning, and would go on with a half-trained net.
        warnings.filterwarnings("error", "Training interrupted by user")
        # A tree works in float32, and a net trains faster in it. It can swamp a kernel model.
        last = fresh[-1] if isinstance(fresh, Pipeline) else fresh
        single = isinstance(last, DecisionTreeClassifier | MLPClassifier)
        try:
            fresh.fit(inputs if single else inputs.astype(float), codes)
        except UserWarning as warning:
            if isinstance(warning.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise
    return fresh


def run_jobs(jobs: Sequence[Callable[[], T]], n_jobs: int | None, progress: bool) -> list[T]:
    """Each job's result, in order, from `n_jobs` processes."""
    console = Console(stderr=True)
    results = Parallel(n_jobs, return_as="generator")(delayed(_on_one_thread)(job) for job in jobs)
    if progress and (console.is_terminal or console.is_jupyter):
        results = track(results, "Training", len(jobs), console=console, transient=True)
    return list(results)


@contextmanager
def one_thread(library: str | None = None) -> Iterator[None]:
    """Keep "blas", "openmp" or both to one thread, since the order of sums changes last digits."""
    pools = _thread_pools()
    with (pools if library is None else pools.select(user_api=library)).limit(limits=1):
        yield


_thread_pools = cache(ThreadpoolController)


def _on_one_thread(job: Callable[[], T]) -> T:
    with one_thread():
        return job()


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
