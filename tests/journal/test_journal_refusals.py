"""A journal that is another run's, stale or damaged is refused, and left as it was."""

import sys
from functools import partial
from zlib import crc32

import numpy as np
import pandas as pd
import pytest

import metaheur as mh
from simulations import BOX, facts, sphere
from strategies import sql

LATER = b"metaheur journal" + (3).to_bytes(12, "little")


def fit(data, x):
    return sphere(x - np.mean(np.asarray(data)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"resume": False}, "exists, with 20 evaluations.*resume=True"),
        ({"seed": 1}, "seed was 0, and is 1"),
        ({"batch": 4}, "batch was 1, and is 4"),
        ({"optimizer": "bso"}, "optimizer was GA, and is BSO"),
        ({"optimizer": mh.optimizer("ga", population=5)}, "population was None, and is 5"),
        ({"encoding": mh.Real(-5, 5, size=4)}, r"encoding was Real.*size=3.* is Real.*size=4"),
        ({"objectives": 2}, "directions was"),
        ({"start": [0, 0, 0]}, "start differs"),
        ({"budget": 19}, "past the budget of 19"),
        ({"objective": partial(fit, pd.Series([1, 3]))}, "objective has changed"),
        ({"objective": lambda x: 0}, "code has changed.*trust='all'"),
        ({"constraints": sphere}, "constraints was 0"),
    ],
)
def test_another_runs_journal_is_refused_by_name_and_left_as_it_was(change, message, journal):
    options = {"objective": partial(fit, pd.Series([1, 2])), "encoding": BOX, "optimizer": "ga"}
    options |= {"budget": 20, "seed": 0, "journal": journal, "resume": True}
    mh.minimize(**options)
    before = journal.read_bytes()
    with pytest.raises(mh.JournalError, match=message):
        mh.minimize(**options | change)
    assert journal.read_bytes() == before
    assert mh.minimize(**options).evaluations == 20


SOURCE = """
import numpy as np
SHIFT, TABLE, calls = 1.5, {"rows": [1, 2]}, []
class Model:
    def distance(self, x):
        return np.abs(x - SHIFT).sum()
def objective(x):
    "The loss."
    calls.append(x)
    return Model().distance(x) + len(TABLE["rows"]) + (x[0] in {7, "a", "b"})
"""


@pytest.mark.parametrize(
    ("old", "new", "message", "trust"),
    [
        ("import numpy", "# A comment.\n\nimport numpy", None, None),
        ("The loss.", "Better words.", None, None),
        ("np.abs", "np.square", "objective has changed", "code"),
        ("1.5", "2.5", "objective has changed", "all"),
        ("[1, 2]", "[1, 2, 3]", "objective has changed", True),
        ("{7, ", "{8, ", r"code has changed .*\(in the objective\)", "code"),
    ],
)
def test_an_edit_that_may_change_scores_must_be_vouched_for(old, new, message, trust, journal):
    def run(source, **options):
        namespace = {"__name__": "__main__"}
        exec(source, namespace)
        return mh.minimize(namespace["objective"], BOX, journal=journal, resume=True, **options)

    run(SOURCE, budget=10)
    edited = SOURCE.replace(old, new)
    if message:
        with pytest.raises(mh.JournalError, match=message):
            run(edited, budget=20)
    run(edited, budget=20, trust=trust)
    assert run(edited, budget=30).evaluations == 30


@pytest.mark.parametrize("importing", ["import {0}\ndef f(x):", "def f(x):\n    import {0}"])
def test_an_edit_to_a_module_of_the_users_is_noticed(importing, journal, tmp_path, monkeypatch):
    def run(module):
        (tmp_path / "solver.py").write_text(module)
        namespace = {"__name__": "__main__"}
        try:
            exec(importing.format("solver") + "\n    return solver.solve(x)", namespace)
            return mh.minimize(namespace["f"], BOX, budget=5, journal=journal, resume=True)
        finally:
            sys.modules.pop("solver", None)

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    assert run("def solve(x): return x[0]").value == run("\ndef solve(x): return x[0]").value
    with pytest.raises(mh.JournalError, match="objective has changed"):
        run("def solve(x): return x[1]")


@pytest.mark.parametrize(
    ("name", "other"),
    [("sphere", {"instance": 1}), ("bbob:f1", {"instance": 2}), ("pymoo:dtlz2", {"n_var": 11})],
)
def test_a_named_problem_is_told_from_another_instance_and_another_problem(name, other, journal):
    run = partial(mh.optimize, optimizer="ga", budget=20, journal=journal, resume=True)
    assert facts(run(name)) == facts(run(name))
    for problem in (mh.problem(name, **other), "rastrigin"):
        with pytest.raises(mh.JournalError, match=r"other data|another run|objective has changed"):
            run(problem)


def test_a_journal_with_no_scores_accepts_mended_code_and_a_refused_task_leaves_none(journal):
    with pytest.raises(ValueError, match="finite encoding"):
        mh.minimize(sphere, BOX, "exhaustive", budget=5, journal=journal)
    assert not list(journal.parent.iterdir())
    with pytest.raises(mh.EvaluationError):
        mh.minimize(lambda x: x.sun(), BOX, budget=5, journal=journal)
    assert mh.minimize(sphere, BOX, budget=5, journal=journal, resume=True).evaluations == 5


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("x"), "not a metaheur journal"),
        (lambda path: path.write_text("a,b\n" * 500), "not a metaheur journal"),
        (lambda path: path.unlink() or sql(path, "CREATE TABLE t (x)"), "not a metaheur journal"),
        (lambda path: path.write_bytes(LATER + crc32(LATER).to_bytes(4, "little")), "3.*upgrade"),
        (lambda path: path.write_bytes(path.read_bytes()[:900]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-8]), "damaged"),
    ],
)
def test_a_file_that_is_not_a_sound_journal_is_refused_and_left_as_it_was(spoil, message, journal):
    mh.minimize(sphere, BOX, budget=9, journal=journal)
    spoil(journal)
    before = journal.read_bytes()
    with pytest.raises(mh.JournalError, match=message):
        mh.minimize(sphere, BOX, budget=9, journal=journal, resume=True)
    with pytest.raises(mh.JournalError, match=message):
        _ = mh.read_journal(journal).result
    assert journal.read_bytes() == before
