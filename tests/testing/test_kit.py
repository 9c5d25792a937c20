"""Each check of `metaheur.testing` catches a plugin that is broken in its own way."""

# ruff: noqa: NPY002

import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import find, given
from hypothesis import strategies as st

import metaheur as mh
from metaheur import testing
from metaheur.testing import BrokenPromise, strategies
from strategies import holds


def only(name, checks):
    (check,) = [check for check in checks if check.name == name]
    return check


def assert_caught(name, checks, words=""):
    with pytest.raises(BrokenPromise, match=rf"(?s)fails {name}: .*{words}.*\nFix: \w"):
        only(name, checks)()


class Climb:
    def search(self, task, rng):
        best = self.begin(task, rng)
        score = yield best
        while True:
            around = self.step(task, best.repeat(10, 0), rng)
            best, score = self.keep(best, score, around, (yield around))

    def begin(self, task, rng):
        return task.start(1, rng)

    def step(self, task, genomes, rng):
        return task.encoding.perturb(genomes, 0.05, rng)

    def keep(self, best, score, around, scores):
        return mh.survivors((best, score), (around, scores), 1)


def variant(base, **members):
    return type("Broken", (base,), members)


def edits_starts(self, task, rng):
    if task.starts is not None:
        task.starts[:] = task.starts[::-1].copy()
    return task.start(1, rng)


def remembers(self, task, rng):
    self.runs = getattr(self, "runs", 0) + 1
    return task.start(self.runs + 1, rng)[-1:]


def by_argmin(self, best, score, around, scores):
    row = scores.values.argmin()
    better = not scores.values[row] >= score.values[0]
    return (around[row : row + 1], scores[row : row + 1]) if better else (best, score)


def by_less_than(self, best, score, around, scores):
    row = scores.order()[:1]
    return (around[row], scores[row]) if scores.values[row] < score.values else (best, score)


def by_roulette(self, best, score, around, scores):
    weights = scores.values.max() - scores.values
    row = int((weights / weights.sum()).argmax())
    return around[row : row + 1], scores[row : row + 1]


def climbs_the_wrong_way(self, best, score, around, scores):
    return around[scores.order()[-1:]], score


def peeks(self, task, rng):
    return task.start(1, np.random.default_rng(random.getstate()[1][1]))


BROKEN_OPTIMIZERS = [
    ("valid_genomes", {"step": lambda _, task, genomes, rng: genomes + 1}, "not a genome"),
    ("valid_genomes", {"begin": lambda *_: np.zeros(2) + np.zeros(3)}, "broadcast"),
    ("same_run_from_same_seed", {"begin": lambda _, t, r: t.start(1, np.random.default_rng())}, ""),
    ("same_run_from_same_seed", {"begin": remembers}, "different results"),
    ("no_global_random_state", {"begin": lambda _, t, r: random.random() and t.start(1, r)}, ""),
    ("no_global_random_state", {"begin": lambda _, t, r: np.random.seed(5) or t.start(1, r)}, ""),
    ("no_global_random_state", {"begin": peeks}, "depend on"),
    ("arguments_left_unedited", {"begin": edits_starts}, "task.starts"),
    ("arguments_left_unedited", {"begin": remembers}, "its own attributes"),
    ("ties_and_nan", {"keep": by_roulette}, "RuntimeWarning"),
    ("failures_come_last", {"keep": by_argmin}, "until evaluations fail"),
    ("failures_come_last", {"keep": by_less_than}, "until evaluations fail"),
    ("tiny_spaces_and_budgets", {"begin": lambda _, t, r: t.start(1 + t.budget, r)[:1]}, "None"),
    ("tiny_spaces_and_budgets", {"step": lambda _, t, g, r: g[: g.shape[1] - 1]}, "empty batches"),
    ("better_than_random", {"keep": climbs_the_wrong_way}, "random searches"),
    ("better_than_random", {"step": lambda _, t, g, r: t.encoding.sample(10, r)}, "searches"),
]


@pytest.mark.parametrize(("name", "members", "words"), BROKEN_OPTIMIZERS)
def test_a_check_catches_its_broken_optimizer(name, members, words):
    assert_caught(name, testing.optimizer_checks(variant(Climb, **members)()), words)


class Greedy:
    """It has only `suggest`."""

    def suggest(self, task, done, pending, n, rng):
        genomes, scores = done
        if not len(genomes):
            return task.encoding.sample(n, rng)
        return task.encoding.perturb(genomes[[scores.best()] * n], 0.05, rng)


def test_an_optimizer_that_only_suggests_is_checked_through_that():
    testing.check_optimizer(Greedy())
    aimless = variant(Greedy, suggest=lambda _, t, d, p, n, r: t.encoding.sample(n, r))()
    assert_caught("better_than_random", testing.optimizer_checks(aimless), "random searches")


def greedy(*arguments):
    return Greedy().suggest(*arguments)


def after(act):
    """A sound `suggest` that first does something else."""

    def suggest(self, task, done, pending, n, rng):
        act(self, task, done, pending)
        return greedy(task, done, pending, n, rng)

    return suggest


