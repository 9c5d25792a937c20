import json

import numpy as np
import pytest

import metaheur as mh
from metaheur.cli import main
from metaheur.testing import optimizer_checks, parametrize_with_checks, problem_checks


@parametrize_with_checks(optimizer_checks("cuckoo"), problem_checks("queens"))
def test_the_plugins_keep_every_promise(check):
    check()


def test_six_queens_have_their_four_known_solutions():
    problem = mh.problem("queens", size=6)
    boards = problem.encoding.sample(20_000, np.random.default_rng(0))
    attacks = problem.evaluate(boards, mh.Context(0, boards)).objectives
    assert len(np.unique(boards[attacks == 0], axis=0)) == 4


def test_cuckoo_search_solves_eight_queens():
    columns = mh.optimize("queens", "cuckoo", target=0, seed=0).x
    rows = np.arange(8)
    assert len(set(columns + rows)) == len(set(columns - rows)) == 8


def test_both_are_listed(capsys):
    assert main(["list", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    ours = {"package": "metaheur-example", "error": None}
    assert {"name": "cuckoo", **ours} in listed["optimizers"]
    assert {"name": "queens", **ours} in listed["problems"]


@pytest.mark.parametrize(
    ("problem", "score"),
    [
        ("ensemble-subset --data breast_cancer -p models=4", "held_out_auc"),
        ("fuzzy-rules --data iris --budget 1500", "held_out_accuracy"),
        ("fuzzy-membership --data iris --budget 20 -p rule_budget=300", "held_out_accuracy"),
    ],
)
def test_cuckoo_search_solves_the_papers_problems(problem, score, capsys):
    assert main(f"run {problem} --optimizer cuckoo --seed 0 --json".split()) == 0
    assert json.loads(capsys.readouterr().out)["report"][score] > 0.85
