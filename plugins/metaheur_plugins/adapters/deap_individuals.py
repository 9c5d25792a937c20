"""Genomes as DEAP individuals, and DEAP's usual operators for each encoding."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from deap import base, tools
from scipy import stats

from metaheur import Binary, Permutation, Real, Scores
from metaheur.arrays import Genomes
from metaheur_plugins.adapters.views import Cube, Native, finite

_ETA = 20.0


class Fitness(base.Fitness):  # type: ignore[misc]
    """Higher values are better. `present` makes them from the scores, before each selection."""

    objectives: list[float]
    violation: float

    def __init__(self, objectives: int) -> None:
        self.weights = (1.0,) * objectives

    def __deepcopy__(self, memo: Any) -> "Fitness":
        twin = Fitness(0)
        twin.__dict__ = self.__dict__.copy()
        return twin


class Individual(list[Any]):
    """A list, because DEAP's crossovers exchange slices, and an array's slices are views."""

    fitness: Fitness


def individuals(view: Cube | Native, genomes: Genomes, objectives: int) -> list[Individual]:
    """One individual for each genome, with no fitness values yet."""
    made = [Individual(row) for row in _rows(view, genomes)]
    for individual in made:
        individual.fitness = Fitness(objectives)
    return made


def settle(view: Cube | Native, changed: Sequence[Individual]) -> Genomes:
    """The genomes of `changed`, which are brought back within their bounds."""
    genomes = view.genomes(changed or np.empty((0, len(view.low))))
    # A point of the cube keeps its place between two genomes, so that small steps add up.
    inside = np.clip(changed, 0, 1).tolist() if isinstance(view, Cube) else _rows(view, genomes)
    for individual, row in zip(changed, inside, strict=True):
        individual[:] = row
    return genomes


def assign(scored: Sequence[Individual], scores: Scores) -> None:
    """Give each individual its fitness."""
    objectives, constraints = finite(scores)
    violations = np.maximum(constraints, 0).sum(axis=1).tolist()
    for individual, values, violation in zip(
        scored, (-objectives).tolist(), violations, strict=True
    ):
        fitness = individual.fitness
        fitness.values, fitness.objectives, fitness.violation = values, values, violation


def present(members: Sequence[Individual], positive: bool) -> None:
    """Put all that decides a selection into the fitness values, since many read nothing else.

    A member's values lie below those of every member with a smaller violation (Deb, 2000).

    Args:
        positive: the selection takes values for shares, as a roulette does. Where they cannot be
            that, it gets their ranks.
    """
    values = np.array([each.fitness.objectives for each in members])
    levels = np.unique([each.fitness.violation for each in members], return_inverse=True)[1]
    if levels.any():
        values -= levels[:, None] * (3 * np.abs(values).max(axis=0) + 1)
    if positive and ((values < 0).any() or not values.any(axis=0).all()):
        values = stats.rankdata(values, axis=0)
    for member, row in zip(members, values.tolist(), strict=True):
        member.fitness.values = row


def usual_operators(view: Cube | Native) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """The `mate` and `mutate` for these variables. A mutation changes about one gene."""
    encoding, genes = view.encoding, len(view.low)
    rate = min(1 / genes, 0.5)
    if isinstance(view, Cube) or isinstance(encoding, Real):
        # DEAP divides by each range. `settle` puts a fixed variable back.
        high = np.where(view.low < view.high, view.high, np.nextafter(view.low + 1, np.inf))
        box = {"eta": _ETA, "low": view.low.tolist(), "up": high.tolist()}
        return (
            partial(tools.cxSimulatedBinaryBounded, **box),
            partial(tools.mutPolynomialBounded, indpb=rate, **box),
        )
    mate = tools.cxTwoPoint if genes > 1 else partial(tools.cxUniform, indpb=0.5)
    if isinstance(encoding, Permutation):
        return tools.cxOrdered if genes > 1 else mate, tools.mutInversion
    if isinstance(encoding, Binary):
        return mate, partial(tools.mutFlipBit, indpb=rate)
    low, up = (bound.astype(int).tolist() for bound in (view.low, view.high))
    return mate, partial(tools.mutUniformInt, low=low, up=up, indpb=rate)


def _rows(view: Cube | Native, genomes: Genomes) -> list[list[Any]]:
    variables = view.variables(genomes)
    rows: list[list[Any]] = (variables + 0).tolist()  # Bits become 0 and 1.
    return rows
