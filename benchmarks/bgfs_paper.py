"""The BGFS paper's experiments: its comparison, its sweep of e and K, and its ROC curves.

    python benchmarks/bgfs_paper.py DATA PICTURE.png

DATA is as for rule_suite.py. All scores are on held-out rows. lung_cancer has three classes, so its
sensitivity, specificity and ROC curve are those of each class against the rest, taken together.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import delayed
from matplotlib.figure import Figure
from sklearn.metrics import auc, roc_curve
from sklearn.model_selection import train_test_split

from metaheur_problems.fuzzy import BGFSClassifier
from rule_suite import on_all_cores, read

SHARES = [0.7, 0.75, 0.8, 0.85, 0.9]
METHODS = {"egbso": "BGFS", "bso": "BSO stand-in", "ga": "GA stand-in"}
PAPER = {  # BGFS's accuracy in its Tables 3 to 6.
    "pima": [0.8855, 0.8809, 0.8840, 0.8721, 0.8630],
    "cleveland": [0.8884, 0.8674, 0.8794, 0.8313, 0.8571],
    "debrecen": [0.8848, 0.8846, 0.8756, 0.8808, 0.88],
    "lung_cancer": [0.8035, 0.8012, 0.7803, 0.8444, 0.8035],
}
SWEEP = [("e", e) for e in (0.3, 0.4, 0.5, 0.6, 0.7)] + [("K", k) for k in (10, 15, 20, 25, 30)]


def trial(X, y, share, seed, **options):
    train, test = train_test_split(
        np.arange(len(y)), train_size=share, stratify=y, random_state=seed
    )
    model = BGFSClassifier(random_state=seed, **options).fit(X.iloc[train], y[train])
    sought = [1] if y.max() == 1 else model.classes_
    predicted = model.predict(X.iloc[test])
    truth, said = (labels[:, None] == sought for labels in (y[test], predicted))
    return {
        "accuracy": np.mean(predicted == y[test]),
        "sensitivity": said[truth].mean(),
        "specificity": 1 - said[~truth].mean(),
        "truth": truth.ravel(),
        "scores": model.predict_proba(X.iloc[test])[:, sought].ravel(),
    }


def trials(tables, cases, seeds):
    cases = [
        {"table": n, "seed": s, **case} for n in tables for case in cases for s in range(seeds)
    ]
    jobs = (
        delayed(trial)(*tables[c["table"]], c["share"], c["seed"], **c["options"]) for c in cases
    )
    return pd.concat((pd.DataFrame(cases), pd.DataFrame(on_all_cores(jobs))), axis=1)


def print_comparison(found):
    measures = ["accuracy", "sensitivity", "specificity"]
    means = found.groupby(["table", "share", "method"])[measures].mean()
    print(f"| Table | Training rows | {' | '.join(METHODS.values())} | Paper |\n{'|---' * 6}|")
    for name, claims in PAPER.items():
        for share, claim in zip(SHARES, claims, strict=True):
            cells = (" / ".join(f"{v:.2f}" for v in means.loc[name, share, m]) for m in METHODS)
            print(f"| {name} | {share:.0%} | {' | '.join(cells)} | {claim:.2f} |")
    print(found.groupby("method")["accuracy"].agg(["mean", "sem"]).round(3), flush=True)


def draw_roc(found, path):
    figure = Figure(figsize=(12, 3.3), layout="constrained")
    for axes, name in zip(figure.subplots(1, 4, sharey=True), PAPER, strict=True):
        for method, title in METHODS.items():
            runs = found[(found["table"] == name) & (found["method"] == method)]
            false, true, _ = roc_curve(
                *(np.concatenate(runs[c].tolist()) for c in ("truth", "scores"))
            )
            axes.plot(false, true, label=f"{title} ({auc(false, true):.2f})")
        axes.plot([0, 1], [0, 1], color="0.8")
        axes.set(title=name, xlabel="1 - specificity")
        axes.legend(title="AUC", loc="lower right", fontsize="small")
    figure.axes[0].set_ylabel("sensitivity")
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    tables = {name: read(arguments.data, name) for name in PAPER}

    cases = [
        {"share": s, "method": m, "options": {"optimizer": m}} for s in SHARES for m in METHODS
    ]
    found = trials(tables, cases, arguments.seeds)
    print_comparison(found)
    draw_roc(found[found["share"] == SHARES[0]], arguments.picture)

    cases = [{"share": 0.7, "setting": f"{k}={v}", "options": {k: v}} for k, v in SWEEP]
    swept = trials(tables, cases, min(arguments.seeds, 3))
    print(swept.pivot_table("accuracy", "table", "setting", sort=False).round(2).to_string())


if __name__ == "__main__":
    main()
