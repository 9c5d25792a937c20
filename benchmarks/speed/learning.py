"""The estimators and the reader, on synthetic tables that no default was chosen on."""

import functools
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from metaheur_problems import ensemble, fuzzy
from metaheur_problems.tables.reader import read_table
from speed.timing import OURS, Row

FOLDER = tempfile.TemporaryDirectory()


class Size(NamedTuple):
    rows: int = 2000
    columns: int = 10
    classes: int = 2


SIZES = {
    "Small": Size(200, 4),
    "Usual": Size(),
    "10x rows": Size(rows=20_000),
    "10x columns": Size(columns=100),
    "10x classes": Size(classes=20),
}


@functools.cache
def table(size, rare=False):
    """Classes that are noisy functions of the first few columns. A `rare` one has 8% of rows."""
    rng = np.random.default_rng([*size, *b"speed"])
    x = rng.normal(size=(size.rows, size.columns)).round(4)
    used = x[:, :6]
    odds = np.tanh(used @ rng.normal(size=(used.shape[1], 12))) @ rng.normal(
        size=(12, size.classes)
    )
    odds += rng.gumbel(size=odds.shape)
    if rare:
        odds[:, 0] -= np.quantile(odds[:, 0] - odds[:, 1:].max(axis=1), 0.92)
    y = odds.argmax(axis=1)
    y[: 5 * size.classes] = np.arange(5 * size.classes) % size.classes
    return pd.DataFrame(x).add_prefix("x"), size.classes - 1 - y


def ex_fuzzy(genetic):
    import ex_fuzzy as peer

    return peer.BaseFuzzyRulesClassifier() if genetic else peer.FuzzyRulesClassifier(random_state=0)


def balanced_forest():
    from imblearn.ensemble import BalancedRandomForestClassifier

    return BalancedRandomForestClassifier(random_state=0)


ESTIMATORS = {
    fuzzy.FuzzyRuleClassifier: {"ex-fuzzy": functools.partial(ex_fuzzy, False)},
    fuzzy.BGFSClassifier: {"ex-fuzzy": functools.partial(ex_fuzzy, True)},
    ensemble.BalancedEnsembleClassifier: {"imbalanced-learn": balanced_forest},
    ensemble.EGFNMClassifier: {},
}


def estimator_rows(kind, makers):
    rules, fitted = hasattr(kind, "explain"), {}
    makers = {OURS: functools.partial(kind, random_state=0), **makers}

    def data(name, size):
        X, y = table(size, rare=not rules)
        return X if name == OURS else X.to_numpy(), y

    def fit(name, size):
        fitted[name, size] = model = makers[name]()
        model.fit(*data(name, size))

    def model(name, size):
        if (name, size) not in fitted:
            fit(name, size)
        return fitted[name, size]

    def for_each(call, names=tuple(makers)):
        def sides(size):
            if size.classes > 2 and kind is ensemble.EGFNMClassifier:
                return None
            return {name: call(name, size) for name in names}

        return sides

    def method(title):
        return lambda name, size: functools.partial(
            getattr(model(name, size), title), data(name, size)[0]
        )

    def saving(name, size):
        return functools.partial(model(name, size).save, Path(FOLDER.name, "model"))

    def loading(name, size):
        saving(name, size)()
        return functools.partial(kind.load, Path(FOLDER.name, "model"))

    title = kind.__name__
    yield Row(f"`{title}.fit`", for_each(lambda *both: functools.partial(fit, *both)))
    yield Row(f"`{title}.predict`", for_each(method("predict")))
    if rules:
        yield Row(f"`{title}.explain`", for_each(method("explain"), [OURS]))
    yield Row(f"`{title}.save`", for_each(saving, [OURS]))
    yield Row(f"`{title}.load`", for_each(loading, [OURS]))


def clustering(size):
    import skfuzzy

    x, clusters = table(size)[0].to_numpy(), 5 * size.classes
    return {
        OURS: lambda: ensemble.FuzzyCMeans(clusters, max_iter=20, tol=0, random_state=0).fit(x),
        "scikit-fuzzy": lambda: skfuzzy.cmeans(x.T, clusters, 1.2, 0, 21, seed=0),
    }


def sampling(size):
    from imblearn.under_sampling import ClusterCentroids

    X, y = table(size, rare=True)
    return (
        size.classes == 2
        and {
            OURS: lambda: ensemble.FuzzyUnderSampler(random_state=0).fit_resample(X, y),
            "imbalanced-learn": lambda: ClusterCentroids(random_state=0).fit_resample(X, y),
        }
    ) or None


def filtering(size):
    X, y = table(size, rare=True)
    return (
        {OURS: lambda: ensemble.LinguisticFilter().fit_resample(X, y)}
        if size.classes == 2
        else None
    )


def subsets(size):
    from sklearn.metrics import roc_auc_score

    X, y = table(size, rare=True)
    if size.classes > 2:
        return None
    scores, problem = X.to_numpy(), ensemble.SubsetProblem(X.to_numpy(), y)
    chosen = np.random.default_rng(0).random((30, size.columns)) < 0.5
    chosen[:, 0] = True
    return {
        OURS: lambda: problem.score(chosen),
        "scikit-learn": lambda: [roc_auc_score(y, scores[:, row].mean(axis=1)) for row in chosen],
    }


@functools.cache
def written(size, suffix):
    X, y = table(size)
    frame = X.assign(label=np.char.add("class ", y.astype(str)))
    path = Path(FOLDER.name, f"{'-'.join(map(str, size))}.{suffix}")
    getattr(frame, {"xlsx": "to_excel"}.get(suffix, f"to_{suffix}"))(path, index=False)
    return path


def reading(suffix, theirs):
    def sides(size):
        if size.classes > 2:
            return None
        path = written(size, suffix)
        return {OURS: lambda: read_table(path, "label"), "pandas": lambda: theirs(path)}

    return sides


def rows():
    for kind, makers in ESTIMATORS.items():
        yield from estimator_rows(kind, makers)
    yield Row("`FuzzyCMeans.fit`, 20 iterations", clustering)
    yield Row("`FuzzyUnderSampler.fit_resample`", sampling)
    yield Row("`LinguisticFilter.fit_resample`", filtering)
    yield Row("`SubsetProblem`, 30 subsets", subsets)
    yield Row("Reading CSV", reading("csv", pd.read_csv))
    yield Row("Reading Excel", reading("xlsx", pd.read_excel))


TABLES = {"Tables": (SIZES, rows)}
