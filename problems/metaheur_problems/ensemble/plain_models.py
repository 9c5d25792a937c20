"""Fitted members as plain arrays, which mean the same under every version of scikit-learn.

Its own objects do not: a tree that one version has saved, the next cannot load.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.special import expit, softmax

from metaheur.arrays import Floats, Integers


class Trees(NamedTuple):
    """Decision trees whose leaves are added up. A row goes left if it is at most the threshold.

    Attributes:
        roots: for each tree, its first node and the first class that its `values` are added to.
        links: for each node, its feature and its left and right child; for a leaf, -1.
        base: if it is not empty, each class's first log-odds, and the sum goes through a softmax.
    """

    roots: Integers
    links: Integers
    thresholds: Floats
    values: Floats
    base: Floats

    def predict_proba(self, inputs: Floats) -> Floats:
        sums = np.zeros((len(inputs), len(self.base) or self.values.shape[1]))
        _add_leaves(np.ascontiguousarray(inputs, np.float32), *self[:4], sums)
        return _softmax(sums + self.base) if len(self.base) else sums


class Layer(NamedTuple):
    """`activation(inputs @ weights + biases - gamma * |inputs|^2)`."""

    activation: str
    weights: Floats
    biases: Floats
    gamma: float = 0.0


class Layers(NamedTuple):
    """A net, a linear model or a kernel model. A softmax follows the last layer."""

    layers: tuple[Layer, ...]

    def predict_proba(self, inputs: Floats) -> Floats:
        values = inputs.astype(float)
        for activation, weights, biases, gamma in self.layers:
            sums = values @ weights + biases
            if gamma:
                sums -= gamma * np.vecdot(values, values)[:, None]
            values = ACTIVATIONS[activation](sums)
        return _softmax(values)


ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "exp": np.exp,
    "identity": np.asarray,
    "logistic": expit,
    "relu": lambda sums: np.maximum(sums, 0, out=sums),
    "tanh": np.tanh,
}


def _softmax(sums: Floats) -> Floats:
    return np.asarray(softmax(np.asfortranarray(sums), axis=1))


@njit(cache=True, nogil=True)
def _add_leaves(
    inputs: Floats,
    roots: Integers,
    links: Integers,
    thresholds: Floats,
    values: Floats,
    out: Floats,
) -> None:
    for tree in range(len(roots)):
        for row in range(len(inputs)):
            node = roots[tree, 0]
            while links[node, 0] >= 0:
                node = links[node, 1 + (inputs[row, links[node, 0]] > thresholds[node])]
            for place in range(values.shape[1]):
                out[row, roots[tree, 1] + place] += values[node, place]
