"""A whole run: `optimize` for a problem, `minimize` and `maximize` for a function."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Unpack

from metaheur import checks, registry
from metaheur.encodings.interface import Encoding, check_encoding
from metaheur.engine.artifacts import remake_artifacts
from metaheur.engine.engine import Engine
from metaheur.engine.opening import open_run
from metaheur.engine.settings import (
    DEFAULT_OPTIMIZER,
    Options,
    read_directions,
    read_problem,
    read_settings,
)
from metaheur.interfaces.attempt import attempt, inside_run
from metaheur.interfaces.functions import Function, function_problem
from metaheur.interfaces.optimizer import Optimizer
from metaheur.interfaces.problem import Context, Problem
from metaheur.results.result import Result
from metaheur.workers.signals import catching_signals

if TYPE_CHECKING:
    from metaheur.workers.pool import Pool


def optimize(
    problem: Problem | str,
    optimizer: str | Optimizer = DEFAULT_OPTIMIZER,
    **options: Unpack[Options],
) -> Result:
    """Run an optimizer on a problem, each given as an object or by its registered name.

    The object may be another library's, such as pymoo's, if a plugin adapts it.

    Keyword Args:
        budget: the exact number of evaluations to spend. By default the problem's, unless there
            is a `time_limit`.
        time_limit: seconds after which no further evaluation begins.
        target: stop at a feasible value at least this good.
        patience: stop after this many evaluations without improvement.
        seed: a whole number from 0. By default one is drawn, and kept as `Result.seed`.
        start: a candidate, or a list of them, to evaluate first and search from. Or
            `read_journal(path)`, whose best points need no evaluating.
        cache: answer a repeated genome from memory, at no cost in budget. By default, only if the
            problem says that it is deterministic.
        callback: called with the result so far after each batch. It returns True to stop.
        progress: show a progress bar, if standard error is a terminal.
        workers: a number of processes (-1 for every core), an `Executor` or a Dask `Client`.
        batch: how many evaluations the optimizer should be able to have running at once. Unlike
            `workers`, it changes the search.
        on_error: "raise", "skip", or how often to try a candidate again before skipping it.
        timeout: seconds after which an evaluation is ended, and counts as an error.
        journal: a file in which to store each evaluation as it finishes.
        resume: go on from where the journal ends, or start it if there is none.
        trust: "code" accepts a journal's scores although the objective's code has changed, and
            "all" although the values that it reads have too. A list names values to ignore.

    Raises:
        ValueError, TypeError: for a bad argument, before anything is evaluated.
        EvaluationError: if an error ends the run, or every evaluation fails.
        Interrupted: on Ctrl-C or SIGTERM. Both of these carry the run so far as `.result`.
    """
    problem = read_problem(problem)
    encoding = check_encoding("encoding", problem.encoding)
    batch_size = getattr(problem, "batch_size", None)
    if batch_size is not None:
        checks.integer("the problem's batch_size", batch_size, 1)
    directions = read_directions(problem.directions)
    constraints = checks.integer("the problem's constraints", getattr(problem, "constraints", 0), 0)
    optimizer = registry.optimizer(optimizer)
    settings = read_settings(options, encoding, problem)
    with ExitStack() as stack:
        pool = None
        if settings.given & {"workers", "timeout", "journal"} or settings.retries is not None:
            from metaheur.workers.choice import open_pool

            stack.enter_context(catching_signals(settings.workers is None))
            pool = stack.enter_context(
                closing(
                    open_pool(
                        problem,
                        settings.workers,
                        settings.timeout,
                        settings.batch,
                        bool(settings.time_limit),
                    )
                )
            )
        engine = open_run(encoding, directions, constraints, optimizer, settings, problem)
        stack.callback(inside_run.reset, inside_run.set(True))
        with engine.keeping_the_run():
            if pool is None:
                _run(engine, problem, batch_size)
            else:
                _run_on(pool, engine, problem, batch_size)
            remake_artifacts(engine, problem)
    return engine.outcome()


def minimize(
    objective: Function,
    encoding: Encoding,
    optimizer: str | Optimizer = DEFAULT_OPTIMIZER,
    *,
    objectives: int = 1,
    constraints: Function | Sequence[Function] | None = None,
    vectorized: bool = False,
    noisy: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Find the candidate of `encoding` for which `objective` is lowest.

    Args:
        objectives: how many values the objective returns.
        constraints: a function of the same argument, or a list of them, each met when <= 0.
        vectorized: the functions take a whole batch, and return one row for each candidate.
        noisy: the functions take a seed for their noise as a second argument: one for each
            evaluation, and so an array if they are vectorized.
        options: as for `optimize`; `budget` or `time_limit` is required.
    """
    problem = function_problem(
        objective,
        encoding,
        objectives=objectives,
        constraints=constraints,
        vectorized=vectorized,
        noisy=noisy,
    )
    return optimize(problem, optimizer, **options)


def maximize(
    objective: Function,
    encoding: Encoding,
    optimizer: str | Optimizer = DEFAULT_OPTIMIZER,
    *,
    objectives: int = 1,
    constraints: Function | Sequence[Function] | None = None,
    vectorized: bool = False,
    noisy: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Find the candidate for which `objective` is highest. The arguments are as for `minimize`."""
    problem = function_problem(
        objective,
        encoding,
        maximize=True,
        objectives=objectives,
        constraints=constraints,
        vectorized=vectorized,
        noisy=noisy,
    )
    return optimize(problem, optimizer, **options)


def _run(engine: Engine, problem: Problem, batch_size: int | None) -> None:
    """Ask, evaluate and record until the engine stops."""
    seed, target = engine.settings.seed, engine.settings.target
    while len(genomes := engine.ask()[:batch_size]):
        first = engine.tally.evaluations
        outcome = attempt(problem, Context(seed, genomes, engine.deadline, target, first))
        if outcome.rows and outcome.evaluation is not None:
            engine.record(engine.read(outcome.evaluation, first, genomes[: outcome.rows]))
        if outcome.error is not None:
            raise outcome.error


def _run_on(pool: Pool, engine: Engine, problem: Problem, batch_size: int | None) -> None:
    """The same, through a dispatcher that stores, shares out and retries the evaluations."""
    from metaheur.engine.dispatch import Dispatcher

    with closing(Dispatcher(engine, problem, batch_size, pool)) as dispatcher:
        while len(genomes := engine.ask()):
            engine.record(dispatcher.evaluate(genomes))
