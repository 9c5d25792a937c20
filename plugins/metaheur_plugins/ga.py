"""The genetic algorithm, by generations and in a steady state."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import attrs
import numpy as np
from numpy.random import Generator

from metaheur import Encoding, Search, Seen, Task, operators, survivors
from metaheur.arrays import Genomes, combinations
from metaheur.checks import choice, flag, integer, number, validator
from metaheur.operators import CROSSOVERS, MUTATIONS, SELECTIONS, Crossover, Mutation, Selection
from metaheur_plugins.components.steady_state import Population, leaders, without_repeats
from metaheur_plugins.components.validation import population_of

_RETRIES = 4


@attrs.frozen(kw_only=True)
class _Genetic:
    """The options and the breeding that the generational and the steady-state GA share."""

    population: int | None = attrs.field(default=None, validator=population_of(2))
    selection: str | Selection = "tournament"
    crossover: str | Crossover = "native"
    mutation: str | Mutation = "native"
    crossover_rate: float = attrs.field(default=0.9, validator=validator(number, 0, 1))
    mutation_rate: float = attrs.field(default=0.85, validator=validator(number, 0, 1))
    avoid_repeats: bool = attrs.field(default=True, validator=validator(flag))

    def __attrs_post_init__(self) -> None:
        self._operators()

    def _operators(self) -> tuple[Selection, Crossover, Mutation]:
        return (
            _operator("selection", self.selection, SELECTIONS),
            _operator("crossover", self.crossover, CROSSOVERS),
            _operator("mutation", self.mutation, MUTATIONS),
        )

    def _try_operators(self, encoding: Encoding) -> None:
        _, cross, mutate = self._operators()
        _try_out(cross, 2, encoding)
        _try_out(mutate, 1, encoding)

    def _breed(
        self, population: Population, n: int, copies: Genomes, encoding: Encoding, rng: Generator
    ) -> Genomes:
        """`n` children, followed by a mutant of each of `copies`."""
        genomes, scores = population
        select, cross, mutate = self._operators()
        # Rows below `crossed` are crossed, and rows from `spared` on are mutated.
        crossed = rng.binomial(n, self.crossover_rate)
        spared = rng.binomial(crossed, 1 - self.mutation_rate)
        parents = select(scores, n + crossed, rng)
        children = genomes.take(parents[:n], axis=0)
        if crossed:
            mates = genomes.take(parents[n:], axis=0)
            children[:crossed] = cross(children[:crossed], mates, encoding, rng)
        if len(copies):
            children = np.concatenate((children, copies))
        if spared < len(children):
            children[spared:] = mutate(children[spared:], encoding, rng)
        return children

    def _suggest(
        self, task: Task, done: Population, pending: Genomes, n: int, rng: Generator
    ) -> Genomes:
        size = self.population or task.population()
        parents = leaders(done, size)
        if len(done[0]) < size or not len(parents[0]):
            self._try_operators(task.encoding)
            children = task.encoding.sample(n, rng)
        else:
            children = self._breed(parents, n, pending[:0], task.encoding, rng)
        if not self.avoid_repeats:
            return children
        return without_repeats(children, (done[0], pending), n, task.encoding, rng)


@attrs.frozen(kw_only=True)
class SteadyGA(_Genetic):
    """A steady-state genetic algorithm: each child is bred from the best results so far.

    Attributes:
        population: how many of the best may be parents. By default from 8 to 100, by the budget.
        selection: as for `ga`, like `crossover`, `mutation` and their rates.
        avoid_repeats: change a child that has been evaluated before, or is being evaluated.
    """

    suggest = _Genetic._suggest


@attrs.frozen(kw_only=True)
class GA(_Genetic):
    """A genetic algorithm: select, cross, mutate, and keep the best.

    Workers that would wait for a generation to end get children as in `steady-ga`, unless `elite`
    or `copies` asks for strict generations.

    Attributes:
        population: its size. By default it grows with the budget, from 9 to 110.
        selection: a function from `metaheur.operators`, its short name, or one of your own.
        crossover: likewise. "native" is the encoding's own.
        mutation: likewise.
        crossover_rate: the share of the children that have two parents. The rest are mutants.
        mutation_rate: the share of those with two parents that are mutated as well.
        elite: how many of the best parents survive unchanged beside the children. By default all
            of them compete with the children for a place.
        copies: how many of the next best parents are mutated without being crossed.
        avoid_repeats: change or drop a child that has been evaluated before.
    """

    elite: int | None = attrs.field(default=None, validator=validator(integer, 0, optional=True))
    copies: int = attrs.field(default=0, validator=validator(integer, 0))

    def __attrs_post_init__(self) -> None:
        self._operators()
        if self.population is not None:
            integer("elite + copies", self._carried, 0, self.population - 1)

    def search(self, task: Task, rng: Generator) -> Search:
        self._try_operators(task.encoding)
        return self._evolve(task, rng)

    @property
    def suggest(self) -> Callable[[Task, Population, Genomes, int, Generator], Genomes]:
        if self.elite is not None or self.copies:
            raise AttributeError("a GA with `elite` or `copies` has no steady-state form")
        return self._suggest

    def _evolve(self, task: Task, rng: Generator) -> Search:
        size = self.population or self._default_size(task)
        bred = size - self._carried
        novel = _Novelty(task, rng).of if self.avoid_repeats else np.asarray

        genomes = novel(task.start(size, rng))
        scores = yield genomes
        genomes, scores = survivors((genomes[:0], scores[:0]), (genomes, scores), size)
        while True:
            copies = genomes[self.elite : self._carried]
            children = novel(self._breed((genomes, scores), bred, copies, task.encoding, rng))
            child_scores = yield children
            old = genomes[: self.elite], scores[: self.elite]
            genomes, scores = survivors(old, (children, child_scores), size)

    def _default_size(self, task: Task) -> int:
        """A size at which each generation's children make whole batches."""
        size = max(round(1.1 * attrs.evolve(task, batch=1).population()), 2 * self._carried)
        return task.filled(size - (self.elite or 0)) + (self.elite or 0)

    @property
    def _carried(self) -> int:
        return (self.elite or 0) + self.copies


