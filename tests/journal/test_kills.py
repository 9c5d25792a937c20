"""Real runs, ended by real signals."""

import os
import signal
import subprocess
import sys
import time
import zlib
from collections import Counter

import numpy as np
import pytest

import metaheur as mh
from simulations import BOX, facts, forked, gone, logged, notes, run_logged, wait_until
from tasks import task_for

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
BUDGET = 260


def kill_and_resume(optimizer, kills, tmp_path, monkeypatch, **options):
    """Check that the result is unchanged, and return how many evaluations were repeated."""
    encoding, objectives = task_for(optimizer)
    calls, journal = tmp_path / "calls", tmp_path / "run.db"
    rng = np.random.default_rng(zlib.crc32(optimizer.encode()))
    for moment in np.sort(rng.integers(0, BUDGET - 30, kills)).tolist():
        environment = {"CALLS": calls, "OBJECTIVES": objectives, "STALL_AT": moment + 20}
        process = forked(
            run_logged,
            {name: str(value) for name, value in environment.items()},
            encoding,
            optimizer,
            **{"budget": BUDGET, "seed": 3, "journal": journal, "resume": True} | options,
        )
        wait_until(lambda: len(notes(calls)) >= moment or not process.is_alive())  # noqa: B023
        time.sleep(rng.random() * 0.002)
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL

    monkeypatch.setenv("OBJECTIVES", str(objectives))
    monkeypatch.setenv("STALL_AT", str(10 * BUDGET))
    shared = {"objectives": objectives, "budget": BUDGET, "seed": 3}
    monkeypatch.setenv("CALLS", str(calls))
    resumed = mh.minimize(logged, encoding, optimizer, journal=journal, resume=True, **shared)
    monkeypatch.setenv("CALLS", str(tmp_path / "unbroken"))
    unbroken = mh.minimize(logged, encoding, optimizer, **shared)
    assert facts(resumed) == facts(unbroken) == facts(mh.read_journal(journal).result)
    made, needed = Counter(notes(calls)), Counter(notes(tmp_path / "unbroken"))
    assert set(made) == set(needed)
    return (made - needed).total()


@pytest.mark.parametrize("optimizer", mh.optimizers())
def test_a_killed_run_resumes_to_the_same_result_and_repeats_only_what_was_in_flight(
    optimizer, tmp_path, monkeypatch
):
    assert kill_and_resume(optimizer, 3, tmp_path, monkeypatch, trust=True) <= 3 + 1


def test_a_run_that_is_killed_with_workers_resumes_without_them(tmp_path, monkeypatch):
    assert kill_and_resume("ga", 2, tmp_path, monkeypatch, workers=2, batch=1) <= 2 * 2 + 2


def test_a_run_on_busy_workers_loses_only_what_was_in_flight(tmp_path, monkeypatch):
    calls, journal = tmp_path / "calls", tmp_path / "run.db"
    for kills, moment in enumerate((30, 90), 1):
        environment = {"CALLS": str(calls), "OBJECTIVES": "1", "STALL_AT": str(moment + 20)}
        options = {"budget": BUDGET, "journal": journal, "resume": True, "trust": True}
        process = forked(run_logged, environment, BOX, "auto", workers=3, **options)
        wait_until(lambda: len(notes(calls)) >= moment)  # noqa: B023
        process.kill()
        process.join()
        assert 0 <= len(notes(calls)) - len(mh.read_journal(journal).frame()) <= 3 * kills
    monkeypatch.setenv("OBJECTIVES", "1")
    monkeypatch.setenv("STALL_AT", str(10 * BUDGET))
    monkeypatch.setenv("CALLS", str(calls))
    before = mh.read_journal(journal).frame()["value"]
    result = mh.minimize(logged, BOX, **options)
    after = mh.read_journal(journal).frame()["value"]
    assert after.index.tolist() == list(range(1, BUDGET + 1))
    assert (after[before.index].equals(before), result.value) == (True, after.min())


# It has no `if __name__ == "__main__"`, and its objective uses a lambda and a cached function.
PROGRAM = """
import functools, os, subprocess, sys, time
import metaheur as mh

first = mh.Run(mh.Real(0, 1), "random", budget=200, seed=0).ask()
double = lambda x: power(2) * x

@functools.cache
def power(n):
    return n and 2 * power(n - 1) + 1

def simulate(x):
    if x in first[3:5] and not os.path.exists("mended"):
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
        with open("pids", "a") as file:
            file.write(f"{os.getpid()}\\n{child.pid}\\n")
        child.wait()
    with open("calls", "a") as file:
        file.write(f"{x}\\n")
    return double(x)

try:
    result = mh.minimize(
        simulate, mh.Real(0, 1), "random", budget=200, seed=0, workers=3, journal="run.db",
        resume=True,
    )
except mh.Interrupted as error:
    print(error.result.evaluations, error.result.stop_reason)
    raise
print(result.evaluations, result.stop_reason)
"""


@pytest.mark.parametrize(
    ("name", "statuses"), [("SIGINT", (1, -2)), ("SIGTERM", (143,)), ("SIGKILL", (-9,))]
)
def test_a_signal_keeps_what_has_finished_and_leaves_no_process(name, statuses, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = {"args": [sys.executable, "program.py"], "cwd": tmp_path, "text": True}
    journal = tmp_path / "run.db"
    with subprocess.Popen(
        **command,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until(lambda: len(notes(tmp_path / "pids")) == 4)
        # Two of the first ten hang, and the other eight finish around them.
        wait_until(lambda: mh.read_journal(journal).result.evaluations == 8)
        process.send_signal(getattr(signal, name))
        printed = process.stdout.read()
    assert process.returncode in statuses
    assert printed == ("" if name == "SIGKILL" else "8 interrupted\n")
    wait_until(lambda: all(map(gone, notes(tmp_path / "pids"))))

    (tmp_path / "mended").touch()
    assert subprocess.check_output(**command) == "200 budget\n"
    assert len(set(notes(tmp_path / "calls"))) == len(notes(tmp_path / "calls")) - 1 == 200


def fill_the_disk(journal, report):
    import resource

    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
    try:
        mh.minimize(np.sum, BOX, budget=500, seed=0, journal=journal)
    except mh.EvaluationError as error:
        report.write_text(f"{error.result.evaluations} {error}")


def test_a_full_disk_gives_a_clear_error_with_the_result_and_can_be_resumed(tmp_path):
    journal = tmp_path / "run.db"
    forked(fill_the_disk, journal, tmp_path / "report").join()
    attached, message = (tmp_path / "report").read_text().split(" ", 1)
    assert "cannot write the journal" in message
    assert "free some space, and resume" in message
    assert 0 < int(attached) - 1 <= mh.read_journal(journal).result.evaluations < 500
    resumed = mh.minimize(np.sum, BOX, budget=500, journal=journal, resume=True)
    assert facts(resumed) == facts(mh.minimize(np.sum, BOX, budget=500, seed=0))
