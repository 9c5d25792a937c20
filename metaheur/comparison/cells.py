"""What a study is made of: its plan, and a cell for each run."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from metaheur.arrays import Floats


class Key(NamedTuple):
    """Which run a cell is."""

    problem: str
    optimizer: str
    seed: int


class Terms(NamedTuple):
    """How one problem is run and judged."""

    directions: tuple[str, ...]
    budget: int
    reference: tuple[float, ...] | None
    paired: bool = False
    """Whether the seed chooses the problem's instance."""


class Plan(NamedTuple):
    """All that a study says of itself, apart from its runs."""

    problems: Mapping[str, Terms]
    optimizers: Mapping[str, str]
    """Each label, with the optimizer's class and options."""
    seeds: tuple[int, ...]
    alpha: float
    options: Mapping[str, Any]
    """The keywords, other than the budget and the seed, that every run is given."""
    versions: Mapping[str, str]
    command: str | None = None
    outside: int = 0
    """How many runs of earlier plans its journal also holds."""

    def runs(self) -> list[Key]:
        """Every run, seed by seed, so that a study that is cut short is still a fair one."""
        triples = itertools.product(self.seeds, self.problems, self.optimizers)
        return [Key(problem, optimizer, seed) for seed, problem, optimizer in triples]


class Cell(NamedTuple):
    """One run. If it has an `error`, it failed, and has no result."""

    error: str | None = None
    evaluations: int = 0
    failures: int = 0
    seconds: float = math.nan
    stop_reason: str = "error"
    violation: float = math.nan
    x: Any = None
    steps: Floats = np.empty(0)
    """The evaluations after which the feasible best was each of `bests`."""
    bests: Floats | tuple[Floats, ...] = ()
    """Values or, with several objectives, fronts."""
    value: float = math.nan
    """With one objective, the best, whether or not it is feasible."""
