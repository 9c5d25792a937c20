"""The Encoding interface."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from metaheur import checks
from metaheur.arrays import Floats, Genomes, Integers, Mask, PerRow

if TYPE_CHECKING:
    from numpy.random import Generator

MAX_GENES = 1_000_000


class Encoding(Protocol):
    """Genomes are the rows of a 2-D array. Every move returns new, valid rows.

    To write one, subclass this and define the abstract methods. The others have defaults;
    override them where a native version is better. `scale` and `weight` may be one number or one
    for each row: `metaheur.arrays.column` shapes either to broadcast.
    """

    @abstractmethod
    def sample(self, n: int, rng: Generator) -> Genomes:
        """`n` random genomes."""

    @abstractmethod
    def perturb(self, genomes: Genomes, scale: PerRow, rng: Generator) -> Genomes:
        """A random step of about `scale`, as a share of the range.

        A discrete genome changes in at least one gene, however small the scale.
        """

    @abstractmethod
    def recombine(self, first: Genomes, second: Genomes, rng: Generator) -> Genomes:
        """One child for each pair of rows."""

    @abstractmethod
    def blend(self, start: Genomes, end: Genomes, weight: PerRow, rng: Generator) -> Genomes:
        """Part of the way: a weight of 0 is `start`, 1 is `end`, and more goes on past `end`."""

    @abstractmethod
    def to_unit(self, genomes: Genomes) -> Floats:
        """The genomes as points of the unit cube."""

    @abstractmethod
    def from_unit(self, points: Floats) -> Genomes:
        """The genomes at these points. A point outside the cube counts as the nearest inside."""

    @abstractmethod
    def decode(self, genomes: Genomes) -> Any:
        """What a vectorized objective receives: a batch that shares no memory with `genomes`.

        It is an array or list with one candidate to a row, or a dict of such batches.
        """

    def mutate(self, genomes: Genomes, rng: Generator) -> Genomes:
        """A small change to about one gene, as a genetic algorithm makes."""
        return self.perturb(genomes, 0.1 * rng.random(len(genomes)) ** 4, rng)

    def embed(self, genomes: Genomes) -> Floats:
        """Points whose Euclidean distances tell how different the genomes are."""
        return self.to_unit(genomes)

    def mean(self, genomes: Genomes) -> Genomes:
        """The one genome, of shape `(1, genes)`, in the middle of them all."""
        return self.from_unit(self.to_unit(genomes).mean(axis=0, keepdims=True))

    def valid(self, genomes: Genomes) -> Mask:
        """Which rows are genomes of this encoding; by default all. The engine refuses the rest."""
        return np.ones(len(genomes), dtype=bool)

    def encode(self, candidate: Any) -> Genomes:
        """The genome, of shape `(genes,)`, of one candidate. Raises `ValueError` if it has none."""
        raise ValueError(f"{type(self).__name__} defines no encode(), so it takes no start")

    @property
    def levels(self) -> Integers | None:
        """How many values each digit of `from_digits` has; None if there is no end to them."""
        return None

    def from_digits(self, digits: Integers) -> Genomes:
        """One distinct genome for each distinct row of digits, each below its entry in `levels`."""
        raise ValueError(f"the genomes of {self!r} cannot be counted")


def check_encoding(name: str, value: Any) -> Encoding:
    """Return `value`, or raise unless it has every member of an encoding."""
    missing = [each for each in vars(Encoding) if each[0] != "_" and not hasattr(value, each)]
    if isinstance(value, type) or "sample" in missing or "decode" in missing:
        raise TypeError(f"{name} must be an encoding such as Real(0, 1, size=3), not {value!r}")
    if missing:
        raise TypeError(
            f"{name} lacks {', '.join(missing)}; subclass metaheur.Encoding to inherit defaults"
        )
    encoding: Encoding = value
    return encoding


def check_size(owner: str, size: object) -> int:
    """The number of genes that a `size` argument asks for. None means one."""
    return 1 if size is None else checks.integer(f"the size of {owner}", size, 1, MAX_GENES)


def example(encoding: Encoding) -> Genomes:
    """One genome, of shape `(1, genes)`, that shows the encoding's width and dtype."""
    return encoding.sample(1, np.random.default_rng(0))


def candidates(batch: Any) -> Sequence[Any]:
    """Split a decoded batch into what a plain objective receives, one candidate at a time."""
    if isinstance(batch, Mapping):
        columns = [candidates(values) for values in batch.values()]
        return [dict(zip(batch, row, strict=True)) for row in zip(*columns, strict=True)]
    if isinstance(batch, np.ndarray) and batch.ndim == 1:
        values: list[Any] = batch.tolist()
        return values
    return list(batch)


def numeric_row(candidate: Any, size: int | None) -> Floats:
    """One candidate of `size` numbers (None for a single one), as a flat array."""
    expected = "one number" if size is None else f"{size} numbers"
    try:
        row = np.asarray(candidate)
    except ValueError:
        row = np.asarray(None)
    if row.dtype.kind not in "biuf" or row.shape != (() if size is None else (size,)):
        raise ValueError(f"expected {expected}, not {checks.brief(candidate)}")
    return row.astype(float).reshape(-1)
