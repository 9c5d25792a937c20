"""A pymoo algorithm as an optimizer, driven through its ask and tell."""

import copy
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from types import SimpleNamespace
from typing import Any

import attrs
import numpy as np
import pymoo.util
from numpy.random import Generator
from pymoo.core.callback import Callback
from pymoo.core.individual import Individual
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.termination import Termination
from pymoo.termination.default import (
    DefaultMultiObjectiveTermination,
    DefaultSingleObjectiveTermination,
)
from pymoo.termination.ftol import SingleObjectiveSpaceTermination
from pymoo.termination.max_eval import MaximumFunctionCallTermination
from pymoo.termination.robust import RobustTermination
from pymoo.util.sliding_window import SlidingWindow

from metaheur import Scores, Search, Task
from metaheur.arrays import Floats, Genomes
from metaheur.pareto import MAX_HYPERVOLUME_OBJECTIVES
from metaheur_plugins.adapters.global_random import LOCK, PrivateStreams
from metaheur_plugins.adapters.pymoo_variables import Mixed, View, fit
from metaheur_plugins.adapters.views import Cube, finite

_REHEARSED_BATCHES = 3


@attrs.frozen
class PymooOptimizer:
    """Runs a fresh pymoo algorithm for each task.

    Attributes:
        name: what error messages call it.
        build: gives the algorithm for a task. It shares nothing with another.
        customized: whether it may hold the user's code or settings. It is then rehearsed before
            anything is evaluated, and the global generators follow the run's seed while it works.
    """

    name: str
    build: Callable[[Task], Any] = attrs.field(repr=False)
    customized: bool = attrs.field(repr=False)

    def search(self, task: Task, rng: Generator) -> Search:
        try:
            if self.customized:
                self._rehearse(task)
            run = _Run(self.build(task), task, rng, self.customized)
            first = run.ask()
        except Exception as error:  # pymoo refuses with assertions and bare exceptions.
            raise ValueError(f"{self.name} cannot search {task.encoding!r}: {error}") from error
        return self._search(run, task, first)

    def _search(self, run: "_Run", task: Task, genomes: Genomes | None) -> Search:
        # The engine scores and sorts the starting points after `search` is called.
        if genomes is not None and task.starts is not None:
            genomes = run.with_starts(genomes, task.starts)
        while genomes is not None:
            run.tell((yield genomes))
            genomes = run.ask()

    def _rehearse(self, task: Task) -> None:
        algorithm, rng = self.build(task), np.random.default_rng(0)
        algorithm.callback, algorithm.display, algorithm.verbose = Callback(), None, False
        algorithm.evaluator.callback = None
        run = _Run(algorithm, task, rng, customized=True)
        for _ in range(_REHEARSED_BATCHES):
            if (genomes := run.ask()) is None:
                break
            values = rng.random((len(genomes), task.objectives + task.constraints)) - 0.5
            run.tell(Scores(*np.hsplit(values, [task.objectives])))


def from_algorithm(algorithm: Any, /) -> PymooOptimizer:
    """A configured pymoo algorithm. Each run works on a copy."""
    name = f"pymoo's {type(algorithm).__name__}"
    if algorithm.problem is not None:
        raise ValueError(f"{name} has been set up for a problem already; pass a new one")
    if algorithm.seed is not None:
        raise ValueError(f"{name} has seed={algorithm.seed!r}; give the seed to the run instead")
    if _home(algorithm).endswith(".optuna"):
        raise ValueError(f"{name} draws from Optuna's generator, so it cannot follow the seed")
    return PymooOptimizer(name, partial(_copy, algorithm), customized=True)


class _Run:
    """One algorithm at work. pymoo's code runs only inside `_isolated`."""

    def __init__(self, algorithm: Any, task: Task, rng: Generator, customized: bool) -> None:
        if task.objectives > 1 and _home(algorithm).startswith("pymoo.algorithms.soo."):
            raise ValueError(f"it takes one objective, not {task.objectives}; try 'pymoo:nsga2'")
        if task.objectives > MAX_HYPERVOLUME_OBJECTIVES and _home(algorithm).endswith(".sms"):
            raise ValueError(
                f"its hypervolumes take at most {MAX_HYPERVOLUME_OBJECTIVES} objectives"
            )
        self._algorithm = algorithm
        self._view = fit(algorithm, task.encoding, task.original)
        self._problem = _Answered(self._view, task)
        self._asked: Any = None
        # `rng` is left to the algorithm alone, so that the run is pymoo's own from that seed.
        (self._spare,) = rng.spawn(1)
        self._streams = PrivateStreams(self._spare).installed if customized else nullcontext
        self._ends_itself = not _has_default_termination(algorithm)
        if not self._ends_itself:
            algorithm.termination = _Progress(task)
        with self._isolated():
            seed = int(self._spare.integers(1, 2**31))  # CMAES hands it to pycma.
            algorithm.setup(self._problem, verbose=algorithm.verbose, seed=seed)
        algorithm.random_state = rng

    def ask(self) -> Genomes | None:
        """The next batch, or None if the algorithm has nothing new or has met its own end."""
        algorithm, self._asked = self._algorithm, None
        with self._isolated():
            while self._asked is None and not algorithm.termination.force_termination:
                if self._ends_itself and not algorithm.has_next():
                    break
                self._asked = algorithm.ask()
                if self._asked is None:
                    algorithm.tell()
        return None if self._asked is None else self._view.genomes(self._batch.get("X"))

    def with_starts(self, genomes: Genomes, starts: Genomes) -> Genomes:
        """Put the best starting points at the head of the batch that was asked for."""
        starts = starts[: len(genomes)]
        self._batch[: len(starts)].set("X", self._view.variables(starts))
        genomes[: len(starts)] = starts
        return genomes

    def tell(self, scores: Scores) -> None:
        if scores.constrained and _home(self._algorithm).endswith(".moead"):
            raise ValueError("pymoo's MOEA/D takes no constraints; try 'pymoo:nsga3'")
        problem = self._problem
        problem.answer = finite(scores)
        problem.n_ieq_constr = scores.constraints.shape[1]
        self._batch.set("CV", None)
        with self._isolated():
            self._algorithm.evaluator.eval(problem, self._batch, skip_already_evaluated=False)
            self._algorithm.tell(infills=self._asked)

    @property
    def _batch(self) -> Any:
        single = isinstance(self._asked, Individual)
        return Population.create(self._asked) if single else self._asked

    @contextmanager
    def _isolated(self) -> Iterator[None]:
        # NSGA-III turns off every warning in the process, and ties make pymoo divide by zero.
        with (
            LOCK,
            self._streams(),
            _seeded_fallback(self._spare),
            warnings.catch_warnings(),
            np.errstate(all="ignore"),
        ):
            yield


