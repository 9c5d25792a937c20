"""A study's data: its plan, and a record of each run."""

from __future__ import annotations

import hashlib
import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from metaheur.arrays import Floats


class RunKey(NamedTuple):
    """Identifies a run within a study."""

    problem: str
    optimizer: str
    seed: int


class ProblemSetup(NamedTuple):
    """How one problem is run and judged."""

    directions: tuple[str, ...]
    budget: int
    reference: tuple[float, ...] | None
    paired: bool = False
    """Whether the seed chooses the problem's instance."""


class Plan(NamedTuple):
    """What a study runs, and how it is judged."""

    problems: Mapping[str, ProblemSetup]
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

    def runs(self) -> list[RunKey]:
        """Every run, seed by seed, so that a study that is cut short is still a fair one."""
        triples = itertools.product(self.seeds, self.problems, self.optimizers)
        return [RunKey(problem, optimizer, seed) for seed, problem, optimizer in triples]

    def journal_name(self, key: RunKey) -> str:
        """The file name of a run's own journal. It is a digest, since labels are any text."""
        run = ascii((*key, self.problems[key.problem].budget)).encode()
        return f"{hashlib.blake2b(run, digest_size=12).hexdigest()}.journal"


class RunRecord(NamedTuple):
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
    """With one objective, the best, whether or not it is feasible. Under noise, an estimate."""
    standard_error: float = math.nan
    """That estimate's."""
