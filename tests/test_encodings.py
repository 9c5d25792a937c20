import itertools
import math
import pickle

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import metaheur as mh
from metaheur.encodings.interface import candidates
from strategies import encodings, frozen, holds, reals, rngs


def moves(encoding, first, second, rng):
    n = len(first)
    yield encoding.sample(n, rng)
    yield encoding.perturb(first, rng.choice([0, 1e-9, 0.1, 5], n), rng)
    yield encoding.perturb(first, 0.3, rng)
    yield encoding.mutate(first, rng)
    yield encoding.recombine(first, second, rng)
    yield encoding.blend(first, second, rng.choice([0, 0.3, 1, 1.5, 100], n), rng)
    yield encoding.from_unit(rng.choice([-1, 0, 0.4, 1, 2], encoding.to_unit(first).shape))


@given(encodings, st.integers(0, 5), rngs)
def test_every_move_gives_new_valid_rows_and_edits_no_argument(encoding, n, rng):
    first, second = frozen(encoding.sample(n, rng)), frozen(encoding.sample(n, rng))
    for genomes in moves(encoding, first, second, rng):
        assert (genomes.shape, genomes.dtype) == (first.shape, first.dtype)
        assert holds(encoding, genomes)
        assert encoding.valid(genomes).all()
        assert genomes.flags.writeable


@given(encodings, st.integers(0, 99))
def test_moves_depend_on_the_generator_and_not_on_memory_layout(encoding, seed):
    parents = [encoding.sample(4, np.random.default_rng(each)) for each in (1, 2)]
    plain = moves(encoding, *parents, np.random.default_rng(seed))
    by_column = moves(encoding, *map(np.asfortranarray, parents), np.random.default_rng(seed))
    for one, other in zip(plain, by_column, strict=True):
        np.testing.assert_array_equal(one, other)


@given(encodings, rngs)
def test_blend_ends_exactly_at_the_parents(encoding, rng):
    start, end = encoding.sample(5, rng), encoding.sample(5, rng)
    np.testing.assert_array_equal(encoding.blend(start, end, 0, rng), start)
    np.testing.assert_array_equal(encoding.blend(start, end, 1, rng), end)
    np.testing.assert_array_equal(encoding.blend(end, end, rng.random(5) * 3, rng), end)


@pytest.mark.parametrize(
    "encoding",
    [
        mh.Real(0, 1, 20),
        mh.Integer(0, 50, 20),
        mh.Binary(40),
        mh.Categorical(list("abc"), 20),
        mh.Permutation(20),
    ],
    ids=repr,
)
def test_a_greater_weight_blends_further_from_the_start(encoding):
    rng = np.random.default_rng(0)
    start = encoding.sample(500, rng)
    end = encoding.perturb(start, 0.2, rng)
    blends = (encoding.blend(start, end, weight, rng) for weight in (0.2, 0.6, 1, 2))
    distances = [np.square(encoding.embed(b) - encoding.embed(start)).sum() for b in blends]
    assert distances == sorted(set(distances))


@given(encodings, rngs)
def test_a_discrete_step_always_changes_a_gene(encoding, rng):
    assume(encoding.levels is not None and encoding.levels.max() > 1)
    genomes = encoding.sample(30, rng)
    for moved in (
        *(encoding.perturb(genomes, s, rng) for s in (0, 0.9)),
        encoding.mutate(genomes, rng),
    ):
        assert (moved != genomes).any(axis=1).all()


def test_a_small_step_in_a_mixed_space_mostly_holds_the_discrete_variables_still():
    space, rng = (
        mh.Space(x=mh.Real(0, 1), kind=mh.Categorical(list("abc"))),
        np.random.default_rng(0),
    )
    genomes = space.sample(1000, rng)
    changed = (space.perturb(genomes, 1e-6, rng) != genomes).mean(axis=0)
    assert changed[0] == 1
    assert 0 < changed[1] < 0.1


def test_a_step_scales_with_each_variables_range():
    encoding, rng = mh.Real([0, -5e6], [1e-3, 5e6]), np.random.default_rng(0)
    middle = np.tile([5e-4, 0], (4000, 1))
    np.testing.assert_allclose(
        encoding.perturb(middle, 0.1, rng).std(axis=0), [1e-4, 1e6], rtol=0.05
    )


@given(encodings, rngs)
def test_the_unit_cube_view_returns_the_same_genome(encoding, rng):
    genomes = encoding.sample(6, rng)
    points = encoding.to_unit(genomes)
    assert ((points > -1e-9) & (points < 1 + 1e-9)).all()
    np.testing.assert_allclose(encoding.from_unit(points), genomes, rtol=1e-12, atol=1e-6)


