"""Microseconds for each evaluation, objective included, against the quickest libraries.

    OMP_NUM_THREADS=1 python benchmarks/peer_speed.py

The objective is Rastrigin in 30 variables, or ZDT1 for NSGA-II, with 20,000 evaluations. Both sides
have a population of 100 unless the row says otherwise. Figures are medians over the seeds.
"""

import argparse
import time
from functools import partial

import cma
import minionpy
import numpy as np
import pygmo
import pymoo.optimize
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.core.problem import Problem
from scipy.optimize import differential_evolution

import metaheur as mh

SIZE, BUDGET = 30, 20_000
SHIFT = np.random.default_rng([*b"shift"]).uniform(-2, 2, SIZE)


class Objective:
    """A function of one point or of a batch, which counts the points."""

    def __init__(self, objectives):
        self.objectives, self.count = objectives, 0
        self.low, self.high = (-5.12, 5.12) if objectives == 1 else (0.0, 1.0)

    def __call__(self, x):
        self.count += x.size // SIZE
        if self.objectives == 1:
            z = x - SHIFT
            return (z * z - 10 * np.cos(2 * np.pi * z)).sum(axis=-1) + 10 * SIZE
        g = 1 + 9 * x[..., 1:].sum(axis=-1) / (SIZE - 1)
        return np.array([x[..., 0], g - np.sqrt(x[..., 0] * g)]).T


def ours(name, f, population, seed, vectorized=True):
    mh.minimize(
        f,
        mh.Real(f.low, f.high, SIZE),
        mh.optimizer(name, population=population),
        objectives=f.objectives,
        budget=BUDGET,
        seed=seed,
        vectorized=vectorized,
    )


def scipy_de(f, population, seed):
    differential_evolution(
        lambda columns: f(columns.T),
        [(f.low, f.high)] * SIZE,
        init=np.random.default_rng(seed).uniform(f.low, f.high, (population, SIZE)),
        maxiter=BUDGET // population - 1,
        tol=0,
        polish=False,
        updating="deferred",
        vectorized=True,
        rng=seed,
    )


def lshade(f, population, seed):
    options = {} if population is None else {"population_size": population}
    bounds = [(f.low, f.high)] * SIZE
    batch = lambda rows: f(np.array(rows)).tolist()  # noqa: E731
    minionpy.LSHADE(batch, bounds, maxevals=BUDGET, seed=seed, options=options).optimize()


def pycma(f, population, seed):
    options = {"seed": seed + 1, "verbose": -9, "bounds": [f.low, f.high]}
    search = cma.CMAEvolutionStrategy(
        np.ones(SIZE), 2, options | ({"popsize": population} if population else {})
    )
    while f.count < BUDGET and not search.stop():
        points = search.ask()
        search.tell(points, f(np.array(points)).tolist())


def by_pymoo(kind, f, population, seed):
    class Wrapped(Problem):
        def _evaluate(self, x, out, *args, **kwargs):
            out["F"] = f(x)

    problem = Wrapped(n_var=SIZE, n_obj=f.objectives, xl=f.low, xu=f.high)
    pymoo.optimize.minimize(problem, kind(pop_size=population), ("n_eval", BUDGET), seed=seed)


def by_pygmo(kind, f, population, seed, **options):
    class Wrapped:
        def fitness(self, x):
            return (f(x),) if f.objectives == 1 else f(x)

        def get_bounds(self):
            return [f.low] * SIZE, [f.high] * SIZE

        def get_nobj(self):
            return f.objectives

    algorithm = pygmo.algorithm(kind(gen=BUDGET // population - 1, seed=seed, **options))
    algorithm.evolve(pygmo.population(Wrapped(), population, seed=seed))


ROWS = [
    ("de", True, 100, "SciPy", scipy_de),
    ("de", True, 100, "minionpy L-SHADE", lshade),
    ("de", True, None, "minionpy L-SHADE", lshade),
    ("pso", True, 100, "pymoo", partial(by_pymoo, PSO)),
    ("cmaes", True, 100, "pycma", pycma),
    ("cmaes", True, None, "pycma", pycma),
    ("nsga2", True, 100, "pymoo", partial(by_pymoo, NSGA2)),
    ("nsga2", True, 1000, "pygmo", partial(by_pygmo, pygmo.nsga2)),
    ("ga", False, 100, "pygmo", partial(by_pygmo, pygmo.sga)),
    ("de", False, 100, "pygmo", partial(by_pygmo, pygmo.de, ftol=0, xtol=0)),
    ("pso", False, 100, "pygmo", partial(by_pygmo, pygmo.pso)),
]


def microseconds(run, objectives, population, seed):
    f, begun = Objective(objectives), time.process_time()
    run(f, population, seed)
    return 1e6 * (time.process_time() - begun) / f.count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("optimizers", nargs="*")
    parser.add_argument("--seeds", type=int, default=7)
    arguments = parser.parse_args()
    print("| Optimizer | Objective | Population | µs | Peer | Its µs | Times its rate |")
    print("|---|---|---|---|---|---|---|")
    for name, vectorized, population, title, peer in ROWS:
        if name in (arguments.optimizers or [name]):
            sides = partial(ours, name, vectorized=vectorized), peer
            times = [
                [microseconds(side, 1 + (name == "nsga2"), population, seed) for side in sides]
                for seed in range(arguments.seeds)
            ]
            own, theirs = np.median(times, axis=0)
            kind = f"{'vectorized' if vectorized else 'plain'} | {population or 'default'}"
            cells = f"{own:.2f} | {title} | {theirs:.2f} | {theirs / own:.2f}"
            print(f"| `{name}` | {kind} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
