import attrs
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from metaheur_problems.classifiers.features import Feature
from metaheur_problems.fuzzy import SHAPES
from metaheur_problems.fuzzy.axis import Axis
from metaheur_problems.fuzzy.bgfs.partitions import decode_sets
from metaheur_problems.fuzzy.sets import degrees
from metaheur_problems.fuzzy.shapes import half_points
from peer_shapes import PEER
from strategies import rngs

# scikit-fuzzy orders several shapes' parameters differently from MATLAB.
COLUMNS = [
    lambda rng: rng.normal(size=200),
    lambda rng: rng.lognormal(0, 4, 200),
    lambda rng: np.append([0.0, 1], rng.random(200) < 0.02),
    lambda rng: np.append(np.zeros(190), rng.integers(1, 900, 10)),
    lambda rng: 1.7e9 + rng.random(50),
    lambda rng: -1e-12 * rng.random(50),
]
genes = arrays(float, (4, 4), elements=st.sampled_from([0, 1]) | st.floats(0, 1))
partitions = given(st.sampled_from(COLUMNS), st.integers(2, 4), genes, rngs)


def decode(shape, column, count, genes, rng):
    values = column(rng)
    axis = Axis(0, Feature("x", 0, 0, (values.min().item(), values.max().item())), values)
    return decode_sets(axis, shape, count, genes), axis.at(np.linspace(0, 1, 2001))


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=25)
@partitions
def test_degrees_equal_scikit_fuzzys(shape, column, count, genes, rng):
    sets, x = decode(shape, column, count, genes, rng)
    with np.errstate(all="ignore"):
        expected = [PEER[each.shape](x.clip(*each.span), *each.parameters) for each in sets]
    np.testing.assert_allclose(degrees(sets, x[None]), expected, atol=2e-6)


UNEVEN = np.array([[0.5, 0.5, 1, 0.5], [0.5, 1, 1, 0.5], [0.5] * 4, [0.5] * 4])
APART = np.array([[1.0, 1, 0, 1], [1, 0, 0, 1], [1] * 4, [1] * 4])


@pytest.mark.parametrize("shape", SHAPES)
@example(COLUMNS[0], 4, UNEVEN, np.random.default_rng(0))
@example(COLUMNS[0], 4, APART, np.random.default_rng(0))
@partitions
def test_any_genes_give_ordered_sets_that_cover_the_range(shape, column, count, genes, rng):
    sets, x = decode(shape, column, count, genes, rng)
    table = degrees(sets, x[None])
    assert len({each.name for each in sets}) == count
    assert ((table >= 0) & (table <= 1)).all()
    assert table.max(axis=0).min() > 0
    low, high = table[0], table[-1]
    assert (np.diff(low) <= 0).all()
    assert (np.diff(high) >= 0).all()
    assert (low[0] > 0.9 > high[0], high[-1] > 0.9 > low[-1]) == (True, True)

    middles = []
    for each, row in zip(sets[1:-1], table[1:-1], strict=True):
        if each.name.startswith("at "):
            assert (np.diff(row) * (1 if "least" in each.name else -1) >= 0).all()
        middles.append(np.clip(half_points(each.shape, each.parameters), *each.span).mean())
    assert middles == sorted(middles)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_printed_half_way_points_are_where_the_degree_is_a_half(shape):
    rng = np.random.default_rng(1)
    sets, _ = decode(shape, COLUMNS[0], 3, np.tile([0.5, 0.3, 0.7, 0.5], (4, 1)), rng)
    for each in sets:
        low, high = each.span
        inside = [x for x in half_points(each.shape, each.parameters) if low < x < high]
        assert inside
        np.testing.assert_allclose(degrees([each], np.array([inside])), 0.5, atol=0.01)


def test_a_value_beyond_the_training_range_counts_as_its_end():
    sets, _ = decode("trapmf", COLUMNS[0], 2, np.full((4, 4), 0.5), np.random.default_rng(0))
    assert degrees(sets, np.array([[-1e300, 1e300]])).tolist() == [[1, 0], [0, 1]]
    unlimited = attrs.evolve(sets[1], span=(-np.inf, np.inf))
    assert degrees([unlimited], np.array([[1e300]])) == 0
