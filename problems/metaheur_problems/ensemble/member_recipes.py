"""The recipes from which `BalancedEnsembleClassifier` trains its members."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeClassifier

from metaheur.arrays import Floats, Integers
from metaheur.checks import brief
from metaheur_problems.ensemble.flattening import flattened
from metaheur_problems.ensemble.members import Member
from metaheur_problems.ensemble.plain_models import Trees
from metaheur_problems.ensemble.training import net, trained

COMPONENTS = 24


class Recipe(NamedTuple):
    """An estimator, the most rows of a class in one draw, and how many trees a fold draws."""

    name: str
    estimator: Any
    quota: int
    width: int
    draws: int = 1

    def member(self, inputs: Floats, codes: Integers, rows: Integers, rng: Generator) -> Member:
        """Train on draws from these `rows`."""
        classes = [rows[codes[rows] == code] for code in range(codes.max() + 1)]
        estimators = []
        for draw in range(self.draws):
            drawn = [
                rng.choice(each, min(len(each), self.quota), replace=False) for each in classes
            ]
            own = np.sort(np.concatenate(drawn))
            seen = inputs.take(own, axis=0)[:, : self.width]
            with config_context(skip_parameter_validation=draw > 0):
                estimators.append(flattened(trained(self.estimator, seen, codes[own], rng), seen))
        return Member(
            self.name, [Trees.mean(estimators)] if self.draws > 1 else estimators, self.width
        )


def rare_size(counts: Integers) -> float:
    """The smaller class's size, or the geometric mean of all but the largest of several."""
    return math.exp(np.log(np.sort(counts)[:-1]).mean())


def default_pool(counts: Integers, columns: int, width: int, ratio: float | None) -> list[Recipe]:
    """Six unlike models, whose capacity grows with the rare rows.

    Args:
        counts: each class's fewest training rows in any fold.
        columns: how many inputs come before the components, of `width` in all.
        ratio: if given, replaces each model's own rows for each rare row.
    """
    rare = rare_size(counts)

    def quota(usual: float, most: int) -> int:
        return round(ratio * rare if ratio else min(usual * rare, max(most, min(rare, 4 * most))))

    def rows(quota: int) -> int:
        return int(np.minimum(counts, quota).sum())

    leaf = max(int(math.sqrt(rare) / 10), 1)
    upright = ExtraTreeClassifier(criterion="entropy", max_features=0.8, min_samples_leaf=leaf + 1)
    oblique = ExtraTreeClassifier(criterion="entropy", max_features=0.5, min_samples_leaf=leaf)
    boosting = HistGradientBoostingClassifier(
        max_iter=40,
        learning_rate=0.2,
        max_leaf_nodes=int(np.clip(math.sqrt(rare) / 1.2, 6, 56)),
        min_samples_leaf=int(np.clip(rare / 10, 2, 20)),
        l2_regularization=2,
        max_features=0.4,
        max_bins=127,
        early_stopping=False,
    )
    for_net, for_kernel = quota(8, 10_000), quota(10, 4_000)
    # On a wide table, a net can tell the rows that set the inputs' centre from new ones.
    centred = make_pipeline(
        StandardScaler(with_std=False), net((48, 48), rows(for_net), 0.5, "relu")
    )
    kernel = make_pipeline(
        Nystroem(gamma=0.3 / columns, n_components=min(rows(for_kernel), 120)),
        _logistic(30, solver="newton-cholesky" if len(counts) == 2 else "lbfgs"),
    )
    return [
        Recipe("trees", upright, quota(6, 15_000), columns, draws=10),
        Recipe("oblique trees", oblique, quota(4, 10_000), width, draws=14),
        Recipe("boosting", boosting, quota(20, 40_000), columns),
        Recipe("net", centred, for_net, width),
        Recipe("kernel", kernel, for_kernel, width),
        Recipe("linear", _logistic(3), quota(20, 20_000), columns),
    ]


def _logistic(variance: float, **options: Any) -> LogisticRegression:
    """With this prior variance for its weights. From scikit-learn 1.10, `C` is `1 / alpha`."""
    model = LogisticRegression(**options)
    penalty = {"alpha": 1 / variance} if "alpha" in model.get_params() else {"C": variance}
    return model.set_params(**penalty)


def own_pool(
    members: Any, classes: NDArray[Any], counts: Integers, columns: int, ratio: float | None
) -> list[Recipe]:
    """Recipes for a user's estimators, given as a list, as (name, estimator) pairs or as a dict."""
    listed = list(members.items()) if isinstance(members, Mapping) else members
    if not isinstance(listed, Sequence) or isinstance(listed, str) or not listed:
        raise TypeError(f"members must be a list or a dict of classifiers, not {brief(members)}")
    quota, recipes = round((ratio or 5) * rare_size(counts)), dict[str, Recipe]()
    for place, each in enumerate(listed, 1):
        name, estimator = each if isinstance(each, tuple) else (type(each).__name__, each)
        scorer = any(hasattr(type(estimator), m) for m in ("predict_proba", "decision_function"))
        if not (scorer and hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)):
            raise TypeError(
                "a member must be a scikit-learn classifier with predict_proba or "
                f"decision_function, not {brief(estimator)}"
            )
        name = f"{name} {place}" if str(name) in recipes else str(name)
        recipes[name] = Recipe(name, _weighted_by_code(estimator, classes), quota, columns)
    return list(recipes.values())


def _weighted_by_code(estimator: Any, classes: NDArray[Any]) -> Any:
    """Members learn each class's place among `classes`, so class weights must name those."""
    codes = {label: code for code, label in enumerate(classes.tolist())}
    changed = {}
    for name, weights in estimator.get_params().items():
        if name.split("__")[-1] == "class_weight" and isinstance(weights, Mapping):
            for label in weights.keys() - codes.keys():
                raise ValueError(f"a member's class_weight names {label!r}, which is not in y")
            changed[name] = {codes[label]: weight for label, weight in weights.items()}
    return clone(estimator).set_params(**changed)
