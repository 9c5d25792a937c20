"""How busy `workers=` alone keeps the workers, and `auto` against Optuna at equal wall time.

`python benchmarks/busy_workers.py [busy] [optuna]`. Every evaluation sleeps for a lognormal time
with a sigma of 1. Sleeping takes no core, so a small machine can stand in for a large one.
"""

import math
import os
import random
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import metaheur as mh

WORKERS, SEEDS, SECONDS, MEAN_SLEEP = 8, 11, 3.0, 0.08


def sleep(mean):
    time.sleep(mean * random.SystemRandom().lognormvariate(-0.5, 1))


def logged_bowl(folder, mean, x):
    """Each thread of each process logs its own calls, so the engine is not asked."""
    began = time.time()
    sleep(mean)
    with (Path(folder) / f"{os.getpid()}-{threading.get_ident()}").open("a") as log:
        print(began, time.time(), file=log)
    return float(np.abs(x - np.linspace(-3, 2, len(x))).sum())


def busy_shares(workers, count, mean, budget):
    """The share of the workers' time that is spent in the objective, over two spans.

    Both begin with the first call. One ends when the last call begins, and the other when it ends,
    so it includes the time in which the budget leaves nothing to give an idle worker.
    """
    with tempfile.TemporaryDirectory() as folder:
        objective = partial(logged_bowl, folder, mean)
        mh.minimize(objective, mh.Real(-5, 5, 10), budget=budget, workers=workers, seed=0)
        calls = np.vstack([np.loadtxt(log, ndmin=2) for log in Path(folder).iterdir()])
    calls -= calls.min()
    return [np.diff(calls.clip(0, end)).sum() / (count * end) for end in calls.max(axis=0)]


@contextmanager
def dask_client(workers, threads):
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=threads,
            processes=False,
            protocol="tcp://",
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=50,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def busy():
    print("| Workers | Mean sleep | Evaluations | Busy until the last begins | Until it ends |")
    print("|---|---|---|---|---|")
    for name, pool, count, mean, budget in [
        ("8 threads", partial(ThreadPoolExecutor, 8), 8, 0.1, 1000),
        ("8 processes", partial(nullcontext, 8), 8, 0.1, 1000),
        ("8 on Dask", partial(dask_client, 8, 1), 8, 0.25, 600),
        ("64 on Dask", partial(dask_client, 8, 8), 64, 1.0, 2000),
    ]:
        with pool() as workers:
            running, whole = busy_shares(workers, count, mean, budget)
        print(f"| {name} | {mean} s | {budget} | {running:.1%} | {whole:.1%} |", flush=True)


class Problem(NamedTuple):
    """Named variables: a list of choices, or bounds. Whole bounds mean integers."""

    variables: dict
    objective: Callable
    constraints: Callable | None = None


def pressure_vessel():
    """Sandgren's design problem: two plate thicknesses in sixteenths of an inch, and two sizes."""

    def cost(x):
        shell, head, radius, length = x["shell"] / 16, x["head"] / 16, x["radius"], x["length"]
        material = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
        return material + 3.1661 * shell**2 * length + 19.84 * shell**2 * radius

    def limits(x):
        volume = math.pi * x["radius"] ** 2 * (x["length"] + 4 / 3 * x["radius"])
        return [
            0.0193 * x["radius"] - x["shell"] / 16,
            0.00954 * x["radius"] - x["head"] / 16,
            1 - volume / 1_296_000,
        ]

    variables = {"shell": (1, 99), "head": (1, 99), "radius": (10.0, 200.0)}
    return Problem(variables | {"length": (10.0, 200.0)}, cost, limits)


def curve_fit():
    """The shapes, places and widths of two peaks, from their sum."""
    grid = np.linspace(0, 10, 200)
    shapes = {
        "gauss": lambda z: np.exp(-z * z),
        "lorentz": lambda z: 1 / (1 + z * z),
        "laplace": lambda z: np.exp(-np.abs(z)),
        "triangle": lambda z: np.maximum(1 - np.abs(z), 0),
    }
    measured = shapes["lorentz"]((grid - 2.7) / 0.6) + shapes["triangle"]((grid - 6.9) / 1.8)

    def error(x):
        peaks = (shapes[x[f"shape{i}"]]((grid - x[f"place{i}"]) / x[f"width{i}"]) for i in (0, 1))
        return float(np.sqrt(np.mean((sum(peaks) - measured) ** 2)))

    peak = {"shape": list(shapes), "place": (0.0, 10.0), "width": (0.1, 4.0)}
    return Problem({f"{name}{i}": each for i in (0, 1) for name, each in peak.items()}, error)


