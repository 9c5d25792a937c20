import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metaheur as mh
from metaheur import testing
from metaheur.encodings.interface import candidates
from metaheur.testing.strategies import reals
from strategies import encodings, holds, rngs


@testing.parametrize_with_checks(testing.encoding_checks(encodings))
def test_every_encoding_keeps_every_promise(check):
    check()


@given(encodings, rngs)
def test_valid_agrees_with_an_independent_check(encoding, rng):
    genomes = encoding.sample(12, rng).astype(float)
    genomes[np.arange(1, 12), rng.integers(genomes.shape[1], size=11)] += rng.choice(
        [0, 0.5, 1, -1, 7, -3e9], 11
    )
    assert encoding.valid(genomes).tolist() == [holds(encoding, row[None]) for row in genomes]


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
def test_a_pickled_encoding_turns_each_candidate_back_into_its_genome(encoding, rng):
    genomes = encoding.sample(3, rng)
    encoding = pickle.loads(pickle.dumps(encoding))
    again = [encoding.encode(each) for each in candidates(encoding.decode(genomes))]
    np.testing.assert_array_equal(again, genomes)


def test_the_mean_of_categories_is_the_commonest():
    genomes = np.array([[0, 2], [2, 2], [0, 1], [1, 0]])
    assert mh.Categorical(list("abc"), 2).mean(genomes).tolist() == [[0, 2]]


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


@given(st.lists(encodings, min_size=1, max_size=5), rngs)
def test_a_space_places_its_variables_in_the_cube_just_as_each_would(parts, rng):
    parts = [parts[place] for place in rng.integers(len(parts), size=7)]  # Some share a kind.
    space = mh.Space({f"v{place}": each for place, each in enumerate(parts)})
    own = [each.sample(4, rng) for each in parts]
    points = [each.to_unit(genomes) for each, genomes in zip(parts, own, strict=True)]
    np.testing.assert_array_equal(space.to_unit(np.hstack(own, dtype=float)), np.hstack(points))
    points = [rng.uniform(-0.1, 1.1, each.shape) for each in points]
    genomes = [each.from_unit(block) for each, block in zip(parts, points, strict=True)]
    np.testing.assert_array_equal(
        space.from_unit(np.hstack(points)), np.hstack(genomes, dtype=float)
    )
