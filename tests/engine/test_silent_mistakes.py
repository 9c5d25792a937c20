"""Input that could pass for something else is refused."""

import dataclasses
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import metaheur as mh
from metaheur.cli import main

BOX = mh.Real(-5, 5, size=2)
RATE = mh.Real(0, 1)


@pytest.mark.parametrize(
    ("constraints", "vectorized"),
    [
        (lambda x: [x[0] >= 1, x[1] - 2], False),
        (lambda x: (0.5, bool(x[0] >= 1)), False),
        (lambda x: [x - 2, x >= 1], False),
        (lambda x: np.array([x[0] >= 1, 0.5], dtype=object), False),
        (lambda x: pd.Series([x[0] >= 1, 0.5]), False),
        (lambda x: [[row[0] >= 1, row[1]] for row in x], True),
        (lambda x: pd.DataFrame({"wide": x[:, 0] >= 1, "low": x[:, 1]}), True),
    ],
)
def test_true_or_false_among_a_constraints_numbers_is_refused(constraints, vectorized):
    options = {"constraints": constraints, "vectorized": vectorized, "budget": 20}
    with pytest.raises(mh.EvaluationError, match="returned True or False"):
        mh.minimize(lambda x: x.sum(axis=-1), BOX, **options)


def test_true_or_false_among_told_constraints_is_refused():
    run = mh.Run(BOX, "random", constraints=2, budget=3)
    count = len(run.ask())
    with pytest.raises(ValueError, match="True or False"):
        run.tell([0.0] * count, [[True, 0.5]] * count)
    run.tell([0.0] * count, [[1, 0.5]] * count)
    assert run.result.violation == 1.5


@dataclasses.dataclass(slots=True)
class Settings:
    rate: object
    encoding: str = "utf-8"


@pytest.mark.parametrize(
    "choices",
    [
        [RATE, 0],
        [{"rate": RATE}],
        [("svm", [{"kernel": {"width": mh.Space(x=RATE)}}])],
        [np.array([RATE], dtype=object)],
        [{RATE}],
        [partial(print, end=RATE)],
        [SimpleNamespace(inner=Settings(RATE))],
        {"svm": mh.Space(c=RATE), "tree": mh.Space(depth=mh.Integer(1, 5))},
    ],
)
def test_an_encoding_at_any_depth_of_a_choice_is_refused(choices):
    with pytest.raises(TypeError, match=r"never be searched.*conditional variables"):
        mh.Categorical(choices)


def test_the_space_that_the_refusal_suggests_finds_the_best_branch():
    space = mh.Space(
        kind=mh.Categorical(["a", "b"]), a=mh.Space(n=RATE), b=mh.Space(n=mh.Real(2, 3))
    )
    result = mh.maximize(lambda x: x[x["kind"]]["n"], space, budget=300, seed=0)
    assert (result.x["kind"], result.value) == ("b", pytest.approx(3, abs=0.01))


def test_problems_classes_and_circular_lists_are_choices():
    circular = []
    circular.append(circular)
    choices = [mh.problem("sphere"), mh.Real, circular, mh.optimizer("ga")]
    assert len(mh.Categorical(choices).choices) == 4


def test_more_objectives_than_can_be_sorted_are_refused_before_any_evaluation():
    calls = []
    with pytest.raises(ValueError, match="number of objectives must be from 1 to 255"):
        mh.minimize(calls.append, BOX, objectives=256, budget=50)
    assert not calls
    assert mh.minimize(lambda x: np.resize(x, 255), BOX, objectives=255, budget=50).front


@pytest.mark.parametrize("name", ["x.csv", "x.CSV", "x.xlsx", "x.parquet", "x.csv.gz", "x.pdf"])
@pytest.mark.parametrize(
    "command",
    [
        "report run.db --out",
        "run sphere --budget 20 --journal new.db --report",
        "compare sphere --optimizers ga de --budget 20 --seeds 1 --journal new.db --report",
    ],
)
def test_a_page_never_takes_another_kind_of_files_name(
    command, name, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    mh.optimize("sphere", budget=20, journal="run.db")
    (tmp_path / name).write_text("a,b")
    assert main([*command.split(), name]) == 2
    assert "a report is an HTML page" in capsys.readouterr().err
    assert (tmp_path / name).read_text() == "a,b"
    assert not (tmp_path / "new.db").exists()


def test_a_studys_report_refuses_a_tables_name(tmp_path):
    study = mh.compare(["sphere"], ["ga", "de"], budget=20, seeds=1)
    with pytest.raises(ValueError, match=r"name it .*x\.html"):
        study.report(tmp_path / "x.csv")
    assert not list(tmp_path.iterdir())


def test_an_export_never_replaces_the_studys_data(tmp_path, capsys):
    (data := tmp_path / "summary.csv").write_text("a,b")
    command = ["compare", "fuzzy-rules", "--optimizers", "ga", "de", "--data", str(data)]
    assert main([*command, "--export", str(tmp_path)]) == 2
    assert "would replace a file that is in use" in capsys.readouterr().err