def count_calls(self, *_):
    self.calls = getattr(self, "calls", 0) + 1


def skips_ahead(self, task, done, pending, n, rng):
    count_calls(self)
    rng.random(self.calls)
    return greedy(task, done, pending, n, rng)


def best_that_has_not_failed(self, task, done, pending):
    return len(done[0]) and np.nanargmin(done[1].values)


BROKEN_SUGGESTIONS = [
    ("valid_suggestions", lambda _, *given: greedy(*given) + 2, "not a genome"),
    ("valid_suggestions", lambda _, *given: greedy(*given)[0], "not an array of shape"),
    ("valid_suggestions", lambda _, *given: greedy(*given).repeat(2, 0), "asked for 1"),
    ("valid_suggestions", after(lambda _, t, done, p: done[0][0]), "IndexError.*0 done"),
    ("valid_suggestions", after(best_that_has_not_failed), "All-NaN"),
    ("same_suggestions_from_same_rng", skips_ahead, "different results"),
    ("same_suggestions_from_same_rng", after(lambda *_: random.random()), "state of random"),
    ("suggest_changes_nothing", after(count_calls), "its own attributes"),
    ("suggest_changes_nothing", after(lambda _, t, done, p: done[1].values.sort()), "changed done"),
    ("suggest_changes_nothing", after(lambda _, t, d, pending: pending.sort()), "changed pending"),
    ("suggest_changes_nothing", after(lambda _, t, d, p: setattr(t, "budget", 5)), "task.budget"),
]


@pytest.mark.parametrize(("name", "suggest", "words"), BROKEN_SUGGESTIONS)
def test_a_check_catches_a_broken_suggest_beside_a_sound_search(name, suggest, words):
    assert_caught(name, testing.optimizer_checks(variant(Climb, suggest=suggest)()), words)


def choosy(accepts):
    def begin(self, task, rng):
        if not accepts(task):
            raise ValueError("not for me")
        return task.start(1, rng)

    return variant(Climb, begin=begin)


@pytest.mark.parametrize(
    "accepts",
    [
        lambda task: task.objectives == 1 and not task.constraints,
        lambda task: task.objectives > 1 and isinstance(task.encoding, mh.Permutation),
    ],
    ids=["one objective", "several objectives on permutations"],
)
def test_an_optimizer_is_checked_on_what_it_accepts(accepts):
    testing.check_optimizer(choosy(accepts)())
    broken = variant(choosy(accepts), keep=climbs_the_wrong_way)()
    assert_caught("better_than_random", testing.optimizer_checks(broken))


def test_an_optimizer_that_refuses_everything_fails_every_check():
    for check in testing.optimizer_checks(choosy(lambda task: False)()):
        with pytest.raises(BrokenPromise, match=r"refused every task.*not for me"):
            check()


def test_a_failure_shrinks_to_a_small_case_and_is_the_same_each_time():
    def step(self, task, genomes, rng):
        return genomes[:, :2]

    messages = set()
    for _ in range(2):
        with pytest.raises(
            BrokenPromise, match=r"=[A-Za-z]+\(3\), .*budget=2, starts=0, seed=0"
        ) as caught:
            testing.check_optimizer(variant(Climb, step=step)())
        messages.add(str(caught.value))
    assert len(messages) == 1


class Angles(mh.Encoding):
    """Two of twelve directions."""

    levels = np.array([12, 12])

    def sample(self, n, rng):
        return rng.integers(12, size=(n, 2))

    def perturb(self, genomes, scale, rng):
        return (genomes + rng.choice([-1, 1, 2], genomes.shape)) % 12

    def recombine(self, first, second, rng):
        return np.where(rng.random(first.shape) < 0.5, first, second)

    def blend(self, start, end, weight, rng):
        return np.where(rng.random(start.shape) < np.reshape(weight, (-1, 1)), end, start)

    def to_unit(self, genomes):
        return (genomes + 0.5) / 12

    def from_unit(self, points):
        return np.floor(points * 12).clip(0, 11).astype(np.int64)

    def decode(self, genomes):
        return genomes * 30

    def encode(self, candidate):
        if np.shape(candidate) != (2,):
            raise ValueError("expected two angles")
        return np.array(candidate) // 30

    def valid(self, genomes):
        return ((genomes >= 0) & (genomes < 12)).all(axis=1)

    def from_digits(self, digits):
        return digits.copy()


def test_an_encoding_of_ones_own_passes_and_can_be_searched():
    testing.check_encoding(Angles())
    optimizer = choosy(lambda task: isinstance(task.encoding, Angles))()
    testing.check_optimizer(optimizer, [Angles()], skip=["better_than_random"])
    assert_caught("better_than_random", testing.optimizer_checks(optimizer, [Angles()]), "larger")


def in_place(genomes, *_):
    genomes[:] = genomes[::-1].copy()
    return genomes.copy()


def unseeded(genomes, *_):
    return np.random.default_rng().permutation(genomes)


def shuffled_globally(genomes, *_):
    return np.random.permutation(genomes)


