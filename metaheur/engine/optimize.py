"""A whole run: `optimize` for a problem, `minimize` and `maximize` for a function."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Unpack

from metaheur import checks, registry
from metaheur.encodings.interface import Encoding, check_encoding
from metaheur.engine.evaluating import evaluate_here, evaluate_on
from metaheur.engine.opening import open_run
from metaheur.engine.settings import (
    DEFAULT_OPTIMIZER,
    Options,
    read_directions,
    read_problem,
    read_settings,
)
from metaheur.interfaces.attempt import inside_run
from metaheur.interfaces.functions import Function, function_problem
from metaheur.interfaces.optimizer import AnyOptimizer
from metaheur.interfaces.problem import Problem
from metaheur.results.result import Result
from metaheur.signals import catching_signals


def optimize(
    problem: Problem | str,
    optimizer: str | AnyOptimizer = DEFAULT_OPTIMIZER,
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
            Results then steer the search as they arrive, so the seed does not repeat the run.
        batch: have the optimizer propose so many candidates at a time, and wait for them all. The
            seed then repeats the run on any workers.
        on_error: "raise", "skip", or how often to try a candidate again before skipping it.
        timeout: seconds after which an evaluation is ended, and counts as an error.
        journal: a file in which to store each evaluation as it finishes.
        resume: go on from where the journal ends, or start it if there is none.
        trust: True accepts a journal's scores without checking that the objective is unchanged.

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
    noisy = checks.flag("the problem's noisy", getattr(problem, "noisy", False))
    pooled = bool(settings.given & {"workers", "timeout"}) or settings.retries is not None
    with ExitStack() as stack:
        pool = None
        if pooled or settings.journal is not None:
            stack.enter_context(catching_signals(settings.workers is None))
        if pooled:
            from metaheur.workers.choice import open_pool

            limits = settings.timeout, settings.batch, settings.time_limit is not None
            pool = stack.enter_context(closing(open_pool(problem, settings.workers, *limits)))
        shape = encoding, directions, constraints, noisy
        engine = open_run(*shape, optimizer, settings, problem, pool)
        stack.callback(inside_run.reset, inside_run.set(True))
        with engine.keeping_the_run():
            if engine.pending.end or engine.totals.archive.lead:
                engine.review()
            if pool is None:
                evaluate_here(engine, problem, batch_size)
            else:
                evaluate_on(pool, engine, problem, batch_size)
            engine.finish()
            if settings.journal is not None or settings.source is not None:
                from metaheur.engine.resuming import remake_artifacts

                remake_artifacts(engine, problem, pool)
    return engine.outcome()


def minimize(
    objective: Function,
    encoding: Encoding,
    optimizer: str | AnyOptimizer = DEFAULT_OPTIMIZER,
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
            evaluation, and so an array if they are vectorized. A tenth of the budget then goes to
            choosing and measuring the best.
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
    optimizer: str | AnyOptimizer = DEFAULT_OPTIMIZER,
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
