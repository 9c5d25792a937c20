"""From scikit-learn's fitted estimators to plain models."""

from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from metaheur.arrays import Floats, Integers
from metaheur_problems.ensemble.plain_models import Layer, Layers, Trees

_CHECKED_ROWS = 32


def flattened(estimator: Any, inputs: Floats) -> Any:
    """The estimator as plain arrays if it is of a kind that is known here, or else itself.

    It must give the same answers on some of the `inputs`, since boosting's trees are not public.
    """
    if type(estimator) in (DecisionTreeClassifier, ExtraTreeClassifier):
        return _tree(estimator.tree_)
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        boosted = type(estimator) is HistGradientBoostingClassifier
        plain = _boosting(estimator) if boosted else _layers(estimator)
        rows = inputs[:: len(inputs) // _CHECKED_ROWS + 1].astype(float)
        if np.allclose(plain.predict_proba(rows), estimator.predict_proba(rows), 0, 1e-6):
            return plain
    return estimator


def _tree(tree: Any) -> Trees:
    links = _links(tree.children_left < 0, tree.feature, tree.children_left, tree.children_right)
    values = tree.value[:, 0].copy()
    return Trees(np.zeros((1, 2), np.int32), links, tree.threshold.copy(), values, np.empty(0))


def _boosting(model: Any) -> Trees:
    if model.is_categorical_ is not None:
        raise TypeError(model)
    base = _two_or_more(model._baseline_prediction.ravel())
    # With two classes there is one tree in each round, for the second.
    trees = [
        (len(base) - len(own) + place, tree.nodes)
        for own in model._predictors
        for place, tree in enumerate(own)
    ]
    sizes = np.array([len(nodes) for _, nodes in trees])
    nodes, firsts = np.concatenate([nodes for _, nodes in trees]), sizes.cumsum() - sizes
    left, right = (nodes[side] + firsts.repeat(sizes) for side in ("left", "right"))
    return Trees(
        np.column_stack((firsts, [place for place, _ in trees])).astype(np.int32),
        _links(nodes["is_leaf"] != 0, nodes["feature_idx"], left, right),
        nodes["num_threshold"].copy(),
        nodes["value"][:, None].copy(),
        base,
    )


def _links(leaves: Any, *columns: Integers) -> Integers:
    return np.where(leaves[:, None], -1, np.column_stack(columns)).astype(np.int32)


def _layers(estimator: Any) -> Layers:
    steps = [step for _, step in estimator.steps] if type(estimator) is Pipeline else [estimator]
    layers: list[Layer] = []
    centre = None
    for step in steps:
        if type(step) is StandardScaler and not layers and step.with_mean and not step.with_std:
            centre = step.mean_
        elif type(step) is Nystroem and step.kernel == "rbf" and step.gamma:
            # exp(-g |x - c|^2) is exp(2 g x.c - g |c|^2 - g |x|^2).
            points, gamma = step.components_, step.gamma
            reach = -gamma * np.vecdot(points, points)
            layers.append(Layer("exp", 2 * gamma * points.T, reach, gamma))
            layers.append(Layer("identity", step.normalization_.T, np.zeros(len(points))))
        elif type(step) is LogisticRegression:
            weights, biases = step.coef_.T, step.intercept_
            if layers and layers[-1].activation == "identity":  # Two linear layers are one.
                before = layers.pop()
                weights, biases = before.weights @ weights, before.biases @ weights + biases
            layers.append(Layer("identity", weights, biases))
        elif type(step) is MLPClassifier:
            kinds = [step.activation] * (len(step.coefs_) - 1) + ["identity"]
            layers += map(Layer, kinds, step.coefs_, step.intercepts_)
        else:
            raise TypeError(step)
    if centre is not None:
        layers[0] = layers[0]._replace(biases=layers[0].biases - centre @ layers[0].weights)
    last = layers[-1]
    layers[-1] = Layer("identity", _two_or_more(last.weights), _two_or_more(last.biases))
    return Layers(
        tuple(Layer(k, np.array(w, float, order="C"), b.astype(float), g) for k, w, b, g in layers)
    )


def _two_or_more(odds: Floats) -> Floats:
    """One column of log-odds as two, whose softmax is its logistic function."""
    return np.concatenate((0 * odds, odds), axis=-1) if odds.shape[-1] == 1 else odds
