import itertools
import time

import numpy as np
import pytest

import metaheur as mh
from metaheur.engine import cache
from metaheur.interfaces import functions
from simulations import BOX, sphere
from strategies import Counted


@pytest.mark.parametrize("budget", [1, 7, 1003])
@pytest.mark.parametrize("optimizer", ["ga", "bso", "ebso", "egbso", "random"])
def test_the_budget_is_exact_and_the_best_ever_seen_is_kept(optimizer, budget):
    objective = Counted()
    result = mh.minimize(objective, BOX, mh.optimizer(optimizer, population=20), budget=budget)
    assert (len(objective.values), result.evaluations) == (budget, budget)
    assert result.stop_reason == "budget"
    assert result.value == min(objective.values) == sphere(result.x)
    assert len(objective.values) == budget


def test_maximize_reports_in_the_users_direction():
    objective = Counted()
    result = mh.maximize(objective, BOX, budget=300, seed=0)
    assert result.value == max(objective.values) == result.history[-1].value


@pytest.mark.parametrize("objectives", [1, 2])
def test_plain_vectorized_and_ask_tell_runs_agree_however_batches_are_cut(objectives, monkeypatch):
    def f(x):
        return np.stack([sphere(x), sphere(x - 1)][:objectives], axis=-1)

    def limit(x):
        return 0.5 - x[..., 0]

    options = {"objectives": objectives, "budget": 700, "patience": 150, "seed": 4}
    results = [
        mh.minimize(f, BOX, constraints=limit, vectorized=v, **options) for v in (False, True)
    ]
    monkeypatch.setattr(functions, "_PAUSE_SECONDS", 0)
    results.append(mh.minimize(f, BOX, constraints=limit, **options))
    run = mh.Run(BOX, constraints=1, **options)
    while not run.done:
        run.tell([f(x) for x in run.ask()], [limit(x) for x in run.ask()])
    for result in results:
        assert result.history == run.result.history
        assert result.evaluations == run.result.evaluations
        np.testing.assert_array_equal(result.x, run.result.x)


def test_a_drawn_seed_repeats_the_run_and_zero_is_a_seed():
    first, other = (mh.minimize(sphere, BOX, budget=100) for _ in range(2))
    assert first.seed != other.seed
    assert mh.minimize(sphere, BOX, budget=100, seed=first.seed).history == first.history
    zero, again = (mh.minimize(sphere, BOX, budget=100, seed=0) for _ in range(2))
    assert (zero.seed, zero.history) == (0, again.history)


@pytest.mark.parametrize(("run", "sign"), [(mh.minimize, 1), (mh.maximize, -1)])
def test_a_plain_run_stops_at_the_evaluation_that_meets_the_target(run, sign):
    objective = Counted(lambda x: sign * sphere(x))
    result = run(objective, BOX, budget=5000, target=sign * 0.5, seed=0)
    assert result.stop_reason == "target"
    assert [sign * value <= 0.5 for value in objective.values].index(True) == result.evaluations - 1
    assert len(objective.values) == result.evaluations


def test_an_infeasible_point_does_not_meet_the_target():
    result = mh.minimize(sphere, BOX, constraints=lambda x: 1, budget=50, target=1e9)
    assert result.stop_reason == "budget"


def test_patience_counts_evaluations_since_the_last_improvement():
    values = itertools.chain([5, 5, 4], itertools.repeat(4))
    result = mh.minimize(lambda x: next(values), BOX, budget=1000, patience=37)
    assert (result.stop_reason, result.evaluations) == ("patience", 40)


def test_a_time_limit_cuts_into_a_batch():
    wide = mh.optimizer("bso", population=500)
    result = mh.minimize(lambda x: time.sleep(0.02) or 0, BOX, wide, time_limit=0.05)
    assert result.stop_reason == "time_limit"
    assert 1 <= result.evaluations <= 3


def test_a_callback_sees_each_batch_and_may_stop_the_run():
    seen = []

    def callback(result):
        seen.append((result.evaluations, result.stop_reason))
        return result.evaluations >= 30

    batches = mh.optimizer("random", population=10)
    result = mh.minimize(sphere, BOX, batches, budget=100, callback=callback)
    assert seen == [(10, None), (20, None), (30, None)]
    assert result.stop_reason == "callback"


def test_history_stays_small_when_every_evaluation_improves():
    values = itertools.count(0, -1)
    one = mh.optimizer("random", population=1)
    result = mh.minimize(lambda x: next(values), BOX, one, budget=20_000)
    assert len(result.history) < 400
    assert (result.history[0], result.history[-1]) == ((1, 0, 0), (20_000, -19_999, 0))


@pytest.mark.parametrize("optimizer", ["ga", "bso", "egbso", "random"])
def test_every_start_is_evaluated_exactly_once_and_first(optimizer):
    objective, starts = Counted(), np.random.default_rng(0).uniform(-5, 5, (12, 3))
    mh.minimize(
        objective, BOX, mh.optimizer(optimizer, population=8), budget=15, start=starts, seed=1
    )
    np.testing.assert_array_equal(objective.seen[:12], starts)
    assert len(np.unique(objective.seen, axis=0)) == 15


def test_a_search_begins_from_the_best_start():
    class First:
        def search(self, task, rng):
            self.first = task.start(1, rng)
            yield self.first

    optimizer = First()
    result = mh.minimize(sphere, BOX, optimizer, budget=9, start=[[3, 3, 3], [1, 0, 0], [2, 2, 2]])
    assert optimizer.first.tolist() == [[1, 0, 0]]
    assert (result.evaluations, result.stop_reason) == (3, "converged")


