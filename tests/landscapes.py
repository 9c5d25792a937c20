"""Objectives with a hidden optimum, for the tests of optimizers."""

import numpy as np
from scipy.stats import ortho_group

import metaheur as mh


def hidden(size):
    return np.random.default_rng([*b"hidden", size]).uniform(-4, 4, size)


def ellipsoid(size, condition=1e6):
    rotation = ortho_group.rvs(size, random_state=0)
    weights = np.geomspace(1, condition, size)
    return lambda X: ((X - hidden(size)) @ rotation) ** 2 @ weights


def run(objective, encoding, optimizer, budget, **options):
    options = {"seed": 0, "vectorized": True, **options}
    return mh.minimize(objective, encoding, optimizer, budget=budget, **options)
