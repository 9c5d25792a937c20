"""Fitted members as plain arrays, which mean the same under every version of scikit-learn.

Its own objects do not: a tree that one version has saved, the next cannot load.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from metaheur.arrays import Floats, Integers
from metaheur_problems.compiling import kernel

_BLOCK = 512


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
        starts = range(0, max(len(inputs), 1), _BLOCK)  # So that the layers stay in the cache.
        return _softmax(np.concatenate([self._odds(inputs[row : row + _BLOCK]) for row in starts]))

    def _odds(self, inputs: Floats) -> Floats:
        values = inputs.astype(float)
        for activation, weights, biases, gamma in self.layers:
            sums = values @ weights
            sums += biases
            if gamma:
                sums -= gamma * np.vecdot(values, values)[:, None]
            values = ACTIVATIONS[activation](sums)
        return values


ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "exp": np.exp,
    "identity": np.asarray,
    "logistic": expit,
    "relu": lambda sums: np.maximum(sums, 0, out=sums),
    "tanh": np.tanh,
}


def _softmax(sums: Floats) -> Floats:
    return np.asarray(softmax(np.asfortranarray(sums), axis=1))


@kernel()
def _add_leaves(
    inputs: Floats,
    roots: Integers,
    links: Integers,
    thresholds: Floats,
    values: Floats,
    out: Floats,
) -> None:
    # A block's rows go down a tree together, a level at a time. No step then waits for the one
    # before, or depends on a guessed branch. Unsigned indices need no check.
    nodes, going = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    for begin in range(0, len(inputs), _BLOCK):
        block, sums = inputs[begin : begin + _BLOCK], out[begin : begin + _BLOCK]
        for tree in range(len(roots)):
            for row in range(len(block)):
                nodes[row], going[row] = roots[tree, 0], row
            count = np.uint64(len(block) if links[roots[tree, 0], 0] >= 0 else 0)
            while count:
                left = np.uint64(0)
                for place in range(count):
                    own = going[place]
                    node = nodes[own]
                    right = block[own, np.uint32(links[node, 0])] > thresholds[node]
                    nodes[own] = node = np.uint32(links[node, np.uint32(1 + right)])
                    going[left] = own
                    left += np.uint64(links[node, 0] >= 0)
                count = left
            for place in range(values.shape[1]):
                column = np.uint32(roots[tree, 1] + place)
                for row in range(len(block)):
                    sums[row, column] += values[nodes[row], place]
