import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metaheur as mh
from metaheur import operators, testing
from metaheur.testing import strategies
from strategies import encodings, rngs

permutations = strategies.permutations()
unordered = (
    strategies.reals() | strategies.integers() | strategies.binaries() | strategies.categoricals()
)
alike = st.builds(mh.Binary, st.integers(1, 9)) | st.builds(
    mh.Integer, st.just(0), st.just(5), st.integers(1, 9)
)
SUITS = {
    "native": encodings,
    "line": encodings,
    "simulated_binary": encodings,
    "uniform": unordered,
    "one_point": unordered,
    "two_point": unordered,
    "order": permutations,
    "shifted_half": alike,
    "gaussian": encodings,
    "polynomial": encodings,
    "redraw": unordered,
    "swap": permutations | alike,
    "inversion": permutations | alike,
    "insertion": permutations | alike,
}


@testing.parametrize_with_checks(
    *(testing.crossover_checks(each, SUITS[name]) for name, each in operators.CROSSOVERS.items()),
    *(testing.mutation_checks(each, SUITS[name]) for name, each in operators.MUTATIONS.items()),
)
def test_operators_are_pure_and_keep_genomes_valid(check):
    check()


@pytest.mark.parametrize(("name", "cuts"), [("one_point", 1), ("two_point", 2), ("uniform", 8)])
@given(rng=rngs)
def test_exchanges_take_each_gene_from_a_parent_with_so_many_cuts(name, cuts, rng):
    encoding = mh.Real(-1, 1, 9)
    first, second = encoding.sample(200, rng), encoding.sample(200, rng)
    children = operators.CROSSOVERS[name](first, second, encoding, rng)
    assert ((children == first) | (children == second)).all()
    assert min(cuts, 5) <= np.diff(children == first).sum(axis=1).max() <= cuts


@given(st.integers(2, 9), rngs)
def test_order_crossover_keeps_a_stretch_of_one_parent_and_the_order_of_the_other(size, rng):
    encoding = mh.Permutation(size)
    first, second = encoding.sample(1, rng), encoding.sample(1, rng)
    allowed = []
    for begin in range(size):
        for end in range(begin + 1, size + 1):
            kept = second[0, begin:end].tolist()
            rest = [item for item in first[0] if item not in kept]
            allowed.append(rest[:begin] + kept + rest[begin:])
    assert operators.order_crossover(first, second, encoding, rng)[0].tolist() in allowed


def by_hand(name, row, i, j):
    row = list(row)
    if name == "swap":
        row[i], row[j] = row[j], row[i]
    elif name == "inversion":
        i, j = sorted((i, j))
        row[i : j + 1] = row[i : j + 1][::-1]
    else:
        row.insert(j, row.pop(i))
    return tuple(row)


@pytest.mark.parametrize("name", ["swap", "inversion", "insertion"])
def test_a_reordering_reaches_exactly_its_neighbourhood(name):
    row = (3, 0, 4, 1, 2)
    parents, rng = np.tile(row, (2000, 1)), np.random.default_rng(0)
    children = operators.MUTATIONS[name](parents, mh.Permutation(5), rng)
    expected = {by_hand(name, row, i, j) for i in range(5) for j in range(5) if i != j}
    assert set(map(tuple, children.tolist())) == expected


def test_shifted_half_moves_the_last_half_to_the_front():
    first = np.tile([0, 0, 0, 0, 1, 0, 1, 1], (400, 1)).astype(bool)
    rng = np.random.default_rng(0)
    children = operators.shifted_half_crossover(first, ~first, mh.Binary(8), rng)
    assert (children[:, :4] == [1, 0, 1, 1]).all()
    np.testing.assert_allclose(children[:, 4:].mean(axis=0), 0.5, atol=0.08)


def test_a_redrawn_bit_keeps_its_value_half_of_the_time():
    zeros, rng = np.zeros((200, 100), dtype=bool), np.random.default_rng(0)
    redrawn = operators.redraw_mutation(zeros, mh.Binary(100), rng, rate=0.1)
    assert redrawn.mean() == pytest.approx(0.05, abs=0.005)


def test_simulated_binary_spread_follows_debs_distribution():
    encoding, rng = mh.Real(-100, 100, 100), np.random.default_rng(0)
    ones = np.ones((500, 100))
    spread = np.abs(operators.simulated_binary_crossover(ones, -ones, encoding, rng, eta=2))
    assert (spread < 0.8).mean() == pytest.approx(0.5 * 0.8**3, abs=0.01)
    assert (spread > 1.5).mean() == pytest.approx(0.5 / 1.5**3, abs=0.01)


@pytest.mark.parametrize("select", operators.SELECTIONS.values())
@given(scores=strategies.scores(), n=st.integers(0, 30), rng=rngs)
def test_selection_gives_row_numbers_whatever_the_scores(select, scores, n, rng):
    chosen = select(scores, n, rng)
    assert len(chosen) == n
    assert set(chosen.tolist()) <= set(range(len(scores)))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tournament", np.array([1, 37, 7, 19]) / 64),
        ("rank", [0.1, 0.4, 0.2, 0.3]),
        ("truncation", [0, 0.5, 0, 0.5]),
    ],
)
def test_selection_odds_match_a_hand_calculation(name, expected):
    ranked = mh.Scores(np.array([[np.nan], [-np.inf], [1e9], [3.0]]))
    chosen = operators.SELECTIONS[name](ranked, 40_000, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(chosen, minlength=4) / 40_000, expected, atol=0.01)
