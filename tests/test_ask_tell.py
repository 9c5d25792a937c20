"""Runs whose evaluations the caller makes."""

import time

import numpy as np
import pytest

import metaheur as mh
from metaheur.engine import engine
from test_engine import BOX, sphere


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
    monkeypatch.setattr(engine, "perf_counter", lambda: time.perf_counter() + 2000)
    assert not run.done
    run.tell([-1] * len(asked))
    assert (run.ask(), run.result.stop_reason, run.result.value) == ([], "time_limit", -1)


def test_tell_takes_a_tuple_of_rows():
    run = mh.Run(mh.Binary(), "exhaustive", objectives=2, budget=2)
    run.ask()
    run.tell(((1, 2), (3, 0)))
    assert run.result.front.values.tolist() == [[1, 2], [3, 0]]
