# ruff: noqa: NPY002

import copy
import random
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.mopso_cd import MOPSO_CD
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.algorithms.moo.rvea import RVEA
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.algorithms.soo.nonconvex.cmaes import CMAES
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.pattern import PatternSearch
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.core.mixed import MixedVariableDuplicateElimination, MixedVariableGA, MixedVariableMating
from pymoo.core.mutation import Mutation
from pymoo.core.problem import ElementwiseProblem
from pymoo.core.repair import Repair
from pymoo.core.variable import Choice, Real
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.mutation.pm import PM
from pymoo.operators.repair.rounding import RoundingRepair
from pymoo.operators.sampling import rnd
from pymoo.operators.selection.rnd import RandomSelection
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.problems.functional import FunctionalProblem
from pymoo.problems.single.knapsack import create_random_knapsack_problem
from pymoo.problems.single.traveling_salesman import create_random_tsp_problem
from pymoo.termination.default import DefaultSingleObjectiveTermination
from pymoo.termination.ftol import SingleObjectiveSpaceTermination
from pymoo.termination.robust import RobustTermination
from pymoo.util.ref_dirs import get_reference_directions

import metaheur as mh
from metaheur import testing
from metaheur.testing.purity import snapshot
from strategies import Counted

LINE = get_reference_directions("uniform", 2, n_partitions=11)
ROUNDED = {"prob": 1.0, "eta": 3.0, "vtype": float, "repair": RoundingRepair()}
WHOLE = FunctionalProblem(5, lambda x: np.abs(x - 3).sum(), xl=-20, xu=20, vtype=int)
BOX = mh.Real(-5, 5, 4)


def evaluated(problem, run):
    """Every candidate that `run` has a copy of the pymoo problem evaluate."""
    seen, problem = [], copy.deepcopy(problem)
    problem.callback = lambda x, out: seen.append(np.array(x, dtype=float))
    with warnings.catch_warnings():
        run(problem)
    return np.concatenate(seen)


def genetic(*operators):
    return GA(12, **dict(zip(("sampling", "crossover", "mutation"), operators, strict=True)))


@pytest.mark.parametrize(
    ("name", "algorithm", "problem"),
    [
        ("ga", GA(12), get_problem("g5")),
        ("de", DE(12), get_problem("g1")),
        ("pso", PSO(12), get_problem("ackley")),
        ("nsga2", NSGA2(12), get_problem("tnk")),
        ("nsga3", NSGA3(LINE), get_problem("zdt1")),
        ("moead", MOEAD(LINE), get_problem("zdt2")),
        ("sms-emoa", SMSEMOA(12), get_problem("zdt3")),
        (
            "ga",
            genetic(rnd.BinaryRandomSampling(), TwoPointCrossover(), BitflipMutation()),
            create_random_knapsack_problem(30),
        ),
        ("ga", genetic(rnd.IntegerRandomSampling(), SBX(**ROUNDED), PM(**ROUNDED)), WHOLE),
        (
            "ga",
            genetic(rnd.PermutationRandomSampling(), OrderCrossover(), InversionMutation()),
            create_random_tsp_problem(12),
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else type(each).__name__,
)
def test_a_run_by_name_or_object_is_pymoos_own_from_that_seed(name, algorithm, problem):
    own = evaluated(problem, lambda p: minimize(p, algorithm, ("n_eval", 100), seed=7))[:100]
    for optimizer in (mh.optimizer(f"pymoo:{name}", population=12), algorithm):
        ours = evaluated(problem, lambda p, o=optimizer: mh.optimize(p, o, budget=100, seed=7))
        np.testing.assert_array_equal(ours, own)


def test_an_object_and_its_copies_get_the_encodings_operators_and_stay_as_they_were():
    algorithm = GA(pop_size=12)
    before = snapshot(algorithm)
    optimizers = mh.optimizer("pymoo:ga", population=12), algorithm, copy.deepcopy(algorithm)
    assert len({mh.optimize("tsp", each, budget=99, seed=0).history for each in optimizers}) == 1
    assert snapshot(algorithm) == before


def test_operators_tuned_for_reals_search_other_encodings_through_the_cube():
    result = mh.maximize(sum, mh.Binary(12), GA(20, crossover=SBX(eta=5)), budget=900, seed=0)
    assert result.value == 12


def test_a_repair_sees_the_variables_themselves():
    de = DE(20, repair=RoundingRepair())
    assert mh.optimize(WHOLE, de, budget=1500, seed=0).x.tolist() == [3] * 5


def test_the_mixed_variable_ga_searches_a_space():
    space = mh.Space(
        x=mh.Real(0, 9), inner=mh.Space(n=mh.Integer(0, 9, 2)), kind=mh.Categorical(["a", None, 2])
    )
    objective = Counted(lambda v: abs(v["x"] - 4) + v["inner"]["n"].sum() + (v["kind"] is not None))
    start = {"x": 9, "inner": {"n": [9, 9]}, "kind": "a"}
    assert (
        mh.minimize(objective, space, MixedVariableGA(15), budget=450, seed=0, start=start).value
        < 0.5
    )


class Jitter(Mutation):
    def _do(self, problem, X, **kwargs):
        return X + np.random.normal(0, 0.1, X.shape) * random.random()


@pytest.mark.parametrize(
    "algorithm",
    [PatternSearch(), CMAES(), GA(10, mutation=Jitter()), NSGA3(LINE)],
    ids=lambda each: type(each).__name__,
)
def test_algorithms_that_ignore_pymoos_seed_follow_ours(algorithm):
    skip = ["ties_and_nan", "failures_come_last", "tiny_spaces_and_budgets", "better_than_random"]
    testing.check_optimizer(algorithm, [BOX], skip=[*skip, "valid_genomes"])


def test_runs_in_threads_equal_runs_in_turn():
    def run(seed):
        return mh.optimize("sphere", GA(10, mutation=Jitter()), budget=300, seed=seed).history

    before = random.getstate()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(3))) == [run(seed) for seed in range(3)]
    assert random.getstate() == before


