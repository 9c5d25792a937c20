"""Hypothesis strategies. Each shrinks towards fewer genes, fewer rows and rounder numbers."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.random import Generator

from metaheur.arrays import Genomes
from metaheur.encodings import Binary, Categorical, Encoding, Integer, Permutation, Real, Space
from metaheur.encodings.interface import check_encoding
from metaheur.scores import Scores

Encodings: TypeAlias = Encoding | Iterable[Encoding] | st.SearchStrategy[Encoding]
"""One encoding, several, or a strategy for them."""

_SIZES = st.none() | st.integers(1, 6)
_OBJECTIVES = [0.0, -0.0, 1.0, 2.0, -3.5, 1e308, -1e308, np.inf, -np.inf, np.nan]
_CONSTRAINTS = [-1.0, 0.0, 0.0, 1.0, 2.0, np.inf, np.nan]


def rngs() -> st.SearchStrategy[Generator]:
    """Seeded NumPy generators."""
    return st.integers(0, 2**32).map(np.random.default_rng)


@st.composite
def reals(draw: st.DrawFn) -> Real:
    """`Real` encodings, with log scales, fixed variables and ranges up to 2e9."""
    log = draw(st.booleans())
    bound = st.floats(1e-9, 1e9) if log else st.floats(-1e9, 1e9, allow_subnormal=False)
    pairs = np.sort(draw(st.lists(st.tuples(bound, bound), min_size=1, max_size=4)), axis=1)
    if draw(st.booleans()):
        return Real(pairs[:, 0], pairs[:, 1], log=log)
    return Real(pairs[0, 0], pairs[0, 1], size=draw(_SIZES), log=log)


@st.composite
def integers(draw: st.DrawFn) -> Integer:
    """`Integer` encodings, with log scales and from one to a million values."""
    log = draw(st.booleans())
    low = np.array(draw(st.lists(st.integers(1 if log else -1000, 1000), min_size=1, max_size=4)))
    high = np.add(low, [draw(st.sampled_from([0, 1, 2, 7, 10**6])) for _ in low])
    if draw(st.booleans()):
        return Integer(low, high, log=log)
    return Integer(low[0], high[0], size=draw(_SIZES), log=log)


def binaries() -> st.SearchStrategy[Binary]:
    """`Binary` encodings."""
    return st.builds(Binary, _SIZES)


def categoricals() -> st.SearchStrategy[Categorical]:
    """`Categorical` encodings whose choices are of mixed types."""
    choices = st.sampled_from(["a", "b", None, 2.5, 7, (1, 2)])
    return st.builds(Categorical, st.lists(choices, min_size=1, unique=True), _SIZES)


def permutations() -> st.SearchStrategy[Permutation]:
    """`Permutation` encodings of one to nine items."""
    return st.builds(Permutation, st.integers(1, 9))


def spaces(variables: Encodings | None = None) -> st.SearchStrategy[Space]:
    """Spaces of these variables (by default, of every kind), and of other such spaces."""

    def named(inner: st.SearchStrategy[Any]) -> st.SearchStrategy[Space]:
        return st.dictionaries(st.sampled_from("xyz"), inner, min_size=1).map(Space)

    leaves = _flat() if variables is None else among(variables)
    return named(leaves | named(leaves | named(leaves)))


def encodings() -> st.SearchStrategy[Encoding]:
    """Every built-in encoding, nested spaces included."""
    return _flat() | spaces()


def among(given: Encodings) -> st.SearchStrategy[Encoding]:
    """A strategy for the given encoding or encodings."""
    if isinstance(given, st.SearchStrategy):
        return given
    several = given if isinstance(given, Iterable) else [given]
    return st.sampled_from([check_encoding("the encoding", each) for each in several])


@st.composite
def populations(draw: st.DrawFn, encoding: Encoding, rows: int | None = None) -> Genomes:
    """Read-only genomes of `encoding`, with repeats and with corners of its unit cube."""
    n = draw(st.integers(1, 10)) if rows is None else rows
    rng = draw(rngs())
    sampled = encoding.sample(n, rng)
    corners = encoding.from_unit(rng.random(encoding.to_unit(sampled).shape).round())
    chosen = draw(st.lists(st.integers(0, max(2 * n - 1, 0)), min_size=n, max_size=n))
    genomes: Genomes = np.concatenate((sampled, corners))[chosen]
    genomes.flags.writeable = False
    return genomes


@st.composite
def scores(
    draw: st.DrawFn,
    rows: int | None = None,
    objectives: int | None = None,
    constraints: int | None = None,
) -> Scores:
    """`Scores` full of ties, huge values, infinities and NaN. A size left as None is drawn."""
    n = draw(st.integers(1, 10)) if rows is None else rows
    m = draw(st.integers(1, 4)) if objectives is None else objectives
    k = draw(st.integers(0, 2)) if constraints is None else constraints
    return Scores(
        draw(arrays(float, (n, m), elements=st.sampled_from(_OBJECTIVES), fill=st.nothing())),
        draw(arrays(float, (n, k), elements=st.sampled_from(_CONSTRAINTS))),
    )


def _flat() -> st.SearchStrategy[Encoding]:
    return st.one_of(binaries(), reals(), integers(), categoricals(), permutations())
