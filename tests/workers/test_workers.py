import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import metaheur as mh
from metaheur.cli import main
from metaheur.workers import local
from simulations import (
    BOX,
    PATIENCE,
    Large,
    OddError,
    deadly,
    facts,
    first_to,
    gone,
    hanging,
    note,
    notes,
    rough,
    sphere,
    wait_until,
)
from strategies import Counted

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
EVERY = {"encoding": mh.Integer(0, 7), "optimizer": "exhaustive", "budget": 8, "seed": 0}


@pytest.fixture(scope="module")
def client():
    import dask
    from distributed import Client, LocalCluster

    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=50,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def executor():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        yield executor


@pytest.fixture
def threads():
    with ThreadPoolExecutor(3) as threads:
        yield threads


@pytest.fixture
def workers(request):
    return 2 if request.param == "processes" else request.getfixturevalue(request.param)


def on(*kinds):
    return pytest.mark.parametrize("workers", kinds, indirect=True)


everywhere = on("processes", "threads", "executor", "client")


@everywhere
@pytest.mark.parametrize(
    "options",
    [{"target": 1.5, "budget": 999}, {"vectorized": True, "patience": 40, "budget": 120}],
    ids=["plain", "vectorized"],
)
def test_the_result_is_the_same_for_any_workers(workers, options, tmp_path):
    options = options | {"noisy": True, "seed": 1, "on_error": "skip", "batch": 1}
    run = partial(mh.minimize, lambda x, s: rough(x, s), BOX, "ga", **options)
    alone, journal = run(), tmp_path / "run.db"
    assert alone.failures > 0
    shared = run(workers=workers, journal=journal)
    assert (facts(shared), shared.first_error) == (facts(alone), alone.first_error)
    assert facts(mh.read_journal(journal).result) == facts(alone)
    assert facts(run(journal=journal, resume=True)) == facts(alone)


def test_each_evaluation_of_a_noisy_objective_gets_its_own_seed():
    def seeds(seed, **options):
        seen = []

        def objective(x, seeds):
            seen.extend(np.ravel(seeds).tolist())
            return x

        mh.minimize(objective, mh.Binary(), "random", noisy=True, budget=50, seed=seed, **options)
        return seen

    assert seeds(0) == seeds(0, vectorized=True)
    assert len({*seeds(0), *seeds(1)}) == 100


@on("processes", "executor", "client")
def test_a_large_problem_is_loaded_once_by_each_worker(workers, tmp_path):
    mh.minimize(Large(tmp_path / "loads"), BOX, "ga", budget=60, workers=workers)
    loads = notes(tmp_path / "loads")
    assert 1 <= len(loads) == len(set(loads)) <= 2
    assert str(os.getpid()) not in loads


@everywhere
def test_workers_really_run_at_once(workers, tmp_path):
    def meet(x):
        note(tmp_path / "here", x)
        wait_until(lambda: len(notes(tmp_path / "here")) == 2)
        return x

    assert mh.maximize(meet, **EVERY | {"budget": 2}, workers=workers).value == 1


SPAWNING = """
import multiprocessing
import metaheur as mh

def objective(x):
    return 2 * x

def run():
    print(mh.maximize(objective, mh.Integer(0, 3), "exhaustive", budget=4, workers=1).value)

if __name__ == "__main__":
    multiprocessing.get_context("spawn").Process(target=run).start()
"""


def test_a_scripts_function_reaches_workers_from_a_spawned_process(tmp_path):
    (tmp_path / "program.py").write_text(SPAWNING)
    assert subprocess.check_output([sys.executable, tmp_path / "program.py"]).strip() == b"6.0"


def test_inner_thread_pools_are_capped_and_restored(threads, monkeypatch):
    def most(x):
        return max(each["num_threads"] for each in threadpool_info())

    monkeypatch.setattr(local, "cores", lambda: 2)
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    with threadpool_limits(2):
        assert mh.maximize(most, **EVERY, workers=2).value == 1
        assert mh.maximize(most, **EVERY, workers=threads).value == 1
        assert most(0) == 2


