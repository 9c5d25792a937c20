"""Making one run of a study. Workers import this, so it loads neither pandas nor SciPy."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from metaheur.arrays import Floats
from metaheur.comparison.identity import Sample, sample_of_journal
from metaheur.comparison.records import Plan, RunKey, RunRecord
from metaheur.engine.optimize import optimize
from metaheur.errors import EvaluationError, JournalError
from metaheur.interfaces.attempt import traceback_of
from metaheur.interfaces.optimizer import AnyOptimizer
from metaheur.interfaces.problem import Problem
from metaheur.journal.data import NotDataError, to_json
from metaheur.reports.terminal import plain
from metaheur.results.result import Result

_FRONT_STEP = 1.4  # A front is kept whenever the evaluations have grown by this factor.


class Runner:
    """Makes a run, given its number in `Plan.runs`. Each worker process has a copy.

    Attributes:
        folder: where each run keeps its journal, if the study has a file.
        unsampled: the problems of which that file still needs an evaluation.
        abandoned: ends the runs that threads are making. None unless there are threads.
    """

    def __init__(
        self,
        plan: Plan,
        problems: Mapping[str, Problem],
        optimizers: Mapping[str, AnyOptimizer],
        trust: str | None,
    ) -> None:
        self._problems, self._optimizers, self._trust = problems, optimizers, trust
        self._plan, self._runs = plan, plan.runs()
        self.folder: Path | None = None
        self.unsampled: set[str] = set()
        self.abandoned: bool | None = None

    def __call__(self, number: int) -> tuple[RunRecord, Sample | None]:
        """The run's record, and one of its evaluations if its problem is `unsampled`.

        Raises:
            JournalError: if the run's journal is refused, or cannot be written.
        """
        key, journal = self._runs[number], None
        with ExitStack() as stack:
            if self.folder is not None and self.folder.is_dir():
                journal = self.folder / self._plan.journal_name(key)
            elif key.problem in self.unsampled:  # This worker has another disk.
                journal = Path(stack.enter_context(TemporaryDirectory()), "run")
            record, sample = self._run(key, journal), None
            if journal is not None and record.error is None and key.problem in self.unsampled:
                sample = sample_of_journal(journal, self._problems[key.problem])
        if sample is not None:
            self.unsampled.discard(key.problem)
        return record, sample

    def _run(self, key: RunKey, journal: Path | None) -> RunRecord:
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
                self._problems[key.problem],
                self._optimizers[key.optimizer],
                budget=setup.budget,
                seed=key.seed,
                callback=watch if watched else None,
                journal=journal,
                resume=journal is not None,
                trust=self._trust,
                **self._plan.options,
            )
        except EvaluationError as error:
            cause, so_far = error.__cause__, error.result
            if isinstance(cause, JournalError):
                raise cause from None
            text = traceback_of(cause) if cause else str(error)
            return RunRecord(text, so_far.evaluations, so_far.failures, so_far.seconds)
        except KeyboardInterrupt:  # That of SIGTERM is a SystemExit too.
            raise
        except SystemExit as error:
            return RunRecord(traceback_of(error))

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
            math.nan if result.standard_error is None else result.standard_error,
        )


def _as_data(x: Any) -> Any:
    """A candidate as a file can hold it, so that a study reads the same after it is stored."""
    try:
        to_json(x)
    except NotDataError:
        return plain(x)
    return x
