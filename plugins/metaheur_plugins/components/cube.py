"""The unit-cube view of an encoding, for the optimizers that do arithmetic on points."""

from collections.abc import Generator as Coroutine
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator

from metaheur import (
    Binary,
    Categorical,
    Encoding,
    Integer,
    Real,
    Relay,
    Scores,
    Search,
    Space,
    Task,
)
from metaheur.arrays import Floats, Genomes, Mask

PointSearch: TypeAlias = Coroutine[Floats, Scores, None]
"""A search that yields points of the cube instead of genomes."""


class Axes(NamedTuple):
    """What each axis of an encoding's cube stands for.

    Attributes:
        grain: the width of one value: 0 if it is continuous, and 1 if it has only one.
        ordered: whether values that lie near each other are alike.
    """

    grain: Floats
    ordered: Mask

    @property
    def real(self) -> Mask:
        """Which axes are those of real variables that can vary."""
        return np.asarray(self.ordered & (self.grain == 0))

    @classmethod
    def of(cls, encoding: Encoding) -> "Axes":
        if isinstance(encoding, Space):
            return cls(
                *map(np.concatenate, zip(*map(cls.of, encoding.variables.values()), strict=True))
            )
        if isinstance(encoding, Real):
            grain = (encoding.low == encoding.high).astype(float)
        elif isinstance(encoding, Integer | Binary | Categorical):
            grain = 1 / encoding.levels
        else:
            levels = encoding.levels
            size = encoding.to_unit(encoding.sample(1, np.random.default_rng(0))).shape[1]
            grain = np.full(size, 0 if levels is None else 1 / levels.max())
        return cls(grain, np.full(len(grain), isinstance(encoding, Real | Integer)))


class Cube:
    """The axes that can vary, or the `chosen` ones, with the rest as in the best starting point."""

    def __init__(self, task: Task, chosen: Mask | None = None) -> None:
        self.task, self._encoding = task, task.encoding
        grain = Axes.of(task.encoding).grain
        free = grain < 1 if chosen is None else chosen
        self._free = np.flatnonzero(free) if free.any() else np.arange(1)
        self._base = np.full((1, len(grain)), 0.5)
        if task.starts is not None:
            self._base = task.encoding.to_unit(task.starts[:1])
        self.size, self.grain = len(self._free), grain[self._free]

    def points(self, genomes: Genomes) -> Floats:
        """Where the genomes lie."""
        return self._encoding.to_unit(genomes).take(self._free, axis=1)

    def genomes(self, points: Floats) -> Genomes:
        """The genomes at these points."""
        if self.size < self._base.shape[1]:
            whole = self._base.repeat(len(points), axis=0)
            whole[:, self._free] = points
            points = whole
        return self._encoding.from_unit(points)

    def start(self, n: int, rng: Generator) -> Floats:
        """A first population: the starting points, then random ones."""
        points = rng.random((n, self.size))
        if self.task.starts is not None:
            points[: len(self.task.starts)] = self.points(self.task.starts[:n])
        return points

    def relay(self, search: PointSearch) -> Search:
        """Run a search of points as one of genomes."""
        starts = self.task.starts
        with Relay(search) as relay:
            for points in relay:
                genomes = self.genomes(points)
                if starts is not None:
                    # Rounding would turn a starting point into a new one, to be evaluated again.
                    given, starts = starts[: len(points)], None
                    (same,) = (self.points(given) == points[: len(given)]).all(axis=1).nonzero()
                    genomes[same] = given[same]
                relay.tell((yield genomes))


def along_each_axis(centre: Floats, places: Floats) -> Floats:
    """One point for each axis: the centre, moved to that axis's place."""
    points = np.tile(centre, (len(centre), 1))
    np.fill_diagonal(points, places)
    return points
