"""How often a study tells equal optimizers apart: `python benchmarks/false_winners.py [STUDIES]`.

Every optimizer's runs are drawn from one distribution, and judged by `Study` itself.
"""

import itertools
import sys

import numpy as np

from metaheur.comparison.records import Plan, ProblemSetup, RunKey, RunRecord
from metaheur.comparison.study import Study

# Optimizers, problems and seeds. The last two have too few seeds for any one problem.
SIZES = [(2, 1, 6), (2, 1, 15), (2, 1, 60), (2, 8, 15), (3, 2, 6), (6, 3, 10), (2, 8, 3), (4, 8, 4)]
KINDS = "distinct", "ties", "failures", "related", "paired"


def equal_study(kind, optimizers, problems, seeds, rng):
    values = rng.normal(size=(problems, optimizers, seeds))
    if kind == "ties":  # Most runs reach the optimum, and the rest one of a few other values.
        values = np.ceil(2 * values - 1.5).clip(0)
    elif kind == "related":  # A run's luck is correlated at 0.8 across the problems.
        values += 2 * rng.normal(size=(optimizers, seeds))
    elif kind == "paired":
        values += 10 * rng.normal(size=(problems, 1, seeds))
    fates = rng.random(values.shape) if kind == "failures" else np.ones(values.shape)
    terms = ProblemSetup(("minimize",), 1, None, paired=kind == "paired")
    labels = [f"p{each}" for each in range(problems)], [f"o{each}" for each in range(optimizers)]
    plan = Plan(
        dict.fromkeys(labels[0], terms), dict.fromkeys(labels[1]), range(seeds), 0.05, {}, {}
    )
    keys = itertools.starmap(RunKey, itertools.product(*labels, plan.seeds))
    return Study(plan, dict(zip(keys, map(cell, values.flat, fates.flat), strict=True)))


def cell(value, fate):
    if fate < 0.2:
        return RunRecord("failed")
    if fate < 0.5:
        return RunRecord(violation=fate, value=value)
    return RunRecord(violation=0.0, steps=np.ones(1), bests=np.array([value]), value=value)


def claims(study):
    """Whether it has a winner, its verdict tells any two apart, and any one problem does."""
    singly = [
        study.ranking(each).differences for each in study.plan.problems if judged(study, each)
    ]
    said = "is ahead" in study.verdict or "None is shown to beat" in study.verdict
    return study.winner is not None, said, any(singly)


def judged(study, problem):
    return any(each.error is None for row in study.trials[problem].records for each in row)


def main(studies=1000):
    print(
        f"Of {studies:,} studies, the % with a winner / a difference in the verdict / on a problem"
    )
    print(f"| Size | {' | '.join(KINDS)} | all |")
    print("|---" * (2 + len(KINDS)) + "|")
    for size in SIZES:
        rows = []
        for number, kind in enumerate(KINDS):
            rng = np.random.default_rng([number, *size])
            rows.append(np.mean([claims(equal_study(kind, *size, rng)) for _ in range(studies)], 0))
        rows.append(np.mean(rows, axis=0))
        cells = [" / ".join(f"{100 * share:.1f}" for share in row) for row in rows]
        print(f"| {', '.join(map(str, size))} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
