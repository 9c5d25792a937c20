"""Small runs of an optimizer through the real engine, watched from both sides."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from metaheur.arrays import Floats, Genomes
from metaheur.encodings import Encoding
from metaheur.encodings.interface import candidates
from metaheur.engine.optimize import optimize
from metaheur.errors import EvaluationError
from metaheur.interfaces.optimizer import Optimizer, Search, Task, advance
from metaheur.interfaces.problem import Context, Direction, Evaluation
from metaheur.results.result import Result
from metaheur.testing import purity
from metaheur.testing.promises import Fault, may_refuse

Landscape = Literal[
    "smooth", "flat", "ties, infinities and NaN", "NaN at first", "NaN now and then"
]

_AWKWARD = [0, 0, 1, 1, np.inf, -np.inf, np.nan]
_FAILURE_RATE = 0.2
_SAMPLED_FOR_THRESHOLDS = 99
_EVALUATIONS_WITHOUT_BUDGET = 30
_MOST_EMPTY_BATCHES = 500


class Trial(NamedTuple):
    """One run's task. With no budget, it has a time limit and is stopped early."""

    encoding: Encoding
    objectives: int = 1
    constraints: int = 0
    budget: int | None = 60
    starts: int = 0
    seed: int = 0
    landscape: Landscape = "smooth"

    def __str__(self) -> str:
        *numbers, _ = (f"{name}={value!r}" for name, value in self._asdict().items())
        return f"{', '.join(numbers)}; the scores are {self.landscape}"

    def run(
        self,
        optimizer: Optimizer,
        watch: Callable[[Task], dict[str, Any]] = lambda _: {},
        good_enough: float = -np.inf,
    ) -> "Distances":
        """Run it, and return the problem with its record.

        Args:
            watch: gives named snapshots that no step of the optimizer may change.
            good_enough: stop at a sum of objectives below this.
        """
        problem = Distances(self)
        limit = self.budget or _EVALUATIONS_WITHOUT_BUDGET

        def enough(result: Result) -> bool:
            return problem.best < good_enough or result.evaluations >= limit

        try:
            result = optimize(
                problem,
                _Watched(optimizer, watch),
                budget=self.budget,
                time_limit=None if self.budget else 1e9,
                seed=self.seed,
                start=problem.starting_points(),
                callback=enough,
            )
        except EvaluationError as error:
            if error.__cause__ is not None:
                raise error.__cause__ from error.__cause__.__cause__
            result = error.result
        if not result.evaluations:
            raise Fault("it proposed nothing")
        return problem


class Distances:
    """A problem for any encoding: each objective is the squared distance to a hidden genome."""

    def __init__(self, trial: Trial) -> None:
        self.encoding = encoding = trial.encoding
        self.directions = (Direction.MINIMIZE,) * trial.objectives
        self.constraints = trial.constraints
        self.batches: list[Genomes] = []
        self.best = np.inf
        self._trial = trial
        self._rng = np.random.default_rng([*b"hidden"])
        hidden = encoding.sample(1, self._rng).repeat(trial.objectives, axis=0)
        hidden[1:] = encoding.perturb(hidden[1:], 0.1, self._rng)
        self._hidden = encoding.embed(hidden)
        # With several objectives, a continuous encoding has its least sum between their optima.
        self.floor = self.distances(hidden).sum(axis=1).min()
        if encoding.levels is None:
            self.floor = self._hidden.var(axis=0).sum() * len(hidden)
        sampled = encoding.sample(_SAMPLED_FOR_THRESHOLDS, self._rng)
        distances = self.distances(sampled)[:, 0]
        self._far = float(np.median(distances))
        self._starts = sampled[distances.argsort()[: trial.starts]]

    def distances(self, genomes: Genomes) -> Floats:
        offsets = self.encoding.embed(genomes)[:, None] - self._hidden
        return np.asarray(np.square(offsets, dtype=float).sum(axis=2))

    def starting_points(self) -> list[Any] | None:
        """Candidates near the optimum, if the trial has starts and the encoding takes them."""
        if not len(self._starts) or type(self.encoding).encode is Encoding.encode:
            return None
        return list(candidates(self.encoding.decode(self._starts)))

    def evaluate(self, candidates: Any, context: Context) -> Evaluation:
        values, landscape = self.distances(context.genomes), self._trial.landscape
        constraints = (values[:, :1] - self._far).repeat(self.constraints, axis=1)
        if landscape == "flat":
            values[:], constraints[:] = 1, 1
        elif landscape == "ties, infinities and NaN":
            values = self._rng.choice(_AWKWARD, values.shape)
            constraints = self._rng.choice(_AWKWARD, constraints.shape)
        elif landscape == "NaN now and then":
            failed = self._rng.random(len(values)) < _FAILURE_RATE
            failed[0] |= not self.batches
            values[failed] = np.nan
        elif landscape == "NaN at first" and len(self.batches) < 2:
            values[:] = np.nan
        self.batches.append(context.genomes)
        if landscape in ("smooth", "NaN now and then"):
            self.best = np.fmin.reduce(values.sum(axis=1), initial=self.best)
        return Evaluation(values, constraints if self.constraints else None)


class _Watched(NamedTuple):
    optimizer: Optimizer
    watch: Callable[[Task], dict[str, Any]]

    def search(self, task: Task, rng: Generator) -> Search:
        search = self._step(task, lambda: self.optimizer.search(task, rng), first=True)
        if not isinstance(search, Iterator):
            raise Fault("search is not a generator")
        return self._relay(search, task)  # type: ignore[arg-type]

    def _relay(self, search: Search, task: Task) -> Search:
        empty = 0
        with closing(search):
            genomes = self._step(task, lambda: next(search, None), first=True)
            while genomes is not None:
                empty = 0 if np.size(genomes) else empty + 1
                if empty > _MOST_EMPTY_BATCHES:
                    raise Fault("it went on yielding empty batches")
                scores = yield genomes
                genomes = self._step(task, lambda: advance(search, scores))  # noqa: B023

    def _step(self, task: Task, step: Callable[[], Any], first: bool = False) -> Any:
        before = self.watch(task)
        if first:
            with may_refuse():
                outcome = step()
        else:
            outcome = step()
        purity.unchanged(before, self.watch(task))
        return outcome
