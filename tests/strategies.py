"""Hypothesis strategies and examples that the tests share."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import metaheur as mh

rngs = st.integers(0, 2**32).map(np.random.default_rng)
sizes = st.none() | st.integers(1, 6)


@st.composite
def reals(draw):
    log = draw(st.booleans())
    bound = st.floats(1e-9, 1e9) if log else st.floats(-1e9, 1e9, allow_subnormal=False)
    pairs = np.sort(draw(st.lists(st.tuples(bound, bound), min_size=1, max_size=4)), axis=1)
    if draw(st.booleans()):
        return mh.Real(*pairs.T, log=log)
    return mh.Real(*pairs[0], size=draw(sizes), log=log)


@st.composite
def integers(draw):
    log = draw(st.booleans())
    low = np.array(draw(st.lists(st.integers(1 if log else -1000, 1000), min_size=1, max_size=4)))
    high = low + [draw(st.sampled_from([0, 1, 2, 7, 10**6])) for _ in low]
    if draw(st.booleans()):
        return mh.Integer(low, high, log=log)
    return mh.Integer(low[0], high[0], size=draw(sizes), log=log)


choices = st.lists(st.sampled_from(["a", "b", None, 2.5, 7, (1, 2)]), min_size=1, unique=True)
permutations = st.builds(mh.Permutation, st.integers(1, 9))
unordered = (
    reals() | integers() | st.builds(mh.Binary, sizes) | st.builds(mh.Categorical, choices, sizes)
)
encodings = st.recursive(
    unordered | permutations,
    lambda inner: st.dictionaries(st.sampled_from("xyz"), inner, min_size=1).map(mh.Space),
    max_leaves=4,
)

awkward = st.sampled_from([0.0, -0.0, 1.0, 2.0, -3.5, 1e308, -1e308, np.inf, -np.inf, np.nan])


@st.composite
def scores(draw, rows=None, objectives=None, constraints=None):
    n = rows or draw(st.integers(1, 10))
    m = objectives or draw(st.integers(1, 4))
    k = draw(st.integers(0, 2)) if constraints is None else constraints
    limits = st.sampled_from([-1.0, 0.0, 0.0, 1.0, 2.0, np.inf, np.nan])
    return mh.Scores(
        draw(arrays(float, (n, m), elements=awkward, fill=st.nothing())),
        draw(arrays(float, (n, k), elements=limits)),
    )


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


class Counted:
    """A plain objective that keeps every argument and value."""

    def __init__(self, function=lambda x: float(np.sum(np.square(x)))):
        self.function, self.seen, self.values = function, [], []

    def __call__(self, x):
        value = self.function(x)
        self.seen.append(x)
        self.values.append(value)
        return value