def test_nsga3_leaves_warnings_switched_on():
    before = list(warnings.filters)
    mh.optimize("pymoo:zdt1", NSGA3(LINE), budget=50, seed=0)
    assert warnings.filters == before


@pytest.mark.parametrize("name", ["pymoo:ga", "pymoo:de", "pymoo:pso", "deap:mu-plus-lambda"])
def test_the_search_goes_on_from_the_best_start_and_pays_for_it_once(name):
    objective, encoding = Counted(lambda x: np.abs(np.log(x / 3)).sum()), mh.Real(1, 1e9, 12, True)
    start = [[1e9] * 12, [3.3] * 12]
    result = mh.minimize(
        objective, encoding, mh.optimizer(name, population=6), budget=400, seed=0, start=start
    )
    assert [x[0] for x in objective.seen[:2]] == [1e9, 3.3]
    assert not np.isclose(objective.seen[2:6], 3.3).any()
    assert result.evaluations == 400
    assert np.median(objective.values[-50:]) < 20


def test_the_budget_is_exact_unless_the_algorithm_was_given_its_own_end():
    assert mh.optimize("pymoo:zdt1", RVEA(LINE), budget=100, seed=0).evaluations == 100
    result = mh.optimize("sphere", PSO(10, termination=("n_gen", 3)), seed=0)
    assert (result.evaluations, result.stop_reason) == (30, "converged")


def ending(algorithm, termination):
    algorithm.termination = termination
    return algorithm


@pytest.mark.parametrize(
    "algorithm",
    [
        PSO(10, termination=DefaultSingleObjectiveTermination(n_max_gen=5)),
        PSO(10, termination=DefaultSingleObjectiveTermination()),
        ending(GA(10), DefaultSingleObjectiveTermination(n_max_evals=70)),
        ending(DE(10), DefaultSingleObjectiveTermination(period=3)),
        ending(DE(10), RobustTermination(SingleObjectiveSpaceTermination(0.1), period=4)),
    ],
)
def test_a_termination_of_the_users_ends_the_run_where_it_ends_pymoos(algorithm):
    problem = get_problem("sphere", n_var=2)
    own = minimize(problem, algorithm, seed=0).algorithm.evaluator.n_eval
    result = mh.optimize(problem, algorithm, budget=5000, seed=0)
    assert (result.evaluations, result.stop_reason) == (own, "converged")


@pytest.mark.parametrize("algorithm", [GA(5), DE(5), PSO(5), NSGA2(5), PatternSearch()])
def test_a_termination_that_pymoo_supplied_leaves_the_end_to_the_budget(algorithm):
    assert mh.minimize(lambda x: 0, BOX, algorithm, budget=400, seed=0).evaluations == 400


class Cap(Repair):
    def _do(self, problem, X, **_):
        return np.minimum(X, problem.cap + problem.data.get("slack", 0))


class Shrink(Mutation):
    def _do(self, problem, X, **_):
        return problem.shrunk(X)


class Capped(FunctionalProblem):
    cap = 0.4

    def __init__(self, xl=0):
        super().__init__(3, lambda x: -x.sum(), xl=xl, xu=2, slack=0.1)

    def shrunk(self, X):
        return self.cap * X


@pytest.mark.parametrize("algorithm", [GA(10, repair=Cap()), GA(10, mutation=Shrink())])
def test_an_operator_reads_its_problems_attributes_as_in_pymoo(algorithm):
    own = evaluated(Capped(), lambda p: minimize(p, algorithm, ("n_eval", 50), seed=0))[:50]
    ours = evaluated(Capped(), lambda p: mh.optimize(p, algorithm, budget=50, seed=0))
    np.testing.assert_array_equal(ours, own)


