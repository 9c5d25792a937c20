"""Runs whose evaluations the caller makes."""

import time

import numpy as np
import pandas as pd
import pytest

import metaheur as mh
from metaheur.engine import limits
from simulations import BOX, sphere


def test_ask_repeats_until_told_and_a_refused_tell_loses_nothing():
    run = mh.Run(mh.Space(x=mh.Real(0, 1)), "ga", direction="maximize", budget=5, seed=0)
    assert run.result.x is None
    with pytest.raises(ValueError, match="call ask"):
        run.tell([1])
    asked = run.ask()
    with pytest.raises(ValueError, match=r"expected numbers of shape \(5,\)"):
        run.tell([1, 2])
    assert run.ask() == asked
    run.tell([1, 9, np.nan, 3, 4])
    assert (run.done, run.ask(), run.result.x, run.result.failures) == (True, [], asked[1], 1)


def test_objectives_may_go_in_different_directions():
    run = mh.Run(mh.Integer(0, 3), "exhaustive", direction=["minimize", "maximize"], budget=9)
    run.tell([[(0, 1), (1, 5), (2, 4), (3, 6)][x] for x in run.ask()])
    assert run.result.front.values.tolist() == [[0, 1], [1, 5], [3, 6]]
    assert run.result.stop_reason == "converged"


def test_once_time_is_up_ask_gives_nothing_new_but_tell_is_still_heard(monkeypatch):
    run = mh.Run(BOX, time_limit=1000)
    run.tell(sphere(run.ask()))
    asked = run.ask()
    monkeypatch.setattr(limits, "perf_counter", lambda: time.perf_counter() + 2000)
    assert not run.done
    run.tell([-1] * len(asked))
    assert (run.ask(), run.result.stop_reason, run.result.value) == ([], "time_limit", -1)


def test_tell_takes_a_tuple_of_rows():
    run = mh.Run(mh.Binary(), "exhaustive", objectives=2, budget=2)
    run.ask()
    run.tell(((1, 2), (3, 0)))
    assert run.result.front.values.tolist() == [[1, 2], [3, 0]]


LAB = mh.Space(heat=mh.Real(20, 90), salt=mh.Categorical(["a", "b"]), mix=mh.Integer(0, 5, size=2))


def taste(x):
    return (x["heat"] - 63) ** 2 / 100 + (x["salt"] == "a") + x["mix"].sum()


@pytest.mark.parametrize("optimizer", ["auto", "ga", "de", "local", "random"])
def test_ask_gives_exactly_n_new_ones_and_tell_takes_them_in_any_order(optimizer):
    run, rng, told = mh.Run(LAB, optimizer, budget=83, seed=0), np.random.default_rng(0), {}
    while not run.done:
        before = run.pending
        asked = run.ask(5)
        assert len(asked) == min(5, 83 - len(told) - len(before))
        assert repr(list(run.pending.values())) == repr([*before.values(), *asked])
        numbers = rng.permutation(list(run.pending))[:4].tolist()
        told |= {number: taste(run.pending[number]) for number in numbers}
        run.tell([told[number] for number in numbers], numbers=numbers)
    assert sorted(told) == list(range(1, 84))
    assert (run.result.value, taste(run.result.x)) == (min(told.values()),) * 2


def test_each_day_is_another_process_and_the_same_run(journal):
    def day(run):
        numbers = list(run.pending)[1::2]
        run.tell([taste(run.pending[n]) for n in numbers], numbers=numbers)
        return repr((run.ask(3), run.pending, run.result.value))

    unbroken = mh.Run(LAB, budget=40, seed=0)
    for _ in range(14):
        with mh.Run(LAB, budget=40, seed=0, journal=journal, resume=True) as run:
            assert day(run) == day(unbroken)
    assert mh.read_journal(journal).result.value == unbroken.result.value


@pytest.mark.parametrize(
    ("values", "where", "message"),
    [
        ([1], {"numbers": [9]}, "number 9 was told before, or never asked for"),
        ([1, 2], {"numbers": [2, 2]}, "given twice"),
        ([1], {"numbers": [1, 2]}, "expected numbers of shape"),
        ([1, 2], {}, "several asks are pending"),
        ([1], {"candidates": [{"heat": 30, "salt": "c", "mix": [0, 0]}]}, r"candidates\[0\].*salt"),
        ([1], {"candidates": pd.DataFrame({"haet": [30]})}, "'heat'; did you mean 'haet'"),
    ],
)
def test_a_tell_that_is_refused_records_nothing(values, where, message):
    run = mh.Run(LAB, budget=9)
    run.ask(2), run.ask(2)
    with pytest.raises(ValueError, match=message):
        run.tell(values, **where)
    assert (list(run.pending), run.result.evaluations) == ([1, 2, 3, 4], 0)


