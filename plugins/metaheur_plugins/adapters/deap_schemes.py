"""DEAP's `eaSimple` and `eaMuPlusLambda`, with the evaluations left to the engine."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeAlias

import attrs
import numpy as np
from deap import algorithms, base, tools
from numpy.random import Generator

from metaheur import Scores, Search, Task
from metaheur.checks import brief, build, integer, number, validator
from metaheur_plugins.adapters.deap_individuals import (
    Individual,
    assign,
    individuals,
    present,
    settle,
    usual_operators,
)
from metaheur_plugins.adapters.global_random import PrivateStreams
from metaheur_plugins.adapters.views import Cube, Native

Operator: TypeAlias = Callable[..., Any]
Members: TypeAlias = list[Individual]

_ROLES = "mate", "mutate", "select"
_REHEARSED_PAIRS = 10
_rate = validator(number, 0, 1)


@attrs.frozen(kw_only=True)
class _Scheme(ABC):
    population: int | None = attrs.field(
        default=None, validator=validator(integer, 2, 10**6, optional=True)
    )
    toolbox: Any = None
    mate: Operator | None = None
    mutate: Operator | None = None
    select: Operator | None = None

    def __attrs_post_init__(self) -> None:
        if not (self.toolbox is None or isinstance(self.toolbox, base.Toolbox)):
            raise TypeError(f"toolbox must be a deap.base.Toolbox, not {brief(self.toolbox)}")
        if self.toolbox is not None and not any(hasattr(self.toolbox, each) for each in _ROLES):
            raise ValueError("the toolbox has no mate, mutate or select; register them so named")
        for role, operator in self._given().items():
            if not callable(operator):
                raise TypeError(f"{role} must be a function, such as DEAP's, not {brief(operator)}")

    def search(self, task: Task, rng: Generator) -> Search:
        given, encoding = self._given(), task.encoding
        # The user's operators speak of the values themselves, even on a log scale.
        warped = getattr(encoding, "log", False) and not given.keys() & {"mate", "mutate"}
        view = (Native if isinstance(encoding, Native.KINDS) and not warped else Cube)(encoding)
        mate, mutate = usual_operators(view)
        select = self._usual_selection(task.objectives)
        clone = getattr(self.toolbox, "clone", copy.deepcopy)
        toolbox = SimpleNamespace(
            **{"mate": mate, "mutate": mutate, "select": select, "clone": clone} | given
        )
        toolbox.positive = "select" in given and _needs_positive_values(toolbox.select, view, task)
        if given:
            _rehearse(copy.copy(toolbox), view, task)
        # A selection may have a memory, which no other run and no rehearsal may share.
        toolbox.select = copy.deepcopy(toolbox.select)
        return self._evolve(toolbox, view, task, rng)

    def _evolve(self, toolbox: Any, view: Cube | Native, task: Task, rng: Generator) -> Search:
        streams = PrivateStreams(rng)
        genomes = task.start(self.population or task.population(), rng)
        members = individuals(view, genomes, task.objectives)
        assign(members, (yield genomes))
        while True:
            with streams.installed():
                offspring = self._vary(members, toolbox)
            changed = [each for each in offspring if not each.fitness.valid]
            assign(changed, (yield settle(view, changed)))
            with streams.installed():
                members = self._replace(members, offspring, toolbox)

    def _given(self) -> dict[str, Operator]:
        own = {role: getattr(self, role) or getattr(self.toolbox, role, None) for role in _ROLES}
        return {role: operator for role, operator in own.items() if operator is not None}

    @abstractmethod
    def _usual_selection(self, objectives: int) -> Operator: ...

    @abstractmethod
    def _vary(self, members: Members, toolbox: Any) -> Members: ...

    @abstractmethod
    def _replace(self, members: Members, offspring: Members, toolbox: Any) -> Members: ...


@attrs.frozen(kw_only=True)
class Simple(_Scheme):
    """DEAP's eaSimple: select, mate and mutate, and the offspring replace their parents.

    Attributes:
        population: its size. By default it grows with the budget.
        toolbox: a DEAP toolbox, whose mate, mutate, select and clone are used.
        mate: a DEAP crossover, in place of the toolbox's or the usual one for the encoding.
        mutate: likewise, a mutation.
        select: likewise, a selection. The usual one is a tournament of three.
        crossover_rate: DEAP's cxpb.
        mutation_rate: DEAP's mutpb.
    """

    crossover_rate: float = attrs.field(default=0.5, validator=_rate)
    mutation_rate: float = attrs.field(default=0.2, validator=_rate)

    @mutation_rate.validator
    def _changes_something(self, _: object, rate: float) -> None:
        if not rate and not self.crossover_rate:
            raise ValueError("crossover_rate and mutation_rate are both 0; raise one of them")

    def _usual_selection(self, objectives: int) -> Operator:
        if objectives > 1:
            raise ValueError(
                f"'deap:ga' takes one objective, not {objectives}; try 'deap:mu-plus-lambda'"
            )
        return partial(tools.selTournament, tournsize=3)

    def _vary(self, members: Members, toolbox: Any) -> Members:
        parents = _select(toolbox, members, len(members))
        return list(algorithms.varAnd(parents, toolbox, self.crossover_rate, self.mutation_rate))

    def _replace(self, members: Members, offspring: Members, toolbox: Any) -> Members:
        return offspring


@attrs.frozen(kw_only=True)
class MuPlusLambda(_Scheme):
    """DEAP's eaMuPlusLambda: parents and offspring compete for the places.

    Attributes:
        population: DEAP's mu. By default it grows with the budget.
        toolbox: a DEAP toolbox, whose mate, mutate, select and clone are used.
        mate: a DEAP crossover, in place of the toolbox's or the usual one for the encoding.
        mutate: likewise, a mutation.
        select: likewise, a selection. The usual one is selBest, or selNSGA2 for several objectives.
        offspring: DEAP's lambda. By default, as many as the population.
        crossover_rate: the share of the offspring made by crossover.
        mutation_rate: the share made by mutation; by default, all the rest.
    """

    offspring: int | None = attrs.field(
        default=None, validator=validator(integer, 1, 10**6, optional=True)
    )
    crossover_rate: float = attrs.field(default=0.5, validator=_rate)
    mutation_rate: float | None = attrs.field(
        default=None, validator=validator(number, 0, 1, optional=True)
    )

    @mutation_rate.validator
    def _shares_fit(self, _: object, rate: float | None) -> None:
        if rate is not None and not 0 < (total := self.crossover_rate + rate) <= 1:
            raise ValueError(
                f"crossover_rate + mutation_rate must be above 0 and at most 1, not {total:g}"
            )

    def _usual_selection(self, objectives: int) -> Operator:
        select: Operator = tools.selBest if objectives == 1 else tools.selNSGA2
        return select

    def _vary(self, members: Members, toolbox: Any) -> Members:
        crossed = self.crossover_rate
        mutated = 1 - crossed if self.mutation_rate is None else self.mutation_rate
        count = self.offspring or len(members)
        return list(algorithms.varOr(members, toolbox, count, crossed, mutated))

    def _replace(self, members: Members, offspring: Members, toolbox: Any) -> Members:
        return _select(toolbox, members + offspring, len(members))


def from_toolbox(toolbox: Any, /, **options: Any) -> Simple:
    """A DEAP toolbox on its own runs as `deap:ga`."""
    return build(Simple, {**options, "toolbox": toolbox}, "'deap:ga'")


def _select(toolbox: Any, members: Members, count: int) -> Members:
    present(members, toolbox.positive)
    chosen = list(toolbox.select(members, count))
    if len(chosen) != count:
        raise ValueError(f"select chose {len(chosen)} individuals, not {count}")
    return chosen


def _needs_positive_values(select: Operator, view: Cube | Native, task: Task) -> bool:
    """Whether the selection fails on values of 0 or below, as any kind of roulette does."""
    rng = np.random.default_rng(0)
    members = individuals(view, task.encoding.sample(2 * _REHEARSED_PAIRS, rng), task.objectives)
    for loss in (0.0, 1.0):
        assign(members, Scores(np.full((len(members), task.objectives), loss)))
        try:
            with PrivateStreams(rng).installed(), np.errstate(all="ignore"):
                if len(copy.deepcopy(select)(members, len(members))) < len(members):
                    return True
        except Exception:
            return True
    return False


def _rehearse(toolbox: Any, view: Cube | Native, task: Task) -> None:
    """Refuse operators that do not suit the encoding, before anything is evaluated."""
    rng = np.random.default_rng(0)
    members = individuals(view, task.encoding.sample(2 * _REHEARSED_PAIRS, rng), task.objectives)
    assign(members, Scores(-rng.random((len(members), task.objectives))))
    try:
        toolbox.select = copy.deepcopy(toolbox.select)
        with PrivateStreams(rng).installed():
            parents = _select(toolbox, members, len(members))
            settle(view, algorithms.varAnd(parents, toolbox, 1, 1))
    except Exception as error:
        raise ValueError(
            f"these DEAP operators cannot search {task.encoding!r}: {type(error).__name__}: {error}"
        ) from error
