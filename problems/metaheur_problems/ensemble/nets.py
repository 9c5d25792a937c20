"""The EGFNM paper's nets, and the inputs that they take."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from metaheur.arrays import Floats, Integers, Mask
from metaheur_problems.tables.features import Feature

_EPOCHS = 25
_FEWEST_STEPS = 100
_LARGEST_DRAW = 20_000


def one_hot(features: Sequence[Feature], values: Floats) -> Floats:
    """Rows by columns: a numeric feature as it is, and a column for each category of the others."""
    columns = [
        row[:, None] if each.categories is None else row[:, None] == np.arange(len(each.categories))
        for each, row in zip(features, values, strict=True)
    ]
    return np.concatenate(columns, axis=1, dtype=float)


def balanced_draw(positive: Mask, rng: Generator) -> Integers:
    """The rows of the smaller class, and as many random rows of the larger."""
    sides = np.flatnonzero(positive), np.flatnonzero(~positive)
    size = min(*map(len, sides), _LARGEST_DRAW)
    return np.concatenate([rng.choice(rows, size, replace=False) for rows in sides])


def train_net(inputs: Floats, positive: Mask, rng: Generator) -> MLPClassifier:
    """A tanh net with three hidden layers, each of 5 to 50 units."""
    batch = min(len(inputs), 512)
    net = MLPClassifier(
        hidden_layer_sizes=tuple(rng.integers(5, 51, 3).tolist()),
        activation="tanh",
        batch_size=batch,
        learning_rate_init=0.01,
        max_iter=max(_EPOCHS, _FEWEST_STEPS * batch // len(inputs)),
        random_state=int(rng.integers(2**32)),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        # scikit-learn turns Ctrl-C into this warning, and would go on with a half-trained net.
        warnings.filterwarnings("error", "Training interrupted by user")
        try:
            return net.fit(inputs, positive)
        except UserWarning as warning:
            if isinstance(warning.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise
