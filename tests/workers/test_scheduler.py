"""The scheduler that runs, studies and training share, and plain functions on its workers."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

import numpy as np
import pytest

import metaheur as mh
from metaheur.workers.calls import call_all
from metaheur.workers.choice import open_pool
from metaheur.workers.scheduler import as_completed
from simulations import PATIENCE, Large, first_to, gone, note, notes, wait_until

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def test_a_slow_job_holds_up_no_other_worker():
    others_done = threading.Event()

    def objective(x):
        return others_done.wait(PATIENCE) * 1.0 if x == 0 else x

    jobs = (mh.Context(0, np.array([[n]]), first=n) for n in range(10))
    problem, order = mh.problem(objective, encoding=mh.Integer(0, 9)), []
    with ThreadPoolExecutor(2) as threads, closing(open_pool(problem, threads)) as pool:
        for job, _ in as_completed(pool, jobs):
            order.append(job.first)
            if len(order) == 9:
                others_done.set()
    assert order == [*range(1, 10), 0]


@pytest.mark.parametrize("processes", [1, 2])
def test_results_come_in_order_and_each_is_counted(processes):
    counted = []
    functions = [partial(pow, n, 2) for n in range(7)]
    assert call_all(functions, processes, lambda: counted.append(1)) == [n * n for n in range(7)]
    assert len(counted) == 7
    assert call_all([], processes) == []


def test_shared_data_reaches_each_process_once_and_the_processes_serve_the_next_call(tmp_path):
    def meet(folder, table):
        note(folder / "here", os.getpid())
        wait_until(lambda: len(set(notes(folder / "here"))) == 2)
        return os.getpid()

    used = []
    for folder in (tmp_path / "first", tmp_path / "second"):
        folder.mkdir()
        table = Large(folder / "loads")
        used.append(set(call_all([partial(meet, folder, table) for _ in range(8)], 2)))
        assert sorted(map(int, notes(folder / "loads"))) == sorted(used[-1])
    assert used[0] == used[1]


def test_kept_processes_never_have_an_old_environment(monkeypatch):
    for value in ("old", "new"):
        monkeypatch.setenv("SETTING", value)
        assert call_all([partial(os.getenv, "SETTING")], 2) == [value]


@posix
def test_a_dead_process_is_replaced_and_an_error_comes_back_with_its_traceback(tmp_path):
    def deadly():
        if first_to(tmp_path / "once"):
            os._exit(1)
        return os.getpid()

    (pid,) = call_all([deadly], 2)
    os.kill(pid, signal.SIGKILL)
    with pytest.raises(KeyError, match="mesh") as caught:
        call_all([lambda: {}["mesh"]], 2)
    assert "in <lambda>" in caught.value.__notes__[0]


@posix
def test_kept_processes_end_with_their_program_although_it_has_forked(tmp_path):
    script = """
        import os, signal, time
        from metaheur.workers.calls import call_all
        (worker,) = call_all([os.getpid], 2)
        if (child := os.fork()) == 0:
            time.sleep(600)
        print(worker, child, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    """
    command = [sys.executable, "-c", textwrap.dedent(script)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as program:
        worker, child = map(int, program.stdout.readline().split())
    try:
        wait_until(lambda: gone(worker))
    finally:
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)
