"""The formats of a journal, and what happens to a file that is damaged, cut or copied."""

import json
import shutil
import sqlite3
import struct
from contextlib import closing
from functools import partial
from zlib import crc32

import numpy as np
import pytest

import metaheur as mh
from folders import FIXTURES
from metaheur.cli import main
from metaheur.journal import log
from simulations import BOX, facts, sphere
from strategies import Counted

FIXTURE = FIXTURES / "journal-v1.db"


class Counting:
    """The optimizer of the version 1 fixture, which depends on no random stream."""

    def search(self, task, rng):
        for n in range(10):
            yield np.array([[n, kind] for kind in range(3)])


class Walking:
    """The optimizer of the other version 1 fixtures. They were written by release 0.3.0.

    In "gap" an evaluation failed while later ones finished. In "restarted" the step had changed.
    """

    def search(self, task, rng):
        best = np.full((1, 3), 4.0) if task.starts is None else task.starts[:1]
        while True:
            around = (
                best + STEP[0] * (1 - task.progress) * np.vstack((np.eye(3), -np.eye(3)))
            ).clip(-5, 5)
            best = around[[(yield around).best()]]


STEP, OLD_RUNS = [1.5], ("gap", "restarted")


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


@pytest.mark.parametrize("name", OLD_RUNS)
def test_a_version_1_journal_goes_on_as_the_unbroken_run_and_loses_nothing(name, journal):
    shutil.copy(FIXTURE.with_name(f"journal-v1-{name}.db"), journal)
    before, objective = mh.read_journal(journal).frame()["value"], Counted()
    run = partial(mh.minimize, objective, BOX, Walking(), budget=60, seed=1)
    resumed = run(journal=journal, resume=True)
    assert len(objective.values) == 60 - len(before) + 1
    assert journal.read_bytes().startswith(b"metaheur journal")
    assert mh.read_journal(journal).frame()["value"][before.index].equals(before)
    assert facts(resumed) == facts(run(journal=journal, resume=True))
    assert facts(resumed) == facts(mh.read_journal(journal).result)
    assert (facts(resumed) == facts(run())) == (name == "gap")


def test_a_version_1_journal_of_another_objective_is_left_as_it_was(journal):
    shutil.copy(old := FIXTURE.with_name("journal-v1-gap.db"), journal)
    with pytest.raises(mh.JournalError, match="objective has changed"):
        mh.minimize(
            lambda x: sphere(x - 1), BOX, Walking(), budget=60, journal=journal, resume=True
        )
    assert journal.read_bytes() == old.read_bytes()


def test_a_version_2_journal_is_read_and_resumed(journal):
    shutil.copy(FIXTURE.with_name("journal-v2.db"), journal)
    assert mh.read_journal(journal).result.artifact == {"order": (3, "a")}
    options = {"budget": 30, "seed": 7, "on_error": "skip"}
    resumed = mh.optimize(Shop(), Counting(), journal=journal, resume=True, **options)
    assert facts(resumed) == facts(mh.optimize(Shop(), Counting(), **options))


def test_the_file_can_be_read_by_the_documented_format_alone(journal):
    objective = Counted()
    mh.maximize(objective, BOX, budget=12, journal=journal)
    content, place, genomes, values = journal.read_bytes(), 32, b"", []
    while place < len(content):
        (size,) = struct.unpack_from("<I", content, place)
        record, place = content[place + 8 :][:size], place + size + 12
        assert crc32(record).to_bytes(4, "little") == content[place - 4 : place]
        if record.startswith(b"A"):
            genomes += record[42:]
        elif record.startswith(b"T"):
            values += struct.unpack_from("<d", record, 39)
        elif (event := json.loads(record[1:]))[0] == "Started":
            about = event[1]
    genomes = np.frombuffer(genomes, about["dtype"]).reshape(-1, about["genes"])
    np.testing.assert_array_equal(genomes, objective.seen)
    assert values == objective.values


