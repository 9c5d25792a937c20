import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

import metaheur as mh
from metaheur.cli import main


@pytest.fixture
def cli(capsys):
    def cli(line):
        status = main(line.split())
        return status, *capsys.readouterr()

    return cli


@pytest.fixture(scope="module")
def csv(tmp_path_factory):
    frame = load_breast_cancer(as_frame=True).frame.iloc[:, -5:]
    frame["ward"] = np.resize(["north", "south", None], len(frame))
    frame["target"] = frame["target"].map({0: "ill\x1b[2J", 1: "well"})
    path = tmp_path_factory.mktemp("data") / "table.csv"
    frame.to_csv(path, index=False)
    return path


def test_list_shows_every_name_and_all_of_them_load(cli):
    status, out, _ = cli("list --check")
    assert status == 0
    assert {"ga", "bso", "ebso", "egbso", "random", "exhaustive", "fuzzy-rules"} <= set(out.split())
    assert json.loads(cli("list ebso --json")[1])["options"]["e"] == mh.optimizer("ebso").e


@pytest.mark.parametrize("optimizer", ["ga", "bso", "ebso", "egbso"])
@pytest.mark.parametrize(
    ("problem", "score"),
    [
        ("fuzzy-rules --budget 500", "held_out_accuracy"),
        ("fuzzy-membership --budget 10 -p rule_budget=150", "held_out_accuracy"),
        ("ensemble-subset -p models=3", "held_out_auc"),
    ],
)
def test_each_optimizer_solves_the_papers_problems_on_a_csv_file(
    cli, csv, problem, score, optimizer
):
    line = f"run {problem} --data {csv} --target target --optimizer {optimizer} --seed 0 --json"
    status, out, err = cli(line)
    assert (status, err) == (0, "")
    assert json.loads(out)["report"][score] > 0.82


def test_the_text_is_in_the_problems_words_and_labels_cannot_drive_the_terminal(cli, csv):
    _, out, _ = cli(f"run fuzzy-rules --data {csv} --target target --budget 500 --seed 0")
    assert "IF worst " in out
    assert "Held-out accuracy" in out
    assert ("\x1b" in out, "THEN ill\\x1b[2J" in out) == (False, True)


def test_the_seed_that_is_shown_repeats_the_split_and_the_search(cli):
    line = "run fuzzy-rules --data wine --budget 200 --json"
    first = json.loads(cli(line)[1])
    assert json.loads(cli(f"{line} --seed {first['seed']}")[1])["report"] == first["report"]


def test_the_command_line_and_python_give_the_same_run(cli):
    line = "run rastrigin -p size=4 --budget 1e3 --seed 0"
    line += " --optimizer ga -o population=9 -o avoid-repeats=false"
    printed = json.loads(cli(f"{line} --json")[1])
    ga = mh.optimizer("ga", population=9, avoid_repeats=False)
    result = mh.optimize(mh.problem("rastrigin", size=4), ga, budget=1000, seed=0)
    assert (printed["x"], printed["value"]) == (result.x.tolist(), result.value)


@pytest.mark.parametrize("name", ["sphere", "onemax", "knapsack", "tsp"])
def test_the_text_says_why_the_run_stopped(cli, name):
    assert "because it had stopped improving" in cli(f"run {name} --patience 20 --seed 0")[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rnu sphere", "did you mean 'run'"),
        ("run sphare", "did you mean 'sphere'"),
        ("run sphere --optimizer eggbso", "did you mean 'egbso'"),
        ("run sphere -o pop=4", "did you mean 'population'"),
        ("run sphere -p sise=4", "did you mean 'size'"),
        ("run sphere -o population", "NAME=VALUE"),
        ("run sphere --target 0.1", "--stop-at"),
        ("run sphere --budget many", "whole number"),
        ("run sphere --optimizer exhaustive", "finite encoding"),
        ("run fuzzy-rules", "needs data"),
        ("run fuzzy-rules --data irs", "did you mean 'iris'"),
        ("run fuzzy-rules --data iris -p shape=trinf", "did you mean 'trimf'"),
        ("run ensemble-subset --data iris", "pos_label"),
    ],
)
def test_a_mistake_gets_one_line_and_a_failing_status(cli, line, message):
    status, out, err = cli(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress_and_ctrl_c_prints_the_run_so_far():
    terminal, errors = os.openpty()
    line = "-m metaheur run fuzzy-membership --data iris --budget 100000 --json"
    with subprocess.Popen(
        [sys.executable, *line.split()],
        stdout=subprocess.PIPE,
        stderr=errors,
        env={**os.environ, "TERM": "xterm", "COLUMNS": "120"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(errors)
        shown = b""
        while b"evaluations, best" not in shown:
            shown += os.read(terminal, 4096)
        process.send_signal(signal.SIGINT)
        printed = json.loads(process.stdout.read())
    os.close(terminal)
    assert (process.returncode, printed["stop_reason"]) == (130, "interrupted")
    assert printed["report"]["rules"]


def test_a_negative_value_in_any_notation_is_not_taken_for_an_option(cli):
    status, out, _ = cli("run sphere --budget 20 --stop-at -1e-3 --json")
    assert (status, json.loads(out)["stop_reason"]) == (0, "budget")
