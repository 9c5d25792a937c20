import json
import subprocess
import sys

import pytest

GOOD = """
import metaheur as mh

class Cuckoo:
    def search(self, task, rng):
        while True:
            yield task.start(5, rng)

class Hello:
    '''Greet.'''
    def configure(self, parser): pass
    def run(self, arguments): return print("hello") or 0

class Log:
    def __init__(self, run): self.run = run
    def update(self): print("update", self.run.evaluations)
    def close(self): print("close", self.run.result.stop_reason)

@mh.hookimpl
def metaheur_optimizers():
    return {"hooked": Cuckoo}

@mh.hookimpl
def metaheur_commands():
    return {"hello": Hello}

@mh.hookimpl
def metaheur_observer(run):
    return Log(run)
"""


@pytest.fixture
def install(tmp_path):
    def install(name, entry_points, source=""):
        folder = tmp_path / f"{name}-1.0.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (folder / "entry_points.txt").write_text(entry_points)
        (tmp_path / f"{name}.py").write_text(source)

    return install


@pytest.fixture
def python(tmp_path):
    def python(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return python


def test_an_entry_point_is_listed_without_import_and_loaded_on_use(install, python):
    install("birds", "[metaheur.optimizers]\ncuckoo = birds:Cuckoo", GOOD + "print('imported')")
    listed = json.loads(python("-m", "metaheur", "list", "--json").stdout)
    assert {"name": "cuckoo", "package": "birds", "error": None} in listed["optimizers"]
    ran = python("-m", "metaheur", "run", "tsp", "--optimizer", "cuckoo", "--budget", "12")
    assert ran.stdout.startswith("imported")
    assert "12 evaluations" in ran.stdout


def test_a_module_offers_names_and_commands_and_observes_only_outer_runs(install, python):
    install("birds", "[metaheur]\nbirds = birds", GOOD)
    assert python("-m", "metaheur", "hello").stdout == "hello\n"
    program = (
        "import metaheur as mh; inner = lambda x: mh.optimize('onemax', budget=3).value * x;"
        "mh.minimize(inner, mh.Real(0, 1), 'hooked', budget=7, vectorized=True)"
    )
    assert python("-c", program).stdout == "update 5\nupdate 7\nclose budget\n"


HOOK = "import metaheur as mh\n@mh.hookimpl\ndef "


@pytest.mark.parametrize(
    ("entry_points", "source"),
    [
        ("[metaheur]\nx = aaa", "raise RuntimeError('no licence')"),
        ("[metaheur]\nx = aaa", "raise SystemExit(3)"),
        ("[metaheur]\nx = aaa", HOOK + "metaheur_optimizers(): 1 / 0"),
        ("[metaheur]\nx = aaa", HOOK + "metaheur_optimizers(wrong): pass"),
        ("[metaheur]\nx = aaa", HOOK + "metaheur_optimisers(): pass"),
        ("[metaheur]\nx = aaa", HOOK + "metaheur_commands(): return {'x': 'aaa:gone'}"),
        ("[metaheur]\nx = aaa", HOOK + "metaheur_observer(): 1 / 0"),
        ("[metaheur]\nx = aaa", HOOK + "metaheur_observer(): return object()"),
        ("[metaheur.optimizers]\nno equals sign", ""),
    ],
)
def test_a_broken_plugin_is_named_and_the_rest_work(install, python, entry_points, source):
    install("aaa", entry_points, source)
    ran = python("-m", "metaheur", "run", "onemax", "--budget", "20")
    assert (ran.returncode, "20 evaluations" in ran.stdout) == (0, True)
    assert "'aaa" in ran.stderr
    assert "Traceback" not in ran.stderr


def test_an_unrelated_packages_malformed_entry_points_are_ignored(install, python):
    install("other", "[console_scripts]\nno equals sign")
    listed = python("-m", "metaheur", "list", "--check")
    assert (listed.returncode, listed.stderr, "egbso" in listed.stdout) == (0, "", True)


def test_a_name_that_does_not_load_is_reported_on_use_and_by_check(install, python):
    install("birds", "[metaheur.optimizers]\ncuckoo = birds:Cuckoo", "import feathers")
    expected = "'cuckoo' from 'birds' does not load: ModuleNotFoundError"
    assert expected in python("-m", "metaheur", "run", "tsp", "--optimizer", "cuckoo").stderr
    checked = python("-m", "metaheur", "list", "--check")
    assert (checked.returncode, expected in checked.stdout) == (1, True)


def test_two_claims_to_one_name_are_an_error_naming_both(install, python):
    install("rival", "[metaheur.optimizers]\nauto = rival:Cuckoo", GOOD)
    assert "'metaheur' and 'rival'" in python("-m", "metaheur", "run", "tsp").stderr
    assert (
        python("-m", "metaheur", "run", "tsp", "--optimizer", "bso", "--budget", "9").returncode
        == 0
    )


def test_a_package_offers_a_family_of_names_and_adapts_another_librarys_class(install, python):
    entries = "[metaheur.optimizers]\nbird:* = birds:make\n"
    entries += "[metaheur.adapters]\nnumbers.Number = birds:make"
    install("birds", entries, GOOD + "def make(given, n=0): return print(given, n) or Cuckoo()")
    program = (
        "import fractions, metaheur as mh; mh.optimizer('bird:owl', n=2);"
        "print(mh.optimize('tsp', fractions.Fraction(1, 2), budget=3).evaluations)"
    )
    assert python("-c", program).stdout == "owl 2\n1/2 0\n3\n"
