"""Every installed optimizer, and the test problems, pass the author's kit."""

import pytest

import metaheur as mh
from metaheur import testing

# The EGFNM paper's GA redraws 95% of the bits of every child, which is nearly a random search.
BASELINES = {"random", "exhaustive", "egfnm-ga"}


@pytest.mark.parametrize("name", mh.optimizers())
def test_an_optimizer_keeps_every_promise(name):
    testing.check_optimizer(name, skip=["better_than_random"] if name in BASELINES else [])


@pytest.mark.parametrize(
    "name",
    [
        *["ackley", "griewank", "knapsack", "onemax", "rastrigin", "rosenbrock", "sphere", "tsp"],
        *["bbob:f8", "pbo:f19", "pymoo:g5", "pymoo:zdt5", "pymoo:welded_beam"],
    ],
)
def test_a_problem_keeps_every_promise(name):
    testing.check_problem(name)


def test_a_small_continuous_encoding_can_be_checked():
    testing.check_optimizer("ga", [mh.Real(0, 1, 5)])
