import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import metaheur as mh
from strategies import Counted

BOX = mh.Real(-5, 5, size=3)
FOUR = ["ga", "bso", "ebso", "egbso"]


@pytest.mark.parametrize("optimizer", FOUR)
def test_nan_ranks_last_and_is_counted(optimizer):
    objective = Counted(lambda x: np.nan if x[0] < 1 else np.sum(x**2))
    result = mh.minimize(objective, BOX, optimizer, budget=1500, seed=0)
    assert result.failures == np.isnan(objective.values).sum() > 0
    assert result.value == np.nanmin(objective.values) < 1.5


def test_a_nan_constraint_or_a_masked_value_is_a_failure():
    halves = {"encoding": mh.Integer(0, 3), "optimizer": "exhaustive", "budget": 4}
    result = mh.minimize(lambda x: x, constraints=lambda x: np.nan if x < 2 else 0, **halves)
    assert (result.x, result.failures) == (2, 2)
    result = mh.minimize(lambda x: np.ma.masked_less(x, 2), vectorized=True, **halves)
    assert (result.x, result.failures) == (2, 2)


@pytest.mark.parametrize("objectives", [1, 2])
def test_a_run_with_nothing_but_failures_raises(objectives):
    with pytest.raises(mh.EvaluationError, match="all 60 evaluations failed") as caught:
        mh.minimize(lambda x: [np.nan] * objectives, BOX, objectives=objectives, budget=60)
    assert (caught.value.result.failures, caught.value.result.x) == (60, None)


@pytest.mark.parametrize("optimizer", FOUR)
def test_infinite_scores_are_legal(optimizer):
    assert mh.minimize(lambda x: np.inf, BOX, optimizer, budget=60).value == np.inf
    result = mh.minimize(lambda x: np.inf * np.sign(x[0] or 1), BOX, optimizer, budget=60, seed=0)
    assert (result.value, result.failures) == (-np.inf, 0)


@pytest.mark.parametrize("vectorized", [False, True])
def test_functions_that_edit_their_argument_change_nothing(vectorized):
    def run(edit):
        def wrap(function):
            def wrapped(x):
                value = function(x["v"])
                if edit:
                    x["v"][...] = 0
                    for layers in x["layers"] if vectorized else [x["layers"]]:
                        layers.append(1)
                return value

            return wrapped

        space = mh.Space(v=BOX, layers=mh.Categorical([[8], [8, 8]]))
        limits = [wrap(lambda v: 1 - v[..., 0]), wrap(lambda v: 2 - v[..., 1])]
        objective = wrap(lambda v: np.square(v).sum(axis=-1))
        return mh.minimize(
            objective, space, constraints=limits, vectorized=vectorized, budget=300, seed=0
        )

    clean, edited = run(False), run(True)
    assert edited.history == clean.history
    assert str(edited.x) == str(clean.x)


def test_a_reused_output_buffer_changes_nothing():
    buffer = np.empty(2)

    def reusing(x):
        buffer[:] = x[:2]
        return buffer

    reused, fresh = (
        mh.minimize(f, BOX, objectives=2, budget=99, seed=0) for f in (reusing, lambda x: x[:2])
    )
    np.testing.assert_array_equal(reused.front.values, fresh.front.values)


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (None, "returned None; expected one number.*return statement"),
        ("1.5", "returned '1.5'; expected one number"),
        ([1, 2], "expected one number.*objectives=2"),
        ([], "expected one number"),
        ([None], "expected one number"),
        (1j, "expected one number"),
        ({"loss": 1}, "expected one number"),
    ],
)
def test_a_bad_return_is_refused_at_once(returned, message):
    objective = Counted(lambda x: returned)
    with pytest.raises(mh.EvaluationError, match=message):
        mh.minimize(objective, BOX, budget=50)
    assert len(objective.values) == 1


@pytest.mark.parametrize(
    "wrong", [np.sum, np.transpose, np.copy, lambda x: None, lambda x: ["1"] * len(x)]
)
def test_a_bad_vectorized_return_says_the_shape_expected(wrong):
    with pytest.raises(mh.EvaluationError, match=r"expected numbers of shape \(5,\)"):
        mh.minimize(wrong, BOX, "ga", budget=5, vectorized=True)


