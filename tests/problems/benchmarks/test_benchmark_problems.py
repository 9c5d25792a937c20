import itertools
import math

import numpy as np
import pymoo.problems
import pytest

import metaheur as mh

FUNCTIONS = ["sphere", "rastrigin", "rosenbrock", "ackley", "griewank"]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_is_zero_at_its_shifted_optimum_and_not_at_the_centre(name):
    problem = mh.problem(name, size=5, instance=3)
    assert problem(problem.optimum) == pytest.approx(0, abs=1e-12)
    assert problem(np.zeros(5)) > 1
    assert (np.abs(problem.optimum) < problem.encoding.high).all()
    assert problem(mh.problem(name, size=5, instance=4).optimum) > 1


@pytest.mark.parametrize(
    ("name", "at"),
    [("sphere", 0.5), ("rastrigin", 0), ("rosenbrock", 1), ("ackley", 0), ("griewank", 0)],
)
def test_a_function_agrees_with_pymoos(name, at):
    problem = mh.problem(name, size=4)
    points = problem.encoding.sample(20, np.random.default_rng(0))
    expected = pymoo.problems.get_problem(name, n_var=4).evaluate(points - problem.optimum + at)
    np.testing.assert_allclose(problem(points), expected[:, 0])


def test_the_knapsack_optimum_matches_dynamic_programming():
    problem = mh.problem("knapsack", size=12)
    best = [0] * (problem.capacity + 1)
    for weight, value in zip(problem.weights, problem.values, strict=True):
        best = [max(b, best[c - weight] + value if c >= weight else 0) for c, b in enumerate(best)]
    result = mh.optimize(problem, "exhaustive")
    assert (result.value, result.feasible) == (best[-1], True)


def test_the_shortest_tour_matches_a_plain_search():
    problem = mh.problem("tsp", size=6)
    tours = (problem.cities[[0, *rest, 0]] for rest in itertools.permutations(range(1, 6)))
    shortest = min(sum(map(math.dist, tour, tour[1:])) for tour in tours)
    assert mh.optimize(problem, "exhaustive").value == pytest.approx(shortest)


def test_onemax_counts_the_ones():
    result = mh.optimize(mh.problem("onemax", size=301), budget=50, seed=0)
    assert result.value == result.x.sum()
