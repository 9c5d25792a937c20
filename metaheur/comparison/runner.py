"""Making one run of a study. Workers import this, so it loads neither pandas nor SciPy."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from metaheur.arrays import Floats
from metaheur.comparison.records import Plan, RunKey, RunRecord
from metaheur.engine.optimize import optimize
from metaheur.errors import EvaluationError
from metaheur.interfaces.attempt import traceback_of
from metaheur.interfaces.optimizer import Optimizer
from metaheur.interfaces.problem import Problem
from metaheur.journal.data import NotDataError, to_json
from metaheur.reports.terminal import plain
from metaheur.results.result import Result

_FRONT_STEP = 1.4  # A front is kept whenever the evaluations have grown by this factor.


class Runner:
    """Makes a run, given its number in `Plan.runs`. Each worker has a copy.

    Attributes:
        abandoned: ends the runs that threads are making. None unless there are threads.
    """

    def __init__(
        self, plan: Plan, problems: Mapping[str, Problem], optimizers: Mapping[str, Optimizer]
    ) -> None:
        self.problems, self.optimizers = problems, optimizers
        self._plan, self._runs = plan, plan.runs()
        self.abandoned: bool | None = None

    def __call__(self, number: int) -> RunRecord:
        try:
            return self._run(self._runs[number])
        except KeyboardInterrupt:
            raise
        except SystemExit as error:  # It fails one run, as any other error does.
            return RunRecord(traceback_of(error))

    def _run(self, key: RunKey) -> RunRecord:
        setup = self._plan.problems[key.problem]
        fronts: dict[int, Floats] = {}

        def watch(result: Result) -> bool:
            due = result.evaluations >= _FRONT_STEP * max(fronts, default=0)
            if result.front and result.feasible and due:
                fronts[result.evaluations] = result.front.values
            return bool(self.abandoned)

        watched = len(setup.directions) > 1 or self.abandoned is not None
        try:
            result = optimize(
                self.problems[key.problem],
                self.optimizers[key.optimizer],
                budget=setup.budget,
                seed=key.seed,
                callback=watch if watched else None,
                **self._plan.options,
            )
        except EvaluationError as error:
            so_far = error.result
            cause = traceback_of(error.__cause__) if error.__cause__ else str(error)
            return RunRecord(cause, so_far.evaluations, so_far.failures, so_far.seconds)

        if result.front is None:
            improved = {
                each.evaluations: each.value for each in result.history if not each.violation
            }
            steps, bests, value = list(improved), np.array(list(improved.values())), result.value
        else:
            if result.feasible:
                fronts[result.evaluations] = result.front.values
            steps, bests, value = list(fronts), tuple(fronts.values()), math.nan  # type: ignore[assignment]
        return RunRecord(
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