def test_results_that_come_after_the_target_is_met_are_still_taken():
    run = mh.Run(BOX, budget=50, target=0)
    run.ask(3)
    run.tell([-1], numbers=[2])
    assert (run.done, run.ask(1)) == (False, [])
    run.tell([-2, 5], numbers=[3, 1])
    assert (run.result.stop_reason, run.result.value) == ("target", -2)


def test_earlier_results_steer_the_search_and_count_once(journal, tmp_path):
    mh.minimize(taste, LAB, "de", budget=150, seed=0, journal=tmp_path / "old.db")
    table = mh.read_journal(tmp_path / "old.db").frame()
    for _ in range(2):
        with mh.Run(LAB, "ga", budget=200, seed=0, journal=journal, resume=True) as run:
            run.tell(table["value"], candidates=table)
            assert (run.result.evaluations, run.result.value) == (150, table["value"].min())
            values = [taste(x) for x in run.ask(10)]
        assert np.median(values) < table["value"][:10].median() / 2
    assert mh.read_journal(journal).frame()["source"].eq("user").all()


def test_a_pending_candidate_that_is_told_by_its_values_is_no_longer_pending():
    run = mh.Run(BOX, budget=9)
    asked = run.ask(3)
    run.tell([4, 5], candidates=pd.DataFrame([asked[1], [0, 0, 0]], columns=[*"abc"]))
    assert (list(run.pending), run.result.evaluations) == ([1, 3], 2)


def test_results_outlast_a_change_of_bounds_or_are_set_aside(journal):
    def opened(low, high):
        return mh.Run(mh.Space(x=mh.Real(low, high)), budget=30, journal=journal, resume=True)

    with opened(0, 10) as run:
        run.tell([1, 5, 9, 0], candidates=pd.DataFrame({"x": [1, 5, 9, 11]}))
        assert run.result.notes[-1] == "1 result(s) outside the bounds are set aside"
        run.ask(2)
    with opened(-10, 20) as run:
        assert (run.result.evaluations, run.result.value, len(run.pending)) == (3, 1, 2)
    with opened(4, 6) as run:
        assert (run.result.evaluations, run.result.x) == (1, {"x": 5})
        assert all(4 <= x["x"] <= 6 for x in [*run.pending.values(), *run.ask(3)])
        assert "2 result(s) outside the bounds are set aside" in run.result.notes
    assert mh.read_journal(journal).result.x == {"x": 5}
    with opened(0, 10) as run:
        assert (run.result.evaluations, run.result.value) == (3, 1)


@pytest.mark.parametrize("noisy", [False, True])
def test_a_growing_table_may_be_told_every_day_and_after_the_end(noisy, journal):
    table, values, rng = [], [], np.random.default_rng(0)
    for _ in range(16):
        with mh.Run(LAB, budget=40, noisy=noisy, seed=0, journal=journal, resume=True) as run:
            if table:
                run.tell(values, candidates=table)
            assert (run.result.evaluations, run.pending) == (len(table), {})
            table += (asked := run.ask(4))
            values += [taste(x) + noisy * rng.normal() for x in asked]
    assert (run.result.evaluations, run.result.stop_reason) == (40, "budget")
    assert (run.result.standard_error is not None) == noisy
    with pytest.raises(ValueError, match="the run has ended"):
        run.tell([-1], candidates=table[:1])


def test_equal_candidates_with_equal_values_each_answer_a_number():
    run = mh.Run(mh.Integer(0, 1), "random", budget=20, seed=0)
    for told in range(5, 21, 5):
        asked = run.ask(5)
        run.tell(asked, candidates=asked)
        assert (run.result.evaluations, run.pending) == (told, {})


def test_a_table_may_hold_the_choice_none():
    run = mh.Run(mh.Space(additive=mh.Categorical(["salt", None])), budget=9)
    run.tell([2, 1], candidates=pd.DataFrame({"additive": ["salt", np.nan]}))
    assert run.result.x == {"additive": None}


def test_one_result_is_told_in_a_list():
    run = mh.Run(LAB, budget=9)
    for where in {"candidates": run.ask(1)[0]}, {"numbers": 1}:
        with pytest.raises(TypeError, match="as a list"):
            run.tell([1], **where)
