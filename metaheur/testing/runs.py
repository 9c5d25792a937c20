"""Small test runs of an optimizer through the engine, on the tasks that it accepts."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from hypothesis import strategies as st
from numpy.random import Generator

from metaheur import registry
from metaheur.arrays import Floats, Genomes
from metaheur.encodings import Binary, Categorical, Encoding, Integer, Permutation, Real, Space
from metaheur.encodings.interface import candidates, check_encoding
from metaheur.engine.optimize import optimize
from metaheur.errors import EvaluationError
from metaheur.interfaces.optimizer import AnyOptimizer, Search, Task, advance, search_of
from metaheur.interfaces.problem import Context, Direction, Evaluation
from metaheur.results.result import Result
from metaheur.scores import Scores
from metaheur.testing import purity, strategies
from metaheur.testing.promises import Fault, Refusal, for_all, may_refuse

Landscape = Literal[
    "smooth", "flat", "ties, infinities and NaN", "NaN at first", "NaN now and then"
]

_AWKWARD = [0, 0, 1, 1, np.inf, -np.inf, np.nan]
_FAILURE_RATE = 0.2
_SAMPLED_FOR_THRESHOLDS = 99
_EVALUATIONS_WITHOUT_BUDGET = 30
_MOST_EMPTY_BATCHES = 500
_EXAMPLES = 10
_BUDGET = 250  # Enough for a third generation of a hundred.

_MIXED = Space(
    rate=Real(1e-6, 1, size=3, log=True),
    kind=Categorical(list("abc"), 3),
    inner=Space(count=Integer(0, 99, 3), on=Binary(3)),
)
TINY: list[Encoding] = [
    Binary(),
    Binary(2),
    Real(0, 1),
    Real(1, 1),
    Real([0, 2], [1, 2]),
    Integer(3, 3),
    Integer(0, 2),
    Categorical(["only"]),
    Permutation(1),
    Permutation(2),
    Space(on=Binary(), fixed=Real(1, 1)),
]
# For each kind: one large enough to tell a search from chance, and a strategy for others.
_KINDS: dict[Encoding, st.SearchStrategy[Encoding]] = {
    Binary(40): strategies.binaries(),
    Real(-5, 5, 8): strategies.reals(),
    Integer(-30, 30, 8): strategies.integers(),
    Categorical(list("abcd"), 16): strategies.categoricals(),
    Permutation(15): strategies.permutations(),
    _MIXED: strategies.spaces(),
}


class RunCase(NamedTuple):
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
        optimizer: AnyOptimizer,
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


class AcceptedTasks:
    """An optimizer, and the kinds of task that it accepts."""

    def __init__(self, optimizer: str | AnyOptimizer, encodings: Iterable[Encoding] | None) -> None:
        self._given = optimizer
        self.own_encodings = encodings is not None
        self._encodings = [check_encoding("each encoding", each) for each in encodings or _KINDS]

    @cached_property
    def optimizer(self) -> AnyOptimizer:
        return registry.optimizer(self._given)

    @cached_property
    def accepted(self) -> list[RunCase]:
        """For each encoding, the tasks that are not refused, the simplest first."""
        accepted, reasons = [], []
        for encoding, shape in itertools.product(self._encodings, [(1, 0), (2, 0), (1, 1), (3, 2)]):
            case = RunCase(encoding, *shape, budget=_BUDGET)
            try:
                case.run(self.optimizer, good_enough=np.inf)
            except Refusal as refusal:
                reasons.append(refusal)
            except Exception:  # The check that meets it again reports it, with a small case.
                accepted.append(case)
            else:
                accepted.append(case)
        if not accepted:
            raise Fault(
                f"it refused every task, so nothing was checked. It said: {reasons[0]}\n"
                "If it is for an encoding of your own, pass that in `encodings`."
            )
        return accepted

    @property
    def each_encoding(self) -> list[RunCase]:
        """The simplest accepted task on each encoding."""
        return self._first_of_each(lambda case: id(case.encoding))

    @property
    def each_shape(self) -> list[RunCase]:
        """One accepted task for each number of objectives and constraints."""
        return self._first_of_each(lambda case: (case.objectives, case.constraints))

    def for_all(self, test: Callable[[RunCase], None], fixed: list[RunCase], **drawn: Any) -> None:
        """Try `test` on the `fixed` cases, and on small variations of the accepted ones."""
        fields = {"budget": st.integers(1, 120), "starts": st.integers(0, 2)} | drawn

        def vary(case: RunCase) -> st.SearchStrategy[RunCase]:
            encoding = _KINDS.get(case.encoding) if not self.own_encodings else None
            more = {} if encoding is None else {"encoding": encoding}
            return st.builds(case._replace, seed=st.integers(0, 99), **more, **fields)

        for_all(test, st.sampled_from(self.accepted).flatmap(vary), _EXAMPLES, fixed)

    def _first_of_each(self, key: Callable[[RunCase], object]) -> list[RunCase]:
        return list({key(case): case for case in reversed(self.accepted)}.values())[::-1]


class Distances:
    """A problem for any encoding: each objective is the squared distance to a hidden genome."""

    def __init__(self, case: RunCase) -> None:
        self.encoding = encoding = case.encoding
        self.directions = (Direction.MINIMIZE,) * case.objectives
        self.constraints = case.constraints
        self.batches: list[Genomes] = []
        self.best = np.inf
        self._case = case
        self._rng = np.random.default_rng([*b"hidden"])
        hidden = encoding.sample(1, self._rng).repeat(case.objectives, axis=0)
        hidden[1:] = encoding.perturb(hidden[1:], 0.1, self._rng)
        self._hidden = encoding.embed(hidden)
        # With several objectives, a continuous encoding has its least sum between their optima.
        self.floor = self.distances(hidden).sum(axis=1).min()
        if encoding.levels is None:
            self.floor = self._hidden.var(axis=0).sum() * len(hidden)
        sampled = encoding.sample(_SAMPLED_FOR_THRESHOLDS, self._rng)
        distances = self.distances(sampled)[:, 0]
        self._far = float(np.median(distances))
        self._starts = sampled[distances.argsort()[: case.starts]]

    def distances(self, genomes: Genomes) -> Floats:
        offsets = self.encoding.embed(genomes)[:, None] - self._hidden
        return np.asarray(np.square(offsets, dtype=float).sum(axis=2))

    def starting_points(self) -> list[Any] | None:
        """Candidates near the optimum, if the case has starts and the encoding takes them."""
        if not len(self._starts) or type(self.encoding).encode is Encoding.encode:
            return None
        return list(candidates(self.encoding.decode(self._starts)))

    def evaluate(self, candidates: Any, context: Context) -> Evaluation:
        scores = self.scores(context.genomes)
        return Evaluation(scores.objectives, scores.constraints if self.constraints else None)

    def scores(self, genomes: Genomes) -> Scores:
        """Score a batch on the case's landscape, and record it."""
        values, landscape = self.distances(genomes), self._case.landscape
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
        self.batches.append(genomes)
        if landscape in ("smooth", "NaN now and then"):
            self.best = np.fmin.reduce(values.sum(axis=1), initial=self.best)
        return Scores(values, constraints)


class _Watched(NamedTuple):
    optimizer: AnyOptimizer
    watch: Callable[[Task], dict[str, Any]]

    def search(self, task: Task, rng: Generator) -> Search:
        search = self._step(task, lambda: search_of(self.optimizer, task, rng), first=True)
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
