"""The arrays that pass between encodings, optimizers and problems."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from numpy.random import Generator

Genomes: TypeAlias = NDArray[Any]
"""A population of shape `(n, genes)`, in the dtype that its encoding samples."""

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]

PerRow: TypeAlias = float | Floats
"""One number for the whole population, or an array of shape `(n,)`."""


def draw_seed() -> int:
    """A seed from the operating system, short enough to retype and to survive JSON."""
    return int(np.random.SeedSequence().generate_state(1)[0])


def draw_below(limit: int | Integers, shape: int | tuple[int, ...], rng: Generator) -> Integers:
    """Uniform indices below `limit`. For a population, a third of the cost of `rng.integers`."""
    return (rng.random(shape) * limit).astype(np.intp)


def combinations(levels: Integers | None) -> float:
    """How many genomes an encoding with these `levels` has: capped at 2**100; infinite for None."""
    return math.inf if levels is None else round(2 ** min(float(np.log2(levels).sum()), 100))


def genome_keys(genomes: Genomes) -> list[bytes]:
    """One key for each row, equal exactly when the rows are. `-0.0` and `0.0` are one value."""
    rows = np.ascontiguousarray(canonical(genomes))
    keys: list[bytes] = rows.view((np.void, rows.shape[1] * rows.itemsize)).ravel().tolist()
    return keys


def canonical(genomes: Genomes) -> Genomes:
    """The rows in a form whose bytes are equal exactly when the rows are."""
    if genomes.dtype.kind == "b":
        return np.packbits(genomes, axis=1)
    return genomes + 0.0 if genomes.dtype.kind == "f" else genomes


def column(values: PerRow) -> Floats:
    """Shape one number, or one for each row, to broadcast against a population."""
    return np.asarray(values, dtype=float).reshape(-1, 1)


def pick(mask: Mask, chosen: Genomes, otherwise: Genomes) -> Genomes:
    """`np.where` without branches, which a random mask makes several times slower."""
    if chosen.dtype.kind == "b":
        return otherwise ^ ((otherwise ^ chosen) & mask)
    bits = f"u{chosen.itemsize}"
    base = otherwise.astype(chosen.dtype, copy=False).view(bits)
    picked: Genomes = base ^ ((base ^ chosen.view(bits)) * mask)
    return picked.view(chosen.dtype)
