"""Fitted members as plain arrays, which mean the same under every version of scikit-learn.

Its own objects do not: a tree that one version has saved, the next cannot load.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from metaheur.arrays import Floats, Integers
from metaheur_problems.compiling import kernel

_BLOCK = 504  # Not a power of two, whose columns would compete for the same lines of the cache.
_SMALL = 160  # Nodes. Up to about so many, visiting them all is quicker than following each row.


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

    @classmethod
    def mean(cls, parts: Sequence["Trees"]) -> "Trees":
        """One model that answers with the mean of some that have no `base`."""
        roots, links, thresholds, values, _ = zip(*parts, strict=True)
        firsts = np.cumsum([0, *map(len, links)]).tolist()
        roots = tuple(
            each + np.array([first, 0]) for each, first in zip(roots, firsts, strict=False)
        )
        links = tuple(
            each + (each >= 0) * np.array([0, first, first])
            for each, first in zip(links, firsts, strict=False)
        )
        return cls(
            np.concatenate(roots, dtype=np.int32),
            np.concatenate(links, dtype=np.int32),
            np.concatenate(thresholds),
            np.concatenate(values) / len(parts),
            np.empty(0),
        )

    def predict_proba(self, inputs: Floats) -> Floats:
        # The largest float32 that is at most the threshold sends every input the same way.
        with np.errstate(over="ignore"):
            edges = self.thresholds.astype(np.float32)
        edges = np.where(edges > self.thresholds, np.nextafter(edges, -np.inf), edges)
        room, parts = np.empty((2, _BLOCK), np.uint32), []
        for block in _blocks(inputs):
            parts.append(np.zeros((len(self.base) or self.values.shape[1], len(block))))
            columns = np.ascontiguousarray(block.T, np.float32)
            _add_leaves(columns, self.roots, self.links, edges, self.values, room, parts[-1])
        sums = np.hstack(parts).T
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
        return _softmax(np.concatenate([self._odds(block) for block in _blocks(inputs)]))

    def _odds(self, inputs: Floats) -> Floats:
        values = inputs.astype(float)
        for activation, weights, biases, gamma in self.layers:
            sums = values @ weights
            sums += biases
            if gamma:
                sums -= gamma * np.vecdot(values, values)[:, None]
            values = ACTIVATIONS[activation](sums)
        return values


def _exp(sums: Floats) -> Floats:
    _exponentiate(sums.reshape(-1))
    return sums


ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "exp": _exp,
    "identity": np.asarray,
    "logistic": expit,
    "relu": lambda sums: np.maximum(sums, 0, out=sums),
    "tanh": np.tanh,
}


def _blocks(inputs: Floats) -> list[Floats]:
    """So few rows at a time that they stay in the cache."""
    return [inputs[row : row + _BLOCK] for row in range(0, max(len(inputs), 1), _BLOCK)]


def _softmax(sums: Floats) -> Floats:
    return np.asarray(softmax(np.asfortranarray(sums), axis=1))


@kernel(fastmath={"contract"})
def _exponentiate(values: Floats) -> None:
    """`exp` of numbers up to 0, in place and to within 1e-13. It vectorizes, as NumPy's may not."""
    for place in range(len(values)):
        small, series = max(values[place], -40.0) / 128, 1.0
        for term in range(10, 0, -1):
            series = 1 + series * (small * (1 / term))
        for _ in range(7):
            series *= series
        values[place] = series


@kernel()
def _add_leaves(
    columns: Floats,
    roots: Integers,
    links: Integers,
    thresholds: Floats,
    values: Floats,
    room: Integers,
    out: Floats,
) -> None:
    """Add each tree's values for one block. `columns` and `out` have a column for each row."""
    nodes, going, rows = room[0], room[1], columns.shape[1]
    for tree in range(len(roots)):
        root = roots[tree, 0]
        for row in range(rows):
            nodes[row], going[row] = root, row
        # In a small tree each node moves all of its rows at once, in a loop that vectorizes.
        # Children come after their parents, so one pass is enough.
        last, node = root, root
        small = (roots[tree + 1, 0] if tree + 1 < len(roots) else len(links)) - root <= _SMALL
        while small and node <= last:
            feature, left, right = links[node, 0], links[node, 1], links[node, 2]
            if feature >= 0:
                column, edge, here = columns[feature], thresholds[node], np.uint32(node)
                for row in range(rows):
                    child = np.uint32(right if column[row] > edge else left)
                    nodes[row] = child if nodes[row] == here else nodes[row]
                last = max(last, left, right)
            node += 1
        # In a large one the rows go down together, a level at a time. No step then waits for the
        # one before, or depends on a guessed branch. Unsigned indices need no check.
        count = np.uint64(0 if small or links[root, 0] < 0 else rows)
        while count:
            kept = np.uint64(0)
            for place in range(count):
                own = going[place]
                at = nodes[own]
                side = columns[np.uint32(links[at, 0]), own] > thresholds[at]
                nodes[own] = at = np.uint32(links[at, np.uint32(1 + side)])
                going[kept] = own
                kept += np.uint64(links[at, 0] >= 0)
            count = kept
        for place in range(values.shape[1]):
            sums = out[roots[tree, 1] + place]
            for row in range(rows):
                sums[row] += values[nodes[row], place]
