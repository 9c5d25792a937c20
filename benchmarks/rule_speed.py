"""How fast rule bases are scored, rows are predicted, and a million rows are fitted.

    python benchmarks/rule_speed.py DATA

DATA and ex-fuzzy are as for rule_suite.py. The large table is synthetic.
"""

import argparse
import resource
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import metaheur as mh
from metaheur_problems.fuzzy import BGFSClassifier, FuzzyRuleClassifier, RuleProblem
from rule_suite import read

RULES, BATCH = 15, 30


def best_time(call, repeat=5):
    call()
    return min(timeit.repeat(call, number=1, repeat=repeat))


def scoring(X, y):
    """Rule bases a second, ours and then theirs: 15 rules, fixed sets, all rows, never repeated."""
    from ex_fuzzy import evolutionary_fit, fuzzy_sets, utils

    rng = np.random.default_rng(0)
    ours = RuleProblem(X, y, rules=RULES, max_rows=len(y))
    sets = utils.construct_partitions(X.to_numpy(), fuzzy_sets.FUZZY_SETS.t1)
    theirs = evolutionary_fit.FitRuleBase(X.to_numpy(), y, RULES, 3, 2, linguistic_variables=sets)

    def score_ours():
        mh.optimize(ours, mh.optimizer("random", population=BATCH), budget=100 * BATCH)

    def score_theirs():
        for _ in range(10):
            bounds = theirs.xl.astype(int), theirs.xu.astype(int) + 1
            theirs.evaluate(rng.integers(*bounds, (BATCH, theirs.n_var)))

    return 100 * BATCH / best_time(score_ours), 10 * BATCH / best_time(score_theirs, 3)


def synthetic(rows, features):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, features))
    odds = 2 * x[:, 0] * (x[:, 1] > 0) + np.sin(2 * x[:, 2:]).sum(axis=1) + x[:, 3] * x[:, 4]
    return pd.DataFrame(x, copy=False).add_prefix("x"), odds > rng.logistic(size=rows)


def large_fit():
    X, y = synthetic(1_000_000, 20)
    begun = time.perf_counter()
    model = FuzzyRuleClassifier(random_state=0).fit(X, y)
    seconds, peak = time.perf_counter() - begun, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{seconds:.1f} s, {peak / 2**20:.2f} GB at most, {len(model.rules_)} rules"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        print("Fitting 1,000,000 rows by 20:", fresh.submit(large_fit).result(), flush=True)
    for name in ("pima", "magic"):
        ours, theirs = scoring(*read(data, name))
        print(
            f"{name}: {ours:,.0f} rule bases a second against {theirs:,.0f}: {ours / theirs:.0f}x"
        )
    X, y = synthetic(1_000_000, 8)
    for kind in (FuzzyRuleClassifier, BGFSClassifier):
        model = kind(random_state=0).fit(X[:10_000], y[:10_000])
        for method in (model.predict, model.predict_proba, model.explain):
            rate = 1 / best_time(lambda method=method: method(X), 2)
            title = f"{kind.__name__}.{method.__name__}, {len(model.rules_)} rules"
            print(f"{title}: {rate:.1f} million rows a second")


if __name__ == "__main__":
    main()
