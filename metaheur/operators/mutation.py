"""Mutation: `(genomes, encoding, rng)` gives a changed copy of each row."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from metaheur.arrays import Genomes, Integers, draw_below, pick

if TYPE_CHECKING:
    from numpy.random import Generator

    from metaheur.encodings import Encoding

Mutation: TypeAlias = Callable[[Genomes, "Encoding", "Generator"], Genomes]


def native_mutation(genomes: Genomes, encoding: Encoding, rng: Generator) -> Genomes:
    """The encoding's own smallest change."""
    return encoding.mutate(genomes, rng)


def gaussian_mutation(
    genomes: Genomes, encoding: Encoding, rng: Generator, *, scale: float = 0.05
) -> Genomes:
    """A step in every gene, of about `scale` times its range: the encoding's `perturb`."""
    return encoding.perturb(genomes, scale, rng)


def polynomial_mutation(
    genomes: Genomes,
    encoding: Encoding,
    rng: Generator,
    *,
    rate: float | None = None,
    eta: float = 20.0,
) -> Genomes:
    """Deb's polynomial step in the unit cube, on a share `rate` of the genes (by default, one)."""
    points = np.array(encoding.to_unit(genomes), order="C")
    chances = rng.random(points.size, dtype=np.float32)
    (moved,) = (chances < (1 / points.shape[1] if rate is None else rate)).nonzero()
    draws = 2 * rng.random(len(moved)) - 1
    points.ravel()[moved] += np.copysign(1 - np.abs(draws) ** (1 / (eta + 1)), draws)
    return encoding.from_unit(points)


def redraw_mutation(
    genomes: Genomes, encoding: Encoding, rng: Generator, *, rate: float | None = None
) -> Genomes:
    """Draw a share `rate` of the genes afresh (by default, one). Not for permutations."""
    redrawn = rng.random(genomes.shape) < (1 / genomes.shape[1] if rate is None else rate)
    return pick(redrawn, encoding.sample(len(genomes), rng), genomes)


def swap_mutation(genomes: Genomes, encoding: Encoding, rng: Generator) -> Genomes:
    """Exchange two genes."""
    begin, end = _two_places(genomes, rng)
    children = genomes.copy()
    children.put(begin, genomes.take(end))
    children.put(end, genomes.take(begin))
    return children


def inversion_mutation(genomes: Genomes, encoding: Encoding, rng: Generator) -> Genomes:
    """Reverse one stretch: on a tour, a 2-opt move."""
    begin, end = _two_places(genomes, rng)
    places, lengths = _between(begin, end)
    children = genomes.copy()
    children.ravel()[places] = genomes.take((begin + end).repeat(lengths) - places)
    return children


def insertion_mutation(genomes: Genomes, encoding: Encoding, rng: Generator) -> Genomes:
    """Take one gene out and put it in at another place."""
    begin, end = _two_places(genomes, rng)
    forward = rng.random(len(genomes)) < 0.5
    places, lengths = _between(begin + ~forward, end - forward)
    children = genomes.copy()
    children.ravel()[places] = genomes.take(places + (2 * forward - 1).repeat(lengths))
    children.put(np.where(forward, end, begin), genomes.take(np.where(forward, begin, end)))
    return children


def _two_places(genomes: Genomes, rng: Generator) -> tuple[Integers, Integers]:
    """Two places in each row as flat indices, the smaller first; distinct if the row allows."""
    n, genes = genomes.shape
    one = draw_below(genes, n, rng)
    other = (one + 1 + draw_below(genes - 1, n, rng)) % genes
    offsets = np.arange(0, genomes.size, genes)
    return np.minimum(one, other) + offsets, np.maximum(one, other) + offsets


def _between(begin: Integers, end: Integers) -> tuple[Integers, Integers]:
    """Every index from each `begin` to its `end` inclusive, and how many each pair gave."""
    lengths = end - begin + 1
    return np.arange(lengths.sum()) + (end + 1 - lengths.cumsum()).repeat(lengths), lengths


MUTATIONS: dict[str, Mutation] = {
    "gaussian": gaussian_mutation,
    "insertion": insertion_mutation,
    "inversion": inversion_mutation,
    "native": native_mutation,
    "polynomial": polynomial_mutation,
    "redraw": redraw_mutation,
    "swap": swap_mutation,
}
