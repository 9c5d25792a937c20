"""A study as a problem whose candidates are its runs, so that any pool of workers can take them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from metaheur.arrays import Floats, Integers
from metaheur.comparison.cells import Cell, Key, Plan
from metaheur.encodings import Integer
from metaheur.engine.optimize import optimize
from metaheur.errors import EvaluationError
from metaheur.interfaces.attempt import traceback_of
from metaheur.interfaces.optimizer import Optimizer
from metaheur.interfaces.problem import Context, Direction, Evaluation, Problem
from metaheur.journal.data import NotDataError, to_json
from metaheur.reports.terminal import plain
from metaheur.results.result import Result

_FRONT_STEP = 1.4  # A front is kept whenever the evaluations have grown by this factor.


class Grid:
    """Each candidate is the place of a run in `Plan.runs`, and its artifact is that run's cell.

    Attributes:
        abandoned: ends the runs that threads are making. None unless there are threads.
    """

    directions = (Direction.MINIMIZE,)

    def __init__(
        self, plan: Plan, problems: Mapping[str, Problem], optimizers: Mapping[str, Optimizer]
    ) -> None:
        self.problems, self.optimizers = problems, optimizers
        self._plan, self._runs = plan, plan.runs()
        self.encoding = Integer(0, len(self._runs) - 1)
        self.abandoned: bool | None = None

    def evaluate(self, candidates: Integers, context: Context) -> Evaluation:
        cells = [self._cell(self._runs[place]) for place in candidates]
        return Evaluation(np.zeros(len(cells)), artifacts=cells)

    def _cell(self, key: Key) -> Cell:
        terms = self._plan.problems[key.problem]
        fronts: dict[int, Floats] = {}

        def watch(result: Result) -> bool:
            due = result.evaluations >= _FRONT_STEP * max(fronts, default=0)
            if result.front and result.feasible and due:
                fronts[result.evaluations] = result.front.values
            return bool(self.abandoned)

        watched = len(terms.directions) > 1 or self.abandoned is not None
        try:
            result = optimize(
                self.problems[key.problem],
                self.optimizers[key.optimizer],
                budget=terms.budget,
                seed=key.seed,
                callback=watch if watched else None,
                **self._plan.options,
            )
        except EvaluationError as error:
            so_far = error.result
            cause = traceback_of(error.__cause__) if error.__cause__ else str(error)
            return Cell(cause, so_far.evaluations, so_far.failures, so_far.seconds)

        if result.front is None:
            improved = {
                each.evaluations: each.value for each in result.history if not each.violation
            }
            steps, bests, value = list(improved), np.array(list(improved.values())), result.value
        else:
            if result.feasible:
                fronts[result.evaluations] = result.front.values
            steps, bests, value = list(fronts), tuple(fronts.values()), math.nan  # type: ignore[assignment]
        return Cell(
            None,
            result.evaluations,
            result.failures,
            result.seconds,
            str(result.stop_reason),
            result.violation,
            _as_data(result.x),
            np.array(steps, dtype=float),
            bests,
            value,
        )


def _as_data(x: Any) -> Any:
    """A candidate as a file can hold it, so that a study reads the same after it is stored."""
    try:
        to_json(x)
    except NotDataError:
        return plain(x)
    return x
