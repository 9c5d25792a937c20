import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import metaheur as mh
from metaheur import pareto
from metaheur.arrays import genome_keys
from metaheur.testing.strategies import scores
from strategies import encodings, rngs


def better(scores, i, other, j):
    """The rule, written out for one pair of rows."""

    def read(table, row):
        objectives, constraints = table.objectives[row].tolist(), table.constraints[row].tolist()
        failed = any(map(math.isnan, objectives + constraints))
        return failed, sum(max(each, 0) for each in constraints), objectives

    (failed, violation, mine), (other_failed, other_violation, theirs) = (
        read(scores, i),
        read(other, j),
    )
    if failed or other_failed:
        return not failed
    if violation != other_violation:
        return violation < other_violation
    return mine != theirs and all(a <= b for a, b in zip(mine, theirs, strict=True))


@given(st.data(), st.integers(1, 3), st.integers(0, 2))
def test_beats_follows_the_rule(data, m, k):
    one, other = data.draw(scores(8, m, k)), data.draw(scores(8, m, k))
    assert one.beats(other).tolist() == [better(one, i, other, i) for i in range(8)]


@given(scores())
def test_a_better_row_always_ranks_earlier(scores):
    ranks, place = scores.ranks(), np.argsort(scores.order())
    assert place[scores.best()] == 0
    for i in range(len(scores)):
        for j in range(len(scores)):
            if better(scores, i, scores, j):
                assert ranks[i] < ranks[j]
                assert place[i] < place[j]


@given(scores(objectives=1))
def test_a_rank_counts_the_better_rows(scores):
    rows = range(len(scores))
    assert scores.ranks().tolist() == [
        sum(better(scores, j, scores, i) for j in rows) for i in rows
    ]


@given(scores(constraints=0).filter(lambda each: each.objectives.shape[1] > 1))
def test_nondominated_keeps_the_first_of_each_undominated_point(scores):
    scores = mh.Scores(np.where(np.isnan(scores.objectives), 5, scores.objectives))
    points = scores.objectives.tolist()
    expected = [
        point not in points[:i]
        and not any(better(scores, j, scores, i) for j in range(len(points)))
        for i, point in enumerate(points)
    ]
    assert pareto.nondominated(scores.objectives).tolist() == expected


def test_crowding_prefers_the_ends_of_a_front_and_then_its_emptiest_parts():
    front = np.array([[1, 9], [0, 10], [2, 8], [10, 0], [6, 4], [7, 7.0]])
    distance = pareto.crowding(front, pareto.fronts(front))
    np.testing.assert_allclose(distance, [0.4, np.inf, 1.0, np.inf, 1.6, np.inf])
    assert mh.Scores(front).order().tolist() == [1, 3, 4, 2, 0, 5]


def test_survivors_are_sorted_and_new_rows_win_ties():
    old = np.array([[10], [11]]), mh.Scores(np.array([[2.0], [np.nan]]))
    new = np.array([[20], [21]]), mh.Scores(np.array([[2.0], [1.0]]))
    genomes, kept = mh.survivors(old, new, 3)
    assert genomes.ravel().tolist() == [21, 20, 10]
    assert kept.values.tolist() == [1, 2, 2]


@given(encodings, rngs)
def test_seen_marks_one_of_each_new_genome(encoding, rng):
    genomes, seen = encoding.sample(6, rng)[[0, 1, 0, 2, 3, 3, 4, 5]], mh.Seen()
    new = genomes[seen.add(genomes)]
    assert len(new) == len(np.unique(new, axis=0)) == len(np.unique(genomes, axis=0))
    assert not seen.add(genomes).any()


def test_seen_tells_round_floats_apart():
    grid = np.random.default_rng(0).choice([-2.0, -1.0, 1.0, 2.0], (3000, 20))
    assert mh.Seen().add(np.unique(grid, axis=0)).all()


def test_both_zeros_are_one_genome():
    zeros = np.array([[0.0, 1], [-0.0, 1]])
    assert len(set(genome_keys(zeros))) == 1
    assert mh.Seen().add(zeros).sum() == 1
