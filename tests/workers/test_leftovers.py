"""A program that is stopped, or whose disk fails it, leaves nothing harmful behind."""

import os
import signal
import subprocess
import sys
import textwrap
from contextlib import contextmanager, suppress

import psutil
import pytest

from simulations import PATIENCE, gone, notes, wait_until

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


@contextmanager
def started(script, folder):
    process = subprocess.Popen([sys.executable, "-c", textwrap.dedent(script)], cwd=folder)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_training_workers_end_with_their_program_busy_or_idle(number, tmp_path):
    script = """
        import time
        from metaheur_problems.ensemble.training import run_jobs
        def job():
            with open("log", "a") as file:
                print("begun", file=file)
            time.sleep(600)
        run_jobs([job, int], 2, False)
    """
    with started(script, tmp_path) as process:
        wait_until(lambda: notes(tmp_path / "log"))
        children = psutil.Process(process.pid).children(recursive=True)
        assert len(children) >= 2
        process.send_signal(number)
        try:
            wait_until(lambda: all(gone(each.pid) for each in children))
        finally:
            for each in children:
                with suppress(psutil.Error):
                    each.kill()


def test_sigterm_removes_a_draft_and_keeps_the_old_file(tmp_path):
    script = """
        import time
        from metaheur.files import replacing
        with replacing("out.csv") as draft:
            draft.write_text("half")
            time.sleep(600)
    """
    (tmp_path / "out.csv").write_text("old")
    with started(script, tmp_path) as process:
        wait_until(lambda: list(tmp_path.glob(".*/out.csv")))
        process.terminate()
        assert process.wait(PATIENCE) == 143
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out.csv", "old")]


def compiled(folder, room=None):
    """What a new process gets from the kernel, and whether that came from the cache."""
    script = "import kernels; print(kernels.add(1), len(kernels.add.stats.cache_hits))"
    if room is not None:  # A larger file then fails to be written, as on a full disk.
        script = f"import resource as r; r.setrlimit(r.RLIMIT_FSIZE, ({room}, {room})); {script}"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    output = subprocess.check_output([sys.executable, "-Bc", script], cwd=folder, env=environment)
    return tuple(map(int, output.split()))


def write_kernel(folder, amount):
    source = "from metaheur_problems.compiling import kernel\n"
    (folder / "kernels.py").write_text(f"{source}@kernel()\ndef add(x): return x + {amount}\n")


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_of_kernels_is_written_anew(suffix, tmp_path):
    write_kernel(tmp_path, 1)
    assert compiled(tmp_path) == (2, 0)
    (damaged,) = tmp_path.rglob(f"*.{suffix}")
    damaged.write_bytes(b"")
    assert compiled(tmp_path) == (2, 0)
    assert compiled(tmp_path) == (2, 1)


def test_a_failed_write_of_a_kernel_is_not_fatal_and_revives_no_older_code(tmp_path):
    write_kernel(tmp_path, 1)
    assert compiled(tmp_path, room=0) == compiled(tmp_path) == (2, 0)
    index, code = (next(tmp_path.rglob(f"*.{each}")).stat().st_size for each in ("nbi", "nbc"))
    write_kernel(tmp_path, 10)
    assert compiled(tmp_path, room=(index + code) // 2) == compiled(tmp_path) == (11, 0)
