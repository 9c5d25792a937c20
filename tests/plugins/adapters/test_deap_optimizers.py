import copy
import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from deap import algorithms, base, tools

import metaheur as mh
from strategies import Counted

BITS = mh.Binary(30)


def toolbox(**operators):
    made = base.Toolbox()
    made.register("mate", tools.cxTwoPoint)
    made.register("mutate", tools.mutFlipBit, indpb=0.1)
    made.register("select", tools.selTournament, tournsize=2)
    for role, operator in operators.items():
        made.register(role, operator)
    return made


class Maximized(base.Fitness):
    weights = (1.0,)


class Bits(list):
    def __init__(self, bits):
        super().__init__(map(int, bits))
        self.fitness = Maximized()


@pytest.mark.parametrize("select", [partial(tools.selTournament, tournsize=2), tools.selRoulette])
@pytest.mark.parametrize(
    ("name", "options", "scheme"),
    [
        ("deap:ga", {}, algorithms.eaSimple),
        (
            "deap:mu-plus-lambda",
            {"offspring": 14},
            partial(algorithms.eaMuPlusLambda, mu=10, lambda_=14),
        ),
    ],
)
def test_a_run_is_deaps_own_from_the_same_state(name, options, scheme, select, monkeypatch):
    operators, ours, states = toolbox(select=select), Counted(sum), []
    optimizer = mh.optimizer(
        name, population=10, toolbox=operators, crossover_rate=0.6, mutation_rate=0.3, **options
    )
    seed = random.seed
    monkeypatch.setattr(random, "seed", lambda n: seed(n) or states.append(random.getstate()))
    mh.maximize(ours, BITS, optimizer, budget=100, seed=0)

    theirs = Counted(lambda bits: (sum(bits),))
    operators.register("evaluate", lambda bits: theirs(list(bits)))
    random.setstate(states[-1])
    first = [Bits(bits) for bits in ours.seen[:10]]
    scheme(first, operators, cxpb=0.6, mutpb=0.3, ngen=20, verbose=False)
    np.testing.assert_array_equal(ours.seen, theirs.seen[:100])


def test_a_toolbox_is_an_optimizer_and_is_left_as_it_was():
    operators = toolbox()
    before = copy.copy(vars(operators))
    optimizers = operators, mh.optimizer("deap:ga", toolbox=operators), "deap:ga"
    runs = [mh.optimize("onemax", each, budget=400, seed=0).history for each in optimizers]
    assert runs[0] == runs[1] != runs[2]
    assert vars(operators) == before


def test_an_unbounded_mutation_works_in_the_variables_units_and_stays_in_bounds():
    mutate = partial(tools.mutGaussian, mu=0, sigma=100, indpb=1)
    optimizer = mh.optimizer("deap:mu-plus-lambda", mutate=mutate, crossover_rate=0)
    for encoding in (mh.Real(0, 1000, 3), mh.Integer(0, 1000, 3)):
        assert mh.maximize(sum, encoding, optimizer, budget=600, seed=0).value == 3000


@pytest.mark.parametrize("name", ["deap:ga", "deap:mu-plus-lambda"])
def test_constraints_steer_the_search(name):
    objective = Counted(sum)
    result = mh.maximize(
        objective, BITS, name, constraints=lambda x: x.sum() - 4, budget=2000, seed=0
    )
    assert (result.value, result.feasible) == (4, True)
    assert np.median(objective.values[-200:]) <= 5


LINE = tools.uniform_reference_points(2, 19)


