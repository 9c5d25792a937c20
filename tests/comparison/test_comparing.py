"""`compare`: what it runs, what it concludes, and what it keeps."""

import os
import signal
import sqlite3
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import attrs
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from pymoo.indicators.hv import HV

import metaheur as mh
from folders import FIXTURES

BOX = mh.Real(-1, 1, size=3)


def bowl(points):
    return ((points - 0.3) ** 2).sum(axis=1)


def problem(objective=bowl, **options):
    return mh.problem(objective, encoding=BOX, vectorized=True, budget=300, **options)


@attrs.frozen
class Fixed:
    """Proposes one point, after `fails` has had its say."""

    at: float
    fails: str = "never"

    def search(self, task, rng):
        if self.fails == "always" or (self.fails != "never" and rng.random() < 0.4):
            if self.fails == "crash":
                os._exit(3)
            raise SystemExit(4) if self.fails == "exit" else RuntimeError("out of licences")
        yield np.full((1, 3), self.at)


def results(study):
    return study.frame().drop(columns=["seconds", "x"])


def test_each_run_is_the_one_that_optimize_makes():
    problems = {"tour": mh.problem("tsp", size=8), "bits": "onemax"}
    frame = mh.compare(problems, ["ga", "bso"], seeds=[4, 9], budget=120).frame()
    assert len(frame.drop_duplicates(["problem", "optimizer", "seed"])) == len(frame) == 8
    for row in frame.itertuples():
        alone = mh.optimize(problems[row.problem], row.optimizer, budget=120, seed=row.seed)
        assert (row.value, row.evaluations, row.x.tolist()) == (alone.value, 120, alone.x.tolist())


@pytest.mark.parametrize("maximize", [False, True])
def test_the_winner_is_the_better_one_whichever_way_the_objective_improves(maximize):
    signed = problem(lambda points: bowl(points) * (1 - 2 * maximize), maximize=maximize)
    study = mh.compare([signed], ["random", "cmaes"], seeds=8)
    assert study.winner == "cmaes"
    values = study.frame().query("optimizer == 'random'")["value"]
    summary = study.summary().set_index("optimizer")
    expected = values.quantile([0.25, 0.5, 0.75]).tolist()
    assert summary.loc["random", ["q1", "median", "q3"]].tolist() == pytest.approx(expected)
    assert summary["mean_rank"].to_dict() == {"random": 2, "cmaes": 1}


@pytest.mark.parametrize(
    ("optimizers", "seeds", "says"),
    [
        ({"a": "ga", "b": "ga", "c": "ga"}, 10, "No winner"),
        (["random", "cmaes"], 3, "at least 4 seeds"),
        (["random", "cmaes"], 1, "at least 4 seeds"),
        ([Fixed(0.5), Fixed(0.5 + 1e-15)], 10, "No winner"),
    ],
)
def test_no_winner_is_named_on_ties_few_seeds_or_rounding_error(optimizers, seeds, says):
    study = mh.compare([problem()], optimizers, seeds=seeds)
    assert study.winner is None
    assert says in study.verdict


def test_runs_that_all_beat_the_others_make_a_winner():
    study = mh.compare(["rastrigin", "tsp"], ["auto", "ga", "random"], budget=400, seeds=6)
    assert study.winner == study.ranking("tsp").winner == "auto"
    assert "on the 2 problems taken together. 2 problems are too few" in study.verdict
    assert not study.general_pairs()["significant"].any()
    assert study.friedman()[["problem", "trials"]].to_numpy().tolist() == [["all", 2]]


def test_the_verdict_tells_these_problems_from_single_ones_and_from_problems_in_general():
    near, far = problem(), problem(lambda points: bowl(-points))
    optimizers = {"plus": Fixed(0.3), "minus": Fixed(-0.3)}
    split = mh.compare({"a": near, "b": far}, optimizers, seeds=6)
    assert split.winner is None
    assert "plus is ahead of every other on a. minus is ahead of every other on b." in split.verdict
    most = mh.compare({"a": near, "b": near, "c": far}, optimizers, seeds=6)
    assert most.winner == "plus"
    assert "minus beats it on c. 3 problems are too few" in most.verdict
    many = mh.compare([near] * 9 + [far], optimizers, seeds=3)
    assert many.winner == "plus"
    assert "in general, plus is ahead of every other" in many.verdict
    assert many.general_ranks()["beats"].tolist() == ["minus", ""]
    lucky = mh.compare([near] * 9, optimizers, seeds=1)
    assert lucky.winner is None
    assert "several together 3, and this study has 1" in lucky.verdict


