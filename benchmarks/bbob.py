"""Search quality on BBOB f1 to f24.

The score is the mean share of the 51 targets from 1e2 to 1e-8 that a run reaches.

    python benchmarks/bbob.py ga bso ebso egbso
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import ioh
import numpy as np

import metaheur as mh

TARGETS = np.logspace(2, -8, 51)


def reached(optimizer, size, budget, case):
    function, instance = case
    problem = ioh.get_problem(function, instance, size)
    encoding = mh.Real(problem.bounds.lb, problem.bounds.ub)
    seed = 1000 * function + instance
    result = mh.minimize(problem, encoding, optimizer, budget=budget, seed=seed, vectorized=True)
    assert problem.state.evaluations == budget
    return np.mean(result.value - problem.optimum.y <= TARGETS)


def shares(optimizer, instances, size=10, budget=20_000):
    """The share of targets reached, with a row for each function and a column for each instance."""
    cases = [(function, instance) for function in range(1, 25) for instance in instances]
    with ProcessPoolExecutor() as pool:
        found = list(pool.map(partial(reached, optimizer, size, budget), cases, chunksize=6))
    return np.reshape(found, (24, -1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("optimizers", nargs="+")
    parser.add_argument("--instances", type=int, default=15)
    parser.add_argument("--size", type=int, default=10)
    parser.add_argument("--budget", type=int, default=20_000)
    arguments = parser.parse_args()
    print("| Optimizer | Score | Standard error |\n|---|---|---|")
    for name in arguments.optimizers:
        instances = range(1, arguments.instances + 1)
        scores = shares(name, instances, arguments.size, arguments.budget).mean(axis=0)
        error = scores.std(ddof=1) / np.sqrt(len(scores))
        print(f"| `{name}` | {scores.mean():.3f} | {error:.3f} |", flush=True)


if __name__ == "__main__":
    main()
