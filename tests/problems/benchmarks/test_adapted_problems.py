import json
import pickle
import sys

import ioh
import numpy as np
import pytest
from pymoo.core import variable
from pymoo.core.evaluator import Evaluator
from pymoo.core.population import Population
from pymoo.core.problem import ElementwiseProblem
from pymoo.problems import get_problem
from pymoo.problems.functional import FunctionalProblem
from pymoo.problems.single.knapsack import create_random_knapsack_problem
from pymoo.problems.single.traveling_salesman import create_random_tsp_problem

import metaheur as mh
from metaheur.cli import main


@pytest.mark.parametrize("name", ["g1", "g3", "g5", "g11", "welded_beam", "zdt1", "zdt5"])
def test_values_and_violations_are_those_that_pymoo_reports(name):

    result = mh.optimize(f"pymoo:{name}", "random", budget=50, seed=0)
    (theirs,) = Evaluator().eval(get_problem(name), Population.new(X=result.x[None]))
    np.testing.assert_allclose(result.value, theirs.F.squeeze())
    assert (result.violation, result.feasible) == (pytest.approx(theirs.CV[0]), theirs.feas)


def test_an_equality_is_met_within_the_tolerance():
    line = FunctionalProblem(1, lambda x: x[0], constr_eq=[lambda x: x[0] - 0.5], xl=0, xu=1)
    result = mh.optimize(mh.problem(line, tolerance=0.1), "ga", budget=1000, seed=0)
    assert (result.feasible, result.value) == (True, pytest.approx(0.4, abs=1e-3))


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (create_random_knapsack_problem(7), "Binary(7)"),
        (create_random_tsp_problem(5), "Permutation(5)"),
        (FunctionalProblem(2, sum, xl=-1.5, xu=4, vtype=int), "Integer(-1, 4, size=2)"),
        (get_problem("zdt5"), "Binary(80)"),
    ],
)
def test_the_encoding_follows_the_problems_variables(problem, expected):
    assert repr(mh.problem(problem).encoding) == expected


class Kitchen(ElementwiseProblem):
    def __init__(self):
        variables = {
            "heat": variable.Real(bounds=(0, 5)),
            "eggs": variable.Integer(bounds=(0, 9)),
            "lid": variable.Binary(),
            "pan": variable.Choice(options=["iron", "steel"]),
        }
        super().__init__(vars=variables, n_ieq_constr=1)

    def _evaluate(self, x, out, *args, **kwargs):
        out["F"] = (x["heat"] - 2) ** 2 - x["eggs"] - x["lid"] - (x["pan"] == "steel")
        out["G"] = x["eggs"] - 6


def test_a_mixed_variable_problem_is_solved():
    result = mh.optimize(Kitchen(), "ga", budget=800, seed=0)
    assert result.x == {"heat": pytest.approx(2, abs=0.05), "eggs": 6, "lid": True, "pan": "steel"}


def test_a_problem_without_bounds_takes_an_encoding():
    unbounded = FunctionalProblem(4, lambda order: order @ np.arange(4))
    with pytest.raises(ValueError, match="encoding="):
        mh.optimize(unbounded)
    ordered = mh.problem(unbounded, encoding=mh.Permutation(4))
    assert mh.optimize(ordered, "exhaustive").x.tolist() == [3, 2, 1, 0]


def test_a_familys_member_runs_and_is_described_from_the_command_line(capsys):
    assert main("run pymoo:dtlz2 -p n_var=6 -p n_obj=4 --budget 40 --json".split()) == 0  # noqa: SIM905
    shown = json.loads(capsys.readouterr().out)
    assert (len(shown["x"]), len(shown["value"])) == (6, 4)
    assert main(["list", "bbob:f3", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["options"] == {"size": 10, "instance": 1}


@pytest.mark.parametrize(
    ("names", "number", "kind"),
    [
        (["bbob:f3", "bbob:3", "bbob:Rastrigin"], 3, ioh.ProblemClass.BBOB),
        (["pbo:f2", "pbo:leadingones"], 2, ioh.ProblemClass.PBO),
    ],
)
def test_a_suites_problem_finds_the_best_that_ioh_itself_records(names, number, kind):
    original = ioh.get_problem(number, 2, 9, kind)
    result = mh.optimize(original, "ga", budget=70, seed=0)
    assert (original.state.evaluations, original.state.current_best.y) == (70, result.value)
    for name in names:
        problem = pickle.loads(pickle.dumps(mh.problem(name, size=9, instance=2)))
        assert mh.optimize(problem, "ga", budget=70, seed=0).history == result.history


def test_without_ioh_the_names_load_and_using_one_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "ioh", None)
    assert main(["list", "bbob:f1"]) == 0
    with pytest.raises(mh.PluginError, match='pip install "ioh>='):
        mh.problem("bbob:f1")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("pymoo:welded-beam", {}, "did you mean 'welded_beam'"),
        ("pymoo:zdt1", {"nvar": 5}, "unknown option 'nvar'.*did you mean 'n_var'"),
        ("pymoo:g1", {"n_var": 5}, "cannot build 'pymoo:g1'.*n_var"),
        ("pymoo:zdt1", {"n_obj": 3}, "n_obj"),
        ("pymo:zdt1", {}, r"did you mean 'pymoo:\*'"),
        ("bbob:f25", {}, "unknown BBOB function 'f25'"),
        ("bbob:f1", {"dimension": 3}, "unknown option 'dimension'"),
        ("bbob:f1", {"size": 1}, "size must be from 2"),
        ("pbo:nqueens", {"size": 10}, "square"),
    ],
)
def test_a_bad_name_or_option_is_refused_with_its_cause(name, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mh.problem(name, **options)
