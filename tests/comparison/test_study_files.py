"""A study's file: kills, changed objectives, damage, and files of format 1."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metaheur as mh
from folders import FIXTURES, TESTS
from simulations import BOX, gone, notes, pair, sphere, wait_until

TWO = ["ga", "random"]


def results(study):
    return study.frame().drop(columns="seconds").astype({"x": str})


def scaled(x):
    return sphere(x) * float(os.environ.get("SCALE", 1))


def study_of(objective, journal, **options):
    problem = mh.problem(objective, encoding=BOX, budget=20)
    options = {"seeds": 2, "journal": journal, "resume": True} | options
    return mh.compare({"mine": problem}, TWO, **options)


KILLED = """
import os, sys, time
import metaheur as mh
from simulations import BOX, PATIENCE, note, notes, sphere

def objective(x):
    if len(notes("calls")) >= int(os.environ["STALL_AT"]):
        note("stalled", os.getpid())
        time.sleep(PATIENCE)
    note("calls", x.tolist())
    return sphere(x)

problem = mh.problem(objective, encoding=BOX, budget=30)
options = {"workers": int(sys.argv[1]) or None, "journal": "study.db", "resume": True}
mh.compare({"mine": problem}, ["ga", "de"], seeds=2, **options)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("workers", [0, 2])
def test_a_killed_study_loses_no_finished_evaluation(workers, tmp_path):
    def start(stall_at):
        environment = {"STALL_AT": str(stall_at), "PYTHONPATH": str(TESTS)}
        command = [sys.executable, "-c", KILLED, str(workers)]
        return subprocess.Popen(command, cwd=tmp_path, env=os.environ | environment)

    with start(45) as program:
        try:
            wait_until(lambda: len(notes(tmp_path / "stalled")) == max(workers, 1))
        finally:
            program.send_signal(signal.SIGKILL)
    wait_until(lambda: all(map(gone, notes(tmp_path / "stalled"))))
    journals = list((tmp_path / "study.db-runs").glob("*.journal"))
    begun = sum(mh.read_journal(each).result.evaluations > 0 for each in journals)
    stored = len(mh.read_study(tmp_path / "study.db").frame())
    assert begun
    assert start(10**6).wait() == 0

    # Only the checks of the objective are extra: one for each journal, and one for stored runs.
    assert len(notes(tmp_path / "calls")) == 4 * 30 + begun + bool(stored)
    whole = mh.compare({"mine": mh.problem(sphere, encoding=BOX)}, ["ga", "de"], seeds=2, budget=30)
    pd.testing.assert_frame_equal(results(mh.read_study(tmp_path / "study.db")), results(whole))
    assert [each.name for each in tmp_path.glob("study.db*")] == ["study.db"]


class Interrupting:
    """`scaled`, with a Ctrl-C at one call."""

    def __init__(self, at):
        self.at, self.calls = at, 0

    def __call__(self, x):
        self.calls += 1
        if self.calls == self.at:
            raise KeyboardInterrupt
        return scaled(x)


def test_a_changed_objective_is_refused_although_only_a_part_of_a_run_is_stored(
    journal, monkeypatch
):
    with pytest.raises(mh.Interrupted):
        study_of(Interrupting(10), journal)
    monkeypatch.setenv("SCALE", "2")
    with pytest.raises(mh.JournalError, match="ga on mine, seed 0, the objective has changed"):
        study_of(Interrupting(0), journal)
    assert mh.read_study(journal).frame().empty
    journal.unlink()  # The journals of a study that has been deleted do not count.
    pd.testing.assert_frame_equal(
        results(study_of(Interrupting(0), journal)),
        results(study_of(scaled, None, resume=False)),
    )


@pytest.mark.parametrize("change", ["file", "environment", "global"])
def test_an_objective_that_scores_otherwise_is_refused_unless_trusted(
    change, journal, tmp_path, monkeypatch
):
    (file := tmp_path / "shift").write_text("0")
    settings = {"weight": 1}

    def objective(x):
        return scaled(x - float(file.read_text())) * settings["weight"]

    before = results(study_of(objective, journal))
    if change == "file":
        file.write_text("1")
    elif change == "environment":
        monkeypatch.setenv("SCALE", "1.01")
    else:
        settings["weight"] = 2
    with pytest.raises(mh.JournalError, match=r"objective has changed.*the problem 'mine'"):
        study_of(objective, journal, seeds=3)
    pd.testing.assert_frame_equal(results(mh.read_study(journal)), before)
    study_of(objective, journal, seeds=3, trust="all")
    assert len(study_of(objective, journal, seeds=4).frame()) == 8
    settings["weight"] = 3
    with pytest.raises(mh.JournalError, match="objective has changed"):
        study_of(objective, journal, seeds=5)


def test_a_new_docstring_is_accepted_and_new_code_is_not(journal):
    def documented(x):
        """A bowl."""
        return sphere(x)

    study_of(lambda x: sphere(x), journal)
    assert len(study_of(documented, journal, seeds=3).frame()) == 6
    with pytest.raises(mh.JournalError, match="code has changed"):
        study_of(lambda x: min(sphere(x), 1e9), journal)
    study_of(lambda x: min(sphere(x), 1e9), journal, trust="code")


