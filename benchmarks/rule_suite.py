"""The rule classifiers against ex-fuzzy and a forest, by five-fold cross-validation on 22 tables.

    python benchmarks/rule_suite.py DATA
    python benchmarks/rule_suite.py DATA --optimizers
    python benchmarks/rule_suite.py DATA --noise

DATA is a folder with classification/NAME.csv, labelled in a `class` column. ex-fuzzy (AGPL) is
not a dependency: install it yourself. The peers take only numbers, so they get empty cells filled
and text coded, from the training rows and outside their time. Times are CPU seconds on one thread.
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.features import read_features
from metaheur_problems.fuzzy import BGFSClassifier, FuzzyRuleClassifier

SUITE = """appendicitis banana bupa cleveland crx debrecen ecoli german glass haberman ionosphere
iris magic newthyroid phoneme pima saheart segment sonar vehicle wdbc wine""".split()  # noqa: SIM905
NOISE = [("normal", 0), ("normal", 20), ("normal", 50), ("normal", 100)]
NOISE += [("yes or no", 20), ("surnames", 2)]
OURS, THEIRS = "FuzzyRuleClassifier", "ex-fuzzy FuzzyRulesClassifier"


def read(data, name):
    frame = pd.read_csv(data / f"classification/{name}.csv")
    return frame.drop(columns="class"), pd.factorize(frame["class"], sort=True)[0]


def on_all_cores(jobs):
    with parallel_config("loky", inner_max_num_threads=1):
        return Parallel(-1, batch_size=1)(jobs)


def size(model):
    """The numbers of rules and conditions."""
    if hasattr(model, "rules_"):
        return len(model.rules_), sum(len(rule.conditions) for rule in model.rules_)
    base = getattr(model, "rule_base_", None) or getattr(model, "rule_base", None)
    if base is None:
        return np.nan, np.nan
    rules = base.get_rules()
    return len(rules), sum(term >= 0 for rule in rules for term in rule.antecedents)


def fold(name, X, y, train, test, models):
    features = CodedTable(X.iloc[train], y[train]).features
    coded, rows = read_features(features, X).T.copy(), []
    for title, make in models.items():
        model = make()
        ours = isinstance(model, BGFSClassifier | FuzzyRuleClassifier)
        seen, unseen = (X.iloc[train], X.iloc[test]) if ours else (coded[train], coded[test])
        with warnings.catch_warnings(action="ignore"):
            begun = time.process_time()
            model.fit(seen, y[train])
            seconds = time.process_time() - begun
            accuracy = np.mean(model.predict(unseen) == y[test])
        objective = getattr(model, "objective_", np.nan)
        rows.append((name, title, accuracy, *size(model), seconds, objective))
    return rows


def cross_validate(data, models, splits):
    jobs = []
    for name in SUITE:
        X, y = read(data, name)
        for split in splits:
            with warnings.catch_warnings(action="ignore"):  # ecoli has classes of two rows.
                folds = list(StratifiedKFold(5, shuffle=True, random_state=split).split(X, y))
            jobs += [delayed(fold)(name, X, y, *each, models) for each in folds]
    columns = ["table", "model", "accuracy", "rules", "conditions", "seconds", "objective"]
    rows = pd.DataFrame([row for job in on_all_cores(jobs) for row in job], columns=columns)
    return rows.groupby(["model", "table"], sort=False).mean()


def against_peers(data):
    import ex_fuzzy

    models = {
        OURS: partial(FuzzyRuleClassifier, random_state=0),
        "BGFSClassifier": partial(BGFSClassifier, random_state=0),
        THEIRS: partial(ex_fuzzy.FuzzyRulesClassifier, random_state=0),
        "ex-fuzzy genetic": ex_fuzzy.BaseFuzzyRulesClassifier,
        "random forest": partial(RandomForestClassifier, random_state=0),
    }
    found = cross_validate(data, models, [0])
    accuracy = found["accuracy"].unstack("model")
    print(accuracy.round(3).to_string(), "\n")
    print(found.groupby("model", sort=False).mean().iloc[:, :4].round(4).to_string())
    lead = (accuracy[OURS] - accuracy[THEIRS]).round(9)
    print(f"\n{OURS} is ahead of {THEIRS} on {sum(lead > 0)} tables, and level on {sum(lead == 0)}")


def among_optimizers(data, splits):
    models = {"greedy start": partial(FuzzyRuleClassifier, budget=0, random_state=0)}
    for name in ("ga", "bso", "ebso", "egbso", "random"):
        models[name] = partial(FuzzyRuleClassifier, optimizer=name, random_state=0)
    found = cross_validate(data, models, splits)
    means = found.groupby("model", sort=False).mean()
    gains = found["accuracy"].unstack("model").sub(found["accuracy"]["greedy start"], axis=0)
    print(means.assign(gain=gains.mean(), error=gains.sem()).round(4).to_string())


def useless_columns(kind, rows, count, rng):
    if kind == "surnames":
        names = np.array([f"{a}{b}son" for a in ascii_uppercase for b in ascii_lowercase])
        return names[rng.zipf(1.3, (rows, count)) % len(names)]
    normal = rng.normal(size=(rows, count))
    return normal if kind == "normal" else normal > rng.uniform(0, 1.5, count)


def noisy_fold(X, y, train, test):
    model = FuzzyRuleClassifier(random_state=0).fit(X.iloc[train], y[train])
    named = [c.feature.startswith("noise") for rule in model.rules_ for c in rule.conditions]
    return model.score(X.iloc[test], y[test]), len(named), sum(named)


def with_noise(data):
    """How many conditions name a column that was added to a table and says nothing."""
    lines = []
    for kind, count in NOISE:
        jobs = []
        for name in SUITE:
            X, y = read(data, name)
            noise = useless_columns(kind, len(y), count, np.random.default_rng([count, len(y)]))
            X = X.join(pd.DataFrame(noise).add_prefix("noise "))
            with warnings.catch_warnings(action="ignore"):
                folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
            jobs += [delayed(noisy_fold)(X, y, *each) for each in folds]
        accuracy, conditions, useless = np.mean(on_all_cores(jobs), axis=0)
        lines.append((kind, count, accuracy, conditions, useless / conditions))
    columns = ["kind", "columns", "accuracy", "conditions", "share on noise"]
    print(pd.DataFrame(lines, columns=columns).round(4).to_string(index=False))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--optimizers", action="store_true", help="compare those of our classifier")
    parser.add_argument("--noise", action="store_true", help="add columns that say nothing")
    arguments = parser.parse_args()
    for warm_up in (FuzzyRuleClassifier(), BGFSClassifier(budget=1)):  # Compiles the kernels.
        warm_up.fit(*read(arguments.data, "iris"))
    if arguments.optimizers:
        among_optimizers(arguments.data, splits=[1, 2])
    elif arguments.noise:
        with_noise(arguments.data)
    else:
        against_peers(arguments.data)


if __name__ == "__main__":
    main()
