"""Crossover: `(first, second, encoding, rng)` gives one child for each pair of rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from metaheur.arrays import Genomes, Integers, Mask, draw_below, pick

if TYPE_CHECKING:
    from numpy.random import Generator

    from metaheur.encodings import Encoding

Crossover: TypeAlias = Callable[[Genomes, Genomes, "Encoding", "Generator"], Genomes]


def native_crossover(
    first: Genomes, second: Genomes, encoding: Encoding, rng: Generator
) -> Genomes:
    """The encoding's own recombination."""
    return encoding.recombine(first, second, rng)


def line_crossover(
    first: Genomes, second: Genomes, encoding: Encoding, rng: Generator, *, reach: float = 0.25
) -> Genomes:
    """A random point on the way from `first` to `second`, or up to `reach` of it beyond."""
    return encoding.blend(first, second, rng.random(len(first)) * (1 + reach), rng)


def uniform_crossover(
    first: Genomes, second: Genomes, encoding: Encoding, rng: Generator
) -> Genomes:
    """Each gene from either parent. Not for permutations."""
    return pick(_coin_flips(first.shape, rng), second, first)


def one_point_crossover(
    first: Genomes, second: Genomes, encoding: Encoding, rng: Generator
) -> Genomes:
    """The head of `first` and the tail of `second`. Not for permutations."""
    n, genes = first.shape
    return pick(np.arange(genes) > draw_below(genes - 1, (n, 1), rng), second, first)


def two_point_crossover(
    first: Genomes, second: Genomes, encoding: Encoding, rng: Generator
) -> Genomes:
    """`first`, with one stretch from `second`. Not for permutations."""
    return pick(_random_stretches(first.shape, rng), second, first)


def simulated_binary_crossover(
    first: Genomes,
    second: Genomes,
    encoding: Encoding,
    rng: Generator,
    *,
    eta: float = 15.0,
    half: bool = False,
) -> Genomes:
    """Deb and Agrawal's SBX in the unit cube. A larger `eta` stays nearer to the parents.

    With `half`, as in NSGA-II, each gene is as likely to stay as it is in `first`.
    """
    points = np.array(encoding.to_unit(first), order="C")
    places = _coin_flips(points.shape, rng).ravel().nonzero()[0] if half else np.arange(points.size)
    one, other = points.take(places), encoding.to_unit(second).take(places)
    # One draw gives three: on which side the child lies, whether between its parents, how far.
    side = 4 * rng.random(len(places), dtype=np.float32) - 2
    within = np.abs(side) - 1
    power = np.log(np.abs(within) + 1e-9) / (eta + 1)
    spread = np.copysign(np.exp(np.copysign(power, within)), side)
    points.ravel()[places] = (one + other + spread * (one - other)) / 2
    return encoding.from_unit(points)


def order_crossover(first: Genomes, second: Genomes, encoding: Encoding, rng: Generator) -> Genomes:
    """For permutations: one stretch of `second` in place, and the rest in the order of `first`."""
    if not getattr(encoding, "permutes", False):
        raise ValueError(f"order crossover needs a Permutation, not {encoding!r}")
    return keep_in_order(first, second, _random_stretches(first.shape, rng))


def shifted_half_crossover(
    first: Genomes, second: Genomes, encoding: Encoding, rng: Generator
) -> Genomes:
    """The EGFNM paper's: the last half of `first` becomes the first half of a random genome."""
    children = encoding.sample(len(first), rng)
    half = first.shape[1] // 2
    children[:, :half] = first[:, first.shape[1] - half :]
    return children


def keep_in_order(order: Integers, source: Integers, kept: Mask) -> Integers:
    """Permutations that hold the `kept` places of `source`, and the other items as in `order`."""
    offsets = np.arange(0, order.size, order.shape[1])[:, None]
    free = ~kept
    unplaced = np.empty(order.size, dtype=bool)
    unplaced[source + offsets] = free
    children = source.copy()
    children[free] = order.ravel().compress(unplaced.take(order + offsets).ravel())
    return children


def stretches(genes: int, begin: Integers, end: Integers) -> Mask:
    """For each row, mark the places from `begin` up to but not including `end`."""
    lengths = np.empty((len(begin), 3), dtype=np.intp)
    lengths[:, 0], lengths[:, 1], lengths[:, 2] = begin, end - begin, genes - end
    inside = np.zeros(lengths.shape, dtype=bool)
    inside[:, 1] = True
    return inside.repeat(lengths.ravel()).reshape(-1, genes)


def _random_stretches(shape: tuple[int, ...], rng: Generator) -> Mask:
    one, other = draw_below(shape[1], (2, shape[0]), rng)
    return stretches(shape[1], np.minimum(one, other), np.maximum(one, other) + 1)


def _coin_flips(shape: tuple[int, ...], rng: Generator) -> Mask:
    count = shape[0] * shape[1]
    words = (rng.random((count + 31) // 32) * 2**32).astype(np.uint32)
    return np.unpackbits(words.view(np.uint8), count=count).view(bool).reshape(shape)


CROSSOVERS: dict[str, Crossover] = {
    "line": line_crossover,
    "native": native_crossover,
    "one_point": one_point_crossover,
    "order": order_crossover,
    "shifted_half": shifted_half_crossover,
    "simulated_binary": simulated_binary_crossover,
    "two_point": two_point_crossover,
    "uniform": uniform_crossover,
}
