"""Checks for crossovers, mutations and the moves of encodings."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from hypothesis import strategies as st
from numpy.random import Generator

from metaheur.arrays import Genomes
from metaheur.checks import brief
from metaheur.encodings import Encoding
from metaheur.operators import Crossover, Mutation
from metaheur.testing import purity, strategies
from metaheur.testing.promises import (
    Check,
    Fault,
    for_all,
    label,
    may_refuse,
    named_checks,
    run_checks,
)
from metaheur.testing.strategies import Encodings

Move: TypeAlias = Callable[[Genomes, Genomes, Encoding, Generator], Genomes]

_EXAMPLES = 40


class Case(NamedTuple):
    """Two sets of parents, and a seed."""

    encoding: Encoding
    first: Genomes
    second: Genomes
    seed: int

    def __str__(self) -> str:
        parents = f"{brief(self.first.tolist())} and {brief(self.second.tolist())}"
        return f"{self.encoding!r}, parents {parents}, seed {self.seed}"

    def rng(self) -> Generator:
        return np.random.default_rng(self.seed)

    def children(self, move: Move) -> Genomes:
        """What `move` makes of copies of the parents."""
        return move(self.first.copy(), self.second.copy(), self.encoding, self.rng())


@st.composite
def cases(draw: st.DrawFn, encodings: st.SearchStrategy[Encoding]) -> Case:
    encoding = draw(encodings)
    parents = strategies.populations(encoding, draw(st.sampled_from([1, 2, 0, 5, 12])))
    return Case(encoding, draw(parents), draw(parents), draw(st.integers(0, 99)))


def valid_genomes(move: Move, case: Case) -> None:
    """Return a new array with the parents' shape and dtype, each row a genome of the encoding,
    even for no rows or one gene. An operator may raise ValueError for an encoding it does not suit.
    """
    require_genomes(case.children(move), len(case.first), case)


def same_children_from_same_seed(move: Move, case: Case) -> None:
    """Draw only from the rng that is passed in, keep nothing between calls, and do not rely on an
    array's memory layout.
    """
    purity.repeats(partial(case.children, move))
    first, second = (np.array(each, order="F") for each in (case.first, case.second))
    with purity.globals_seeded(0):
        children = move(first, second, case.encoding, case.rng())
    with purity.globals_seeded(0):
        if not np.array_equal(children, case.children(move), equal_nan=True):
            raise Fault("column-major parents gave different children")


def no_global_random_state(move: Move, case: Case) -> None:
    """Use the rng that is passed in, in place of random and numpy.random."""
    purity.ignores_global_generators(partial(case.children, move))


def arguments_left_unedited(move: Move, case: Case) -> None:
    """Copy the parents before changing them, and return the copy."""
    parents = {"the first parents": case.first.copy(), "the second parents": case.second.copy()}

    def state() -> dict[str, object]:
        snapshots = {name: purity.snapshot(each) for name, each in parents.items()}
        return snapshots | purity.attributes("encoding", case.encoding)

    before, (first, second) = state(), parents.values()
    children = move(first, second, case.encoding, case.rng())
    purity.unchanged(before, state())
    if any(np.shares_memory(children, each) for each in parents.values()):
        raise Fault("the children share memory with their parents")


PROMISES = (
    valid_genomes,
    same_children_from_same_seed,
    no_global_random_state,
    arguments_left_unedited,
)


def require_genomes(genomes: Genomes, rows: int, case: Case) -> None:
    """Raise `Fault` unless `genomes` are `rows` valid genomes."""
    expected = (rows, case.first.shape[1]), case.first.dtype
    if not isinstance(genomes, np.ndarray) or not genomes.flags.writeable:
        raise Fault(f"it gave {brief(genomes)}, which is not a writable array")
    if (genomes.shape, genomes.dtype) != expected:
        raise Fault(
            f"it gave shape {genomes.shape} of {genomes.dtype}, not {expected[0]} of {expected[1]}"
        )
    for row in genomes[~case.encoding.valid(genomes)][:1].tolist():
        raise Fault(f"it gave {brief(row)}, which is not a genome")


def crossover_checks(
    crossover: Crossover, encodings: Encodings | None = None, *, skip: Iterable[str] = ()
) -> list[Check]:
    """The checks of `check_crossover`, one for each promise."""
    return _checks(label(crossover), crossover, encodings, skip)


def mutation_checks(
    mutation: Mutation, encodings: Encodings | None = None, *, skip: Iterable[str] = ()
) -> list[Check]:
    """The checks of `check_mutation`, one for each promise."""

    def move(genomes: Genomes, _: Genomes, encoding: Encoding, rng: Generator) -> Genomes:
        return mutation(genomes, encoding, rng)

    return _checks(label(mutation), move, encodings, skip)


def check_crossover(
    crossover: Crossover, encodings: Encodings | None = None, *, skip: Iterable[str] = ()
) -> None:
    """Raise `BrokenPromise` unless `crossover(first, second, encoding, rng)` is pure and valid.

    Args:
        encodings: those that it is for: one, a list or a strategy. By default, all built-in ones.
        skip: the names of checks to leave out.
    """
    run_checks(crossover_checks(crossover, encodings, skip=skip))


def check_mutation(
    mutation: Mutation, encodings: Encodings | None = None, *, skip: Iterable[str] = ()
) -> None:
    """As `check_crossover`, for `mutation(genomes, encoding, rng)`."""
    run_checks(mutation_checks(mutation, encodings, skip=skip))


def _checks(
    subject: str, move: Move, encodings: Encodings | None, skip: Iterable[str]
) -> list[Check]:
    drawn = cases(strategies.encodings() if encodings is None else strategies.among(encodings))

    def choosy(first: Genomes, second: Genomes, encoding: Encoding, rng: Generator) -> Genomes:
        with may_refuse():
            return move(first, second, encoding, rng)

    def attempt(promise: Callable[..., None]) -> None:
        for_all(partial(promise, choosy), drawn, _EXAMPLES)

    return named_checks(subject, PROMISES, attempt, skip)