@pytest.mark.parametrize(
    ("encoding", "start"),
    [
        (mh.Real(1e-5, 1, log=True), 0.3),
        (mh.Categorical([(1, 2), 1, 2]), (1, 2)),
        (mh.Space(n=mh.Integer(0, 9), kind=mh.Categorical(["a", None])), {"kind": None, "n": 4}),
    ],
)
def test_a_start_may_be_one_candidate_or_a_list(encoding, start):
    for given in (start, [start]):
        assert mh.minimize(lambda x: 0, encoding, budget=1, start=given).x == start


def test_the_least_infeasible_point_is_returned_when_none_is_feasible():
    limits = [lambda x: abs(x[0] - 2) + 1, lambda x: [-1, abs(x[1] + 3)]]
    result = mh.minimize(sphere, BOX, constraints=limits, budget=2000, seed=0)
    assert not result.feasible
    assert result.violation == pytest.approx(1, abs=0.01)
    np.testing.assert_allclose(result.x[:2], [2, -3], atol=0.01)


def test_a_feasible_point_beats_any_infeasible_one():
    result = mh.minimize(sphere, BOX, constraints=lambda x: 1 - x[0], budget=3000, seed=0)
    assert result.feasible
    assert 1 <= result.value < 1.01


def test_the_front_is_every_undominated_point_that_was_seen():
    objective = Counted(lambda x: (x["a"] ** 2 + x["b"], (x["a"] - 9) ** 2 + x["b"]))
    space = mh.Space(a=mh.Integer(-20, 20), b=mh.Integer(0, 50))
    result = mh.minimize(objective, space, "random", objectives=2, budget=400, seed=0)
    seen = set(objective.values)
    expected = [p for p in seen if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in seen)]
    assert list(map(tuple, result.front.values)) == sorted(expected)
    assert [objective.function(x) for x in result.front.x] == sorted(expected)
    assert result.x in result.front.x


def test_a_large_front_is_the_same_whether_or_not_the_run_is_watched():
    def run(**options):
        trade = lambda x: np.column_stack([x[:, 0], x[:, 1] / 1e4 - x[:, 0]])  # noqa: E731
        shared = {"objectives": 2, "vectorized": True, "budget": 4350, "seed": 0}
        return mh.minimize(trade, BOX, "random", **shared, **options)

    sizes = []
    plain = run()
    for watched in run(callback=lambda result: sizes.append(len(result.front.x))), run(patience=99):
        np.testing.assert_array_equal(watched.front.x, plain.front.x)
        assert watched.history == plain.history
    assert 950 < max(sizes) <= 1000


def test_with_several_objectives_history_follows_the_best_of_each_and_patience_the_front():
    values = iter([(5, 5), (6, 6), (1, 9), (3, 7), (9, 0), (2, 8), (4, 8), (9, 9), (5, 5), (0, 0)])
    single = mh.optimizer("random", population=1)
    result = mh.minimize(lambda x: next(values), BOX, single, objectives=2, budget=10, patience=3)
    assert result.history == ((1, (5, 5), 0), (3, (1, 5), 0), (5, (1, 0), 0))
    assert (result.evaluations, result.stop_reason, len(result.front.x)) == (9, "patience", 5)


def test_a_front_is_bounded_and_keeps_its_ends():
    objective = Counted(lambda x: (x, -x))
    result = mh.minimize(objective, mh.Real(0, 1), "random", objectives=2, budget=3000, seed=0)
    assert 900 <= len(result.front.x) <= 1000
    assert (result.front.x[0], result.front.x[-1]) == (min(objective.seen), max(objective.seen))
    assert result.x == pytest.approx(0.5, abs=0.01)


def test_a_cached_run_never_repeats_a_genome_and_ends_on_a_tiny_space():
    objective = Counted(lambda x: x.sum())
    result = mh.minimize(objective, mh.Binary(3), "bso", budget=10_000, cache=True, seed=0)
    assert (result.stop_reason, result.evaluations) == ("exhausted", 8)
    assert len(np.unique(objective.seen, axis=0)) == len(objective.seen) == 8


def test_a_full_cache_forgets_but_never_gives_a_wrong_score(monkeypatch):
    class Checking:
        def search(self, task, rng):
            while True:
                genomes = task.encoding.sample(50, rng)
                np.testing.assert_array_equal((yield genomes).values, genomes[:, 0] * 2)

    monkeypatch.setattr(cache, "MAX_BYTES", 10_000)
    result = mh.minimize(lambda x: 2 * x, mh.Integer(0, 99), Checking(), budget=500, cache=True)
    assert result.evaluations == 500


@pytest.mark.parametrize(("repeats", "most"), [(5000, 11_000), (0, 200)])
def test_a_cached_search_that_has_little_or_nothing_left_to_find_ends_soon(repeats, most):
    class Stuck:
        proposed = 0

        def search(self, task, rng):
            for n in itertools.count():
                self.proposed += repeats + 1
                yield np.array([[n % 50]])
                for _ in range(repeats // 100):
                    yield np.zeros((100, 1), int)

    stuck = Stuck()
    result = mh.minimize(abs, mh.Integer(0, 49), stuck, budget=999, cache=True)
    assert result.stop_reason == "exhausted"
    assert stuck.proposed <= most + repeats
