"""One call of a problem, wherever it is made."""

from __future__ import annotations

from time import perf_counter
from typing import NamedTuple

from metaheur import checks
from metaheur.engine.functions import Partial
from metaheur.engine.returns import BadReturnError
from metaheur.evaluation import Context, Evaluation, Problem


class Outcome(NamedTuple):
    """The evaluation of the first `rows` candidates, and the error, if any, that came next."""

    rows: int
    evaluation: Evaluation | None
    error: BaseException | None = None
    seconds: float = 0.0
    traceback: str | None = None
    """The error's, if it was raised in another process."""


def attempt(problem: Problem, context: Context) -> Outcome:
    """Evaluate the context's genomes. Whatever is raised is part of the outcome."""
    begun = perf_counter()
    try:
        evaluation = problem.evaluate(problem.encoding.decode(context.genomes), context)
        if not isinstance(evaluation, Evaluation):
            raise BadReturnError(
                f"evaluate returned {checks.brief(evaluation)}; expected a metaheur.Evaluation"
            )
    except BaseException as error:
        return Outcome(0, None, error)
    if isinstance(evaluation, Partial):
        finished = Evaluation(evaluation.objectives, evaluation.constraints)
        return Outcome(evaluation.rows, finished, evaluation.error, perf_counter() - begun)
    return Outcome(len(context.genomes), evaluation, None, perf_counter() - begun)


def traceback_of(error: BaseException) -> str:
    """An error as Python prints it, less the engine's own frames."""
    import traceback

    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith("metaheur."):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()
