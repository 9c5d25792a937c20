"""Genes that take one of several unordered values."""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Iterable, Mapping
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from metaheur import checks
from metaheur.arrays import Floats, Genomes, Integers, Mask, PerRow, column, draw_below, pick
from metaheur.encodings.interface import Encoding, check_size, numeric_row
from metaheur.operators import uniform_crossover

if TYPE_CHECKING:
    from numpy.random import Generator

MAX_CHOICES = 1_000_000
_CONTAINERS = (list, dict, set, bytearray, np.ndarray)
_PLAIN = (str, int, float, type, ModuleType)


class _Choices(Encoding):
    """Each gene is a number below `count`, and no two numbers are nearer than any others."""

    def __init__(self, count: int, size: int | None, dtype: type[np.generic]) -> None:
        self._genes = check_size(type(self).__name__, size)
        self._count = count
        self._dtype = dtype
        self.size = size

    def sample(self, n: int, rng: Generator) -> Genomes:
        return draw_below(self._count, (n, self._genes), rng).astype(self._dtype)

    def perturb(self, genomes: Genomes, scale: PerRow, rng: Generator) -> Genomes:
        changes = rng.binomial(self._genes, np.minimum(scale, 1), len(genomes))
        return self._change(genomes, np.maximum(changes, 1), rng)

    def mutate(self, genomes: Genomes, rng: Generator) -> Genomes:
        return self.perturb(genomes, 1 / self._genes, rng)

    def recombine(self, first: Genomes, second: Genomes, rng: Generator) -> Genomes:
        return uniform_crossover(first, second, self, rng)

    def blend(self, start: Genomes, end: Genomes, weight: PerRow, rng: Generator) -> Genomes:
        share = np.broadcast_to(column(weight)[:, 0], len(start))
        differ = np.flatnonzero(start != end)
        rows = differ // self._genes
        left = differ[rng.random(len(differ)) >= share[rows]]
        children = end.copy()
        children.put(left, start.take(left))
        if not (share > 1).any():
            return children
        # Past `end`, genes on which the two agree change too, in proportion to their distance.
        further = np.bincount(rows, minlength=len(start)) * np.maximum(share - 1, 0)
        changed = self._change(end, rng.poisson(np.minimum(further, self._genes)), rng)
        return pick(start == end, changed, children)

    def to_unit(self, genomes: Genomes) -> Floats:
        return (genomes + 0.5) / self._count

    def from_unit(self, points: Floats) -> Genomes:
        return np.floor(points * self._count).clip(0, self._count - 1).astype(self._dtype)

    def valid(self, genomes: Genomes) -> Mask:
        allowed = (genomes >= 0) & (genomes < self._count) & (genomes == np.floor(genomes))
        return np.asarray(allowed.all(axis=1))

    @property
    def levels(self) -> Integers:
        return np.full(self._genes, self._count)

    def from_digits(self, digits: Integers) -> Genomes:
        return digits.astype(self._dtype)

    def _change(self, genomes: Genomes, changes: Integers, rng: Generator) -> Genomes:
        """Give `changes[row]` random genes of each row another value. A gene may be drawn twice."""
        places = np.arange(0, genomes.size, self._genes).repeat(changes)
        places += draw_below(self._genes, len(places), rng)
        others = genomes.take(places) + 1 + draw_below(self._count - 1, len(places), rng)
        children = genomes.copy()
        children.put(places, others % self._count)
        return children


class Binary(_Choices):
    """Bits. The objective receives an array of bools or, with no `size`, one bool."""

    def __init__(self, size: int | None = None) -> None:
        super().__init__(2, size, np.bool_)

    def __repr__(self) -> str:
        return f"Binary({self.size or ''})"

    def valid(self, genomes: Genomes) -> Mask:
        return np.ones(len(genomes), bool) if genomes.dtype == bool else super().valid(genomes)

    def embed(self, genomes: Genomes) -> Floats:
        return genomes.astype(np.float32)

    def decode(self, genomes: Genomes) -> Any:
        return (genomes[:, 0] if self.size is None else genomes).copy()

    def encode(self, candidate: Any) -> Genomes:
        row = numeric_row(candidate, self.size)
        for gene in np.flatnonzero((row != 0) & (row != 1)):
            raise ValueError(f"bit {gene} is {row[gene]:g}, not 0 or 1")
        return row.astype(bool)


