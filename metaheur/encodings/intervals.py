"""Numbers between bounds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from metaheur import checks
from metaheur.arrays import Floats, Genomes, Integers, Mask, PerRow, column, draw_below
from metaheur.encodings.interface import Encoding, check_size, numeric_row
from metaheur.errors import OutOfBoundsError
from metaheur.operators import uniform_crossover

if TYPE_CHECKING:
    from numpy.random import Generator
    from numpy.typing import ArrayLike

# Beyond this, a float does not carry every integer safely through the unit cube.
MAX_INTEGER = 10**14
_ZERO, _ONE = np.zeros(()), np.ones(())  # NumPy takes these sooner than Python's floats.
_TRUE = np.ones(1, dtype=bool)  # Repeating this takes a quarter of the time of `np.ones`.


class _Interval(Encoding):
    """Genes hold the values themselves. Moves are straight lines in them or in their logarithms."""

    _margin: float

    def __init__(
        self, low: ArrayLike, high: ArrayLike, size: int | None = None, log: bool = False
    ) -> None:
        name = type(self).__name__
        self.log = checks.flag("log", log)
        self.low, self.high, self.size = _bounds(name, low, high, size)
        with np.errstate(over="ignore", invalid="ignore"):
            self._refuse(~np.isfinite(self.high - self.low), "its range must be finite")
        self._refuse(self.low > self.high, "its bounds are reversed")
        self._refuse(self.log & (self.low <= 0), "a log scale needs bounds above zero")
        self._free = np.flatnonzero(self.low < self.high)
        self._floor, self._ceiling = _shared(self.low), _shared(self.high)
        self._common = float(self.low.max()), float(self.high.min())
        self._origin = self._warp(self._floor - self._margin)
        self._span = self._warp(self._ceiling + self._margin) - self._origin
        self._spans = np.full(len(self.low), self._span)
        self._divisor = np.where(self._span > 0, self._span, 1)
        # Rounding keeps order, so if the cube's corners land inside the bounds, all points do.
        self._overshoots = self.log or bool(self._margin or any(self.low + self._span > self.high))

    def __repr__(self) -> str:
        low, high = (
            checks.brief(bound.tolist()) if bound.ndim else f"{bound:.15g}"
            for bound in (self._floor, self._ceiling)
        )
        size = "" if self.size is None else f", size={self.size}"
        return f"{type(self).__name__}({low}, {high}{size}{', log=True' if self.log else ''})"

    def sample(self, n: int, rng: Generator) -> Genomes:
        return self.from_unit(rng.random((n, len(self.low))))

    def perturb(self, genomes: Genomes, scale: PerRow, rng: Generator) -> Genomes:
        steps = rng.standard_normal(genomes.shape)
        steps *= column(scale) * self._span
        return self._settle(self._shift(genomes, steps), rng)

    def mutate(self, genomes: Genomes, rng: Generator) -> Genomes:
        children = genomes.astype(float)
        if len(self._free):
            genes = self._free.take(draw_below(len(self._free), len(genomes), rng))
            places = np.arange(0, genomes.size, len(self.low)) + genes
            # From half the range down to 1e-7 of it, so that no step size has to be tuned.
            draws = rng.random(len(genomes)) - 0.5
            steps = np.copysign(0.5 * np.exp(-60 * draws * draws), draws) * self._spans[genes]
            children.put(places, self._shift(children.take(places), steps))
        return self._settle(children, rng)

    def recombine(self, first: Genomes, second: Genomes, rng: Generator) -> Genomes:
        # Exchanging genes suits variables that act alone; a step along the line through the
        # parents suits those that act together.
        children = uniform_crossover(first, second, self, rng)
        lined = slice(int(4 * rng.random()), None, 4)
        starts, ends = first[lined], second[lined]
        children[lined] = self.blend(starts, ends, 2 * rng.random(len(ends)) - 0.5, rng)
        return children

    def blend(self, start: Genomes, end: Genomes, weight: PerRow, rng: Generator) -> Genomes:
        share = column(weight)
        steps = np.subtract(self._warp(start), self._warp(end), dtype=float)
        steps *= 1 - share
        values = self._shift(end, steps)
        if np.count_nonzero(share) < len(share):  # Rounding would miss `start` by a little.
            values = np.where(share == 0, start, values)
        return self._settle(values, rng)

    def to_unit(self, genomes: Genomes) -> Floats:
        return (self._warp(genomes) - self._origin) / self._divisor

    def from_unit(self, points: Floats) -> Genomes:
        values = points.clip(_ZERO, _ONE) * self._span
        values += self._origin
        return self._clip(np.exp(values) if self.log else values) if self._overshoots else values

    def decode(self, genomes: Genomes) -> Any:
        return (genomes[:, 0] if self.size is None else genomes).copy()

    def valid(self, genomes: Genomes) -> Mask:
        return np.asarray(self._allowed(genomes).all(axis=1))

    def encode(self, candidate: Any) -> Genomes:
        row = numeric_row(candidate, self.size)
        for gene in np.flatnonzero(~self._allowed(row))[:1].tolist():
            outside = row[gene] < self.low[gene] or row[gene] > self.high[gene]
            kind = OutOfBoundsError if outside else ValueError
            raise kind(f"{row[gene]:.15g} is not a value of {self._variable(gene)}")
        return row

    def _allowed(self, values: Genomes) -> Mask:
        return (self.low <= values) & (values <= self.high)

    def _warp(self, values: Genomes) -> Floats:
        return np.log(values) if self.log else values

    def _shift(self, values: Genomes, steps: Floats) -> Floats:
        if not self.log:
            return values + steps
        with np.errstate(over="ignore"):
            return values * np.exp(steps)

    def _clip(self, values: Floats) -> Floats:
        """Bring a scratch array inside the bounds, in place."""
        return values.clip(self._floor, self._ceiling, out=values)

    def _settle(self, values: Floats, rng: Generator) -> Genomes:
        """The valid genomes at the end of a move."""
        return self._clip(values)

    def _variable(self, gene: int) -> str:
        bounds = f"{type(self).__name__}({self.low[gene]:.15g}, {self.high[gene]:.15g})"
        return bounds if self.size is None else f"variable {gene}, {bounds}"

    def _refuse(self, wrong: Mask, reason: str) -> None:
        for gene in np.flatnonzero(wrong)[:1].tolist():
            raise ValueError(f"{self._variable(gene)}: {reason}")


class Real(_Interval):
    """Floats from `low` to `high`, spread evenly or, with `log`, evenly in their logarithm.

    Bounds are numbers or arrays; equal bounds fix a variable. With number bounds and no `size`,
    the objective receives one float rather than an array.
    """

    _margin = 0.0

    def valid(self, genomes: Genomes) -> Mask:
        # The engine asks of every batch, and two extremes settle it for a box with equal sides.
        low, high = self._common
        if (
            len(genomes)
            and low <= genomes.item(genomes.argmin())
            and genomes.item(genomes.argmax()) <= high
        ):
            return _TRUE.repeat(len(genomes))
        return super().valid(genomes)

    @property
    def levels(self) -> Integers | None:
        return None if len(self._free) else np.ones(len(self.low), dtype=np.int64)

    def from_digits(self, digits: Integers) -> Genomes:
        return self.low + digits


class Integer(_Interval):
    """Whole numbers from `low` to `high`, both included. The arguments are those of `Real`."""

    # Each integer owns the stretch that rounds to it, so the ends are as likely as the rest.
    _margin = 0.5

    def __init__(
        self, low: ArrayLike, high: ArrayLike, size: int | None = None, log: bool = False
    ) -> None:
        super().__init__(low, high, size, log)
        for bound in (self.low, self.high):
            self._refuse(bound != np.rint(bound), "its bounds must be whole numbers")
            self._refuse(np.abs(bound) > MAX_INTEGER, f"its bounds must be within {MAX_INTEGER:,}")

    def perturb(self, genomes: Genomes, scale: PerRow, rng: Generator) -> Genomes:
        return self._changed(genomes, super().perturb(genomes, scale, rng), rng)

    def mutate(self, genomes: Genomes, rng: Generator) -> Genomes:
        return self._changed(genomes, super().mutate(genomes, rng), rng)

    def from_unit(self, points: Floats) -> Genomes:
        return np.rint(super().from_unit(points)).astype(np.int64)

    def encode(self, candidate: Any) -> Genomes:
        return super().encode(candidate).astype(np.int64)

    @property
    def levels(self) -> Integers:
        return (self.high - self.low + 1).astype(np.int64)

    def from_digits(self, digits: Integers) -> Genomes:
        return self.low.astype(np.int64) + digits

    def _allowed(self, values: Genomes) -> Mask:
        return super()._allowed(values) & np.equal(values, np.rint(values))

    def _settle(self, values: Floats, rng: Generator) -> Genomes:
        # Rounding at random lets a step of less than a half have its share of the effect.
        below = np.floor(self._clip(values))
        return below.astype(np.int64) + (rng.random(values.shape) < values - below)

    def _changed(self, parents: Genomes, children: Genomes, rng: Generator) -> Genomes:
        """Move each child that still equals its parent by one, in one gene."""
        rows = np.flatnonzero((parents == children).all(axis=1))
        if len(self._free):
            genes = self._free[draw_below(len(self._free), len(rows), rng)]
            values = children[rows, genes]
            up = (rng.random(len(rows)) < 0.5) | (values == self.low[genes])
            children[rows, genes] += np.where(up & (values < self.high[genes]), 1, -1)
        return children


def _shared(bound: Floats) -> Floats:
    """One number if all genes share it, which NumPy broadcasts several times faster than a row."""
    return np.asarray(bound[0]) if (bound == bound[0]).all() else bound


def _bounds(
    name: str, low: ArrayLike, high: ArrayLike, size: int | None
) -> tuple[Floats, Floats, int | None]:
    """Both bounds as arrays of one length, and the size that they imply."""
    bounds = np.asarray(low), np.asarray(high)
    for side, given, bound in zip(("low", "high"), (low, high), bounds, strict=True):
        if bound.dtype.kind not in "iuf" or bound.ndim > 1:
            raise TypeError(
                f"{side} of {name} must be a number or a flat array, not {checks.brief(given)}"
            )
        if bound.ndim == 1:
            size = len(bound) if size is None else size
            if len(bound) != size:
                raise ValueError(f"{side} of {name} has {len(bound)} values, but needs {size}")
    genes = check_size(name, size)
    return np.full(genes, bounds[0], dtype=float), np.full(genes, bounds[1], dtype=float), size
