"""Search quality on real variables: BBOB f1 to f24, or CEC 2017, which nothing was tuned on.

The score is the mean share of the 51 targets from 1e2 to 1e-8 that a run reaches.

    python benchmarks/bbob.py auto cmaes de modcma minionpy:RCMAES
    python benchmarks/bbob.py auto modcma minionpy:RCMAES --suite cec2017

A name is one of our optimizers, `modcma` for its active IPOP-CMA-ES, or `minionpy:` and a class.
modcma keeps its default of ignoring the bounds, with which it scores best.
A run ends early once it has reached the last target.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import ioh
import minionpy
import numpy as np
from modcma import c_maes

import metaheur as mh

TARGETS = np.logspace(2, -8, 51)
FUNCTIONS = {"bbob": range(1, 25), "cec2017": [1, *range(3, 31)]}  # CEC withdrew its second.


class Case:
    """A function that notes the best value within the budget, and then ends any library's run."""

    def __init__(self, suite, function, instance, size, budget):
        if suite == "bbob":
            self._function = ioh.get_problem(function, instance, size)
            self._optimum, self.bound = self._function.optimum.y, 5.0
        else:
            self._function = minionpy.CEC2017Functions(function, size)
            self._optimum, self.bound = 100.0 * function, 100.0
        self.size, self.budget, self.seed = size, budget, 1000 * function + instance
        self.spent, self.error = 0, np.inf

    def __call__(self, points):
        values = np.array(self._function(np.asarray(points)[: self.budget - self.spent].tolist()))
        self.spent += len(values)
        self.error = min(self.error, values.min() - self._optimum)
        if self.finished:
            raise RuntimeError("finished")
        return values

    @property
    def finished(self):
        return self.spent == self.budget or self.error <= TARGETS[-1]


def ours(name, case):
    encoding = mh.Real(-case.bound, case.bound, case.size)
    mh.minimize(case, encoding, name, budget=case.budget, seed=case.seed, vectorized=True)


def modcma(case):
    modules, edge = c_maes.parameters.Modules(), np.full(case.size, case.bound)
    modules.active, modules.restart_strategy = True, c_maes.options.RestartStrategy.IPOP
    modules.center_placement = c_maes.options.CenterPlacement.UNIFORM
    c_maes.utils.set_seed(case.seed)
    start = np.random.default_rng([case.seed, 1]).uniform(-0.8 * edge, 0.8 * edge)
    settings = c_maes.Settings(
        case.size, modules, budget=case.budget, sigma0=0.4 * case.bound, x0=start, lb=-edge, ub=edge
    )
    c_maes.ModularCMAES(settings).run(lambda point: case([point])[0])


def minion(name, case):
    bounds = [(-case.bound, case.bound)] * case.size
    start = np.random.default_rng([case.seed, 1]).uniform(-case.bound, case.bound, (1, case.size))
    kind = getattr(minionpy, name)
    kind(case, bounds, start.tolist(), maxevals=case.budget, seed=case.seed).optimize()


def reached(name, suite, size, budget, which):
    case = Case(suite, *which, size, budget)
    try:
        if name == "modcma":
            modcma(case)
        elif name.startswith("minionpy:"):
            minion(name.partition(":")[2], case)
        else:
            ours(name, case)
    except Exception:  # Each library wraps the case's exception in one of its own.
        if not case.finished:
            raise
    return np.mean(case.error <= TARGETS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("optimizers", nargs="+")
    parser.add_argument("--suite", choices=FUNCTIONS, default="bbob")
    parser.add_argument("--instances", type=int, default=15, help="for CEC, the number of seeds")
    parser.add_argument("--size", type=int, default=10)
    parser.add_argument("--budget", type=int, help="by default, 2,000 for each variable")
    arguments = parser.parse_args()
    budget, instances = arguments.budget or 2000 * arguments.size, range(arguments.instances)
    cases = [(function, 1 + each) for function in FUNCTIONS[arguments.suite] for each in instances]
    print("| Optimizer | Score | Standard error |\n|---|---|---|")
    for name in arguments.optimizers:
        run = partial(reached, name, arguments.suite, arguments.size, budget)
        with ProcessPoolExecutor() as pool:
            found = np.reshape(list(pool.map(run, cases, chunksize=3)), (-1, len(instances)))
        scores = found.mean(axis=0)
        error = scores.std(ddof=1) / np.sqrt(len(scores))
        print(f"| `{name}` | {scores.mean():.3f} | {error:.3f} |", flush=True)


if __name__ == "__main__":
    main()
