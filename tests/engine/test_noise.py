"""Under noise, the best is chosen by its mean, and its value is no lucky draw."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import metaheur as mh
from metaheur.engine import limits
from simulations import BOX, facts, sphere


def measured(x, seed):
    return sphere(x) + np.random.default_rng(seed).normal()


run = partial(mh.minimize, measured, BOX, noisy=True)


@pytest.mark.parametrize(("optimizer", "budget"), [("random", 40), ("ga", 300), ("auto", 300)])
def test_the_value_has_no_bias_and_its_error_is_the_stated_one(optimizer, budget):
    results = [run(optimizer, budget=budget, seed=seed) for seed in range(60)]
    errors = np.array([each.value - sphere(each.x) for each in results])
    assert abs(errors.mean()) < 3 * errors.std() / np.sqrt(len(errors))
    stated = np.sqrt(np.mean([each.standard_error**2 for each in results]))
    assert 0.7 < errors.std() / stated < 1.4
    assert {(each.evaluations, each.stop_reason) for each in results} == {(budget, "budget")}
    assert all(each.history[-1].value == each.value for each in results)


def test_the_choice_is_truly_better_than_the_best_draw(tmp_path):
    chosen, luckiest = [], []
    for seed in range(10):
        chosen.append(sphere(run("ga", budget=1000, seed=seed, journal=tmp_path / f"{seed}").x))
        frame = mh.read_journal(tmp_path / f"{seed}").frame().query("source == 'search'")
        luckiest.append(sphere(frame.iloc[frame["value"].argmin(), :3].to_numpy(float)))
    assert np.mean(chosen) < np.mean(luckiest)


@pytest.mark.parametrize("space", [BOX, mh.Binary(12), mh.Integer(-20, 20, size=3)])
def test_auto_finds_noise_that_was_not_declared(space):
    noise = np.random.default_rng(0)
    result = mh.maximize(lambda x: noise.normal() - sphere(1.0 * x), space, budget=2000, seed=0)
    assert abs(result.value + sphere(1.0 * result.x)) < 4 * result.standard_error


def test_an_exact_objective_has_no_standard_error():
    assert mh.minimize(sphere, BOX, budget=200, seed=0).standard_error is None


def test_a_target_is_met_by_a_mean_and_not_by_a_draw():
    assert run("ga", budget=2000, seed=0, target=-1.5).stop_reason == "budget"
    for seed in range(5):
        result = run("ga", budget=2000, seed=seed, target=1)
        assert (result.stop_reason, result.value <= 1, sphere(result.x) < 2) == (
            "target",
            True,
            True,
        )


@pytest.mark.parametrize("limit", [{"patience": 100, "budget": 9000}, {"time_limit": 0.5}])
def test_the_best_is_measured_again_at_any_limit(limit):
    result = run("ga", seed=0, **limit)
    assert result.stop_reason == next(iter(limit))
    assert result.standard_error is not None or "lucky draw" in result.notes[-1]
    assert result.standard_error is not None or "time_limit" in limit


def test_a_run_that_is_cut_short_says_that_its_value_is_a_draw():
    result = run(budget=900, seed=0, callback=lambda result: result.evaluations > 50)
    assert (result.standard_error, "lucky draw" in result.notes[-1]) == (None, True)


@pytest.mark.parametrize("target", [None, 0.3])
def test_workers_and_resuming_change_nothing(target, journal):
    def brittle(x, seed):
        calls.append(seed)
        if len(calls) % 7 == 0:
            raise OSError
        return measured(x, seed)

    options = {"budget": 200, "seed": 0, "batch": 4, "target": target}
    expected, calls, resumed = run("ga", **options), [], None
    with ThreadPoolExecutor(3) as threads:
        assert facts(run("ga", workers=threads, **options)) == facts(expected)
    options |= {"noisy": True, "journal": journal, "resume": True}
    while resumed is None:
        try:
            resumed = mh.minimize(brittle, BOX, "ga", **options)
        except mh.EvaluationError:
            continue
    for again in (
        resumed,
        mh.minimize(brittle, BOX, "ga", **options),
        mh.read_journal(journal).result,
    ):
        assert (facts(again), again.standard_error) == (facts(expected), expected.standard_error)


def test_a_larger_budget_improves_on_an_estimate(journal):
    sizes = (300, 304, 3000)
    first, more, most = (run("ga", budget=n, seed=0, journal=journal, resume=True) for n in sizes)
    assert [each.evaluations for each in (first, more, most)] == list(sizes)
    assert (more.x == first.x).all()
    assert more.standard_error < 1.5 * first.standard_error
    assert most.standard_error < first.standard_error


def test_a_run_that_has_lost_its_patience_stays_ended(tmp_path):
    for seed in range(15):
        options = {"budget": 500, "patience": 5, "seed": seed, "journal": tmp_path / f"{seed}"}
        first = run("ga", **options)
        assert facts(run("ga", resume=True, **options)) == facts(first)


@pytest.mark.parametrize("seed", range(8))
def test_a_noisy_run_goes_on_within_narrower_bounds(seed, journal):
    narrow = partial(mh.minimize, measured, mh.Real(-5, 0.5, size=3), "ga", noisy=True)
    run("ga", budget=200, seed=seed, journal=journal)
    assert narrow(budget=30, start=mh.read_journal(journal)).evaluations == 30
    result = narrow(budget=400, journal=journal, resume=True)
    assert (result.evaluations, result.x.max() <= 0.5) == (400, True)
    assert result.value == mh.read_journal(journal).result.value


def test_wider_bounds_are_not_blamed_on_another_version(journal):
    for width in 5, 8, 8:
        box = mh.Real(-width, width)
        result = mh.minimize(abs, box, "ga", budget=30, journal=journal, resume=True)
    assert "the bounds have changed" in result.notes[-1]


def test_a_journal_keeps_the_note_that_its_value_is_a_draw(journal):
    result = run(budget=900, callback=lambda result: result.evaluations > 50, journal=journal)
    assert mh.read_journal(journal).result.notes == result.notes


@pytest.fixture
def hourly(monkeypatch):
    """A run by hand, in which each evaluation takes an hour."""
    now = [0.0]
    monkeypatch.setattr(limits, "perf_counter", lambda: now[0])

    def drive(hours, **options):
        with mh.Run(BOX, "ga", noisy=True, seed=0, time_limit=3600 * hours, **options) as run:
            while not run.done:
                for x in run.ask(1):
                    now[0] += 3600
                    run.tell([measured(x, run.result.evaluations)])
        return run.result

    return drive


@pytest.mark.parametrize("hours", [12, 20, 30, 100])
def test_the_last_repeats_fit_a_time_limit_of_few_evaluations(hours, hourly):
    result = hourly(hours)
    assert (result.standard_error is not None, result.evaluations <= hours) == (True, True)


def test_a_time_slot_that_ends_during_the_last_repeats_says_so(hourly, journal):
    options = {"budget": 500, "patience": 20}
    whole = hourly(500, **options)
    options |= {"journal": journal, "resume": True}
    assert hourly(whole.evaluations - 1, **options).stop_reason == "time_limit"
    assert facts(hourly(500, **options)) == facts(whole)