class Instances:
    """Its instances differ far more than the optimizers do."""

    encoding, directions, budget = BOX, ("minimize",), 1

    def __init__(self, declared):
        self.instance_from_seed = declared

    def evaluate(self, points, context):
        return mh.Evaluation(bowl(points) + 100 * context.seed)


@pytest.mark.parametrize(("declared", "winner"), [(True, "near"), (False, None)])
def test_runs_are_paired_only_where_the_seed_chooses_the_instance(declared, winner, journal):
    optimizers = {"far": Fixed(0.9), "near": Fixed(0.3)}
    study = mh.compare([Instances(declared)], optimizers, seeds=8, journal=journal)
    assert study.winner == mh.read_study(journal).winner == winner


def test_too_many_objectives_for_a_hypervolume_are_refused_before_the_first_run():
    calls = []

    def wide(count):
        return problem(lambda x: calls.append(x) or x[:, :1] * np.arange(count), objectives=count)

    with pytest.raises(ValueError, match=r"has 32 objectives.*at most 31"):
        mh.compare([wide(32)], [Fixed(0.1), Fixed(0.2)], seeds=1)
    assert not calls
    assert mh.compare([wide(31)], [Fixed(0.1), Fixed(0.2)], seeds=4).ranks()["beats"][0]


def test_an_infeasible_run_ranks_behind_a_feasible_one_and_ahead_of_a_failed_one():
    constrained = problem(constraints=lambda points: points[:, 0])
    optimizers = {"no": Fixed(0, "always"), "far": Fixed(0.9), "best": Fixed(0.3), "ok": Fixed(-1)}
    study = mh.compare([constrained], optimizers, seeds=3)
    assert study.ranks()["optimizer"].tolist() == ["ok", "best", "far", "no"]
    assert study.overview().iloc[0, 1:4].tolist() == ["failed", "infeasible*", "infeasible*"]
    assert "6 runs (on bowl) found no feasible point" in study.verdict


def test_a_far_better_front_does_not_leave_the_others_tied():
    two = problem(lambda x: np.column_stack([bowl(x), 2 * bowl(x)]), objectives=2)
    study = mh.compare([two], {"c": Fixed(0.9), "b": Fixed(0.6), "a": Fixed(0.3)}, seeds=1)
    assert study.ranks()["mean_rank"].tolist() == [1, 2, 3]


def test_tables_have_the_digits_that_tell_the_medians_apart():
    study = mh.compare([problem(lambda x: bowl(x) - 1400)], [Fixed(0.3), Fixed(0.4)], seeds=6)
    assert study.overview().iloc[0, 1:].tolist() == ["-1400*", "-1399.97"]
    assert "-1399.97" in study.table("summary", "latex")


@pytest.mark.parametrize(("fails", "workers"), [("some", None), ("exit", None), ("crash", 2)])
def test_a_failing_run_is_shown_as_failed_and_the_others_go_on(fails, workers):
    class Flaky(Fixed):  # Defined here, it is sent to workers whole.
        search = Fixed.search

    optimizers = {"flaky": Flaky(0.3, fails), "ga": "ga"}
    study = mh.compare([problem()], optimizers, seeds=4, workers=workers)
    doomed = [("flaky", s) for s in range(4) if np.random.default_rng(s).random() < 0.4]
    failed = study.frame().query("failed")
    assert list(zip(failed["optimizer"], failed["seed"], strict=True)) == doomed != []
    assert failed["value"].isna().all()
    cause = {"some": "out of licences", "exit": "SystemExit", "crash": "exit status 3"}[fails]
    assert failed["error"].str.contains(cause).all()
    assert f"{len(doomed)} of 8 runs failed" in study.verdict