def test_workers_with_another_disk_still_store_runs_and_a_check(journal, monkeypatch):
    folder, is_dir = Path(f"{journal}-runs"), Path.is_dir
    seen = []

    def objective(x):
        seen.extend(folder.iterdir())
        return scaled(x)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "is_dir", lambda path: path != folder and is_dir(path))
        assert not study_of(objective, journal).frame()["failed"].any()
    assert not seen
    monkeypatch.setenv("SCALE", "2")
    with pytest.raises(mh.JournalError, match="objective has changed"):
        study_of(objective, journal)


def test_a_flipped_bit_is_refused_or_changes_nothing(journal):
    study = study_of(scaled, journal)
    sound, outcomes = journal.read_bytes(), Counter()
    rng = np.random.default_rng(0)
    # SQLite's header and those of its pages, and then anywhere that holds something.
    heads = [*range(100), *(page + n for page in range(4096, len(sound), 4096) for n in range(16))]
    for place in [*heads, *rng.choice(np.flatnonzero(np.frombuffer(sound, "u1")), 300)]:
        damaged = bytearray(sound)
        damaged[place] ^= 1 << int(rng.integers(8))
        journal.write_bytes(damaged)
        try:
            found = mh.read_study(journal)
        except mh.JournalError:
            outcomes["refused"] += 1
        else:
            assert repr((found.plan, found.records)) == repr((study.plan, study.records))
    assert outcomes["refused"] > 250


@pytest.mark.parametrize(
    "edit",
    ["DELETE FROM runs WHERE rowid = 2", "UPDATE runs SET cell = replace(cell, ': 20,', ': 21,')"],
)
def test_a_damaged_study_is_not_resumed(edit, journal):
    study_of(scaled, journal)
    with closing(sqlite3.connect(journal)) as connection, connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("delete",)
        assert connection.execute(edit).rowcount
    with pytest.raises(mh.JournalError, match="damaged"):
        study_of(scaled, journal, seeds=3)


def released_study(journal, seeds, population=8):
    """Release 0.3.0 made `study-v1-functions.db` with this function and two seeds."""
    space = mh.Space(rate=mh.Real(0.1, 1), kind=mh.Categorical(["a", "b"]))
    problems = {
        "bowl": mh.problem(lambda x: -scaled(x), encoding=BOX, maximize=True, constraints=np.sum),
        "pair": mh.problem(pair, encoding=BOX, objectives=2),
        "space": mh.problem(lambda x: x["rate"] + (x["kind"] == "a"), encoding=space),
    }
    optimizers = {"ga": mh.optimizer("ga", population=population), "random": "random"}
    return mh.compare(problems, optimizers, budget=24, seeds=seeds, journal=journal, resume=True)


def test_a_study_of_format_1_is_checked_upgraded_and_resumed(journal, monkeypatch):
    shutil.copy(FIXTURES / "study-v1-functions.db", journal)
    old, written = mh.read_study(journal), journal.read_bytes()
    with pytest.raises(mh.JournalError, match=r"was GA\(population=8\)"):
        released_study(journal, 3, population=9)
    with monkeypatch.context() as patch:
        patch.setenv("SCALE", "2")
        with pytest.raises(mh.JournalError, match=r"objective has changed.*'bowl'"):
            released_study(journal, 3)
    assert journal.read_bytes() == written
    for seeds in (2, 3, 4):
        grown = released_study(journal, seeds)
        assert len(grown.frame()) == 6 * seeds
    kept = mh.read_study(journal).records
    assert repr([kept[key] for key in old.records]) == repr(list(old.records.values()))
    with closing(sqlite3.connect(journal)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (2,)


def test_built_in_problems_of_format_1_are_recognised_by_their_scores(journal):
    def resume(instance):
        shutil.copy(FIXTURES / "study-v1.db", journal)
        tour, two = mh.problem("tsp", size=6, instance=instance), mh.problem("pymoo:zdt1", n_var=3)
        options = {"seeds": 3, "budget": 100, "journal": journal, "resume": True}
        return mh.compare({"tour": tour, "two": two}, TWO, **options)

    assert resume(0).frame()["seconds"][0] == 0.00953927500086138  # It was not made again.
    with pytest.raises(mh.JournalError, match="objective has changed"):
        resume(1)


def test_under_noise_a_study_goes_by_the_estimates_and_not_by_lucky_draws(journal):
    def measured(x, seed):
        return sphere(x) + np.random.default_rng(seed).normal(0, 3)

    problem = mh.problem(measured, encoding=mh.Real(-1, 1, size=3), noisy=True, budget=300)
    mh.compare({"bowl": problem}, TWO, seeds=2, journal=journal)
    study = mh.compare({"bowl": problem}, TWO, seeds=3, journal=journal, resume=True)
    frame = study.frame()
    for row in frame.itertuples():
        alone = mh.optimize(problem, row.optimizer, seed=row.seed)
        assert (row.value, row.standard_error) == (alone.value, alone.standard_error)
    assert frame["value"].min() > -3.5  # The luckiest of 300 draws is about -8.
    medians = frame.groupby("optimizer")["value"].median().tolist()
    assert study.summary()["median"].tolist() == pytest.approx(medians)
    assert np.median(study.trials["bowl"].curves(np.array([300.0])), axis=0)[:, 0] == (
        pytest.approx(medians)
    )