def test_an_operator_is_never_given_the_problems_attributes_beside_points_of_the_cube():
    class BelowCap(RandomSelection):
        def _do(self, problem, pop, *counts, **options):
            assert problem.cap
            return super()._do(problem, pop, *counts, **options)

    with pytest.raises(ValueError, match=r"reads the problem's 'cap'.*unit cube"):
        mh.optimize(Capped(xl=np.array([0, 0, 2])), GA(10, selection=BelowCap()), budget=50)


@pytest.mark.parametrize("encoding", [mh.Real([0, 5], [90, 5]), mh.Real(1, 90, 2, log=True)])
def test_an_operator_of_the_users_works_in_the_variables_units(encoding):
    class Seven(Mutation):
        def _do(self, problem, X, **_):
            return np.column_stack([np.full(len(X), 7.0), X[:, 1]])

    result = mh.minimize(lambda x: abs(x[0] - 7), encoding, GA(9, mutation=Seven()), budget=30)
    assert result.value == 0


def test_a_repair_of_mixed_variables_sees_the_problems_own_choices():
    class Beam(ElementwiseProblem):
        def _evaluate(self, x, out):
            out["F"] = -x["width"] - (x["kind"] == "steel")

    class NarrowSteel(Repair):
        def _do(self, problem, X, **_):
            return np.array([x | {"width": 0.5} if x["kind"] == "steel" else x for x in X])

    variables = {"kind": Choice(options=["wood", "steel", 3]), "width": Real(bounds=(0, 1))}
    mating = MixedVariableMating(
        repair=NarrowSteel(), eliminate_duplicates=MixedVariableDuplicateElimination()
    )
    algorithm = MixedVariableGA(10, mating=mating, repair=NarrowSteel())
    start = {"kind": 3, "width": 0.1}
    result = mh.optimize(Beam(vars=variables), algorithm, budget=100, seed=0, start=start)
    assert result.x == {"kind": "steel", "width": 0.5}


def test_a_ga_ends_when_it_has_used_up_the_space():
    result = mh.maximize(sum, mh.Binary(3), "pymoo:ga", budget=99, seed=0)
    assert (result.evaluations, result.stop_reason) == (8, "converged")


@pytest.mark.parametrize("name", ["moead", "nsga3"])
def test_the_population_is_the_one_asked_for_whatever_the_lattice(name):
    optimizer = mh.optimizer(f"pymoo:{name}", population=8)
    assert len(mh.Run(BOX, optimizer, objectives=3, budget=99).ask()) == 8


def test_an_option_reaches_pymoo():
    de = mh.optimizer("pymoo:de", population=8, variant="DE/rand/1/bin", F=0.9, CR=0.7)
    optimizers = de, DE(8, variant="DE/rand/1/bin", F=0.9, CR=0.7), DE(8, variant="DE/rand/1/bin")
    runs = [mh.optimize("sphere", each, budget=200, seed=0).history for each in optimizers]
    assert runs[0] == runs[1] != runs[2]


@pytest.mark.parametrize(
    ("optimizer", "options", "message"),
    [
        (lambda: mh.optimizer("pymoo:ga", pop_size=9), {}, "unknown option 'pop_size'.*population"),
        (lambda: mh.optimizer("pymoo:de", population=3), {}, "population must be from 4"),
        (lambda: mh.optimizer(GA(), population=9), {}, "unknown option 'population' for GA"),
        (lambda: "pymoo:pso", {"objectives": 2}, "one objective, not 2"),
        (lambda: "pymoo:nsga3", {}, "several objectives"),
        (lambda: "pymoo:moead", {"objectives": 2, "constraints": sum}, "constraints"),
        (lambda: "pymoo:sms-emoa", {"objectives": 32}, "at most 31 objectives"),
        (lambda: NSGA3(LINE), {"objectives": 3}, "2 != 3"),
        (lambda: MOPSO_CD(), {"objectives": 2}, "evaluates on its own"),
        (lambda: GA(seed=1), {}, "give the seed to the run"),
        (lambda: GA().setup(get_problem("g1")), {}, "set up"),
        (lambda: GA(mutation=BitflipMutation()), {}, r"GA cannot search Real"),
        (lambda: get_problem("g1"), {}, "G1 was given as the optimizer"),
    ],
)
def test_what_cannot_run_is_refused_before_any_evaluation(optimizer, options, message):
    objective = Counted()
    with pytest.raises((ValueError, TypeError), match=message):
        mh.minimize(objective, BOX, optimizer(), budget=99, start=[0] * 4, **options)
    assert not objective.seen


def test_a_tiny_range_is_not_taken_for_one_point():
    assert mh.minimize(np.sum, mh.Real(0, 1e-20, 3), "pymoo:ga", budget=300).evaluations == 300
