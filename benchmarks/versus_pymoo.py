"""`auto` against pymoo's standard algorithms, at equal budgets, beyond plain real variables.

    python benchmarks/versus_pymoo.py [pbo tsp mixed constrained fronts many]

pymoo's algorithms run through the adapters, which evaluate the points that pymoo itself would.
So both sides have the exact budget, and a front is the best of all that a run has evaluated.
A problem counts as won or lost if a rank-sum test of the seeds gives p < 0.05.
"""

import argparse
import warnings
from functools import partial

import ioh
import moocore
import numpy as np
from joblib import delayed
from pymoo.algorithms.soo.nonconvex.isres import ISRES
from pymoo.core.mixed import MixedVariableGA
from scipy.stats import mannwhitneyu

import metaheur as mh
from rule_suite import on_all_cores


class Mixed:
    """A BBOB function of reals, integers and shuffled categories, a third of the variables each."""

    directions = (mh.Direction.MINIMIZE,)

    def __init__(self, function, size, instance):
        self._function, third = ioh.get_problem(function, instance, size), size // 3
        choices = np.random.default_rng(instance).permutation(np.linspace(-4, 4, 5))
        self.encoding = mh.Space(
            reals=mh.Real(-5, 5, third),
            integers=mh.Integer(-5, 5, third),
            choices=mh.Categorical(choices, third),
        )

    def evaluate(self, candidates, context):
        values = self._function(np.hstack(list(candidates.values())).astype(float))
        return mh.Evaluation(np.array(values) - self._function.optimum.y)


def named(name, **options):
    return partial(mh.problem, name, **options)


def dtlz(number, objectives):
    return named(
        f"pymoo:dtlz{number}", n_var=objectives + (4 if number in (1, 3) else 9), n_obj=objectives
    )


PEERS = {"ISRES": ISRES, "MixedVariableGA": MixedVariableGA}
SUITES = {
    "pbo": (["pymoo:ga"], {f"f{f}": named(f"pbo:f{f}", size=100) for f in range(1, 26)}),
    "tsp": (["pymoo:ga"], {f"{n} cities": named("tsp", size=n) for n in (15, 30, 60, 120)}),
    "mixed": (
        ["MixedVariableGA"],
        {
            f"f{f} in {size}": partial(Mixed, f, size, 1)
            for f in (1, 3, 8, 10, 15, 21)
            for size in (6, 18)
        },
    ),
    "constrained": (
        ["pymoo:ga", "pymoo:de", "ISRES"],
        {f"g{g}": named(f"pymoo:g{g}") for g in range(1, 25)},
    ),
    "fronts": (
        ["pymoo:nsga2", "pymoo:nsga3", "pymoo:sms-emoa"],
        {f"zdt{z}": named(f"pymoo:zdt{z}") for z in (1, 2, 3, 4, 6)}
        | {f"dtlz{d}": dtlz(d, 3) for d in range(1, 8)},
    ),
    # SMS-EMOA takes minutes for one run with five objectives.
    "many": (
        ["pymoo:nsga2", "pymoo:nsga3"],
        {f"dtlz{d} in 5": dtlz(d, 5) for d in (1, 2, 4, 7)},
    ),
}


def run(suite, title, optimizer, budget, seed):
    """The front, or else the violation and the value, turned so that lower is better."""
    problem = SUITES[suite][1][title]()
    with warnings.catch_warnings(action="ignore"):
        optimizer = PEERS[optimizer]() if optimizer in PEERS else optimizer
        result = mh.optimize(problem, optimizer, budget=budget, seed=seed, cache=False)
    if result.front is not None:
        return result.front.values
    return result.violation, result.value * (1 if problem.directions[0] == "minimize" else -1)


def losses(title, runs):
    """For each optimizer, a (violation, loss) pair for each seed, to six digits."""
    if isinstance(runs["auto"][0], tuple):
        return {k: [(v, float(f"{loss:.6g}")) for v, loss in own] for k, own in runs.items()}
    # The hypervolume's corner lies a tenth beyond the true front's worst values.
    corner = np.full(runs["auto"][0].shape[1], 0.5 if title.startswith("dtlz1") else 1.0)
    corner[-1] *= 2 * len(corner) if title.startswith("dtlz7") else 1
    volume = partial(moocore.hypervolume, ref=np.ones(len(corner)))
    return {k: [(0, -volume(each / 1.1 / corner)) for each in own] for k, own in runs.items()}


def verdict(ours, theirs):
    order = sorted({*ours, *theirs})
    test = mannwhitneyu(*([order.index(each) for each in own] for own in (ours, theirs)))
    return 1 if not test.pvalue < 0.05 else 0 if test.statistic < len(ours) ** 2 / 2 else 2


def report(suite, runs):
    peers, tally = SUITES[suite][0], {}
    print(f"\n| {suite}: median | auto | {' | '.join(peers)} |\n|{'---|' * (len(peers) + 2)}")
    for title, own in runs.items():
        found = losses(title, own)
        medians = {name: sorted(each)[len(each) // 2] for name, each in found.items()}
        cells = ("infeasible" if v else f"{loss:.6g}" for v, loss in medians.values())
        print(f"| {title} | {' | '.join(cells)} |")
        rivals = {name: name for name in peers} | {"the best on each": min(peers, key=medians.get)}
        for name, peer in rivals.items():
            tally.setdefault(name, [0, 0, 0])[verdict(found["auto"], found[peer])] += 1
    for name, counts in tally.items():
        print("Against {}: {} won, {} level, {} lost.".format(name, *counts), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=list(SUITES))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--budget", type=int, default=10_000)
    arguments = parser.parse_args()
    for suite in arguments.suites:
        peers, problems = SUITES[suite]
        cells = [(title, name) for title in problems for name in ("auto", *peers)]
        seeds = range(arguments.seeds)
        jobs = (delayed(run)(suite, *cell, arguments.budget, s) for cell in cells for s in seeds)
        done, runs = iter(on_all_cores(jobs)), {title: {} for title in problems}
        for title, name in cells:
            runs[title][name] = [next(done) for _ in seeds]
        report(suite, runs)


if __name__ == "__main__":
    main()