@pytest.mark.parametrize(
    "optimizer", ["ga", "bso", "egbso", "random", "pymoo:ga", "pymoo:pso", "deap:mu-plus-lambda"]
)
def test_default_populations_make_whole_batches(optimizer):
    objective = Counted(sphere)
    mh.minimize(objective, BOX, optimizer, vectorized=True, budget=1280, batch=128, seed=0)
    assert [len(batch) for batch in objective.seen] == [128] * 10


def test_idle_workers_are_pointed_out_once_and_the_fix_works():
    with ThreadPoolExecutor(40) as many:
        with pytest.warns(mh.IdleWorkersWarning, match="batch=40") as caught:
            mh.minimize(sphere, BOX, "pso", budget=200, workers=many)
        assert len(caught) == 1
        mh.minimize(sphere, BOX, "pso", budget=200, workers=many, batch=40)
        notes = mh.minimize(sphere, BOX, budget=200, workers=many).notes
    assert any("in the order that they arrived" in each for each in notes)


@pytest.mark.parametrize("error", [KeyError("mesh"), OddError(3, "mesh")])
def test_a_workers_error_ends_the_run_with_its_traceback_and_all_that_finished(error, tmp_path):
    kind = type(error)

    def simulate(x):
        if x == 3:
            raise KeyError("mesh") if kind is KeyError else OddError(3, "mesh")
        note(tmp_path / "finished", x)
        return x

    with pytest.raises(mh.EvaluationError, match=f"{kind.__name__}.*mesh") as caught:
        mh.maximize(simulate, **EVERY, workers=2)
    assert caught.value.__cause__.__notes__[0] == "The candidate was 3"
    assert "in simulate" in caught.value.__cause__.__notes__[1]
    assert caught.value.result.evaluations == len(notes(tmp_path / "finished")) >= 3


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize(("on_error", "best"), [("skip", 5), (1, 5), (3, 6)])
def test_a_candidate_is_retried_and_then_skipped_with_no_penalty(on_error, best, vectorized):
    tries = []

    def flaky(x):
        tries.extend(rows := np.ravel(x).tolist())
        if 7 in rows or (6 in rows and tries.count(6) <= 3):
            raise OSError("no licence")
        return x

    result = mh.maximize(flaky, **EVERY, on_error=on_error, vectorized=vectorized)
    assert (result.value, result.evaluations, result.failures) == (best, 8, 7 - best)
    assert tries.count(7) == vectorized + 1 + (0 if on_error == "skip" else on_error)
    assert result.first_error.endswith("OSError: no licence")


@pytest.mark.parametrize("skipped", [3, 30])
def test_skipped_candidates_may_come_before_the_number_of_constraints_is_known(skipped, tmp_path):
    calls = []

    def late(x):
        calls.append(x)
        return sphere(x) / (1 if len(calls) > skipped else None)

    options = {"constraints": lambda x: [1 - x[0], 1 - x[1]], "on_error": "skip", "budget": 300}
    run = partial(mh.minimize, late, BOX, "ga", seed=0, journal=tmp_path / "run.db", **options)
    result = run()
    assert (result.feasible, result.failures, result.evaluations) == (True, skipped, 300)
    assert facts(run(resume=True)) == facts(result)


def test_a_run_in_which_everything_fails_stops_early_with_the_first_traceback():
    def broken(x):
        return x.sun()

    with pytest.raises(mh.EvaluationError, match=r"(?s)failed.*in broken.*sun") as caught:
        mh.minimize(broken, BOX, "ga", budget=2000, on_error="skip")
    assert 50 <= caught.value.result.evaluations < 100
    with pytest.raises(mh.EvaluationError, match="each gave a NaN") as caught:
        mh.minimize(lambda x: np.nan, BOX, "ga", budget=10**6)
    assert caught.value.result.evaluations < 1200