def egfnm(*, mutation: str = "leave-best-out", population: int = 4) -> GA:
    """The EGFNM paper's GA, for bits: the best half is kept, and each seeds a random newcomer.

    Args:
        mutation: "leave-best-out" redraws bits at 0.95 in all but the best chromosome, and
            "all-chromosomes" at 0.1 in every one.
        population: its size. The paper's is four.
    """
    schemes = {"leave-best-out": (0.95, 1), "all-chromosomes": (0.1, 0)}
    rate, elite = choice("mutation scheme", mutation, schemes)
    return GA(
        population=population,
        selection="truncation",
        crossover="shifted_half",
        mutation=partial(operators.redraw_mutation, rate=rate),
        crossover_rate=1,
        mutation_rate=1,
        elite=elite,
        copies=integer("population", population, 2) // 2 - elite,
        avoid_repeats=False,
    )


class _Novelty:
    """Keeps a run from evaluating a genome twice, until the encoding has no new ones."""

    def __init__(self, task: Task, rng: Generator) -> None:
        self._encoding, self._rng = task.encoding, rng
        levels = task.encoding.levels
        # A continuous genome repeats only its recent ancestors, and a small memory is faster.
        self._seen = Seen(256 if levels is None else task.budget or 8192)
        self._enough = 0.75 if task.batch == 1 else 1  # A dropped child leaves a worker idle.
        self._left = combinations(levels)

    def of(self, children: Genomes) -> Genomes:
        """Drop repeats if they are few, or else mutate them. If none is new, keep them all."""
        if self._left <= 0:
            return children
        new = self._seen.add(children)
        for attempt in range(1, _RETRIES + 1):
            if np.count_nonzero(new) >= self._enough * len(new):
                break
            repeats = ~new
            if attempt < _RETRIES:
                children[repeats] = self._encoding.mutate(children[repeats], self._rng)
            else:
                children[repeats] = self._encoding.sample(int(repeats.sum()), self._rng)
            new[repeats] = self._seen.add(children[repeats])
        novel = children.compress(new, axis=0)
        self._left -= len(novel) or len(children)
        return novel if len(novel) else children


def _operator(kind: str, given: Any, known: Mapping[str, Callable[..., Any]]) -> Callable[..., Any]:
    return given if callable(given) else choice(kind, given, known)


def _try_out(operator: Callable[..., Genomes], parents: int, encoding: Encoding) -> None:
    """Refuse an operator that does not suit the encoding, before anything is evaluated."""
    if operator not in (operators.native_crossover, operators.native_mutation):
        rng = np.random.default_rng(0)
        genomes = [encoding.sample(20, rng) for _ in range(parents)]
        children = np.asarray(operator(*genomes, encoding, rng))
        if children.shape != genomes[0].shape or not encoding.valid(children).all():
            name = getattr(getattr(operator, "func", operator), "__name__", operator)
            raise ValueError(f"{name} does not give one valid genome of {encoding!r} for each row")
