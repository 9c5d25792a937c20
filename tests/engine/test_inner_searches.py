"""Searches inside a problem or inside another search."""

import itertools
import pickle

import attrs
import numpy as np
import pytest

import metaheur as mh
from simulations import BOX, sphere
from strategies import Counted


@attrs.define
class Nested:
    encoding = mh.Binary(2)
    directions = ("maximize",)
    deterministic = True
    budget = 3
    inner: object = sphere

    def evaluate(self, candidates, context):
        seeds = [context.seed_for(row) for row in range(len(candidates))]
        found = [mh.minimize(self.inner, BOX, budget=5, seed=seed) for seed in seeds]
        return mh.Evaluation([each.value for each in found], artifacts=found)


def test_a_nested_search_hands_back_its_winner_and_is_seeded_by_run_and_genome():
    first = mh.optimize(Nested(), "exhaustive", budget=4, seed=1)
    assert first.artifact.value == first.value
    assert mh.optimize(Nested(), "random", budget=4, seed=1).value == first.value
    assert mh.optimize(Nested(), "exhaustive", budget=4, seed=2).value != first.value
    assert mh.optimize(Nested()).evaluations == Nested.budget


@pytest.mark.parametrize(
    ("raised", "surfaced"), [(OSError, mh.EvaluationError), (KeyboardInterrupt, mh.Interrupted)]
)
def test_an_inner_failure_surfaces_with_the_outer_run(raised, surfaced):
    calls = itertools.count()

    def failing(x):
        if next(calls) == 12:
            raise raised
        return 0

    with pytest.raises(surfaced) as caught:
        mh.optimize(Nested(failing), mh.optimizer("exhaustive", population=1))
    assert caught.value.result.evaluations == 2
    assert pickle.loads(pickle.dumps(caught.value)).result.x.shape == (2,)


def test_a_relay_passes_scores_on_and_closes_its_search():
    heard = []

    def search():
        try:
            for size in (1, 2, 3):
                heard.append((yield np.zeros((size, 1))))
        finally:
            heard.append("closed")

    with mh.Relay(search()) as relay:
        for genomes in relay:
            relay.tell(len(genomes))
            break
        for genomes in relay:
            relay.tell(len(genomes))
    assert heard == [1, 2, 3, "closed"]
    with pytest.raises(ValueError, match="tell the relay"), mh.Relay(search()) as relay:
        list(relay)
    assert heard[4:] == ["closed"]
    with pytest.raises(TypeError, match=r"takes optimizer\.search"):
        mh.Relay(mh.optimizer("ga"))


def test_drive_gives_each_search_its_share_and_its_own_progress():
    class Noting:
        def search(self, task, rng):
            while True:
                notes.append((task.budget, task.progress))
                yield task.start(20, rng)

    class Twice:
        def search(self, task, rng):
            best, score = yield from mh.drive(Noting(), task, rng, 0.3)
            firsts.append(score.values[0])
            yield from mh.drive(Noting(), task, rng, 0.5, starts=best)

    notes, firsts, objective = [], [], Counted()
    result = mh.minimize(objective, BOX, Twice(), budget=100, seed=0)
    assert notes == [(30, 0), (30, 2 / 3), (50, 0), (50, 0.4), (50, 0.8)]
    assert (result.evaluations, result.stop_reason) == (80, "converged")
    assert firsts == [min(objective.values[:30])] == [objective.values[30]]
