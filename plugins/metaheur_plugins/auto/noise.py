"""Telling whether an objective scores one point differently twice."""

from collections.abc import Generator as Coroutine
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from metaheur import Scores, Task
from metaheur.arrays import Floats, Genomes
from metaheur_plugins.auto.budget import PortfolioBudget

Check: TypeAlias = Coroutine[Genomes, Scores, bool]


def by_repeat(budget: PortfolioBudget, task: Task, rng: Generator) -> Check:
    """Score the best genome again, among random ones that fill the batch."""
    again = task.encoding.sample(task.filled(1), rng)
    again[0] = budget.best
    first = budget.record.value
    return (yield from _moved(budget, again, first, 1e-9 * abs(first))) is not None


def by_twin(budget: PortfolioBudget, middle: Floats, spread: float) -> Check:
    """Try the best point's twin, a hair's breadth away, and only if it differs repeat that.

    A smooth objective then never sees a repeat. The `middle` of the better samples goes with the
    twin, since in many variables that beats any of them.
    """
    first, twin = budget.record.value, budget.best * (1 - 1e-13)
    rounding = 1e-9 * spread + 1e-14 * abs(first)
    second = yield from _moved(budget, np.array([twin, middle]), first, rounding)
    return (
        second is not None and (yield from _moved(budget, twin[None], second, rounding)) is not None
    )


def _moved(
    budget: PortfolioBudget, rows: Genomes, before: float, rounding: float
) -> Coroutine[Genomes, Scores, float | None]:
    """The first row's value, if it differs from `before` by more than `rounding`."""
    value: float = (yield from budget.evaluate("survey", rows)).values.item(0)
    return value if abs(value - before) > rounding else None
