"""What the tests share, beyond the strategies of `metaheur.testing`."""

import sqlite3
from contextlib import closing

import numpy as np

import metaheur as mh
from metaheur.testing import strategies

rngs = strategies.rngs()
encodings = strategies.encodings()


def frozen(array):
    """The array, made read-only so that an operator that edits its argument raises."""
    array.flags.writeable = False
    return array


def holds(encoding, genomes):
    """Whether every row is a genome of the encoding, by a check that does not use its own."""
    if isinstance(encoding, mh.Space):
        begin = 0
        for part in encoding.variables.values():
            end = begin + part.sample(1, np.random.default_rng(0)).shape[1]
            if not holds(part, genomes[:, begin:end]):
                return False
            begin = end
        return begin == genomes.shape[1]
    if isinstance(encoding, mh.Permutation):
        return all(sorted(row) == list(range(encoding.size)) for row in genomes.tolist())
    if isinstance(encoding, mh.Real):
        return bool(((encoding.low <= genomes) & (genomes <= encoding.high)).all())
    if isinstance(encoding, mh.Integer):
        inside = (encoding.low <= genomes) & (genomes <= encoding.high)
        return bool((inside & (genomes % 1 == 0)).all())
    count = len(encoding.choices) if isinstance(encoding, mh.Categorical) else 2
    return set(genomes.ravel().tolist()) <= set(range(count))


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


class Counted:
    """A plain objective that keeps every argument and value."""

    def __init__(self, function=lambda x: float(np.sum(np.square(x)))):
        self.function, self.seen, self.values = function, [], []

    def __call__(self, x):
        value = self.function(x)
        self.seen.append(x)
        self.values.append(value)
        return value