@pytest.mark.parametrize(
    "select",
    [
        tools.selNSGA2,
        partial(tools.selNSGA2, nd="log"),
        partial(tools.selNSGA3, ref_points=LINE),
        tools.selNSGA3WithMemory(LINE),
        tools.selSPEA2,
        tools.selLexicase,
        partial(tools.selEpsilonLexicase, epsilon=0.1),
        tools.selAutomaticEpsilonLexicase,
        lambda members, k: sorted(members, key=lambda each: -sum(each.fitness.values))[:k],
    ],
)
def test_every_selection_heeds_constraints_that_the_objectives_pull_against(select):
    objective = Counted(lambda x: (x[0] + x[1], 1 - x[0] + x[1] + x[2]))
    scheme = mh.optimizer("deap:mu-plus-lambda", select=select, population=20)
    options = {"objectives": 2, "constraints": lambda x: 0.9 - x[1], "budget": 600, "seed": 0}
    mh.minimize(objective, mh.Real(0, 1, 3), scheme, **options)
    assert np.mean([x[1] >= 0.9 for x in objective.seen[-200:]]) > 0.7


def by_shares(members, k):
    return random.choices(members, [each.fitness.values[0] for each in members], k=k)


@pytest.mark.parametrize(
    "select", [tools.selRoulette, tools.selStochasticUniversalSampling, by_shares]
)
@pytest.mark.parametrize(
    ("run", "objective", "constraints"),
    [
        (mh.minimize, sum, None),
        (mh.minimize, lambda x: x.sum() - 15, None),
        (mh.maximize, lambda x: -100 - x.sum(), None),
        (mh.maximize, lambda x: np.nan if x[0] else 30 - x.sum(), None),
        (mh.maximize, lambda x: 1 + x.sum(), lambda x: x.sum() - 4),
    ],
)
def test_a_roulette_favours_the_better_whatever_the_values(select, run, objective, constraints):
    counted, scheme = Counted(objective), mh.optimizer("deap:ga", select=select, population=40)
    run(counted, BITS, scheme, constraints=constraints, budget=1000, seed=0)
    assert np.mean(counted.seen[-100:]) < 0.35  # Chance sets half of the bits.


def test_a_selections_memory_belongs_to_one_run():
    select = tools.selNSGA3WithMemory(LINE)
    scheme = mh.optimizer("deap:mu-plus-lambda", select=select, population=20)
    first, second = (mh.optimize("pymoo:zdt1", scheme, budget=300, seed=0) for _ in range(2))
    np.testing.assert_array_equal(first.front.values, second.front.values)
    assert select.extreme_points is None


def test_the_objective_draws_from_the_users_own_global_stream():
    drawn = []
    random.seed(3)
    mh.minimize(lambda x: drawn.append(random.random()) or 0, BITS, "deap:ga", budget=60, seed=0)
    stream = random.Random(3)
    assert [*drawn, random.random()] == [stream.random() for _ in range(61)]


def test_runs_in_threads_equal_runs_in_turn():
    def run(seed):
        return mh.optimize("tsp", "deap:ga", budget=1500, seed=seed).history

    before = random.getstate()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(3))) == [run(seed) for seed in range(3)]
    assert random.getstate() == before


@pytest.mark.parametrize(
    ("name", "options", "objectives", "message"),
    [
        ("deap:ga", {"cxpb": 0.5}, 1, "unknown option 'cxpb'"),
        ("deap:ga", {"toolbox": toolbox()}, 1, r"cannot search Permutation\(9\).*not a genome"),
        ("deap:ga", {"mutate": tools.mutShuffleIndexes}, 1, "indpb"),
        ("deap:ga", {"toolbox": base.Toolbox()}, 1, "no mate, mutate or select"),
        ("deap:ga", {"mate": "cxOrdered"}, 1, "mate must be a function"),
        ("deap:ga", {"select": tools.selNSGA2}, 2, "one objective"),
        ("deap:ga", {"crossover_rate": 0, "mutation_rate": 0}, 1, "both 0"),
        ("deap:mu-plus-lambda", {"mutation_rate": 0.9}, 1, "at most 1, not 1.4"),
    ],
)
def test_what_cannot_run_is_refused_before_any_evaluation(name, options, objectives, message):
    objective = Counted()
    run = partial(mh.minimize, objective, mh.Permutation(9), objectives=objectives, budget=99)
    with pytest.raises((ValueError, TypeError), match=message):
        run(mh.optimizer(name, **options), start=list(range(9)))
    assert not objective.seen
