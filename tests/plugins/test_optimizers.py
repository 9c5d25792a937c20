from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metaheur as mh
from metaheur_plugins.components.storm import Storm
from strategies import Counted, encodings, rngs

FOUR = ["ga", "bso", "ebso", "egbso"]


class Recording:
    """A problem that keeps every batch of genomes. By default its scores are ties and NaN."""

    def __init__(self, encoding, objectives=1, score=None):
        self.encoding, self.directions, self.batches = encoding, ("minimize",) * objectives, []
        self.score = score

    def evaluate(self, candidates, context):
        self.batches.append(context.genomes)
        if self.score:
            return mh.Evaluation(self.score(candidates))
        rng = np.random.default_rng(len(self.batches))
        values = rng.choice([0, 1, np.inf, np.nan], (len(context.genomes), len(self.directions)))
        values[0] = 1
        return mh.Evaluation(values, rng.choice([0, 0, 1], len(values)))


def trace(encoding, optimizer, objectives=1, score=None, **options):
    problem = Recording(encoding, objectives, score)
    mh.optimize(problem, optimizer, **options)
    return np.concatenate(problem.batches)


@pytest.mark.parametrize("name", [*FOUR, "random"])
@settings(max_examples=20)
@given(encoding=encodings, population=st.sampled_from([2, 3]), objectives=st.integers(1, 2))
def test_the_smallest_populations_spend_the_whole_budget(name, encoding, population, objectives):
    optimizer = mh.optimizer(name, population=population)
    assert len(trace(encoding, optimizer, objectives, budget=45, seed=3)) == 45


def mixed(x):
    return np.log10(x["rate"] / 3e-3) ** 2 + (x["kind"] != "c") + np.abs(x["n"] - 17).sum() / 20


WORD = np.array(list("abcdabcdbadcbadc"), dtype=object)
TASKS = {
    "real": (mh.problem("rosenbrock", size=6), None),
    "tour": (mh.problem("tsp", size=15), None),
    "bits": (lambda x: x[::2].sum() - x[1::2].sum(), mh.Binary(40)),
    "integers": (lambda x: np.abs(x - np.arange(8)).sum(), mh.Integer(-30, 30, 8)),
    "categories": (lambda x: (x != WORD).sum(), mh.Categorical(list("abcd"), 16)),
    "space": (
        mixed,
        mh.Space(
            rate=mh.Real(1e-6, 1, log=True),
            kind=mh.Categorical(list("abc")),
            n=mh.Integer(0, 99, 3),
        ),
    ),
}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("name", FOUR)
def test_each_optimizer_beats_random_search_on_each_encoding(name, task):
    objective, encoding = TASKS[task]

    def values(optimizer):
        run = partial(
            mh.minimize, objective, encoding or objective.encoding, optimizer, budget=1500
        )
        return [run(seed=seed).value for seed in range(3)]

    assert np.median(values(name)) < min(values("random"))


@pytest.mark.parametrize("name", FOUR)
def test_a_change_of_units_does_not_change_the_search(name):
    units = np.array([2.0**-20, 1, 2.0**30])

    def run(scale):
        score = lambda x: np.square(x / scale - 0.3).sum(axis=1)  # noqa: E731
        return trace(mh.Real(0 * scale, scale), name, score=score, budget=600, seed=0) / scale

    np.testing.assert_array_equal(run(units), run(np.ones(3)))


@settings(max_examples=25)
@given(encodings)
def test_ebso_with_e_of_one_is_exactly_bso(encoding):
    runs = (trace(encoding, o, budget=80, seed=0) for o in ("bso", mh.optimizer("ebso", e=1)))
    np.testing.assert_array_equal(*runs)


def test_ebso_steps_start_beyond_the_parent_along_its_ancestry():
    """Every idea improves and comes from the centre, so eq. 8 and 9 can be followed by hand."""
    options = {"population": 2, "groups": 1, "step": 0, "one_group": 1, "one_centre": 1}
    ebso = mh.optimizer("ebso", e=0.5, replace_centre=0, **options)
    kicks = iter([1.0, 0, 0, 0])

    class Kicked(mh.Real):
        def perturb(self, genomes, scale, rng):
            return genomes + next(kicks)

    run = mh.Run(Kicked(-99, 99), ebso, budget=9, start=[0, 5])
    starts = []
    for generation in range(4):
        starts.append(run.ask()[0])
        run.tell([-generation, 1 - generation])
    # (I, E) goes (0, 0), (1, 0), (2, 0.5), and each step starts from (I - E / 2) / 0.5.
    assert starts == [0, 1, 2, 3.5]