class Categorical(_Choices):
    """Any objects. The objective receives one of them or, with a `size`, an array of them."""

    def __init__(self, choices: Iterable[Any], size: int | None = None) -> None:
        # A set's order changes from one process to the next, and a seeded run's result with it.
        if isinstance(choices, str | bytes | set | frozenset) or not isinstance(choices, Iterable):
            raise TypeError(
                f"the choices of Categorical must be a list, not {checks.brief(choices)}"
            )
        self.choices = tuple(choices.tolist() if isinstance(choices, np.ndarray) else choices)
        if not self.choices:
            raise ValueError("Categorical has no choices; give it at least one")
        checks.integer("the number of choices", len(self.choices), 1, MAX_CHOICES)
        if (inner := _encoding_within([choices, self.choices])) is not None:
            raise TypeError(
                f"the choices of Categorical hold {inner!r}, which would reach the objective as it "
                "is and never be searched. For conditional variables, put the choice and the "
                "variables of every branch side by side, as in Space(kind=Categorical(['a', 'b']), "
                "a=Space(...), b=Space(...)), and let the objective read only x[x['kind']]"
            )
        super().__init__(len(self.choices), size, np.int64)
        self._table = np.fromiter(self.choices, dtype=object, count=len(self.choices))
        if {type(choice) for choice in self.choices} in ({bool}, {int}, {float}):
            numbers = np.array(self.choices)
            if type(numbers.item(0)) is type(self.choices[0]):
                self._table = numbers
        self._editable = any(_editable(choice) for choice in self.choices)

    def __repr__(self) -> str:
        size = "" if self.size is None else f", size={self.size}"
        return f"Categorical({checks.brief(list(self.choices))}{size})"

    def embed(self, genomes: Genomes) -> Floats:
        # One-hot, folded so that a long list of choices does not make the points as long.
        width = min(self._count, 64)
        points = np.zeros((genomes.size, width), dtype=np.float32)
        points[np.arange(genomes.size), genomes.ravel() % width] = np.sqrt(0.5)
        return points.reshape(len(genomes), self._genes * width)

    def mean(self, genomes: Genomes) -> Genomes:
        """Each gene's most frequent choice."""
        keys = genomes + np.arange(self._genes) * self._count
        _, inverse, counts = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
        rows = counts[inverse].reshape(genomes.shape).argmax(axis=0)
        return np.take_along_axis(genomes, rows[None], axis=0)

    def decode(self, genomes: Genomes) -> Any:
        batch = self._table[genomes[:, 0] if self.size is None else genomes]
        return np.frompyfunc(_own_copy, 1, 1)(batch) if self._editable else batch

    def encode(self, candidate: Any) -> Genomes:
        if self.size is None:
            return np.array([self._index(candidate)])
        if not isinstance(candidate, list | tuple | np.ndarray) or len(candidate) != self.size:
            raise ValueError(f"expected {self.size} choices, not {checks.brief(candidate)}")
        return np.array([self._index(value) for value in candidate])

    def _index(self, value: Any) -> int:
        matches = [index for index, choice in enumerate(self.choices) if _equal(choice, value)]
        if not matches:
            hint = checks.suggestion(value, self.choices)
            raise ValueError(f"{checks.brief(value)} is not a choice; {hint}")
        # True, 1 and 1.0 are equal, and may be three different choices.
        return max(matches, key=lambda index: type(self.choices[index]) is type(value))


def _encoding_within(value: Any) -> Any:
    """An encoding at any depth of containers and objects' attributes, or None."""
    pending, seen = [value], {}
    while pending:
        each = pending.pop()
        if _is_encoding(each):
            return each
        if not isinstance(each, _PLAIN) and id(each) not in seen:
            seen[id(each)] = each
            pending.extend(_parts(each))
    return None


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, Mapping):
        return [*value, *value.values()]
    if isinstance(value, list | tuple | set | frozenset | deque):
        return value
    if isinstance(value, np.ndarray):
        return value.flat if value.dtype == object else ()
    if isinstance(value, partial):
        return value.args, value.keywords
    # An object's private attributes are its own affair, as is a problem's encoding.
    names = [*getattr(value, "__dict__", ()), *getattr(type(value), "__slots__", ())]
    public = {name: getattr(value, name, None) for name in names if not name.startswith("_")}
    return () if _is_encoding(public.get("encoding")) else public.values()


def _is_encoding(value: Any) -> bool:
    return all(hasattr(type(value), name) for name in ("sample", "perturb", "decode"))


def _editable(choice: Any) -> bool:
    return isinstance(choice, _CONTAINERS) or (
        type(choice) is tuple and any(map(_editable, choice))
    )


def _own_copy(choice: Any) -> Any:
    return copy.deepcopy(choice) if _editable(choice) else choice


def _equal(choice: Any, value: Any) -> bool:
    if isinstance(choice, np.ndarray) or isinstance(value, np.ndarray | np.generic):
        return not isinstance(choice, Mapping) and np.array_equal(choice, value)
    return choice is value or bool(choice == value)