@pytest.mark.parametrize(
    "returned", [2, np.float32(2), (2,), np.array([2.0]), np.array(2), Fraction(2)]
)
def test_any_single_number_is_accepted(returned):
    assert mh.minimize(lambda x: returned, BOX, budget=5).value == 2


def test_a_true_or_false_constraint_is_refused_since_true_would_mean_unmet():
    with pytest.raises(mh.EvaluationError, match="constraint 0 returned True or False"):
        mh.minimize(np.sum, BOX, constraints=lambda x: x[0] > 1, budget=5)


@pytest.mark.parametrize("at", [0, 1, 57])
@pytest.mark.parametrize(
    ("raised", "surfaced", "reason"),
    [
        (ZeroDivisionError, mh.EvaluationError, "error"),
        (StopIteration, mh.EvaluationError, "error"),
        (KeyboardInterrupt, mh.Interrupted, "interrupted"),
    ],
)
def test_an_exception_surfaces_with_every_finished_evaluation(raised, surfaced, reason, at):
    def failing(x):
        if len(objective.values) == at:
            raise raised
        return np.sum(x)

    objective = Counted(failing)
    with pytest.raises(surfaced) as caught:
        mh.minimize(objective, BOX, budget=1000)
    result = caught.value.result
    assert (result.evaluations, result.stop_reason) == (at, reason)
    assert isinstance(caught.value.__cause__, raised)
    np.testing.assert_equal(result.value, min(objective.values, default=np.nan))


def test_interrupted_is_not_caught_as_an_ordinary_error():
    assert issubclass(mh.Interrupted, KeyboardInterrupt)
    assert not issubclass(mh.Interrupted, Exception)