BROKEN_MOVES = [
    ("valid_genomes", lambda genomes, *_: genomes + 1),
    ("valid_genomes", lambda genomes, *_: genomes.astype(np.float32)),
    ("same_children_from_same_seed", unseeded),
    ("same_children_from_same_seed", lambda g, *_: g.ravel("K").reshape(g.shape).copy()),
    ("no_global_random_state", shuffled_globally),
    ("arguments_left_unedited", in_place),
    ("arguments_left_unedited", lambda genomes, *_: genomes[::-1]),
]


@pytest.mark.parametrize(("name", "move"), BROKEN_MOVES)
def test_a_check_catches_its_broken_crossover_mutation_and_move(name, move):
    assert_caught(name, testing.crossover_checks(move, mh.Integer(0, 3, 2)))
    assert_caught(name, testing.mutation_checks(move, [mh.Integer(0, 3, 2)]))
    encoding = variant(Angles, recombine=staticmethod(move))()
    assert_caught(name, testing.encoding_checks(encoding), "in recombine")


def test_an_operator_may_refuse_some_encodings_but_not_all():
    testing.check_crossover(mh.operators.order_crossover)
    with pytest.raises(BrokenPromise, match=r"refused every case.*needs a Permutation"):
        testing.check_crossover(mh.operators.order_crossover, strategies.reals())
    with pytest.raises(BrokenPromise, match=r"Permutation\(2\)"):
        testing.check_mutation(mh.operators.redraw_mutation, strategies.permutations())


@pytest.mark.parametrize(
    ("name", "members"),
    [
        ("blend_ends_at_the_parents", {"blend": lambda _, start, *rest: start.copy()}),
        ("discrete_steps_change_a_gene", {"mutate": lambda _, genomes, rng: genomes.copy()}),
        ("unit_cube_round_trip", {"to_unit": lambda _, genomes: genomes / 24}),
        ("unit_cube_round_trip", {"to_unit": lambda _, genomes: genomes * 1.0}),
        ("decoded_candidates_are_copies", {"decode": lambda _, genomes: {"a": genomes[:, 0]}}),
        ("encode_inverts_decode", {"encode": lambda _, candidate: candidate // 60}),
        ("mean_and_embedding", {"mean": lambda _, genomes: genomes.mean(axis=0, keepdims=True)}),
        ("mean_and_embedding", {"embed": lambda _, genomes: genomes.sum(axis=1)}),
        ("digits_number_distinct_genomes", {"from_digits": lambda _, digits: digits // 2}),
    ],
)
def test_a_check_catches_its_broken_encoding(name, members):
    assert_caught(name, testing.encoding_checks(variant(Angles, **members)()))


class Noisy:
    encoding = mh.Real(0, 1, 3)
    directions = ("minimize",)

    def evaluate(self, candidates, context):
        return mh.Evaluation(candidates.sum(axis=1) + self.noise(candidates, context))

    def noise(self, candidates, context):
        seeds = map(context.seed_for, range(len(candidates)))
        return np.array([np.random.default_rng(seed).random() for seed in seeds])


def test_a_problem_whose_noise_follows_the_seed_passes():
    testing.check_problem(Noisy())


@pytest.mark.parametrize(
    ("name", "members"),
    [
        ("one_score_for_each_candidate", {"directions": ("minimize",) * 2}),
        ("one_score_for_each_candidate", {"constraints": 1}),
        ("one_score_for_each_candidate", {"evaluate": lambda _, x, c: x.sum(axis=1)}),
        ("same_scores_from_same_seed", {"noise": lambda *_: np.random.default_rng().random()}),
        ("no_global_random_state", {"noise": lambda *_: random.random()}),
        ("arguments_left_unedited", {"noise": lambda _, x, c: c.genomes.sort() or 0}),
        ("rows_are_independent", {"noise": lambda _, x, c: x.mean()}),
        ("runs_and_reports", {"budget": "plenty"}),
        ("runs_and_reports", {"start": [5, 5, 5]}),
        ("runs_and_reports", {"describe": lambda *_: mh.Report("", {"set": {1}})}),
    ],
)
def test_a_check_catches_its_broken_problem(name, members):
    assert_caught(name, testing.problem_checks(variant(Noisy, **members)()))


def test_skipping_an_unknown_check_is_an_error():
    with pytest.raises(ValueError, match="did you mean 'better_than_random'"):
        testing.check_optimizer("ga", skip=["beats_random"])


@given(st.data())
def test_drawn_populations_belong_to_their_encoding(data):
    encoding = data.draw(strategies.encodings())
    genomes = data.draw(strategies.populations(encoding, rows=4))
    assert (len(genomes), holds(encoding, genomes)) == (4, True)


def test_drawn_spaces_nest():
    nested = find(
        strategies.spaces(mh.Binary()),
        lambda space: any(isinstance(each, mh.Space) for each in space.variables.values()),
    )
    assert repr(nested) == "Space(x=Space(x=Binary()))"


def test_without_hypothesis_the_error_gives_the_install_command():
    program = "import sys; sys.modules['hypothesis'] = None; import metaheur.testing"
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install "hypothesis>=' in ran.stderr
