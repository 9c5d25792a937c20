"""The default optimizer, on tasks of every shape."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metaheur as mh
from landscapes import ellipsoid, hidden, run
from strategies import rngs


def bowl(X):
    return ((X - hidden(X.shape[1])) ** 2).sum(axis=1)


def valley(X):
    Z = X - hidden(X.shape[1]) + 1
    return (100 * (Z[:, 1:] - Z[:, :-1] ** 2) ** 2 + (1 - Z[:, :-1]) ** 2).sum(axis=1)


def test_it_is_the_default_and_says_what_it_chose():
    chosen = {
        "BFGS": mh.minimize(np.sum, mh.Real(0, 1, 3), budget=200),
        "annealing": mh.minimize(np.sum, mh.Binary(30), budget=200),
        "NSGA-II": mh.minimize(tuple, mh.Real(0, 1, 2), objectives=2, budget=200),
        "differential": mh.minimize(np.sum, mh.Real(0, 1, 3), constraints=np.prod, budget=200),
        "tried once": mh.minimize(np.sum, mh.Binary(3), budget=200),
    }
    assert [word for word, result in chosen.items() if word not in result.notes[0]] == []


@pytest.mark.parametrize(("size", "budget"), [(1, 30), (10, 100), (1000, 5000)])
def test_a_bowl_takes_a_few_evaluations_for_each_variable(size, budget):
    assert run(bowl, mh.Real(-5, 5, size), "auto", budget).value < 1e-9


def test_with_fewer_evaluations_than_variables_it_still_beats_chance_by_far():
    box = mh.Real(-5, 5, 1000)
    assert run(bowl, box, "auto", 100).value < 0.6 * run(bowl, box, "random", 100).value


@pytest.mark.parametrize(
    ("factor", "offset"), [(1, 0), (1e-200, 0), (1e200, 0), (1, 1e7), (3, -50)]
)
def test_scale_and_offset_do_not_matter(factor, offset):
    result = run(lambda X: factor * valley(X) + offset, mh.Real(-5, 5, 3), "auto", 1000)
    assert valley(result.x[None]) < 1e-6


def test_a_single_precision_objective_gets_usable_slopes():
    objective = lambda X: ellipsoid(8, 1e3)(X).astype(np.float32)  # noqa: E731
    assert run(objective, mh.Real(-5, 5, 8), "auto", 600).value < 1e-4


@settings(max_examples=10)
@given(st.integers(1, 12), rngs)
def test_any_sum_of_rippled_terms_is_solved(size, rng):
    goal, weights, waves = (
        rng.uniform(-5, 5, size),
        rng.lognormal(0, 2, size),
        rng.uniform(1, 8, size),
    )
    objective = lambda X: ((X - goal) ** 2 + 5 - 5 * np.cos(waves * (X - goal))) @ weights  # noqa: E731
    assert run(objective, mh.Real(-5, 5, size), "auto", 300 * size, seed=2**40).value < 1e-7


def test_a_sharp_ridge_is_left_to_cmaes():
    assert run(lambda X: ellipsoid(6, 1e4)(X) ** 0.25, mh.Real(-5, 5, 6), "auto", 8000).value < 1e-4


def test_noise_is_noticed_and_averaged_out():
    rng = np.random.default_rng(1)
    result = run(lambda X: bowl(X) + rng.normal(size=len(X)), mh.Real(-5, 5, 10), "auto", 10_000)
    assert "noisy" in result.notes[0]
    assert bowl(result.x[None]) < 0.5


def test_a_small_well_in_a_flat_plain_is_found():
    assert run(lambda X: np.minimum(bowl(X), 4), mh.Real(-5, 5, 4), "auto", 3000).value < 1e-9


def test_mixed_variables_are_all_solved():
    space = mh.Space(
        rate=mh.Real(1e-6, 1, log=True),
        layers=mh.Integer(1, 40),
        kind=mh.Categorical(["a", "b", "c"]),
        order=mh.Permutation(5),
    )

    def loss(x):
        misplaced = (x["order"] != [3, 1, 4, 0, 2]).sum()
        return (
            np.log(x["rate"] / 3e-4) ** 2 + abs(x["layers"] - 29) + (x["kind"] != "b") + misplaced
        )

    assert mh.minimize(loss, space, budget=2000, seed=0).value < 1e-10


@pytest.mark.parametrize("start", [None, [[0, 1, 2, 3, 4], [4, 1, 2, 3, 0]]])
@pytest.mark.parametrize("budget", [120, 5000])
def test_a_space_that_the_budget_covers_is_tried_exactly_once(budget, start):
    seen = []
    objective = lambda x: seen.append(tuple(x)) or x @ [3, 1, 4, 1, 5]  # noqa: E731
    mh.minimize(objective, mh.Permutation(5), budget=budget, start=start, seed=0)
    assert len(seen) == len(set(seen)) == 120


def test_a_time_limit_alone_is_enough():
    result = run(valley, mh.Real(-5, 5, 4), "auto", None, time_limit=1e6, target=1e-8)
    assert result.stop_reason == "target"


@pytest.mark.parametrize(
    "encoding", [mh.Real(-5, 5, 6), mh.Integer(-50, 50, 6), mh.Binary(30)], ids=repr
)
def test_batches_keep_the_workers_busy(encoding):
    sizes = []
    run(lambda X: sizes.append(len(X)) or valley(X), encoding, "auto", 4000, batch=16)
    assert 4000 / (16 * np.ceil(np.array(sizes) / 16).sum()) > 0.95


def test_population_sizes_its_batches_as_batch_does():
    box, auto = mh.Real(-5, 5, 4), mh.optimizer("auto", population=12)
    assert run(valley, box, auto, 900).history == run(valley, box, "auto", 900, batch=12).history


def near(x):
    return np.square(x - 0.3).sum(axis=1)


@pytest.mark.parametrize(
    ("objective", "bound", "options"),
    [
        (lambda X: np.where(near(X) < 1, near(X), np.nan), 5, {}),
        (lambda X: np.log1p(near(X)), 1e5, {}),
        (near, 5, {"constraints": lambda X: X[:, 0] - 4}),
    ],
)
def test_a_good_start_is_refined_and_not_taken_for_noise(objective, bound, options):
    box = mh.Real(-bound, bound, 10)
    result = run(objective, box, "auto", 500, start=np.full(10, 0.35), **options)
    assert result.value < 1e-3
    assert "noisy" not in result.notes[0]


def test_a_good_start_is_refined_among_integers():
    goal = (hidden(20) * 200).round()
    objective = lambda X: np.abs(X - goal).sum(axis=1)  # noqa: E731
    assert run(objective, mh.Integer(-999, 999, 20), "auto", 1000, start=goal + 5).value < 20


def test_noisy_bits_go_to_a_population():
    rng = np.random.default_rng(1)
    result = run(lambda X: X.sum(axis=1) + rng.normal(0, 2, len(X)), mh.Binary(40), "auto", 2000)
    assert result.x.sum() <= 3
    assert "noisy" in result.notes[0]


@pytest.mark.parametrize("limits", [{"budget": 20_000}, {"budget": None, "time_limit": 1e6}])
def test_a_short_patience_outlasts_the_survey(limits):
    assert run(bowl, mh.Real(-5, 5, 80), "auto", patience=300, **limits).value < 1e-6


def searched(encoding, deviation, budget, declared=False, workers=1):
    """The task after `auto` has spent nine tenths of its budget."""
    task, rng = mh.Task(encoding, budget=budget, workers=workers), np.random.default_rng(0)
    if declared:
        task.found_noise()
    spent = 0
    with mh.Relay(mh.optimizer("auto").search(task, rng)) as relay:
        for genomes in relay:
            values = bowl(10 * encoding.to_unit(genomes) - 5)
            relay.tell(mh.Scores(rng.normal(values, deviation)[:, None]))
            spent += len(genomes)
            task.progress = spent / budget
            if task.progress > 0.9:
                break
    return task


@pytest.mark.parametrize(
    "encoding",
    [
        mh.Real(-5, 5, 3),
        mh.Binary(30),
        mh.Integer(-99, 99, 4),
        mh.Space(x=mh.Real(-5, 5, 2), n=mh.Integer(0, 50)),
    ],
    ids=repr,
)
@pytest.mark.parametrize(("budget", "workers"), [(150, 1), (3000, 1), (150, 8)])
@pytest.mark.parametrize("deviation", [0, 0.1])
def test_noise_is_reported_in_time_and_only_if_there_is_some(encoding, budget, workers, deviation):
    assert searched(encoding, deviation, budget, workers=workers).noisy == (deviation > 0)


@pytest.mark.parametrize("encoding", [mh.Real(-5, 5, 3), mh.Binary(30)], ids=repr)
def test_declared_noise_is_trusted_though_a_repeat_shows_none(encoding):
    assert "noisy" in searched(encoding, 0, 100, declared=True).notes[0]