def test_a_flipped_bit_or_a_zeroed_sector_is_refused(journal):
    mh.minimize(sphere, BOX, budget=100, seed=0, journal=journal)
    sound, rng = journal.read_bytes(), np.random.default_rng(0)
    for trial, place in enumerate(
        [*range(48), *rng.integers(len(sound), size=200), len(sound) - 1]
    ):
        content = bytearray(sound)
        if trial % 2:
            content[place] ^= 1 << rng.integers(8)
        else:
            start = place // 512 * 512
            content[start : start + 512] = bytes(len(content[start : start + 512]))
        journal.write_bytes(content)
        with pytest.raises(mh.JournalError, match="damaged"):
            mh.read_journal(journal)


def test_what_precedes_damage_can_be_salvaged_and_started_from(journal):
    objective = Counted()
    mh.minimize(objective, BOX, budget=100, seed=0, journal=journal)
    journal.write_bytes(journal.read_bytes()[:-1000] + bytes(1000))
    salvaged = mh.read_journal(journal, salvage=True)
    assert 80 < (count := salvaged.result.evaluations) < 100
    assert salvaged.result.value == min(objective.values[:count])
    assert mh.minimize(objective, BOX, budget=1, start=salvaged).value <= salvaged.result.value


def test_a_copy_that_is_cut_anywhere_in_a_run_resumes_to_the_same_result(journal, tmp_path):
    run, copy = partial(mh.minimize, sphere, BOX, "ga", budget=20, seed=0), tmp_path / "copy.db"
    expected = facts(run(journal=journal))
    written = log.head() + journal.read_bytes()[32:]  # As before anything is known to be synced.
    for size in [*range(0, 50, 7), *range(50, len(written), 61)]:
        copy.write_bytes(written[:size])
        assert facts(run(journal=copy, resume=True)) == expected
        assert facts(mh.read_journal(copy).result) == expected
    copy.write_bytes(written[:-300] + bytes(300))
    with pytest.warns(mh.JournalWarning, match="never reached the disk"):
        assert facts(run(journal=copy, resume=True)) == expected


def test_a_copy_made_inside_a_run_has_every_finished_evaluation(journal, tmp_path):
    def copying(x):
        shutil.copy(journal, tmp_path / "copy.db")
        counts.append(mh.read_journal(tmp_path / "copy.db").result.evaluations)
        return sphere(x)

    counts = []
    mh.minimize(copying, BOX, "ga", budget=30, journal=journal)
    assert counts == list(range(30))


def old_journal(path, **about):
    shutil.copy(FIXTURE.with_name("journal-v1-gap.db"), path)
    with closing(sqlite3.connect(path)) as connection, connection:
        for name, value in about.items():
            connection.execute("UPDATE about SET value=? WHERE name=?", [json.dumps(value), name])


def test_a_version_1_journal_has_a_report(journal, monkeypatch):
    monkeypatch.chdir(journal.parent)
    old_journal(journal)
    assert main(["report", str(journal)]) in (0, None)


@pytest.mark.filterwarnings("ignore::metaheur.JournalWarning")
def test_a_version_1_journal_with_a_start_resumes_more_than_once(journal):
    old_journal(journal, start="#a digest of format 1")
    run = partial(mh.minimize, sphere, BOX, Walking(), journal=journal, resume=True, trust=True)
    assert [run(budget=n, start=[4, 4, 4]).evaluations for n in (70, 80)] == [70, 80]
    with pytest.raises(mh.JournalError, match="start differs"):
        run(budget=90, start=[3, 3, 3])


@pytest.mark.filterwarnings("ignore::metaheur.JournalWarning")
def test_a_version_1_run_by_hand_counts_a_table_once(journal):
    old_journal(journal, problem="ask and tell")
    counts = set()
    for _ in range(3):
        with mh.Run(BOX, Walking(), budget=90, journal=journal, resume=True) as run:
            run.tell([9], candidates=[[1, 2, 2]])
            counts.add(run.result.evaluations)
    assert len(counts) == 1