def stock_levels():
    """Eight products' whole stocks against random demand, with a charge for a full store."""
    rng = np.random.default_rng(1)
    demand, margins = rng.poisson(rng.uniform(10, 80, 8), (300, 8)), rng.uniform(2, 9, 8)

    def cost(x):
        stock = np.array([x[f"stock{i}"] for i in range(8)])
        daily = np.maximum(demand - stock, 0) @ margins + np.maximum(stock - demand, 0).sum(axis=1)
        return float(daily.mean() + 2 * max(stock.sum() - 350, 0))

    return Problem({f"stock{i}": (0, 120) for i in range(8)}, cost)


def machine_loads():
    """Twenty jobs, each given to one of four unequal machines, to finish the last one early."""
    times = np.random.default_rng(2).uniform(1, 20, (20, 4))

    def makespan(x):
        chosen = [x[f"job{i}"] for i in range(20)]
        return float(np.bincount(chosen, times[np.arange(20), chosen]).max())

    return Problem({f"job{i}": [0, 1, 2, 3] for i in range(20)}, makespan)


def charges():
    """Six charges in a square, which repel each other, around two fixed ones."""
    fixed, pairs = np.array([[0.15, 0.8], [0.9, 0.35]]), np.triu_indices(8, 1)

    def energy(x):
        points = np.vstack([fixed, [[x[f"x{i}"], x[f"y{i}"]] for i in range(6)]])
        distances = np.linalg.norm(points[pairs[0]] - points[pairs[1]], axis=1)
        return float((1 / (distances + 1e-9)).sum() + 20 * np.square(points[2:] - 0.45).sum())

    return Problem({f"{axis}{i}": (0.0, 1.0) for i in range(6) for axis in "xy"}, energy)


class Referee:
    """The slow objective. It keeps the best feasible value that was ready in time."""

    def __init__(self, problem):
        self.problem, self.values, self.deadline = problem, [], time.monotonic() + SECONDS

    def __call__(self, x):
        sleep(MEAN_SLEEP)
        value, constraints = self.problem.objective(x), self.problem.constraints
        if time.monotonic() <= self.deadline:
            self.values.append(value if not constraints or max(constraints(x)) <= 0 else math.inf)
        return value


def run_auto(problem, seed):
    def encoding(values):
        if isinstance(values, list):
            return mh.Categorical(values)
        return mh.Integer(*values) if isinstance(values[0], int) else mh.Real(*values)

    space = mh.Space({name: encoding(values) for name, values in problem.variables.items()})
    with ThreadPoolExecutor(WORKERS) as threads:
        referee = Referee(problem)
        options = {"constraints": problem.constraints, "time_limit": SECONDS, "seed": seed}
        mh.minimize(referee, space, workers=threads, **options)
    return referee.values


def run_optuna(problem, seed):
    """Its default sampler, TPE, which is told the constraints."""
    import warnings

    import optuna

    def draw(trial, name, values):
        if isinstance(values, list):
            return trial.suggest_categorical(name, values)
        suggest = trial.suggest_int if isinstance(values[0], int) else trial.suggest_float
        return suggest(name, *values)

    def objective(trial):
        return referee({name: draw(trial, name, each) for name, each in problem.variables.items()})

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    limits = (lambda trial: problem.constraints(trial.params)) if problem.constraints else None
    with warnings.catch_warnings(action="ignore"):  # It calls constraints experimental.
        sampler = optuna.samplers.TPESampler(seed=seed, constraints_func=limits)
    study, referee = optuna.create_study(sampler=sampler), Referee(problem)
    study.optimize(objective, timeout=SECONDS, n_jobs=WORKERS)
    return referee.values


def versus_optuna():
    print(f"\nMedians of {SEEDS} seeds, {SECONDS} s each, with a mean sleep of {MEAN_SLEEP} s.\n")
    print("| Problem | `auto` | Evaluations | Optuna | Evaluations | Ahead |")
    print("|---|---|---|---|---|---|")
    for make in pressure_vessel, curve_fit, stock_levels, machine_loads, charges:
        bests, cells = [], []
        for run in run_auto, run_optuna:
            runs = [run(make(), seed) for seed in range(SEEDS)]
            bests.append(np.median([min(values, default=math.inf) for values in runs]))
            cells.append(f"{bests[-1]:.5g} | {np.median([len(values) for values in runs]):.0f}")
        ahead = "`auto`" if bests[0] < bests[1] else "Optuna" if bests[1] < bests[0] else "neither"
        print(f"| {make.__name__.replace('_', ' ')} | {' | '.join(cells)} | {ahead} |", flush=True)


if __name__ == "__main__":
    parts = {"busy": busy, "optuna": versus_optuna}
    for part in sys.argv[1:] or parts:
        parts[part]()
