"""Objectives and runs for the tests of long runs. Worker processes import this, so it is light."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil

import metaheur as mh

BOX = mh.Real(-5, 5, size=3)
PATIENCE = 120  # Seconds. Only a test that is failing waits so long.


def sphere(x):
    return np.square(x).sum(axis=-1)


def pair(x):
    return np.stack([sphere(x), sphere(x - 1)], axis=-1)


def facts(result):
    """All of a result that does not depend on the clock."""
    front = result.front and (repr(result.front.x), result.front.values.tolist())
    x = result.x.tolist() if isinstance(result.x, np.ndarray) else repr(result.x)
    counts = result.evaluations, result.failures, result.stop_reason, result.seed
    return x, np.ravel(result.value).tolist(), counts, result.history, front


def note(path, text):
    """Append a line, in a way that any number of processes can, and that outlives a kill.

    A kill can cut a write where it crosses a page, so each note marks its own start.
    """
    with Path(path).open("a") as file:
        file.write(f"\0{text}\n")


def notes(path):
    """The lines that were written whole."""
    lines = Path(path).read_text().split("\n")[:-1] if Path(path).exists() else []
    return [line.rpartition("\0")[2] for line in lines]


def first_to(path):
    """True for only one call, in whichever process."""
    try:
        Path(path).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def forked(function, *arguments, **options):
    """Call a function in a process that can be killed, without importing everything again."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        [
            "metaheur.engine.resuming",
            "metaheur_plugins.adapters.pymoo_names",
            "metaheur_plugins.adapters.deap_schemes",
        ]
    )
    process = context.Process(target=function, args=arguments, kwargs=options)
    process.start()
    return process


def logged(x):
    """Notes each call, and stalls once there have been so many, so that a kill is never late."""
    log = os.environ["CALLS"]
    if len(notes(log)) >= int(os.environ["STALL_AT"]):
        time.sleep(PATIENCE)
    note(log, np.asarray(x).tolist())
    return pair(x)[: int(os.environ["OBJECTIVES"])]


def run_logged(environment, encoding, optimizer, **options):
    os.environ.update(environment)
    objectives = int(os.environ["OBJECTIVES"])
    return mh.minimize(logged, encoding, optimizer, objectives=objectives, **options)


def rough(x, seed):
    """Noisy, uneven in its time, and unable to cope with part of the box."""
    if np.any(x[..., 0] > 3):
        raise ArithmeticError("diverged")
    time.sleep(np.max(seed) % 3 * 0.001)
    return sphere(x) + seed % 1000 / 1000


class Large:
    """Notes each process that loads it."""

    def __init__(self, log):
        self.log, self.table = log, np.ones(100_000)

    def __setstate__(self, state):
        vars(self).update(state)
        note(self.log, os.getpid())

    def __call__(self, x):
        return sphere(x)


class OddError(Exception):
    def __init__(self, code, detail):
        super().__init__(f"code {code}: {detail}")


def hanging(log, x):
    if x == 7:
        sleep = [sys.executable, "-S", "-c", f"import time; time.sleep({PATIENCE})"]
        children = [subprocess.Popen(sleep, start_new_session=own) for own in (False, True)]
        for pid in (os.getpid(), *(child.pid for child in children)):
            note(log, pid)
        time.sleep(PATIENCE)
    return x


def deadly(folder, x):
    """Candidate 2 kills its worker once, and candidate 7 always does."""
    rows = np.ravel(x).tolist()
    if 7 in rows or (2 in rows and first_to(folder / "once")):
        os.kill(os.getpid(), signal.SIGKILL)
    return x
