"""Training an ensemble's members, which are scikit-learn's estimators."""

import math
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from copy import copy, deepcopy
from functools import partial
from typing import Any, TypeVar

import numpy as np
from joblib import effective_n_jobs
from numpy.random import Generator
from rich.console import Console
from rich.progress import Progress
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from metaheur.arrays import Floats, Integers
from metaheur.workers.calls import call_all
from metaheur_problems.ensemble.members import one_thread

T = TypeVar("T")
_EPOCHS, _FEWEST_STEPS = 10, 100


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
    shown = progress and (console.is_terminal or console.is_jupyter)
    bar = Progress(console=console, transient=True)
    advance = partial(bar.advance, bar.add_task("Training", total=len(jobs)))
    with bar if shown else nullcontext():
        limited = [partial(_on_one_thread, job) for job in jobs]
        return call_all(limited, effective_n_jobs(n_jobs), advance)


def _on_one_thread(job: Callable[[], T]) -> T:
    with one_thread():
        return job()
