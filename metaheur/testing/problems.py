"""Checks for problems. They evaluate few candidates, since a problem may be slow."""

import json
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st
from numpy.random import Generator

from metaheur.arrays import Floats, Genomes
from metaheur.checks import brief
from metaheur.engine.optimize import optimize
from metaheur.engine.settings import read_problem
from metaheur.interfaces.optimizer import Search, Task
from metaheur.interfaces.problem import Context, Evaluation, Problem, Report
from metaheur.interfaces.returns import read_table
from metaheur.testing import purity, strategies
from metaheur.testing.promises import Check, Fault, for_all, label, named_checks, run_checks

_EXAMPLES = 6
_RUN_BUDGET = 8


class _Case(NamedTuple):
    problem: Problem
    genomes: Genomes
    seed: int

    def __str__(self) -> str:
        return f"genomes {brief(self.genomes.tolist())}, seed {self.seed}"

    def evaluate(self, genomes: Genomes) -> Evaluation:
        candidates = self.problem.encoding.decode(genomes)
        evaluation = self.problem.evaluate(candidates, Context(self.seed, genomes))
        if not isinstance(evaluation, Evaluation):
            raise Fault(f"evaluate returned {brief(evaluation)}")
        return evaluation

    def scores(self) -> Floats:
        """The objectives, and then the constraints."""
        rows, evaluation = len(self.genomes), self.evaluate(self.genomes.copy())
        tables = [read_table(evaluation.objectives, rows, len(self.problem.directions), "evaluate")]
        declared = getattr(self.problem, "constraints", None)
        if declared or evaluation.constraints is not None:
            tables.append(read_table(evaluation.constraints, rows, declared, "the constraints"))
        if evaluation.artifacts is not None and len(evaluation.artifacts) != rows:
            raise Fault(f"it gave {len(evaluation.artifacts)} artifacts for {rows} candidates")
        return np.hstack(tables)


def one_score_for_each_candidate(case: _Case) -> None:
    """Return an Evaluation with a row for each candidate, even for one: a column for each
    direction, and as many constraints as the problem's `constraints` says.
    """
    case.scores()


def same_scores_from_same_seed(case: _Case) -> None:
    """Keep nothing between calls. For noise or a nested search, seed with context.seed_for(row)."""
    purity.repeats(case.scores)


def no_global_random_state(case: _Case) -> None:
    """Use numpy.random.default_rng(context.seed_for(row)), in place of random and numpy.random."""
    purity.ignores_global_generators(case.scores)


def arguments_left_unedited(case: _Case) -> None:
    """Edit `candidates` if you like, but not context.genomes, which the engine keeps."""
    genomes = case.genomes.copy()
    case.evaluate(genomes)
    if not np.array_equal(genomes, case.genomes):
        raise Fault("it changed context.genomes")


def rows_are_independent(case: _Case) -> None:
    """Score each candidate without regard to the others in its batch."""
    alone = [case._replace(genomes=row[None]).scores()[0] for row in case.genomes]
    together = case.scores()
    if not np.allclose(together, alone, rtol=1e-6, atol=1e-9, equal_nan=True):
        raise Fault(
            f"together they scored {brief(together.tolist())}, but one at a time "
            f"{brief(np.array(alone).tolist())}"
        )


def runs_and_reports(case: _Case) -> None:
    """Give `budget`, `start` and `batch_size` values that the engine accepts, and make `describe`
    return a Report whose facts are ready for JSON.
    """
    problem = case.problem
    result = optimize(problem, _Sampler(), budget=_RUN_BUDGET, seed=case.seed)
    if getattr(problem, "budget", None) is not None:
        optimize(problem, _Sampler(), seed=case.seed, callback=lambda _: True)
    if describe := getattr(problem, "describe", None):
        report = describe(result)
        if not isinstance(report, Report) or not isinstance(report.text, str):
            raise Fault(f"describe returned {brief(report)}")
        json.dumps(dict(report.facts), default=_numpy_only)


_PROMISES = (
    one_score_for_each_candidate,
    same_scores_from_same_seed,
    no_global_random_state,
    arguments_left_unedited,
    rows_are_independent,
    runs_and_reports,
)


def problem_checks(problem: str | Problem, *, skip: Iterable[str] = ()) -> list[Check]:
    """The checks of `check_problem`, one for each promise."""
    built = cache(partial(read_problem, problem))

    def attempt(promise: Callable[..., None]) -> None:
        most = getattr(built(), "batch_size", None) or 4
        population = partial(strategies.populations, built().encoding)
        genomes = st.integers(1, min(most, 4)).flatmap(population)
        drawn = st.builds(_Case, st.just(built()), genomes, st.integers(0, 99))
        sampled = built().encoding.sample(min(most, 3), np.random.default_rng(0))
        once = promise is runs_and_reports
        for_all(promise, None if once else drawn, _EXAMPLES, [_Case(built(), sampled, 0)])

    return named_checks(label(problem), _PROMISES, attempt, skip)


def check_problem(problem: str | Problem, *, skip: Iterable[str] = ()) -> None:
    """Raise `BrokenPromise` unless the problem keeps the contract of `metaheur.Problem`.

    Args:
        problem: an object or a registered name. About 200 candidates are evaluated.
        skip: the names of checks to leave out.
    """
    run_checks(problem_checks(problem, skip=skip))


class _Sampler:
    def search(self, task: Task, rng: Generator) -> Search:
        yield task.start(_RUN_BUDGET, rng)


def _numpy_only(value: object) -> object:
    if not isinstance(value, np.ndarray | np.generic):
        raise Fault(f"the report's facts hold {brief(value)}, which JSON cannot")
    return value.tolist()
