"""Telling whether an objective scores one point differently twice.

Each check tells the task what it finds. Declared noise counts even if a check does not see it.
"""

import math
from collections.abc import Generator as Coroutine
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from metaheur import Relay, Scores, Search, Task
from metaheur.arrays import Floats, Genomes
from metaheur_plugins.auto.budget import PortfolioBudget

Check: TypeAlias = Coroutine[Genomes, Scores, bool]

_LATE = 0.8  # Of the run. The engine needs the last tenth to measure the best again.
_LEAST_BUDGET = 20


def by_repeat(budget: PortfolioBudget, task: Task, rng: Generator) -> Check:
    """Score the best genome again, among random ones that fill the batch."""
    again = task.encoding.sample(task.filled(1), rng)
    again[0] = budget.best
    first = budget.record.value
    if (yield from _moved(budget, again, first, 1e-9 * abs(first))) is not None:
        task.found_noise()
    return task.noisy


def by_near_repeat(budget: PortfolioBudget, task: Task, middle: Floats, spread: float) -> Check:
    """Score a point 1e-13 away from the best, and score it again only if the two differ.

    A smooth objective then never sees a repeat. The `middle` of the better samples is scored in
    the same batch, since in many variables it beats any of them.
    """
    first, twin = budget.record.value, budget.best * (1 - 1e-13)
    rounding = 1e-9 * spread + 1e-14 * abs(first)
    second = yield from _moved(budget, np.array([twin, middle]), first, rounding)
    if second is not None and (yield from _moved(budget, twin[None], second, rounding)) is not None:
        task.found_noise()
    return task.noisy


def while_searching(search: Search, budget: PortfolioBudget, task: Task) -> Search:
    """Run a search, and compare scores when one of its methods starts from the best genome.

    If none has done so late in the run, that genome is scored again. With several workers this
    is done at once, since their suggestions allow for noise.
    """
    due = _LATE if task.workers == 1 else 0
    checked = task.noisy or (task.budget or _LEAST_BUDGET) < _LEAST_BUDGET
    scale = 0.0  # The size of the first values, which sets that of rounding errors.

    def compare(genomes: Genomes) -> Coroutine[Genomes, Scores, Scores]:
        nonlocal checked
        first, checked = budget.record.value, True
        scores = yield genomes
        if abs(scores.values.item(0) - first) > 1e-9 * abs(first) + 1e-13 * scale:
            task.found_noise()
            task.note("auto: the objective is noisy")
        return scores

    with Relay(search) as relay:
        for genomes in relay:
            if not checked and math.isfinite(budget.record.value):
                scale = scale or abs(budget.record.value)
                if np.array_equal(genomes[0], budget.best):
                    relay.tell((yield from compare(genomes)))
                    continue
                if task.progress >= due:
                    yield from compare(budget.best[None])
            relay.tell((yield genomes))


def _moved(
    budget: PortfolioBudget, rows: Genomes, before: float, rounding: float
) -> Coroutine[Genomes, Scores, float | None]:
    """The first row's value, if it differs from `before` by more than `rounding`."""
    value: float = (yield from budget.evaluate("survey", rows)).values.item(0)
    return value if abs(value - before) > rounding else None