@given(encodings, rngs)
def test_a_decoded_candidate_encodes_to_its_genome(encoding, rng):
    genomes = encoding.sample(3, rng)
    encoding = pickle.loads(pickle.dumps(encoding))
    again = [encoding.encode(each) for each in candidates(encoding.decode(genomes))]
    np.testing.assert_array_equal(again, genomes)


@given(encodings, rngs)
def test_the_mean_is_one_valid_genome_and_follows_the_majority(encoding, rng):
    genomes = encoding.sample(2, rng)
    assert holds(encoding, encoding.mean(genomes))
    np.testing.assert_allclose(encoding.mean(genomes[[0, 0, 0]]), genomes[:1], atol=1e-6)


def test_the_mean_of_categories_is_the_commonest():
    genomes = np.array([[0, 2], [2, 2], [0, 1], [1, 0]])
    assert mh.Categorical(list("abc"), 2).mean(genomes).tolist() == [[0, 2]]


@given(encodings)
def test_digits_number_every_genome_once(encoding):
    assume(encoding.levels is not None and math.prod(encoding.levels.tolist()) <= 800)
    digits = np.array(list(itertools.product(*map(range, encoding.levels))))
    genomes = encoding.from_digits(digits)
    assert holds(encoding, genomes)
    assert len(np.unique(genomes, axis=0)) == len(digits)


@given(reals(), rngs)
def test_valid_refuses_values_beyond_the_bounds_and_nan(encoding, rng):
    genomes = encoding.sample(3, rng)
    genomes[0, -1], genomes[1, 0] = np.nextafter(encoding.high[-1], np.inf), np.nan
    assert encoding.valid(genomes).tolist() == [False, False, True]


def test_integers_are_equally_likely_up_to_both_ends():
    values = mh.Integer(-1, 2).sample(40_000, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(values[:, 0] + 1), 10_000, rtol=0.04)


def test_a_log_scale_spreads_evenly_over_decades():
    values = mh.Real(1e-4, 1, log=True).sample(40_000, np.random.default_rng(0))
    np.testing.assert_allclose(np.histogram(np.log10(values), 4)[0], 10_000, rtol=0.04)


def test_a_plain_objective_gets_python_values():
    inner = mh.Space(on=mh.Binary(), kind=mh.Categorical([3, 5]))
    space = mh.Space({"a b": mh.Real(0, 1)}, n=mh.Integer(1, 3), inner=inner, self=mh.Binary(2))
    x = mh.minimize(lambda x: 0, space, budget=1).x
    found = [x["a b"], x["n"], x["inner"]["on"], x["inner"]["kind"], x["self"]]
    assert [type(each) for each in found] == [float, int, bool, int, np.ndarray]


def test_choices_that_are_equal_but_of_different_types_stay_apart():
    encoding = mh.Categorical([1, True, 1.0, "1"])
    assert [encoding.encode(each)[0] for each in encoding.choices] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: mh.Real(2, 1), r"Real\(2, 1\).*reversed"),
        (lambda: mh.Real([0, 0, 5], [1, 1, 1]), "variable 2.*reversed"),
        (lambda: mh.Real(0, [1, np.inf]), "variable 1.*finite"),
        (lambda: mh.Real(np.nan, 1), "finite"),
        (lambda: mh.Real(-1e308, 1e308), "finite"),
        (lambda: mh.Real(0, 1, log=True), "log scale"),
        (lambda: mh.Integer([1, -1], 9, log=True), "variable 1.*log scale"),
        (lambda: mh.Integer(0.5, 3), "whole numbers"),
        (lambda: mh.Integer(0, 2**62), "within"),
        (lambda: mh.Real([0, 0], [1, 1, 1]), "has 3 values, but needs 2"),
        (lambda: mh.Real("0", 1), "must be a number"),
        (lambda: mh.Real(0, 1, size=0), "size"),
        (lambda: mh.Binary(10**9), "size"),
        (lambda: mh.Permutation(2.5), "whole number"),
        (lambda: mh.Categorical([]), "no choices"),
        (lambda: mh.Categorical("abc"), "must be a list"),
        (lambda: mh.Categorical({"a", "b"}), "must be a list"),
        (lambda: mh.Space(), "no variables"),
        (lambda: mh.Space(rate=(0, 1)), "'rate' must be an encoding"),
        (lambda: mh.Space(mh.Real(0, 1)), "name each variable"),
    ],
)
def test_a_bad_encoding_is_refused_with_its_cause(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build()


def test_spaces_nest_up_to_a_limit():
    space = mh.Binary()
    for _ in range(32):
        space = mh.Space(inner=space)
    assert mh.minimize(lambda x: 0, space, "egbso", budget=30).evaluations == 30
    with pytest.raises(ValueError, match="nesting"):
        mh.Space(inner=space)
