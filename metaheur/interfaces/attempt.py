"""One call of a problem, wherever it is made."""

from __future__ import annotations

import math
from contextvars import ContextVar
from time import perf_counter, time
from typing import NamedTuple

from metaheur import checks
from metaheur.interfaces.functions import Partial
from metaheur.interfaces.problem import Context, Evaluation, Problem
from metaheur.interfaces.returns import BadReturnError

inside_run: ContextVar[bool] = ContextVar("inside_run", default=False)


class Outcome(NamedTuple):
    """The evaluation of the first `rows` candidates, and the error, if any, that came next."""

    rows: int
    evaluation: Evaluation | None
    error: BaseException | None = None
    seconds: float = 0.0
    traceback: str | None = None
    """The error's, if it was raised in another process."""
    began: float = math.nan
    """When the call began, in seconds since 1970."""
    worker: str = ""
    """The machine, process and thread that made it. Empty for the run's own thread."""


def attempt(problem: Problem, context: Context) -> Outcome:
    """Evaluate the context's genomes. Whatever is raised is part of the outcome."""
    began, begun = time(), perf_counter()
    try:
        evaluation = problem.evaluate(problem.encoding.decode(context.genomes), context)
        if not isinstance(evaluation, Evaluation):
            raise BadReturnError(
                f"evaluate returned {checks.brief(evaluation)}; expected a metaheur.Evaluation"
            )
    except BaseException as error:
        return Outcome(0, None, error, perf_counter() - begun, None, began)
    seconds = perf_counter() - begun
    if isinstance(evaluation, Partial):
        finished = Evaluation(evaluation.objectives, evaluation.constraints)
        return Outcome(evaluation.rows, finished, evaluation.error, seconds, None, began)
    return Outcome(len(context.genomes), evaluation, None, seconds, None, began)


def traceback_of(error: BaseException) -> str:
    """An error as Python prints it, less the engine's own frames."""
    import traceback

    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith("metaheur."):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()
