"""A whole run: `optimize` for a problem, `minimize` and `maximize` for a function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Unpack

from metaheur import checks
from metaheur.encodings.interface import Encoding, check_encoding
from metaheur.engine.functions import Function, Partial, PlainFunction, VectorizedFunction
from metaheur.engine.observers import inside_run
from metaheur.engine.returns import BadReturnError
from metaheur.engine.settings import (
    DEFAULT_OPTIMIZER,
    Options,
    read_directions,
    read_optimizer,
    read_problem,
    read_settings,
)
from metaheur.engine.state import Engine
from metaheur.evaluation import Context, Direction, Evaluation, Problem
from metaheur.result import Result
from metaheur.search import Optimizer


def optimize(
    problem: Problem | str,
    optimizer: str | Optimizer = DEFAULT_OPTIMIZER,
    **options: Unpack[Options],
) -> Result:
    """Run an optimizer on a problem, each given as an object or by its registered name.

    The object may be another library's, such as pymoo's, if a plugin adapts it.

    Keyword Args:
        budget: the exact number of evaluations to spend. By default, the problem's.
        time_limit: seconds after which no further evaluation begins.
        target: stop at a feasible value at least this good.
        patience: stop after this many evaluations without improvement.
        seed: a whole number from 0. By default one is drawn, and kept as `Result.seed`.
        start: a candidate, or a list of them, to evaluate first and search from.
        cache: answer a repeated genome from memory, at no cost in budget. By default, only if the
            problem says that it is deterministic.
        callback: called with the result so far after each batch. It returns True to stop.
        progress: show a progress bar, if standard error is a terminal.

    Raises:
        ValueError, TypeError: for a bad argument, before anything is evaluated.
        EvaluationError: if an error ends the run, or every evaluation fails.
        Interrupted: on Ctrl-C. Both of these carry the run so far as `.result`.
    """
    problem = read_problem(problem)
    encoding = check_encoding("encoding", problem.encoding)
    batch_size = getattr(problem, "batch_size", None)
    if batch_size is not None:
        checks.integer("the problem's batch_size", batch_size, 1)
    engine = Engine(
        encoding,
        read_directions(problem.directions),
        checks.integer("the problem's constraints", getattr(problem, "constraints", 0), 0),
        read_optimizer(optimizer),
        read_settings(options, encoding, problem),
    )
    outer = inside_run.set(True)
    try:
        with engine.keeping_the_run():
            _run(engine, problem, batch_size)
    finally:
        inside_run.reset(outer)
    return engine.outcome()


def minimize(
    objective: Function,
    encoding: Encoding,
    optimizer: str | Optimizer = DEFAULT_OPTIMIZER,
    *,
    objectives: int = 1,
    constraints: Function | Sequence[Function] | None = None,
    vectorized: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Find the candidate of `encoding` for which `objective` is lowest.

    Args:
        objectives: how many values the objective returns.
        constraints: a function of the same argument, or a list of them, each met when <= 0.
        vectorized: the functions take a whole batch, and return one row for each candidate.
        options: as for `optimize`; `budget` or `time_limit` is required.
    """
    directions = (Direction.MINIMIZE,) * checks.integer("objectives", objectives, 1)
    kind = VectorizedFunction if checks.flag("vectorized", vectorized) else PlainFunction
    return optimize(kind(objective, encoding, directions, constraints), optimizer, **options)


def maximize(
    objective: Function,
    encoding: Encoding,
    optimizer: str | Optimizer = DEFAULT_OPTIMIZER,
    *,
    objectives: int = 1,
    constraints: Function | Sequence[Function] | None = None,
    vectorized: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Find the candidate for which `objective` is highest. The arguments are as for `minimize`."""
    directions = (Direction.MAXIMIZE,) * checks.integer("objectives", objectives, 1)
    kind = VectorizedFunction if checks.flag("vectorized", vectorized) else PlainFunction
    return optimize(kind(objective, encoding, directions, constraints), optimizer, **options)


def _run(engine: Engine, problem: Problem, batch_size: int | None) -> None:
    """Ask, evaluate and record until the engine stops."""
    seed, target = engine.settings.seed, engine.settings.target
    while len(genomes := engine.ask()[:batch_size]):
        context = Context(seed, genomes, engine.deadline, target)
        evaluation = problem.evaluate(problem.encoding.decode(genomes), context)
        if not isinstance(evaluation, Evaluation):
            raise BadReturnError(
                f"evaluate returned {checks.brief(evaluation)}; expected a metaheur.Evaluation"
            )
        rows, error = len(genomes), None
        if isinstance(evaluation, Partial):
            rows, error = evaluation.rows, evaluation.error
        if rows:
            engine.record(engine.read(evaluation, rows), evaluation.artifacts)
        if error is not None:
            raise error
