"""Orderings."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from metaheur import checks
from metaheur.arrays import Floats, Genomes, Integers, Mask, PerRow, column, draw_below
from metaheur.encodings.interface import MAX_GENES, Encoding, numeric_row
from metaheur.operators import (
    insertion_mutation,
    inversion_mutation,
    order_crossover,
    swap_mutation,
)
from metaheur.operators.crossover import keep_in_order, stretches

if TYPE_CHECKING:
    from numpy.random import Generator

# A step of more moves than this is as good as a shuffle for a search, and only costs more.
_MOST_MOVES = 16


class Permutation(Encoding):
    """An ordering of `range(size)`. The objective receives an array of ints."""

    permutes = True
    """Tells operators that each genome is an ordering.

    :meta private:
    """

    def __init__(self, size: int) -> None:
        self.size = checks.integer("the size of Permutation", size, 1, MAX_GENES)

    def __repr__(self) -> str:
        return f"Permutation({self.size})"

    def sample(self, n: int, rng: Generator) -> Genomes:
        return rng.permuted(np.tile(np.arange(self.size), (n, 1)), axis=1)

    def perturb(self, genomes: Genomes, scale: PerRow, rng: Generator) -> Genomes:
        # A move has two ends, so half as many moves disturb a share `scale` of the places.
        moves = rng.binomial(self.size // 2, np.minimum(scale, 1), len(genomes))
        children = self.mutate(genomes, rng)
        for made in range(1, min(moves.max(initial=0), _MOST_MOVES)):
            children[moves > made] = self.mutate(children[moves > made], rng)
        if moves.max(initial=0) > 1:
            undone = (children == genomes).all(axis=1)
            children[undone] = self.mutate(genomes[undone], rng)
        return children

    def mutate(self, genomes: Genomes, rng: Generator) -> Genomes:
        # Inversion suits problems of neighbours, insertion of precedence, and swaps of position.
        draws = rng.random(len(genomes))
        children = np.empty_like(genomes)
        for move, chosen in (
            (inversion_mutation, draws < 0.6),
            (insertion_mutation, (draws >= 0.6) & (draws < 0.8)),
            (swap_mutation, draws >= 0.8),
        ):
            children[chosen] = move(genomes.compress(chosen, axis=0), self, rng)
        return children

    def recombine(self, first: Genomes, second: Genomes, rng: Generator) -> Genomes:
        return order_crossover(first, second, self, rng)

    def blend(self, start: Genomes, end: Genomes, weight: PerRow, rng: Generator) -> Genomes:
        share = np.broadcast_to(column(weight)[:, 0], len(start))
        lengths = np.rint(share.clip(0, 1) * self.size).astype(np.intp)
        begin = draw_below(self.size - lengths + 1, len(start), rng)
        children = keep_in_order(start, end, stretches(self.size, begin, begin + lengths))
        # Past `end`, one more move, unless it leads back towards `start`.
        rows = np.flatnonzero(rng.random(len(start)) < share - 1)
        if len(rows):
            moved = self.mutate(end[rows], rng)
            before, after = ((each != start[rows]).sum(axis=1) for each in (end[rows], moved))
            further = (after >= before) & (before > 0)
            children[rows[further]] = moved[further]
        return children

    def to_unit(self, genomes: Genomes) -> Floats:
        """Random keys: each item's coordinate is its place in the order."""
        points = np.empty(genomes.shape)
        np.put_along_axis(points, genomes, (np.arange(self.size) + 0.5) / self.size, axis=1)
        return points

    def from_unit(self, points: Floats) -> Genomes:
        return points.clip(0, 1).argsort(axis=1, kind="stable")

    def decode(self, genomes: Genomes) -> Any:
        return genomes.copy()

    def valid(self, genomes: Genomes) -> Mask:
        return np.asarray((np.sort(genomes, axis=1) == np.arange(self.size)).all(axis=1))

    def encode(self, candidate: Any) -> Genomes:
        row = numeric_row(candidate, self.size)
        if not self.valid(row[None])[0]:
            raise ValueError(
                f"{checks.brief(candidate)} is not an ordering of the numbers 0 to {self.size - 1}"
            )
        return row.astype(np.intp)

    @property
    def levels(self) -> Integers:
        return np.arange(self.size, 0, -1)

    def from_digits(self, digits: Integers) -> Genomes:
        """The Lehmer code: each digit picks among the items that are not yet placed."""
        genomes = digits.astype(np.intp)
        for place in range(self.size - 2, -1, -1):
            genomes[:, place + 1 :] += genomes[:, place + 1 :] >= genomes[:, place, None]
        return genomes