@pytest.mark.parametrize(
    ("K", "expected"), [(None, 1 / (1 + np.exp(2.4))), (20, 1 / (1 + np.e**0.5))]
)
def test_the_step_follows_equation_11(K, expected):
    encoding, rng = mh.Real(0, 1), np.random.default_rng(0)
    storm = Storm(encoding.sample(5000, rng), mh.Scores(np.zeros((5000, 1))), encoding, 1)
    task = mh.Task(encoding, budget=500_000, progress=0.6)
    steps = mh.optimizer("bso", K=K, step=1).steps(storm, task, rng)
    assert steps.max() == pytest.approx(expected, rel=0.01)


@given(encodings, st.integers(1, 12), st.integers(1, 6), rngs)
def test_no_group_is_empty_and_each_centre_is_its_groups_best(encoding, n, groups, rng):
    values = rng.random(n)
    storm = Storm(encoding.sample(n, rng), mh.Scores(values[:, None]), encoding, groups)
    expected = [values[storm.labels == group].min() for group in range(min(n, groups))]
    assert values[storm.centres].tolist() == expected
    drawn = storm.draw_groups(20, rng)
    np.testing.assert_array_equal(storm.labels[storm.draw_members(drawn, rng)], drawn)


def test_groups_are_the_clusters_even_in_a_tiny_corner_of_the_box():
    sides = np.array([0, 0, 1, 0, 1, 1, 1, 0, 0])
    ideas = 0.9 + 1e-11 * (sides[:, None] + np.random.default_rng(0).random((9, 2)) / 10)
    labels = Storm(ideas, mh.Scores(np.zeros((9, 1))), mh.Real(0, 1, 2), 2).labels
    np.testing.assert_array_equal(labels == labels[0], sides == 0)


def test_egbso_tries_a_groups_mean():
    egbso = mh.optimizer("egbso", population=3, groups=1, mean_rate=1)
    genomes = trace(mh.Real(0, 9), egbso, score=abs, budget=6, start=[1, 2, 6])
    assert np.isclose(genomes[3:], 3).sum() == 1


@pytest.mark.parametrize(
    "encoding", [mh.Binary(12), mh.Permutation(7), mh.Integer(0, 15, 3)], ids=repr
)
def test_the_ga_wastes_few_evaluations_on_repeats(encoding):
    genomes = trace(encoding, "ga", score=lambda x: x @ np.arange(x.shape[1]), budget=1000, seed=0)
    assert len(np.unique(genomes, axis=0)) >= 980


def test_the_gas_operators_can_be_swapped():
    calls = set()

    def noting(operator):
        return lambda *arguments: calls.add(operator) or operator(*arguments)

    chosen = {
        "selection": mh.operators.rank_selection,
        "crossover": mh.operators.two_point_crossover,
        "mutation": mh.operators.polynomial_mutation,
    }
    ga = mh.optimizer("ga", **{kind: noting(each) for kind, each in chosen.items()})
    by_name = mh.optimizer("ga", selection="rank", crossover="two_point", mutation="polynomial")
    runs = [mh.optimize("sphere", each, budget=300, seed=0).history for each in (ga, by_name)]
    assert runs[0] == runs[1]
    assert calls == set(chosen.values())


def test_an_operator_that_breaks_genomes_is_refused_before_any_evaluation():
    objective, ga = Counted(), mh.optimizer("ga", crossover="uniform")
    with pytest.raises(ValueError, match=r"uniform_crossover.*Permutation"):
        mh.minimize(objective, mh.Permutation(9), ga, budget=100, start=list(range(9)))
    assert not objective.seen


def test_exhaustive_search_does_not_pay_for_a_start_twice():
    assert mh.maximize(sum, mh.Binary(4), "exhaustive", budget=16, start=[1, 0, 0, 0]).value == 4


@pytest.mark.parametrize(
    ("scheme", "born", "rate"), [("leave-best-out", 3, 0.95), ("all-chromosomes", 4, 0.1)]
)
def test_the_egfnm_ga_follows_its_paper(scheme, born, rate):
    run = mh.Run(mh.Binary(4000), mh.optimizer("egfnm-ga", mutation=scheme), budget=99, seed=0)
    first = np.array(run.ask())
    run.tell([3, 0, 2, 1])
    children = np.array(run.ask())
    assert (len(first), len(children)) == (4, born)
    best = first[[1, 3]]
    changed = [*(children[:2, :2000] != best[:, 2000:]), *(children[2:] != best[4 - born :])]
    np.testing.assert_allclose([each.mean() for each in changed], rate / 2, atol=0.025)


def test_exhaustive_search_tries_every_genome_once():
    space = mh.Space(order=mh.Permutation(3), n=mh.Integer(1, 9, log=True), on=mh.Binary(2))
    genomes = trace(space, "exhaustive", budget=1000)
    assert len(genomes) == len(np.unique(genomes, axis=0)) == 6 * 9 * 4
    assert len(np.unique(trace(mh.Permutation(99), "exhaustive", budget=50), axis=0)) == 50
