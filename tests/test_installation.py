"""What an installed copy does without an extra, or without a folder to write to."""

import os
import subprocess
import sys
import tomllib

from folders import ROOT
from metaheur import checks
from metaheur.cli import main

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
KERNEL = """
from metaheur_problems.compiling import kernel

@kernel()
def double(x):
    return 2 * x

print(double(21), sum(double.stats.cache_hits.values()))
"""


def test_a_missing_extras_command_installs_what_the_extra_does():
    declared = PROJECT["project"]["optional-dependencies"]
    for extra in ("dask", "ioh", "testing"):
        (library,) = declared[extra]
        assert checks.missing_extra("it", extra).endswith(f'python -m pip install "{library}"')


def test_without_dask_an_address_gives_the_install_command(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(["run", "sphere", "--workers", "inproc://nowhere"]) == 2
    assert 'pip install "distributed>=' in " ".join(capsys.readouterr().err.split())


def run_unable_to_cache_beside_the_source(folder, home):
    """A kernel's answer and its cache hits. A file in a folder's place stops even root."""
    (folder / "__pycache__").touch()
    if not (script := folder / "script.py").exists():
        script.write_text(KERNEL)
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA_", "XDG_"))}
    command = [sys.executable, "-W", "error", str(script)]
    return subprocess.check_output(command, env=environment | {"HOME": str(home)}).split()


def test_a_kernel_in_a_read_only_folder_is_compiled_once_and_kept_at_home(tmp_path):
    runs = [run_unable_to_cache_beside_the_source(tmp_path, tmp_path / "home") for _ in range(2)]
    assert runs == [[b"42", b"0"], [b"42", b"1"]]


def test_a_kernel_runs_where_nothing_is_writable(tmp_path):
    (tmp_path / "home").touch()
    assert run_unable_to_cache_beside_the_source(tmp_path, tmp_path / "home") == [b"42", b"0"]
