"""The released format of a journal."""

import json
import shutil
from pathlib import Path

import numpy as np

import metaheur as mh
from simulations import BOX, facts
from strategies import Counted, sql

FIXTURE = Path(__file__).parent / "fixtures" / "journal-v1.db"


class Counting:
    """The optimizer of the version 1 fixture, which depends on no random stream."""

    def search(self, task, rng):
        for n in range(10):
            yield np.array([[n, kind] for kind in range(3)])


class Shop:
    """The problem of the version 1 fixture."""

    encoding = mh.Space(n=mh.Integer(0, 9), kind=mh.Categorical(["a", "b", None]))
    directions = ("maximize",)
    batch_size = 1
    journal_identity = "the shop"

    def evaluate(self, candidates, context):
        (n,), (kind,) = candidates["n"].tolist(), candidates["kind"]
        return mh.Evaluation([n + ord(kind) / 100], [n - 4], [{"order": (n, kind)}])


def test_a_version_1_journal_is_read_and_resumed(journal):
    shutil.copy(FIXTURE, journal)
    result = mh.read_journal(journal).result
    assert (result.x, result.value) == ({"n": 3, "kind": "a"}, 3 + 0.97)
    assert (result.evaluations, result.failures, result.artifact) == (10, 3, {"order": (3, "a")})
    assert result.first_error.startswith("TypeError: ord()")
    options = {"budget": 30, "seed": 7, "on_error": "skip"}
    resumed = mh.optimize(Shop(), Counting(), journal=journal, resume=True, trust="code", **options)
    assert facts(resumed) == facts(mh.optimize(Shop(), Counting(), **options))
    assert resumed.x == {"n": 4, "kind": "b"}


def test_the_file_can_be_read_by_the_documented_format_alone(journal):
    objective = Counted()
    mh.maximize(objective, BOX, budget=12, journal=journal)
    about = {name: json.loads(value) for name, value in sql(journal, "SELECT * FROM about")}
    rows = sql(journal, "SELECT genomes, objectives FROM evaluations ORDER BY number")
    genomes, values = (b"".join(column) for column in zip(*rows, strict=True))
    genomes = np.frombuffer(genomes, about["dtype"]).reshape(-1, about["genes"])
    np.testing.assert_array_equal(genomes, objective.seen)
    assert np.frombuffer(values, "<f8").tolist() == objective.values
