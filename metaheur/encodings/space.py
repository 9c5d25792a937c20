"""Named variables of mixed kinds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from metaheur import checks
from metaheur.arrays import Floats, Genomes, Integers, Mask, PerRow, column
from metaheur.encodings.interface import MAX_GENES, Encoding, check_encoding, example
from metaheur.encodings.merging import kind_of, merged
from metaheur.errors import OutOfBoundsError

if TYPE_CHECKING:
    from numpy.random import Generator

MAX_DEPTH = 32


class _Part(NamedTuple):
    """A variable, and where it lies in a genome, in a point of the cube and in a row of digits."""

    encoding: Encoding
    dtype: np.dtype[Any]
    genes: slice
    axes: slice
    digits: slice

    def of(self, genomes: Genomes) -> Genomes:
        return genomes[:, self.genes].astype(self.dtype)


class _Block(NamedTuple):
    """The variables of one kind, and the genes and axes that they have between them."""

    encoding: Encoding
    dtype: np.dtype[Any]
    genes: Integers
    axes: Integers

    @classmethod
    def of(cls, parts: list[_Part]) -> _Block:
        genes, axes = np.r_[*(each.genes for each in parts)], np.r_[*(each.axes for each in parts)]
        return cls(
            merged([each.encoding for each in parts], len(genes)), parts[0].dtype, genes, axes
        )


class Space(Encoding):
    """Named encodings side by side. The objective receives a dict; spaces may nest.

    Give the variables as keywords or, for names that are not identifiers, as one dict.
    """

    def __init__(self, named: Mapping[str, Encoding] | None = None, /, **variables: Encoding):
        if named is not None and not isinstance(named, Mapping):
            raise TypeError(f"name each variable of a Space, as in Space(x={named!r})")
        self.variables = {**(named or {}), **variables}
        if not self.variables:
            raise ValueError("Space has no variables; give it at least one")
        inner = (each._depth for each in self.variables.values() if isinstance(each, Space))
        self._depth: int = checks.integer(
            "the nesting of a Space", 1 + max(inner, default=0), 1, MAX_DEPTH
        )
        self._parts: list[_Part] = []
        ends = np.zeros(3, dtype=int)
        freedom = []
        for name, encoding in self.variables.items():
            genome = example(check_encoding(f"variable {name!r}", encoding))
            levels = encoding.levels
            begins, digits = ends, 0 if levels is None else len(levels)
            ends = np.add(begins, (genome.shape[1], encoding.to_unit(genome).shape[1], digits))
            checks.integer("the number of genes in a Space", int(ends[0]), 1, MAX_GENES)
            places = map(slice, begins.tolist(), ends.tolist())
            self._parts.append(_Part(encoding, genome.dtype, *places))
            freedom.append(genome.shape[1] if levels is None else np.count_nonzero(levels > 1))
        kinds = defaultdict(list)
        for part in self._parts:
            kinds[kind_of(part.encoding)].append(part)
        self._blocks = [_Block.of(parts) for parts in kinds.values()]
        self._genes, self._axes = ends[:2].tolist()
        self._freedom = np.array(freedom)
        self._wheel = self._freedom.cumsum()
        self._continuous = np.array([part.encoding.levels is None for part in self._parts])

    def __repr__(self) -> str:
        return f"Space({', '.join(f'{k}={v!r}' for k, v in self.variables.items())})"

    def sample(self, n: int, rng: Generator) -> Genomes:
        return self._join(lambda part: part.encoding.sample(n, rng))

    def perturb(self, genomes: Genomes, scale: PerRow, rng: Generator) -> Genomes:
        # A discrete variable changes whenever it is perturbed. Doing that to all of them at every
        # step would make it impossible to hold them still while the others are refined.
        scales = np.broadcast_to(column(scale), (len(genomes), 1))
        rate = np.maximum(scales, 0.1 / max(self._wheel[-1], 1))
        moved = rng.random((len(genomes), len(self._parts))) < rate * self._freedom
        moved |= self._continuous
        idle = ~moved.any(axis=1)
        moved[idle] = self._one_part(int(idle.sum()), rng)
        return self._move(
            genomes, moved, lambda part, own, rows: part.perturb(own, scales[rows, 0], rng)
        )

    def mutate(self, genomes: Genomes, rng: Generator) -> Genomes:
        moved = self._one_part(len(genomes), rng)
        moved |= self._one_part(len(genomes), rng) & (rng.random((len(genomes), 1)) < 0.25)
        return self._move(genomes, moved, lambda part, own, _: part.mutate(own, rng))

    def recombine(self, first: Genomes, second: Genomes, rng: Generator) -> Genomes:
        return self._join(
            lambda part: part.encoding.recombine(part.of(first), part.of(second), rng)
        )

    def blend(self, start: Genomes, end: Genomes, weight: PerRow, rng: Generator) -> Genomes:
        return self._join(
            lambda part: part.encoding.blend(part.of(start), part.of(end), weight, rng)
        )

    def embed(self, genomes: Genomes) -> Floats:
        return self._join(lambda part: part.encoding.embed(part.of(genomes)))

    def mean(self, genomes: Genomes) -> Genomes:
        return self._join(lambda part: part.encoding.mean(part.of(genomes)))

    def to_unit(self, genomes: Genomes) -> Floats:
        points = np.empty((len(genomes), self._axes))
        for encoding, dtype, genes, axes in self._blocks:
            points[:, axes] = encoding.to_unit(genomes.take(genes, axis=1).astype(dtype))
        return points

    def from_unit(self, points: Floats) -> Genomes:
        genomes = np.empty((len(points), self._genes))
        for encoding, _, genes, axes in self._blocks:
            genomes[:, genes] = encoding.from_unit(points.take(axes, axis=1))
        return genomes

    def decode(self, genomes: Genomes) -> dict[str, Any]:
        batches = [
            encoding.decode(genomes[:, genes].astype(dtype))
            for encoding, dtype, genes, _, _ in self._parts
        ]
        return dict(zip(self.variables, batches, strict=True))

    def valid(self, genomes: Genomes) -> Mask:
        exact = np.isfinite(genomes)
        genomes, valid = np.where(exact, genomes, 0), np.ones(len(genomes), dtype=bool)
        for encoding, dtype, genes, _ in self._blocks:
            given = genomes.take(genes, axis=1)
            own = given.astype(dtype, copy=False)
            if own is not given:
                exact[:, genes] &= own == given
            valid &= encoding.valid(own)
        return np.asarray(valid & exact.all(axis=1))

    def encode(self, candidate: Any) -> Genomes:
        if not isinstance(candidate, Mapping):
            raise ValueError(f"expected a dict, not {checks.brief(candidate)}")
        for name in candidate:
            checks.choice("variable", name, self.variables)
        rows = []
        for name, encoding in self.variables.items():
            if name not in candidate:
                raise ValueError(f"variable {name!r} is missing")
            try:
                rows.append(encoding.encode(candidate[name]))
            except ValueError as error:
                kind = OutOfBoundsError if isinstance(error, OutOfBoundsError) else ValueError
                raise kind(f"variable {name!r}: {error}") from None
        return np.concatenate(rows, dtype=float)

    @property
    def levels(self) -> Integers | None:
        if self._continuous.any():
            return None
        return np.concatenate([np.asarray(part.encoding.levels) for part in self._parts])

    def from_digits(self, digits: Integers) -> Genomes:
        return self._join(lambda part: part.encoding.from_digits(digits[:, part.digits]))

    def _join(self, compute: Callable[[_Part], Genomes]) -> Floats:
        return np.concatenate([compute(part) for part in self._parts], axis=1, dtype=float)

    def _one_part(self, n: int, rng: Generator) -> Mask:
        """Mark one variable in each of `n` rows, in proportion to the genes that can change."""
        wheel = self._wheel
        chosen = wheel.searchsorted(rng.random(n) * wheel[-1], side="right")
        return np.asarray(chosen[:, None] == np.arange(len(wheel)))

    def _move(
        self, genomes: Genomes, moved: Mask, move: Callable[[Encoding, Genomes, Integers], Genomes]
    ) -> Genomes:
        children = genomes.copy()
        for place in np.flatnonzero(moved.any(axis=0)).tolist():
            part, (rows,) = self._parts[place], moved[:, place].nonzero()
            own = genomes[rows, part.genes].astype(part.dtype, copy=False)
            children[rows, part.genes] = move(part.encoding, own, rows)
        return children
