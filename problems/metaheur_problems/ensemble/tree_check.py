"""Checking loaded trees, whose indices scikit-learn follows without looking at their bounds."""

from typing import Any

import numpy as np

from metaheur.arrays import Integers, Mask

TYPES = (
    "sklearn.tree._tree.Tree",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
)


def check(root: Any, width: int) -> None:
    """Refuse any tree within `root` that points outside itself or its estimator's inputs."""
    pending, seen = [(root, width)], set()
    while pending:
        item, inputs = pending.pop()
        if (id(item), inputs) in seen:
            continue
        seen.add((id(item), inputs))
        kind = f"{type(item).__module__}.{type(item).__name__}"
        if kind == TYPES[0]:
            if item.node_count != item.capacity:
                raise ValueError("a tree has the wrong number of nodes")
            left = item.children_left
            check_nodes(left != -1, left, item.children_right, item.feature, inputs)
        elif kind == TYPES[1]:
            nodes = item.nodes
            inner = nodes["is_leaf"] == 0
            check_nodes(inner, nodes["left"], nodes["right"], nodes["feature_idx"], inputs)
            bitsets = nodes["bitset_idx"][inner & (nodes["is_categorical"] != 0)]
            if (bitsets >= len(item.raw_left_cat_bitsets)).any():
                raise ValueError("a tree points outside its categories")
        elif isinstance(item, np.ndarray) and item.dtype == object:
            pending += [(each, inputs) for each in item.flat]
        elif isinstance(item, list | tuple | set | dict):
            pending += [
                (each, inputs) for each in (item.values() if isinstance(item, dict) else item)
            ]
        elif hasattr(item, "__dict__") and not isinstance(item, type):
            # An estimator refuses inputs of any other width than the one that it declares.
            own = vars(item).get("n_features_in_", inputs)
            pending += [(each, own) for each in vars(item).values()]


def check_nodes(
    inner: Mask, left: Integers, right: Integers, features: Integers, inputs: int
) -> None:
    """Refuse nodes that could lead out of the tree, round in a circle, or past the inputs."""
    places = np.flatnonzero(inner)
    children, used = np.array([left[inner], right[inner]]), features[inner]
    forward = ((places < children) & (children < len(inner))).all()
    if not (len(inner) and forward and ((used >= 0) & (used < inputs)).all()):
        raise ValueError("a tree points outside itself or its inputs")