def test_hypervolume_agrees_with_pymoo_and_shares_one_reference():
    zdt = mh.problem("pymoo:zdt1", n_var=4)
    given = {"problems": {"zdt": zdt}, "optimizers": ["nsga2", "random"], "budget": 400, "seeds": 2}
    fixed = mh.compare(**given, reference={"zdt": (1.5, 6)}).frame()
    fronts = [
        mh.optimize(zdt, row.optimizer, budget=400, seed=row.seed).front.values
        for row in fixed.itertuples()
    ]
    assert fixed["value"].tolist() == pytest.approx([HV(np.array([1.5, 6]))(f) for f in fronts])
    points = np.vstack(fronts)
    sides = 1.1 * np.ptp(points, axis=0)
    shares = [HV(points.min(axis=0) + sides)(front) / sides.prod() for front in fronts]
    assert mh.compare(**given).frame()["value"].tolist() == pytest.approx(shares)


def test_maximized_objectives_have_the_hypervolume_of_their_negatives():
    def two(sign):
        pair = lambda x: sign * np.column_stack([bowl(x), bowl(-x)])  # noqa: E731
        return problem(pair, objectives=2, maximize=sign < 0)

    optimizers = [Fixed(0.3), Fixed(0.0)]
    study = mh.compare(
        [two(1), two(-1)], optimizers, seeds=1, reference={"lambda": (2, 2), "lambda #2": (-2, -2)}
    )
    assert study.frame()["value"].tolist() == pytest.approx([2 * 0.92, 1.73**2] * 2)


@pytest.mark.parametrize("kind", ["processes", "threads", "dask"])
def test_the_results_do_not_depend_on_the_workers(kind):
    given = ["sphere", "pymoo:zdt1"], ["ga", "random"]
    alone = mh.compare(*given, seeds=2, budget=200)
    if kind == "processes":
        shared = mh.compare(*given, seeds=2, budget=200, workers=2)
    else:
        dask = {"processes": False, "protocol": "inproc://", "dashboard_address": None}
        # With no address, the scheduler takes port 8787 all the same, and warns if it is in use.
        dask["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
        with ThreadPoolExecutor(2) if kind == "threads" else Client(**dask) as workers:
            shared = mh.compare(*given, seeds=2, budget=200, workers=workers)
    pd.testing.assert_frame_equal(results(shared), results(alone))


class Counted:
    encoding, directions, budget = BOX, ("minimize",), 50

    def __init__(self, shift=0.0, stop_at=None):
        self.shift, self.rows, self.stop_at = shift, 0, stop_at
        self.journal_identity = {"shift": shift}

    def evaluate(self, points, context):
        self.rows += len(points)
        if self.stop_at is not None and self.rows > self.stop_at:
            raise KeyboardInterrupt
        self.finished = self.rows
        return mh.Evaluation(bowl(points + self.shift))


def test_an_interrupted_study_is_carried_stored_and_resumed_without_repeating_a_run(tmp_path):
    kept = {"journal": tmp_path / "study.db", "resume": True}
    with pytest.raises(mh.Interrupted) as caught:
        mh.compare([stopped := Counted(stop_at=160)], ["ga", "de"], seeds=3, **kept)
    assert "3 of 6 runs" in caught.value.result.verdict
    assert caught.value.result.summary()["runs"].tolist() == [1, 1]
    pd.testing.assert_frame_equal(
        results(mh.read_study(kept["journal"])), results(caught.value.result)
    )
    grown = mh.compare([counted := Counted()], ["ga", "de", "pso"], seeds=4, **kept)
    # The fourth run goes on from its journal. One row checks that, and one the stored runs.
    assert counted.rows == 50 * 12 - stopped.finished + 2
    whole = mh.compare([Counted()], ["ga", "de", "pso"], seeds=4)
    pd.testing.assert_frame_equal(results(grown), results(whole))
    assert mh.read_study(kept["journal"]).table("pairs") == whole.table("pairs")
    fewer = mh.compare([Counted()], ["ga", "de"], seeds=4, **kept)
    assert "holds 4 more runs" in fewer.verdict == mh.read_study(kept["journal"]).verdict


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"resume": False}, "exists, with 4 runs"),
        ({"budget": 60}, "budget was 50, and is 60"),
        ({"problems": [Counted(0.1)]}, "shift.* was 0.0, and is 0.1"),
        ({"optimizers": {"a": mh.optimizer("ga", population=9), "b": "de"}}, "population"),
        ({"optimizers": {"a": "pso", "b": "de"}}, "class was GA, and is PSO"),
    ],
)
def test_runs_of_something_else_are_never_taken_for_this_studys(change, says, tmp_path):
    given = {"problems": [Counted()], "optimizers": {"a": "ga", "b": "de"}, "seeds": 2}
    given |= {"journal": tmp_path / "study.db", "resume": True}
    before = results(mh.compare(**given))
    with pytest.raises(mh.JournalError, match=says):
        mh.compare(**given | change)
    pd.testing.assert_frame_equal(results(mh.read_study(given["journal"])), before)


