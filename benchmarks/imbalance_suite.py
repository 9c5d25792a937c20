"""The rare-event classifiers against imbalanced-learn's ensembles, on 13 imbalanced tables.

    python benchmarks/imbalance_suite.py DATA

DATA is a folder with imbalanced/*.csv, whose `class` column is 1 for the rare rows. The three
largest tables are split in half, and the rest into five folds. Every model has its defaults, and
times are CPU seconds on one thread.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from imblearn import ensemble
from joblib import delayed
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, train_test_split

from metaheur_problems.ensemble import BalancedEnsembleClassifier, EGFNMClassifier
from rule_suite import on_all_cores

OURS, THEIRS = "BalancedEnsembleClassifier", "BalancedRandomForestClassifier"
MODELS = {
    kind.__name__: kind
    for kind in (
        BalancedEnsembleClassifier,
        EGFNMClassifier,
        ensemble.BalancedRandomForestClassifier,
        ensemble.EasyEnsembleClassifier,
        ensemble.BalancedBaggingClassifier,
    )
}
LARGE = 25_000


def splits(y, seed):
    if len(y) > LARGE:
        return [train_test_split(np.arange(len(y)), test_size=0.5, stratify=y, random_state=seed)]
    return StratifiedKFold(5, shuffle=True, random_state=seed).split(y, y)


def fold(table, X, y, train, test, names):
    # A first fit loads the compiled kernels, which is no part of the time.
    EGFNMClassifier([2], folds=2).fit(np.arange(20.0)[:, None], np.arange(20) < 5)
    lines = []
    for name in names:
        begun = time.process_time()
        model = MODELS[name](random_state=0).fit(X[train], y[train])
        seconds, rare = time.process_time() - begun, model.predict_proba(X[test])[:, 1]
        scores = roc_auc_score(y[test], rare), average_precision_score(y[test], rare)
        lines.append((table, name, *scores, seconds, rare.mean() / y[test].mean()))
    return lines


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="decides the splits")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    arguments, jobs = parser.parse_args(), []
    for path in sorted(arguments.data.glob("imbalanced/*.csv*")):
        frame, table = pd.read_csv(path), path.name.partition(".")[0]
        y, X = frame.pop("class").to_numpy(), frame.to_numpy(float)
        parts = splits(y, arguments.seed)
        jobs += [delayed(fold)(table, X, y, *part, arguments.models) for part in parts]
    columns = ["table", "model", "auc", "average precision", "seconds", "mean probability / rate"]
    lines = [line for each in on_all_cores(jobs) for line in each]
    means = pd.DataFrame(lines, columns=columns).groupby(["model", "table"], sort=False).mean()
    for name in arguments.models:
        print(f"\n{name}\n{means.loc[name].round(4).to_string()}")
    totals = means.groupby("model", sort=False).agg(
        {"auc": "mean", "average precision": "mean", "seconds": "sum"}
    )
    print(f"\n{totals.round(4).to_string()}")
    if {OURS, THEIRS} <= set(arguments.models):
        wins = (means.loc[OURS, "auc"] > means.loc[THEIRS, "auc"]).sum()
        ratio = totals.loc[OURS, "seconds"] / totals.loc[THEIRS, "seconds"]
        print(f"\n{OURS} has the higher AUC on {wins} tables, in {ratio:.2f} times the time.")


if __name__ == "__main__":
    main()