@posix
@everywhere
def test_a_timeout_ends_the_evaluation_and_its_children(workers, tmp_path):
    objective = partial(hanging, tmp_path / "pids")
    result = mh.maximize(objective, **EVERY, workers=workers, timeout=2, on_error="skip")
    assert (result.value, result.failures) == (6, 1)
    assert "longer than the timeout of 2 seconds" in result.first_error
    assert len(notes(tmp_path / "pids")) == 3
    wait_until(lambda: all(map(gone, notes(tmp_path / "pids"))))


def test_a_timeout_needs_no_workers_and_is_an_error_like_any_other():
    with pytest.raises(mh.EvaluationError, match="timeout") as caught:
        mh.maximize(lambda x: time.sleep(PATIENCE), **EVERY, timeout=0.05)
    assert isinstance(caught.value.__cause__, TimeoutError)


@posix
@pytest.mark.parametrize(
    ("workers", "vectorized"),
    [("processes", False), ("processes", True), ("client", False)],
    indirect=["workers"],
)
def test_only_a_candidate_that_kills_a_worker_again_fails(workers, vectorized, tmp_path):
    options = {"workers": workers, "vectorized": vectorized, "on_error": "skip"}
    result = mh.maximize(partial(deadly, tmp_path), **EVERY, **options)
    assert (result.value, result.evaluations, result.failures) == (6, 8, 1)
    assert "process died" in result.first_error


@posix
@on("processes", "client")
def test_a_worker_that_is_killed_in_mid_run_changes_nothing(workers, tmp_path):
    def objective(x):
        note(tmp_path / "calls", x)
        if len(notes(tmp_path / "calls")) > 25 and first_to(tmp_path / "killed"):
            os.kill(os.getpid(), signal.SIGKILL)
        return sphere(x)

    result = mh.minimize(objective, BOX, "ga", budget=80, seed=0, workers=workers, batch=1)
    assert (tmp_path / "killed").exists()
    assert facts(result) == facts(mh.minimize(sphere, BOX, "ga", budget=80, seed=0))


@posix
def test_an_executor_that_breaks_is_not_blamed_on_a_candidate(tmp_path):
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor,
        pytest.raises(mh.EvaluationError, match="cannot replace it") as caught,
    ):
        mh.maximize(partial(deadly, tmp_path), **EVERY, workers=executor, on_error="skip")
    assert caught.value.result.failures == 0


def test_a_time_limit_lets_evaluations_under_way_finish(threads):
    objective = Counted(lambda x: time.sleep(0.05 + x[0] % 0.05) or 0)
    result = mh.minimize(objective, BOX, "ga", time_limit=0.02, workers=threads)
    threads.shutdown()
    assert (result.stop_reason, result.evaluations) == ("time_limit", len(objective.values))
    assert 1 <= result.evaluations <= 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "workers.* must be from 1"),
        ({"workers": "many"}, "number of processes"),
        ({"workers": 2, "constraints": threading.Lock().acquire}, "cannot be sent.*threads"),
        ({"on_error": "skp"}, "did you mean 'skip'"),
        ({"on_error": -1}, "on_error"),
        ({"timeout": 0}, "timeout must be"),
        ({"batch": 0}, "batch must be"),
        ({"resume": True}, "needs the journal"),
        ({"journal": "no/such/folder/run.db"}, "folder must exist"),
        ({"trust": "yes"}, "choose from code, all"),
    ],
)
def test_a_bad_keyword_is_refused_before_any_evaluation(options, message):
    objective = Counted()
    with pytest.raises((ValueError, TypeError), match=message):
        mh.minimize(objective, BOX, budget=5, **options)
    assert not objective.values


def test_the_command_line_takes_processes_threads_or_a_schedulers_address(client, capsys):
    printed = []
    for where in ("", "--workers 2", "--threads 2", f"--workers {client.scheduler.address}"):
        assert main(f"run tsp --budget 99 --seed 0 --batch 8 --json {where}".split()) == 0
        printed.append(json.loads(capsys.readouterr().out) | {"seconds": 0})
    assert printed == printed[:1] * 4
