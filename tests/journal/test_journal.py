"""Resuming from a journal, and reading one."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest

import metaheur as mh
from metaheur.cli import main
from simulations import BOX, facts, pair, sphere, wait_until
from strategies import Counted
from tasks import task_for


def failing_at(*calls, function=sphere, error=RuntimeError):
    """An objective that raises at these calls, and counts those that succeed in `.values`."""
    made = []

    def objective(x):
        made.append(x)
        if len(made) in calls:
            raise error("the licence server is down")
        return function(x)

    return Counted(objective)


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"start": [[1, 1, 1], [2, 2, 2], [0, 1, 0]]},
        {"cache": True, "encoding": mh.Integer(-5, 5, size=3)},
        {"patience": 90},
        {"target": 0.05},
        {"batch": 16},
        {"constraints": lambda x: [1 - x[0], x[1]]},
        {"objectives": 2},
    ],
    ids=lambda options: next(iter(options), "plain"),
)
def test_a_run_that_is_resumed_again_and_again_is_the_unbroken_one(options, error, journal):
    function = pair if "objectives" in options else sphere
    options = {"encoding": BOX, "optimizer": "bso", "budget": 400} | options
    whole, broken = Counted(function), failing_at(1, 3, 40, 41, 77, function=function, error=error)
    expected = mh.minimize(whole, seed=5, **options)
    options["trust"] = True  # So that no stored point is evaluated again.
    for _ in range(5):
        with pytest.raises((mh.EvaluationError, mh.Interrupted)) as caught:
            mh.minimize(broken, seed=5, journal=journal, resume=True, **options)
        assert caught.value.result.evaluations == len(broken.values)
        assert mh.read_journal(journal).result.evaluations == len(broken.values)
    options.pop("batch", None)
    for _ in range(2):
        assert facts(mh.minimize(broken, journal=journal, resume=True, **options)) == facts(
            expected
        )
    np.testing.assert_array_equal(broken.seen, whole.seen)
    assert facts(mh.read_journal(journal).result) == facts(expected)
    assert [each.name for each in journal.parent.iterdir()] == ["run.db"]


def test_the_error_that_ended_the_run_is_stored(journal):
    with pytest.raises(mh.EvaluationError):
        mh.minimize(failing_at(4), BOX, budget=9, journal=journal)
    assert "RuntimeError: the licence server is down" in mh.read_journal(journal).error


@pytest.mark.parametrize("optimizer", mh.optimizers())
def test_a_larger_budget_is_spent_and_the_extension_replays(optimizer, journal):
    encoding, n = task_for(optimizer)
    objective = Counted(lambda x: pair(x)[:n])
    run = partial(mh.minimize, objective, encoding, optimizer, objectives=n, journal=journal)
    run(budget=105, seed=0)
    for checks, budget in enumerate((170, 260, 260), 1):
        assert run(budget=budget, resume=True).evaluations == budget
        assert len(objective.values) == budget + checks


def test_replay_shows_the_optimizer_the_budget_and_progress_that_it_saw(journal):
    class Noting:
        def search(self, task, rng):
            while True:
                seen[-1].append((task.budget, task.progress))
                yield task.encoding.from_unit(rng.random((4, 3)) * task.progress)

    seen = []
    stop = {"callback": lambda result: result.evaluations >= 20}
    for limits in ({"time_limit": 1000} | stop, {"budget": 30}, {"budget": 60}, {"budget": 60}):
        seen.append([])
        mh.minimize(sphere, BOX, Noting(), journal=journal, resume=True, **limits)
    assert [len(each) for each in seen] == [5, 8, 15, 15]
    assert all(each == seen[-1][: len(each)] for each in seen)
    assert [budget for budget, _ in seen[-1]] == [None] * 5 + [30] * 3 + [60] * 7


def test_a_time_limit_is_for_the_whole_run_unless_there_is_a_budget(journal):
    run = partial(mh.minimize, lambda x: time.sleep(0.01) or 0, BOX, journal=journal, resume=True)
    first = run(time_limit=0.03)
    again = run(time_limit=0.03)
    assert (again.evaluations, again.stop_reason) == (first.evaluations, "time_limit")
    assert again.seconds >= first.seconds
    assert run(time_limit=first.seconds, budget=10**6).evaluations > first.evaluations


def test_cheap_vectorized_batches_are_all_stored(journal):
    run = partial(mh.maximize, sphere, BOX, "ebso", vectorized=True, budget=30_000, seed=1)
    assert facts(run(journal=journal)) == facts(run(journal=journal, resume=True)) == facts(run())
    frame = mh.read_journal(journal).frame()
    np.testing.assert_array_equal(
        frame["value"], sphere(frame.iloc[:, :3].to_numpy(copy=True, dtype=float).copy("C"))
    )
    assert frame.index.tolist() == list(range(1, 30_001))


def test_a_live_journal_can_be_read_but_not_written_by_another(journal):
    def look(result):
        live = mh.read_journal(journal)
        seen.append((live.result.value == result.value, len(live.frame()), live.result.stop_reason))
        with pytest.raises(mh.JournalError, match="another run is writing"):
            mh.minimize(sphere, BOX, budget=30, journal=journal, resume=True)

    seen = []
    tens = mh.optimizer("random", population=10)
    mh.minimize(sphere, BOX, tens, budget=30, journal=journal, callback=look)
    assert seen == [(True, 10, None), (True, 20, None), (True, 30, None)]


def test_a_frame_has_the_variables_as_the_objective_saw_them_and_each_failure(journal):
    space = mh.Space(value=mh.Integer(0, 1), kind=mh.Categorical(["a", (1, 2), abs]))
    options = {"budget": 6, "on_error": "skip", "constraints": lambda x: -1, "journal": journal}
    mh.maximize(lambda x: 3 / x["value"], space, "exhaustive", **options)
    frame = mh.read_journal(journal).frame()
    assert frame["x.value"].tolist() == [0, 0, 0, 1, 1, 1]
    assert frame["kind"].tolist() == ["a", (1, 2), "abs"] * 2
    np.testing.assert_array_equal(frame["value"], [np.nan] * 3 + [3] * 3)
    assert frame["failed"].tolist() == [True] * 3 + [False] * 3 == (~frame["feasible"]).tolist()
    assert frame["error"][1].endswith("ZeroDivisionError: division by zero")
    assert mh.read_journal(journal, space).frame()["kind"][3] is abs


@attrs.frozen
class Changed:
    """An optimizer whose later releases step differently from their third batch on."""

    def search(self, task, rng):
        best = task.start(1, rng)
        score, batches = (yield best), 1
        while True:
            scale = 0.1 / RELEASE[0] if (batches := batches + 1) > 2 else 0.1
            around = task.encoding.perturb(best.repeat(7, 0), scale, rng)
            best, score = mh.survivors((best, score), (around, (yield around)), 1)


RELEASE = [1]


def test_a_replay_that_diverges_keeps_everything_and_goes_on_from_the_best(journal, monkeypatch):
    objective = Counted()
    run = partial(mh.minimize, objective, BOX, Changed(), seed=0, journal=journal, resume=True)
    first = run(budget=100)
    monkeypatch.setitem(globals(), "RELEASE", [1000])
    with pytest.warns(mh.JournalWarning, match="after 8 evaluations.*All 100 stored"):
        second = run(budget=150)
    assert (second.evaluations, len(objective.values)) == (150, 151)
    assert second.value == min(objective.values) < first.value
    assert np.abs(np.array(objective.seen[108:]) - first.x).max() < 3
    assert facts(run(budget=150)) == facts(second) == facts(mh.read_journal(journal).result)
    assert run(budget=170).evaluations == len(objective.values) - 3 == 170


@pytest.mark.parametrize("release", [1, 1000])
def test_evaluations_that_finished_after_a_gap_are_kept(release, journal, monkeypatch):
    class Gapped:
        encoding, directions, batch_size, journal_identity = BOX, ("minimize",), 1, "gapped"

        def evaluate(self, candidates, context):
            if context.first == 17 and not failed:
                wait_until(lambda: len(values) == 21)
                failed.append(context.first)
                raise OSError
            values.append(sphere(candidates[0]))
            return mh.Evaluation(sphere(candidates))

    values, failed = [], []
    run = partial(mh.optimize, Gapped(), Changed(), budget=40, seed=0)
    with ThreadPoolExecutor(2) as threads, pytest.raises(mh.EvaluationError) as caught:
        run(journal=journal, workers=threads)
    assert caught.value.result.evaluations == 21
    assert mh.read_journal(journal).frame().index[15:18].tolist() == [16, 17, 19]
    monkeypatch.setitem(globals(), "RELEASE", [release])
    with pytest.warns(mh.JournalWarning) if release > 1 else nullcontext():
        resumed = run(journal=journal, resume=True)
    assert (resumed.value, len(values)) == (min(values), 41)
    assert mh.read_journal(journal).frame().index.tolist() == list(range(1, 41))
    assert facts(run(journal=journal, resume=True)) == facts(resumed)
    assert (facts(resumed) == facts(run())) == (release == 1)


@pytest.mark.parametrize("optimizer", ["ga", "egbso", "pymoo:de", "deap:ga"])
def test_a_journal_seeds_another_optimizer_without_re_evaluating(optimizer, journal, tmp_path):
    objective = Counted()
    first = mh.minimize(objective, BOX, "bso", budget=300, seed=0, journal=journal)
    run = partial(mh.minimize, objective, BOX, optimizer, budget=50, seed=1)
    second = run(start=mh.read_journal(journal), journal=tmp_path / "second.db")
    assert (second.evaluations, len(objective.values)) == (50, 351)
    assert second.value == min(objective.values)
    assert second.history[0] == (0, first.value, 0)
    assert not set(map(tuple, objective.seen[:300])) & set(map(tuple, objective.seen[301:]))
    assert np.median(objective.values[301:]) < np.median(objective.values[:12]) / 10
    assert facts(run(start=mh.read_journal(journal))) == facts(second)
    with pytest.raises(mh.JournalError, match="objective has changed"):
        mh.minimize(Counted(lambda x: 1), BOX, budget=5, start=mh.read_journal(journal))
    journal.unlink()
    assert facts(run(journal=tmp_path / "second.db", resume=True)) == facts(second)


@attrs.define
class Attaching:
    encoding = BOX
    directions = ("minimize",)
    make: object
    rows: int = 0

    def evaluate(self, candidates, context):
        self.rows += len(candidates)
        return mh.Evaluation(sphere(candidates), artifacts=list(map(self.make, context.seeds)))


def test_plain_artifacts_come_back_exactly(journal):
    def make(seed):
        array = np.arange(6, dtype=np.int16).reshape(2, 3)
        return {"$a": (seed, np.inf, b"\0", None), 1: [array, np.float32(0.1), Path("out")]}

    problem = Attaching(make)
    first, again = (mh.optimize(problem, budget=20, journal=journal, resume=True) for _ in "12")
    assert repr(again.artifact) == repr(first.artifact)
    assert repr(mh.read_journal(journal).result.artifact) == repr(first.artifact)
    assert problem.rows == 21


def test_any_other_artifact_is_made_again_for_the_winner_alone(journal):
    problem = Attaching(range)
    first, again = (mh.optimize(problem, budget=20, journal=journal, resume=True) for _ in "12")
    assert (again.artifact, problem.rows) == (first.artifact, 22)
    assert mh.read_journal(journal).result.artifact is None


def test_ask_and_tell_resumes_with_the_candidates_that_were_last_asked(journal):
    options = {"optimizer": "bso", "budget": 60, "seed": 0}
    asked = None
    for _ in range(8):
        with mh.Run(BOX, journal=journal, resume=True, **options) as run:
            assert asked is None or np.array_equal(run.ask(), asked)
            run.tell(tuple(sphere(x) for x in run.ask()))
            asked = run.ask()
    assert facts(run.result) == facts(mh.minimize(sphere, BOX, **options))


def test_a_dropped_run_lets_go_of_its_journal(journal):
    asked = mh.Run(BOX, time_limit=1000, journal=journal).ask()
    np.testing.assert_array_equal(mh.Run(BOX, budget=99, journal=journal, resume=True).ask(), asked)


@pytest.mark.parametrize(
    "problem",
    ["fuzzy-membership -p rule_budget=100", "fuzzy-rules", "ensemble-subset -p pool=columns"],
)
def test_the_papers_problems_resume_to_the_same_report_and_know_their_table(
    problem, journal, tmp_path, capsys
):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((80, 5)), columns=list("abcde"))
    table["y"] = (table["a"] + table["b"] > 1).astype(int)
    table.to_csv(tmp_path / "table.csv", index=False)
    line = f"run {problem} --data {tmp_path / 'table.csv'} --target y --budget 9 --json"
    printed = []
    for _ in range(2):
        assert main(f"{line} --journal {journal} --resume".split()) == 0
        printed.append(json.loads(capsys.readouterr().out) | {"seconds": 0})
    assert printed[0] == printed[1]
    table.loc[5, "c"] += 0.001
    table.to_csv(tmp_path / "table.csv", index=False)
    assert main(f"{line} --journal {journal} --resume".split()) == 2
    assert "other data" in capsys.readouterr().err


def test_a_rule_model_is_stored_as_data_and_not_searched_for_again(journal):
    problem = mh.problem("fuzzy-membership", data="iris", rule_budget=100)
    found = mh.optimize(problem, budget=3, journal=journal).artifact
    assert mh.read_journal(journal, problem).result.artifact.rules == found.rules
    assert len(mh.read_journal(journal).result.artifact) == len(found.rules)
