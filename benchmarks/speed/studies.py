"""`compare`, and what is made of a study."""

import functools
import itertools
import tempfile
from pathlib import Path
from typing import NamedTuple

import metaheur as mh
from speed import peers
from speed.objectives import Objective
from speed.timing import OURS, Row

OPTIMIZERS, POPULATION, BUDGET = ("ga", "de", "pso"), 40, 1000
FOLDER = tempfile.TemporaryDirectory()


class Size(NamedTuple):
    problems: int = 3
    seeds: int = 10


SIZES = {"Small": Size(1, 6), "Usual": Size(), "10x problems": Size(30), "10x seeds": Size(3, 100)}


def objectives(size):
    return [Objective("real", 5 + index % 10) for index in range(size.problems)]


def compare(size, **options):
    problems = [mh.problem(f, encoding=f.encoding(), vectorized=True) for f in objectives(size)]
    optimizers = {name: mh.optimizer(name, population=POPULATION) for name in OPTIMIZERS}
    return mh.compare(problems, optimizers, seeds=size.seeds, budget=BUDGET, **options)


def running(size):
    def by_hand():
        """What a pymoo user writes. It is timed on a few runs, and scaled."""
        runs = list(itertools.product(objectives(size), range(size.seeds), OPTIMIZERS))
        for f, seed, name in runs[:18]:
            peers.by_pymoo(name, f, POPULATION, BUDGET, seed)
        return 18 / len(runs)

    return {OURS: lambda: compare(size), "pymoo": by_hand}


@functools.cache
def stored(size):
    path = Path(FOLDER.name, f"{size.problems}-{size.seeds}.db")
    compare(size, journal=path)
    return path


def storing(size):
    def run():
        with tempfile.TemporaryDirectory() as folder:
            compare(size, journal=Path(folder, "study.db"))

    return {OURS: run}


def testing(size):
    study = mh.read_study(stored(size))
    frame = study.frame()

    def by_hand():
        import scikit_posthocs

        for _, own in frame.groupby("problem"):
            scikit_posthocs.posthoc_mannwhitney(own, "value", "optimizer", p_adjust="holm")

    return {
        OURS: lambda: type(study)(study.plan, study.records).pairs(),
        "scikit-posthocs": by_hand,
    }


def reading(use):
    def sides(size):
        path = stored(size)
        return {OURS: lambda: use(mh.read_study(path))}

    return sides


def rows():
    yield Row("`compare`", running)
    yield Row("`compare`, with a journal", storing)
    yield Row("`read_study` and `frame`", reading(lambda study: study.frame()))
    yield Row("The tests", testing)
    yield Row("`report`", reading(lambda study: study.report(Path(FOLDER.name, "page.html"))))


TABLES = {"Studies": (SIZES, rows)}