def test_a_killed_study_resumes_and_an_edited_optimizer_is_noticed(tmp_path):
    script = textwrap.dedent("""
        import os, signal, sys
        import metaheur as mh
        class Mine:
            def search(self, task, rng):
                while True:
                    yield task.encoding.sample(10, rng)
        def objective(x):
            print(file=sys.stdout, flush=True)
            if os.path.exists("kill") and os.fstat(1).st_size > 70:
                os.kill(os.getpid(), signal.SIGKILL)
            return x * x
        problem = mh.problem(objective, encoding=mh.Real(-1, 1), budget=20)
        mh.compare([problem], [Mine(), "ga"], seeds=3, journal="s.db", resume=True)
    """)

    def run(text):
        (tmp_path / "s.py").write_text(text)
        with (tmp_path / "calls").open("w") as calls:
            streams = {"stdout": calls, "stderr": subprocess.PIPE, "text": True}
            return subprocess.run([sys.executable, "s.py"], cwd=tmp_path, **streams)

    (tmp_path / "kill").touch()
    assert run(script).returncode == -signal.SIGKILL
    (tmp_path / "kill").unlink()
    assert run(script).returncode == 0
    assert (tmp_path / "calls").stat().st_size == 6 * 20 - 70 + 2  # And two checks.
    edited = run(script.replace("sample(10", "sample(5"))
    assert "code has changed since the study 's.db' (for the optimizer 'Mine')" in edited.stderr


def test_a_study_of_format_1_opens_whole():
    study = mh.read_study(FIXTURES / "study-v1.db")
    expected = pd.read_csv(FIXTURES / "study-v1.csv", na_values="", keep_default_na=False)
    columns = ["problem", "optimizer", "seed", "value", "evaluations", "failed"]
    pd.testing.assert_frame_equal(study.frame()[columns], expected[columns])


def test_another_file_is_not_taken_for_a_study(tmp_path):
    mh.minimize(abs, mh.Real(0, 1), budget=3, journal=tmp_path / "run.db")
    with pytest.raises(mh.JournalError, match="is a journal, which read_journal opens"):
        mh.read_study(tmp_path / "run.db")
    mh.compare([problem()], ["ga", "de"], seeds=1, journal=tmp_path / "study.db")
    with closing(sqlite3.connect(tmp_path / "study.db")) as connection, connection:
        connection.execute("UPDATE runs SET cell = '[1]'")
    with pytest.raises(mh.JournalError, match="damaged"):
        mh.read_study(tmp_path / "study.db")


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"optimizers": ["ga"]}, "number of optimizers"),
        ({"optimizers": ["ga", "ga"]}, "given twice"),
        ({"optimizers": ["ga", "egbs"]}, "did you mean 'egbso'"),
        ({"problems": []}, "number of problems"),
        ({"problems": [bowl]}, r"problem\(function, encoding"),
        ({"problems": [mh.problem(bowl, encoding=BOX)]}, "'bowl' has none"),
        ({"seeds": [1, 1]}, "seed 1 is given twice"),
        ({"seeds": 10**9}, "at most 1,000,000 runs"),
        ({"budget": {"spere": 5}}, "did you mean 'sphere'"),
        ({"reference": {"sphere": (1, 1)}}, "several objectives"),
        ({"on_error": "ignore"}, "on_error"),
        ({"resume": True}, "resume needs the journal"),
    ],
)
def test_a_bad_argument_is_refused_before_anything_is_run(change, says):
    with pytest.raises((ValueError, TypeError), match=says):
        mh.compare(**{"problems": ["sphere"], "optimizers": ["ga", "de"]} | change)


def test_no_problem_may_take_the_label_of_all_of_them():
    with pytest.raises(ValueError, match="labelled 'all'"):
        mh.compare({"all": "sphere"}, ["ga", "random"], budget=5)
