"""What `auto`, `ga`, `de` and their steady-state forms suggest."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metaheur as mh
from metaheur.testing import strategies
from metaheur_plugins.auto.model import LocalModel
from metaheur_plugins.components.steady_state import leaders, without_repeats
from strategies import encodings, holds, rngs

SUGGESTERS = ["auto", "de", "ga", "steady-de", "steady-ga"]


def suggested(name, encoding, objective, budget, objectives=1, seed=0):
    """The results of `suggest` alone, with seven evaluations always pending."""
    optimizer, rng = mh.optimizer(name), np.random.default_rng(seed)
    genomes, pending = encoding.sample(1, rng)[:0], deque()
    table = np.empty((0, objective(encoding.sample(1, rng)).size))
    task = mh.Task(encoding, objectives, table.shape[1] - objectives, budget, workers=8)
    while len(genomes) < budget:
        done = genomes, mh.Scores(*np.hsplit(table, [objectives]))
        waiting = np.array(pending) if pending else genomes[:0]
        pending.extend(optimizer.suggest(task, done, waiting, 8 - len(pending), rng))
        genomes = np.vstack((genomes, pending.popleft()))
        table, task.progress = np.vstack((table, objective(genomes[-1:]))), len(genomes) / budget
    return genomes, mh.Scores(*np.hsplit(table, [objectives]))


@given(st.data())
def test_the_leaders_are_the_best_different_genomes_that_have_not_failed(data):
    scores = data.draw(strategies.scores(objectives=1))
    genomes = np.arange(len(scores))[:, None]
    twice = np.vstack((genomes, genomes)), mh.Scores.concatenate((scores, scores))
    found = leaders(twice, 3)[0][:, 0]
    assert len(set(found)) == len(found) == min(3, (~scores.failed).sum())
    assert scores.ranks()[found].tolist() == sorted(scores.ranks())[: len(found)]


def test_the_leaders_of_a_long_run_keep_its_oldest_front():
    objectives = np.vstack(([[0, 1], [1, 0]], 2 + np.random.default_rng(0).random((500, 2))))
    assert set(leaders((np.arange(502)[:, None], mh.Scores(objectives)), 2)[0].flat) == {0, 1}


@given(encodings, st.integers(1, 6), rngs)
def test_changed_repeats_are_valid_and_no_more_than_were_asked_for(encoding, n, rng):
    taken = encoding.sample(n, rng)
    children = without_repeats(taken.copy(), (taken,), n, encoding, rng)
    assert holds(encoding, children)
    assert len(children) == n or (len(children) < n and encoding.levels is not None)


@pytest.mark.parametrize("name", SUGGESTERS)
def test_nothing_done_or_pending_is_suggested_again(name):
    genomes, _ = suggested(name, mh.Integer(0, 9, 3), lambda X: X.sum(axis=1), 400)
    assert len(np.unique(genomes, axis=0)) == 400


@pytest.mark.parametrize("name", ["steady-de", "steady-ga"])
def test_a_steady_state_run_ends_when_the_space_is_used_up(name):
    result = mh.minimize(np.sum, mh.Binary(4), name, budget=100, seed=0)
    assert (result.evaluations, result.stop_reason) == (16, "converged")


@pytest.mark.parametrize("name", SUGGESTERS)
def test_suggestions_stop_at_a_constraint_beside_failures(name):
    def objective(X):
        return np.column_stack((np.where(X[:, 0] > 2, np.nan, X.sum(axis=1)), [0.7, -1.1] - X))

    genomes, scores = suggested(name, mh.Real(-3, 4, 2), objective, 500)
    assert scores.violation[scores.best()] == 0
    np.testing.assert_allclose(genomes[scores.best()], [0.7, -1.1], atol=0.03)


# A GA changes about one gene at a time, so in either form it is slow along a curved boundary.
@pytest.mark.parametrize("name", ["auto", "de", "steady-de"])
def test_suggestions_follow_a_curved_constraint(name):
    def objective(X):
        values = np.where(X[:, 0] > 2, np.nan, X.sum(axis=1))
        return np.column_stack((values, np.square(X).sum(axis=1) - 1))

    _, scores = suggested(name, mh.Real(-3, 4, 2), objective, 500)
    assert scores.violation[scores.best()] == 0
    assert scores.values[scores.best()] == pytest.approx(-(2**0.5), abs=0.03)


@pytest.mark.parametrize("name", ["auto", "steady-ga"])
def test_suggestions_spread_along_a_front(name):
    def objectives(X):
        return np.column_stack((X[:, 0], 1 - X[:, 0] + np.abs(X[:, 1:] - 0.37).sum(axis=1)))

    _, scores = suggested(name, mh.Real(0, 1, 4), objectives, 700, objectives=2)
    near = scores.values[scores.objectives.sum(axis=1) < 1.1]
    assert np.histogram(near, 5, (0, 1))[0].all()


def test_the_papers_methods_stay_generational():
    strict = ["adaptive-bso", "egfnm-ga", mh.optimizer("ga", elite=2), mh.optimizer("ga", copies=1)]
    assert [each for each in strict if hasattr(mh.optimizer(each), "suggest")] == []


@pytest.mark.parametrize("name", ["ga", "steady-ga"])
def test_the_gas_suggestions_follow_its_options(name):
    options = {"population": 3, "crossover_rate": 0, "avoid_repeats": False}
    ga = mh.optimizer(name, mutation=lambda genomes, *_: genomes.copy(), **options)
    genomes, task = np.arange(50)[:, None], mh.Task(mh.Integer(0, 99))
    done = genomes, mh.Scores(-1.0 * genomes)
    children = ga.suggest(task, done, genomes[:0], 200, np.random.default_rng(0))
    assert set(children.flat) == {47, 48, 49}


@pytest.mark.parametrize("name", ["de", "steady-de"])
def test_des_suggestions_come_from_a_population_of_the_size_given(name):
    rng, box = np.random.default_rng(0), mh.Real(0, 1, 2)
    genomes = np.vstack((0.3 + rng.random((10, 2)) / 1000, box.sample(200, rng)))
    done = genomes, mh.Scores(np.arange(210.0)[:, None])

    def reach(population):
        de = mh.optimizer(name, population=population)
        return np.median(np.abs(de.suggest(mh.Task(box), done, genomes[:0], 50, rng) - 0.3))

    assert reach(5) < 0.003 < 0.03 < reach(100)


@settings(max_examples=20)
@given(st.integers(1, 6), st.integers(0, 999))
def test_the_model_of_a_quadratic_predicts_it_and_steps_to_its_minimum(size, seed):
    rng = np.random.default_rng(seed)
    root, goal = np.eye(size) + rng.random((size, size)) / size, rng.uniform(-1, 1, size)
    points = rng.normal(size=(100, size))
    values = np.square((points - goal) @ root).sum(axis=1, keepdims=True)
    model = LocalModel(points, values, 1e-12, 1e-7)
    np.testing.assert_allclose(model.predict(points), values, rtol=1e-2, atol=1e-2)
    np.testing.assert_allclose(model.newton_step(1000), goal, atol=1e-2)


def test_autos_suggestions_solve_a_rotated_and_badly_scaled_bowl():
    rng = np.random.default_rng(1)
    rotation, goal = np.linalg.qr(rng.normal(size=(5, 5)))[0], rng.uniform(-4, 4, 5)
    bowl = lambda X: ((X - goal) @ rotation) ** 2 @ np.geomspace(1, 1e4, 5)  # noqa: E731
    assert suggested("auto", mh.Real(-5, 5, 5), bowl, 200)[1].values.min() < 1e-6


@pytest.mark.parametrize("encoding", [mh.Binary(60), mh.Categorical(list("abcd"), 20)], ids=repr)
def test_autos_suggestions_beat_the_gas_on_choices(encoding):
    goal = encoding.sample(1, np.random.default_rng(9))
    wrong = lambda X: (goal != X).sum(axis=1)  # noqa: E731
    auto, ga = (suggested(name, encoding, wrong, 250)[1].values.min() for name in ("auto", "ga"))
    assert auto < ga


def test_auto_on_workers_tries_a_small_space_exactly_once():
    seen = []
    with ThreadPoolExecutor(8) as threads:
        objective = lambda x: seen.append(tuple(x)) or x @ [3, 1, 4, 1, 5]  # noqa: E731
        mh.minimize(objective, mh.Permutation(5), budget=200, workers=threads, seed=0)
    assert len(seen) == len(set(seen)) == 120


def test_autos_search_plans_for_its_share_of_the_budget():
    def first_population(budget, workers):
        task = mh.Task(mh.Real(0, 1, 3), objectives=2, budget=budget, workers=workers)
        return len(next(mh.optimizer("auto").search(task, np.random.default_rng(0))))

    assert first_population(8000, 16) == first_population(2000, 1) < first_population(8000, 1)
