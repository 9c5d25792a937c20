"""Tables and quick ensembles for the tests of rare events."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from metaheur_problems.ensemble import (
    BalancedEnsembleClassifier,
    EGFNMClassifier,
)

QUICK = {
    BalancedEnsembleClassifier: {"folds": 2},
    EGFNMClassifier: {"clusters": (3, 9), "folds": 2},
}


def patients(rows=1500, seed=0, labels=("well", "ill")):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "glucose": rng.normal(120, 30, rows).round(),
            "cost $_$": rng.lognormal(3, 2, rows),
            "ward": rng.choice(["north", "south", "east"], rows),
            "smoker": rng.random(rows) < 0.3,
            "site": 7,
            "note": None,
        }
    )
    risk = (X["glucose"] - 190) / 12 + 2.5 * (X["ward"] == "north") + rng.logistic(size=rows)
    X.loc[rng.random(rows) < 0.05, ["glucose", "ward"]] = None
    return X, np.array(labels)[(risk > 0).to_numpy(int)]


class Memorizer(ClassifierMixin, BaseEstimator):
    """Perfect on the rows that it was trained on, and no better than chance on others."""

    def fit(self, X, y):
        self.known_ = {row.tobytes() for row in X[y == 0]}
        return self

    def decision_function(self, X):
        return np.array([-9.0 * (row.tobytes() in self.known_) for row in X])
