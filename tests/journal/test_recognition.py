"""A journal notices each way in which an objective can change, and no change that is none."""

import os
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest

import metaheur as mh
from simulations import BOX, sphere

HEAD = "import dataclasses, functools, types\n"
SCRIPTS = {
    "constructor": "class B:\n def __init__(s, x): s.y = x[0] - @\nf = lambda x: B(x).y",
    "default": "class B:\n def __init__(s, k=@): s.k = k\nf = lambda x: B().k",
    "dataclass": "B = dataclasses.make_dataclass('B', [('k', int, @)], slots=True, "
    "namespace={'__module__': '__main__'})\nf = lambda x: B().k",
    "added keyword": "g = lambda x, k=1: k\nf = functools.partial(g, **{'k': 3} if @ > 1 else {})",
    "attribute": "P = types.SimpleNamespace(**{f'k{@}': 1})\nf = lambda x: +hasattr(P, 'k1')",
    "decorator": "class D:\n def __init__(s, g, k): s.k = k; functools.update_wrapper(s, g)\n"
    " def __call__(s, x): return s.__wrapped__(x) * s.k\nf = D(lambda x: x[0], @)",
    "large dict": "P = {str(i): @ for i in range(300)}\ndef f(x): P['0'] = x[0]; return P['9']",
    "module as a value": "import knobs\ng = lambda c: c.K\nf = lambda x: g(knobs)",
    "late submodule": "def f(x):\n from rig import model\n return model.K",
    "file": "import knobs, pathlib; KNOBS = pathlib.Path(knobs.__file__)\n"
    "f = lambda x: x[0] + len(KNOBS.read_text().split('3'))",
    "environment": "import os; os.environ['KNOB'] = '@'\nf = lambda x: int(os.environ['KNOB'])",
    "cached loader": "load = functools.cache(lambda k=@: k)\nf = lambda x: x[0] * load()",
    "scale at a best of 0": "K = @\nf = lambda x: K * max(x[0], 0)",
    "helper, far away": "def g(x): return x[0] if x[0] < 4.99 else @\nf = lambda x: g(x)",
    "late chain": "def f(x):\n import chain\n return chain.K",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a script as a new process would. `@` stands for a number in it and its modules."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("KNOB", "")
    (tmp_path / "rig").mkdir()
    (tmp_path / "rig/__init__.py").touch()
    (tmp_path / "chain.py").write_text("from knobs import K")

    def run(script, number, **options):
        for name in ("knobs.py", "rig/model.py"):
            (tmp_path / name).write_text(f"K = {number}")
        namespace = {"__name__": "__main__"}
        try:
            exec(HEAD + script.replace("@", str(number)), namespace)
            options = {
                "budget": 5,
                "seed": 0,
                "journal": tmp_path / "run.db",
                "resume": True,
                **options,
            }
            return mh.minimize(namespace["f"], BOX, **options)
        finally:
            for name in ("knobs", "chain", "rig", "rig.model"):
                sys.modules.pop(name, None)

    return run


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_change_is_noticed_wherever_it_lies(run, name):
    run(SCRIPTS[name], 1)
    assert run(SCRIPTS[name], 1, budget=8).evaluations == 8
    with pytest.raises(mh.JournalError, match=r"(code|objective) has changed"):
        run(SCRIPTS[name], 3, budget=9)


def test_a_value_that_decides_no_score_is_ignored_and_the_others_are_still_checked(run):
    script = "T0, T01 = @, {}\nf = lambda x: x[0] + 0 * T0 + T01"
    run(script.format(5), 1)
    assert run(script.format(5), 2, budget=7).evaluations == 7
    with pytest.raises(mh.JournalError, match=r"evaluation . scored .*, and now scores"):
        run(script.format(6), 3, trust=["T0"], budget=7)


def test_another_number_of_constraints_is_another_problem_whatever_is_trusted(run):
    run("f = sum", 1)
    with pytest.raises(mh.JournalError, match="constraints was 0, and is 1"):
        run("f = sum", 1, trust="all", constraints=sphere)
    assert run("f = sum", 1, budget=6).evaluations == 6


def test_a_replacement_worker_does_not_bring_in_edited_code(run, tmp_path):
    edit = f"open({str(tmp_path / 'knobs.py')!r}, 'w').write('K = 2')"
    script = f"import knobs, os\ndef f(x): knobs.K; {edit}; os._exit(1)"
    with pytest.raises(mh.EvaluationError, match=r"knobs.py has been edited"):
        run(script, 1, workers=1, on_error="skip")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_the_objective_swallows_still_ends_the_run_unscored(number, tmp_path):
    calls = []

    def careless(x):
        calls.append(x)
        try:
            if len(calls) == 3:
                signal.raise_signal(number)
                time.sleep(5)
        except BaseException:
            return 1e9
        return 0

    with pytest.raises(mh.Interrupted):
        mh.minimize(careless, BOX, budget=9, journal=tmp_path / "run.db")
    assert mh.read_journal(tmp_path / "run.db").frame()["value"].tolist() == [0, 0]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_sigterm_ends_the_programs_that_an_objective_in_this_process_has_started():
    started = []

    def solver(x):
        started.append(os.posix_spawnp("sleep", ["sleep", "60"], os.environ))
        signal.raise_signal(signal.SIGTERM)

    with pytest.raises(mh.Terminated):
        mh.minimize(solver, BOX, budget=9, on_error="skip")
    assert os.waitstatus_to_exitcode(os.waitpid(started[0], 0)[1]) == -signal.SIGKILL


def test_an_attribute_that_python_adds_is_no_change(run):
    script = "P = types.SimpleNamespace(k=0)\nif @ > 1: P.__signature__ = 1\nf = lambda x: P.k"
    run(script, 1)
    assert run(script, 2, budget=7).evaluations == 7


def test_a_hashable_attrs_class_is_recognised_in_another_process(journal):
    script = (
        "import attrs, metaheur as mh\n@attrs.frozen\nclass Rig: k: int = 1\n"
        "mh.minimize(lambda x: Rig().k, mh.Real(0, 1), budget=3, "
        f"journal={str(journal)!r}, resume=True)"
    )
    for salt in "12":
        subprocess.run(
            [sys.executable, "-c", script], check=True, env=os.environ | {"PYTHONHASHSEED": salt}
        )
    assert mh.read_journal(journal).result.evaluations == 3


@pytest.mark.parametrize("shift", [0, 100])
def test_noise_is_told_from_change(shift, tmp_path):
    noise, refused = np.random.default_rng(0), 0
    for trial in range(30):
        offset = [0]
        run = partial(
            mh.minimize,
            lambda x: sphere(x) / 50 + offset[0] + noise.normal(),  # noqa: B023
            BOX,
            "random",
            journal=tmp_path / f"{trial}.db",
            resume=True,
        )
        run(budget=300, seed=trial)
        offset[0] = shift
        try:
            run(budget=301)
        except mh.JournalError:
            refused += 1
    assert refused == (30 if shift else 0)


def test_a_flaky_check_is_tried_again_and_a_lasting_failure_is_refused(journal):
    failures = []

    def flaky(x):
        if failures and failures.pop():
            raise OSError("the licence server is down")
        return sphere(x)

    run = partial(mh.minimize, flaky, BOX, journal=journal, resume=True)
    run(budget=5)
    failures += [True] * 2
    assert run(budget=6).evaluations == 6
    failures += [True] * 3
    with pytest.raises(mh.JournalError, match="now fails: OSError: the licence"):
        run(budget=7)


@pytest.mark.parametrize("repeats", [[12, 12, 9], [np.nan, 12.3456, 9.8765], [12.5, np.nan, 9.5]])
def test_noise_is_no_change_when_it_is_coarse_or_has_gaps(repeats, journal):
    values = iter([7, *repeats, 10, 10, 10, 10])
    run = partial(mh.minimize, lambda _: next(values), BOX, journal=journal, resume=True)
    run(budget=1)
    assert run(budget=2).evaluations == 2
