"""Genomes as DEAP individuals, and DEAP's usual operators for each encoding."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from deap import base, tools

from metaheur import Binary, Permutation, Real, Scores
from metaheur.arrays import Genomes
from metaheur_plugins.adapters.finite_scores import finite
from metaheur_plugins.adapters.views import Cube, Native

_ETA = 20.0


class Fitness(base.Fitness):  # type: ignore[misc]
    """Higher values are better, but a smaller violation comes first."""

    violation = 0.0

    def __init__(self, objectives: int) -> None:
        self.weights = (1.0,) * objectives

    def dominates(self, other: "Fitness", obj: slice = slice(None)) -> bool:
        if self.violation != other.violation:
            return self.violation < other.violation
        return bool(super().dominates(other, obj))

    def __lt__(self, other: "Fitness") -> bool:
        return (other.violation, self.wvalues) < (self.violation, other.wvalues)

    def __le__(self, other: "Fitness") -> bool:
        return not other < self

    def __eq__(self, other: Any) -> bool:
        return (self.violation, self.wvalues) == (other.violation, other.wvalues)

    def __hash__(self) -> int:
        return hash(self.wvalues)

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
        individual.fitness.values, individual.fitness.violation = values, violation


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
