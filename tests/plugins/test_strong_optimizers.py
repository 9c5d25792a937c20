"""What `de`, `pso`, `cmaes`, `annealing`, `local`, `adaptive-bso` and `nsga2` each achieve."""

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ortho_group

import metaheur as mh
from landscapes import ellipsoid, hidden, run
from metaheur_plugins import nsga2
from metaheur_plugins.annealing import _Thermostat
from metaheur_plugins.components.cube import Axes
from metaheur_plugins.components.gaussian import Gaussian
from strategies import rngs

SINGLE = ["adaptive-bso", "annealing", "cmaes", "de", "local", "pso"]


@pytest.mark.parametrize(
    ("name", "budget"), [("cmaes", 2500), ("de", 8000), ("adaptive-bso", 8000)]
)
def test_a_rotated_and_badly_scaled_bowl_is_solved(name, budget):
    assert run(ellipsoid(5), mh.Real(-5, 5, 5), name, budget).value < 1e-8


@pytest.mark.parametrize("name", SINGLE)
def test_an_optimum_in_a_corner_is_reached_beside_a_fixed_variable(name):
    box = mh.Real([0, 1, 7, -3], [1, 5, 7, 2])
    result = run(lambda X: X @ [1, -1, 1, 1], box, name, 3000)
    np.testing.assert_allclose(result.x, [0, 5, 7, -3], atol=1e-3)


@pytest.mark.parametrize("name", ["adaptive-bso", "cmaes", "de", "local", "pso"])
def test_only_the_order_of_the_values_matters(name):
    exact, box = ellipsoid(4, 100), mh.Real(-5, 5, 4)

    def bowl(X):  # Rounded, or the warp would make a tie of two values that differ in the last bit.
        return exact(X).round(6)

    plain, warped = run(bowl, box, name, 300), run(lambda X: -1 / (1 + bowl(X)), box, name, 300)
    np.testing.assert_array_equal(plain.x, warped.x)


@pytest.mark.parametrize("name", [*SINGLE, "auto"])
def test_a_constrained_optimum_is_approached_from_inside(name):
    circle = lambda X: (X**2).sum(axis=1) - 1  # noqa: E731
    result = run(lambda X: X.sum(axis=1), mh.Real(-3, 4, 2), name, 3000, constraints=circle)
    assert result.feasible
    assert result.value == pytest.approx(-(2**0.5), abs=0.03)


@pytest.mark.parametrize("name", [*SINGLE, "auto", "nsga2"])
def test_a_starting_point_is_evaluated_once(name):
    seen, start = [], [0.1, 3.3, 7e-3]
    box = mh.Real(1e-3, 10, 3, log=True)
    mh.minimize(lambda x: seen.append(x) or x.sum(), box, name, budget=8, start=start, seed=0)
    assert sum(np.allclose(x, start, rtol=1e-14, atol=0) for x in seen) == 1


@pytest.mark.parametrize("name", SINGLE)
def test_several_objectives_are_refused_with_a_way_forward(name):
    with pytest.raises(ValueError, match=r"takes one objective.*'nsga2'"):
        run(lambda X: X, mh.Real(0, 1, 2), name, 10, objectives=2)


def test_cmaes_learns_the_inverse_of_the_curvature():
    rng, rotation = np.random.default_rng(0), ortho_group.rvs(4, random_state=1)
    root = rotation * [1, 10, 100, 1000]
    gaussian = Gaussian(np.ones(4), 1, 40)
    for _ in range(60):
        normal, points = gaussian.draw(rng)
        gaussian.learn(normal[np.linalg.norm(points @ root, axis=1).argsort()])
    assert np.linalg.cond(gaussian.root * gaussian.scales @ root) < 2.5


def test_cmaes_does_not_freeze_an_integer_beside_its_best_value():
    goal = hidden(15).round() * 10
    assert (
        run(lambda X: np.abs(X - goal).sum(axis=1), mh.Integer(-50, 50, 15), "cmaes", 3000).value
        == 0
    )


def test_de_shrinks_its_population_only_if_asked_or_left_to_choose():
    def sizes(**options):
        seen, de = [], mh.optimizer("de", **options)
        run(lambda X: seen.append(len(X)) or ellipsoid(9)(X), mh.Real(-5, 5, 9), de, 4000)
        return seen[0], seen[-2]

    assert sizes(population=40) == (40, 40)
    assert sizes(population=40, shrink=True)[1] < 20
    assert sizes()[1] < sizes()[0] / 2


@given(st.sampled_from([1e-200, 1, 1e200]), st.sampled_from([0.001, 0.05, 0.5]), rngs)
def test_annealing_finds_the_temperature_for_a_share_of_worse_moves(scale, share, rng):
    rises = scale * rng.lognormal(size=400)
    taken = np.exp(-rises / _Thermostat().set(rises, share)).mean()
    assert taken == pytest.approx(share, rel=0.3)


@pytest.mark.parametrize("name", ["annealing", "local", "auto"])
def test_a_tour_of_cities_on_a_circle_follows_the_circle(name):
    angles = np.random.default_rng([1, 2]).permutation(25) * 2 * np.pi / 25
    cities = np.exp(1j * angles)
    length = lambda X: np.abs(cities[X] - cities[np.roll(X, 1, axis=1)]).sum(axis=1)  # noqa: E731
    assert run(length, mh.Permutation(25), name, 8000).value == pytest.approx(
        50 * np.sin(np.pi / 25)
    )


@pytest.mark.parametrize("thinning", ["crowding", "hypervolume", "shifted"])
def test_nsga2_covers_a_known_front(thinning):
    optimizer = mh.optimizer("nsga2", thinning=thinning)
    front = mh.optimize(mh.problem("pymoo:zdt1", n_var=8), optimizer, budget=5000, seed=0).front
    assert moocore.hypervolume(front.values, ref=[1, 1]) == pytest.approx(2 / 3, abs=0.005)


@given(st.sampled_from(list(nsga2._THINNING)), st.integers(2, 4), st.integers(1, 30), rngs)
def test_survivors_are_distinct_and_no_dropped_row_dominates_one(thinning, objectives, n, rng):
    scores = mh.Scores(rng.integers(0, 6, (30, objectives)).astype(float))
    kept = nsga2.NSGA2(thinning=thinning)._survivors(scores, n)
    assert len(set(kept.tolist())) == len(kept) == n
    for row in np.delete(np.arange(30), kept):
        assert not scores[np.full(n, row)].beats(scores[kept]).any()


def test_axes_describe_a_nested_space():
    inner = mh.Space(n=mh.Integer(1, 4), order=mh.Permutation(2))
    axes = Axes.of(mh.Space(x=mh.Real([0, 1], [1, 1]), inner=inner, c=mh.Categorical(["a", "b"])))
    assert axes.grain.tolist() == [0, 1, 0.25, 0.5, 0.5, 0.5]
    assert axes.ordered.tolist() == [True, True, True, False, False, False]