def test_a_fault_in_the_optimizer_or_callback_loses_nothing():
    class Faulty:
        def search(self, task, rng):
            yield task.start(4, rng)
            yield np.zeros(3)

    with pytest.raises(mh.EvaluationError, match=r"expected shape \(n, 3\)") as caught:
        mh.minimize(np.sum, BOX, Faulty(), budget=50)
    assert caught.value.result.evaluations == 4
    with pytest.raises(mh.EvaluationError, match="ZeroDivisionError") as caught:
        mh.minimize(np.sum, BOX, "ga", budget=5, callback=lambda result: 1 / 0)
    assert caught.value.result.evaluations == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": None}, "give a budget"),
        ({"budget": 0}, "budget must be at least 1"),
        ({"budget": 2.5}, "budget must be a whole number"),
        ({"budjet": 5}, "did you mean 'budget'"),
        ({"population": 5}, "give it to the optimizer"),
        ({"time_limit": -1}, "time_limit"),
        ({"seed": -1}, "seed"),
        ({"target": np.nan}, "target"),
        ({"target": 1, "objectives": 2}, "single objective"),
        ({"cache": "no"}, "True or False"),
        ({"optimizer": "egbs0"}, "did you mean 'egbso'"),
        ({"optimizer": object()}, "search or suggest method"),
        ({"optimizer": "exhaustive", "start": [0, 0, 0]}, "finite encoding"),
        ({"constraints": [1]}, "must be a function"),
        ({"start": [0, 9, 0]}, "start: 9 is not a value of variable 1"),
        ({"start": [[0, 0, 0], [0, 0]]}, r"start\[1\]: expected 3 numbers"),
        ({"start": [0, np.nan, 0]}, "nan is not a value"),
        ({"encoding": [(0, 1)]}, "must be an encoding"),
        ({"encoding": mh.Permutation(3), "start": [0, 0, 1]}, "not an ordering"),
        ({"encoding": mh.Integer(0, 3), "start": 1.5}, "1.5 is not a value"),
        ({"encoding": mh.Space(rate=mh.Real(0, 1)), "start": {"rate": 2}}, "variable 'rate'"),
        ({"encoding": mh.Space(rate=mh.Real(0, 1)), "start": {"rte": 1}}, "did you mean 'rate'"),
        ({"encoding": mh.Categorical(["adam"]), "start": "adm"}, "did you mean 'adam'"),
    ],
)
def test_a_bad_argument_is_refused_before_any_evaluation(options, message):
    objective = Counted(lambda x: 0)
    with pytest.raises((ValueError, TypeError), match=message):
        mh.minimize(objective, **{"encoding": BOX, "budget": 10, **options})
    assert not objective.values


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("ga", {"pop": 5}, "unknown option 'pop' for 'ga'; did you mean 'population'"),
        ("ga", {"population": 1}, "population must be from 2"),
        ("ga", {"crossover": "two_points"}, "did you mean 'two_point'"),
        ("ga", {"population": 4, "elite": 4}, "elite"),
        ("ebso", {"e": 0}, "e must be"),
        ("egbso", {"centre_rate": 0.8, "mutation_rate": 0.8}, "centre_rate"),
    ],
)
def test_a_bad_optimizer_option_is_named(name, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mh.optimizer(name, **options)


@pytest.mark.parametrize("optimizer", FOUR)
def test_equal_bounds_fix_a_variable(optimizer):
    objective = Counted(lambda x: x["v"].sum())
    space = mh.Space(
        v=mh.Real([0.1, 0], [0.1, 1]), r=mh.Real(0.3, 0.3, log=True), n=mh.Integer(7, 7)
    )
    mh.minimize(objective, space, optimizer, budget=300)
    assert {(x["v"][0], x["r"], x["n"]) for x in objective.seen} == {(0.1, 0.3, 7)}


def test_importing_and_listing_load_nothing_heavy():
    program = "import sys, metaheur.cli; metaheur.cli.main(['list']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    heavy = "metaheur_plugins metaheur_problems.fuzzy scipy pandas sklearn numba pymoo deap rich"
    heavy += " sqlite3 joblib multiprocessing distributed psutil cloudpickle concurrent.futures"
    heavy += " moocore matplotlib pyarrow statsmodels"
    assert "metaheur.registry" in loaded
    assert not set(heavy.split()) & set(loaded)


@pytest.mark.parametrize(
    ("encoding", "row"),
    [
        (BOX, [0, 5.1, 0]),
        (BOX, [0, np.nan, 0]),
        (mh.Real([0, 5], [1, 6]), [5, 5]),
        (mh.Integer(0, 5), [2.5]),
        (mh.Binary(), [2]),
        (mh.Categorical(["a", "b"]), [-1]),
        (mh.Space(order=mh.Permutation(3)), [0, 0, 1]),
    ],
)
def test_an_optimizers_invalid_genome_never_reaches_the_objective(encoding, row):
    class Stray:
        def search(self, task, rng):
            yield np.array([row])

    objective = Counted(lambda x: 0)
    with pytest.raises(mh.EvaluationError, match="is not a genome of"):
        mh.minimize(objective, encoding, Stray(), budget=5)
    assert not objective.seen


@pytest.mark.parametrize(
    ("last", "raised"), [(sys.exit, SystemExit), (lambda: 10**400, mh.EvaluationError)]
)
def test_an_exit_or_an_overflow_keeps_the_evaluations_before_it(last, raised):
    objective = Counted(lambda x: 1 if len(objective.values) < 7 else last())
    with pytest.raises(raised) as caught:
        mh.minimize(objective, BOX, budget=1000)
    assert caught.value.result.evaluations == 7


def test_a_vectorized_tuple_of_columns_is_not_taken_for_rows():
    with pytest.raises(mh.EvaluationError, match="column_stack"):
        mh.minimize(lambda x: (x[:, 0], x[:, 1]), BOX, objectives=2, vectorized=True, budget=2)


def test_ask_and_tell_report_an_optimizers_crash_with_the_run():
    class Crashing:
        def search(self, task, rng):
            yield task.start(2, rng)
            raise KeyError

    run = mh.Run(BOX, Crashing(), budget=9)
    with pytest.raises(mh.EvaluationError, match="after 2 evaluations: KeyError"):
        run.tell([sum(x) for x in run.ask()])
    assert (run.done, run.result.stop_reason) == (True, "error")


@pytest.mark.parametrize(("declared", "told"), [(2, None), (2, [0]), (0, [0])])
def test_tell_wants_as_many_constraints_as_were_declared(declared, told):
    run = mh.Run(BOX, constraints=declared, budget=1)
    run.ask()
    with pytest.raises(ValueError, match="constraint"):
        run.tell([1], told)
