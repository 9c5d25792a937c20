"""Training an ensemble's members, which are scikit-learn's estimators."""

import math
import os
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy, deepcopy
from typing import Any, TypeVar

import numpy as np
import psutil
from joblib import Parallel, delayed
from numpy.random import Generator
from rich.console import Console
from rich.progress import track
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from metaheur.arrays import Floats, Integers
from metaheur_problems.ensemble.members import one_thread

T = TypeVar("T")
_EPOCHS, _FEWEST_STEPS = 10, 100
_WATCH_SECONDS = 0.2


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
    parallel = Parallel(
        n_jobs, return_as="generator", initializer=_end_with, initargs=(os.getpid(),)
    )
    results = parallel(delayed(_on_one_thread)(job) for job in jobs)
    if progress and (console.is_terminal or console.is_jupyter):
        results = track(results, "Training", len(jobs), console=console, transient=True)
    return list(results)


def _end_with(parent: int) -> None:
    """End this worker when its parent ends. joblib's outlive one that is killed."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_WATCH_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_one_thread(job: Callable[[], T]) -> T:
    with one_thread():
        return job()
