"""Evaluations per second against pymoo's GA, and the result reached at an equal budget.

Both sides get the same vectorized objective and their default options. pymoo has no default
operators for bits or tours, so it gets those that its documentation uses for them.

    python benchmarks/overhead.py
"""

import argparse
import time

import numpy as np
import pymoo.optimize
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem

import metaheur as mh
from speed.peers import pymoo_operators


class Wrapped(Problem):
    def __init__(self, objective, **shape):
        super().__init__(n_obj=1, **shape)
        self.objective = objective

    def _evaluate(self, x, out, *args, **kwargs):
        out["F"] = self.objective(x)


def rastrigin(instance):
    problem = mh.problem("rastrigin", size=30, instance=instance)
    return problem, problem.encoding, Wrapped(problem, n_var=30, xl=-5.12, xu=5.12), GA()


def onemax(instance):
    problem = mh.problem("onemax", size=1000)

    def zeros(bits):
        return 1000 - problem(bits)

    peer = GA(**pymoo_operators("binary"))
    return zeros, problem.encoding, Wrapped(zeros, n_var=1000, xl=0, xu=1, vtype=bool), peer


def tsp(instance):
    problem = mh.problem("tsp", size=100, instance=instance)
    peer = GA(**pymoo_operators("permutation"))
    return problem, problem.encoding, Wrapped(problem, n_var=100, xl=0, xu=99, vtype=int), peer


CASES = {
    "Rastrigin-30": (rastrigin, ["ga", "bso", "ebso", "egbso"]),
    "OneMax-1000 (zeros left)": (onemax, ["ga"]),
    "TSP-100": (tsp, ["ga"]),
}


def measure(make, optimizers, budget, seed):
    """For pymoo and then each optimizer: microseconds for each evaluation, and the best value."""
    objective, encoding, problem, peer = make(seed)
    begun = time.perf_counter()
    found = pymoo.optimize.minimize(problem, peer, ("n_eval", budget), seed=seed)
    yield (time.perf_counter() - begun) / found.algorithm.evaluator.n_eval * 1e6, found.F[0]
    for name in optimizers:
        begun = time.perf_counter()
        result = mh.minimize(objective, encoding, name, budget=budget, seed=seed, vectorized=True)
        yield (time.perf_counter() - begun) / result.evaluations * 1e6, result.value


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=11)
    parser.add_argument("--budget", type=int, default=20_000)
    arguments = parser.parse_args()
    print("| Problem | Optimizer | µs per evaluation | Times pymoo's rate | Median best |")
    print("|---|---|---|---|---|")
    for title, (make, optimizers) in CASES.items():
        list(measure(make, optimizers, 300, 0))  # Imports are not part of the figure.
        runs = [
            list(measure(make, optimizers, arguments.budget, seed))
            for seed in range(arguments.seeds)
        ]
        medians = np.median(runs, axis=0)
        for name, (cost, value) in zip(["pymoo GA", *optimizers], medians, strict=True):
            ratio = medians[0, 0] / cost
            print(f"| {title} | {name} | {cost:.2f} | {ratio:.1f} | {value:.4g} |", flush=True)


if __name__ == "__main__":
    main()