@contextmanager
def _seeded_fallback(rng: Generator) -> Iterator[None]:
    """Supply `rng` wherever pymoo forgets to pass its generator on.

    Its `default_random_state` would take a seed from the operating system. That happens in
    NSGA-III's tournaments, in PatternSearch and in any operator's repair.
    """
    thread, outer = threading.get_ident(), pymoo.util.np

    def default_rng(seed: Any) -> Any:
        ours = seed is None and threading.get_ident() == thread
        return rng if ours else outer.random.default_rng(seed)

    try:
        pymoo.util.np = SimpleNamespace(random=SimpleNamespace(default_rng=default_rng))
        yield
    finally:
        pymoo.util.np = outer


class _Answered(Problem):  # type: ignore[misc]
    """What the algorithm takes for its problem. It repeats the scores that the engine gave.

    Operators may read the other attributes of the user's pymoo problem through it.
    """

    _original: Any = None
    _in_cube = False

    def __init__(self, view: View, task: Task) -> None:
        shape: dict[str, Any] = {"n_obj": task.objectives, "n_ieq_constr": task.constraints}
        if isinstance(view, Mixed):
            super().__init__(vars=view.declared, **shape)
        else:
            super().__init__(n_var=len(view.low), xl=view.low, xu=view.high, **shape)
        self.answer: tuple[Floats, Floats] | None = None
        self.cache: dict[str, Any] = {}  # Or pymoo would write to the original's.
        self._in_cube = isinstance(view, Cube)
        if isinstance(task.original, Problem):
            self._original = task.original
            if not self._in_cube:
                self.data, self.vtype = task.original.data, task.original.vtype

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or self._original is None or not hasattr(self._original, name):
            raise AttributeError(f"the problem has no attribute {name!r}")
        if self._in_cube:
            raise AttributeError(
                f"an operator reads the problem's {name!r}, but would get points of the unit cube "
                "and not the problem's variables; give the algorithm a sampling of your own"
            )
        return getattr(self._original, name)

    def _evaluate(self, variables: Any, out: dict[str, Any], *_: Any, **__: Any) -> None:
        if self.answer is None:
            raise ValueError("it evaluates on its own, and not through ask and tell")
        (out["F"], out["G"]), self.answer = self.answer, None


class _Progress(MaximumFunctionCallTermination):  # type: ignore[misc]
    """Shows the run's budget and progress to algorithms with a schedule, and never ends it."""

    def __init__(self, task: Task) -> None:
        super().__init__(task.budget or sys.maxsize)
        self._task = task

    def _update(self, algorithm: Any) -> float:
        return min(self._task.progress, 1 - 1e-9)


def _has_default_termination(algorithm: Any) -> bool:
    """Whether it has none, or just the one that pymoo's constructor gave it."""
    if algorithm.termination is None:
        return True
    # pymoo keeps no record of where a termination came from.
    constructors = (
        vars(base)["__init__"]
        for base in type(algorithm).__mro__
        if base.__module__.startswith("pymoo.algorithms.") and "__init__" in vars(base)
    )
    defaults = (
        DefaultSingleObjectiveTermination(),
        DefaultMultiObjectiveTermination(),
        RobustTermination(SingleObjectiveSpaceTermination(tol=1e-8), period=10),  # LocalSearch's
    )
    sets_one = any("termination" in each.__code__.co_names for each in constructors)
    return sets_one and _criteria(algorithm.termination) in map(_criteria, defaults)


def _criteria(value: Any) -> Any:
    """A termination's kinds and settings, in a form that can be compared."""
    if isinstance(value, Termination | SlidingWindow):
        return type(value), {name: _criteria(each) for name, each in vars(value).items()}
    return list(map(_criteria, value)) if isinstance(value, list) else repr(value)


def _copy(algorithm: Any, task: Task) -> Any:
    return copy.deepcopy(algorithm)


def _home(algorithm: Any) -> str:
    """The module of the nearest of pymoo's own classes."""
    modules = (base.__module__ for base in type(algorithm).__mro__)
    return next(module for module in modules if module.startswith("pymoo."))
