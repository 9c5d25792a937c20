"""Making a study's runs on a pool of workers, and storing each as it finishes."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any

from metaheur.comparison.records import Plan, RunKey, RunRecord
from metaheur.comparison.runner import Runner
from metaheur.comparison.store import Store
from metaheur.comparison.study import Study
from metaheur.engine.settings import read_settings
from metaheur.errors import EvaluationError, JournalError, WorkerError
from metaheur.interfaces.attempt import inside_run, traceback_of
from metaheur.interfaces.optimizer import Optimizer
from metaheur.interfaces.problem import Problem
from metaheur.progress import Bar
from metaheur.workers.calls import NumberedCalls, completed_calls
from metaheur.workers.choice import open_pool
from metaheur.workers.signals import catching_signals, ended


def run_study(
    plan: Plan,
    problems: Mapping[str, Problem],
    optimizers: Mapping[str, Optimizer],
    options: Mapping[str, Any],
) -> Study:
    """Make the runs that are not yet stored. `options` say where to make and to store them."""
    runs, runner = plan.runs(), Runner(plan, problems, optimizers)
    calls = NumberedCalls(runner, len(runs))
    given: Any = {**options, "budget": len(runs)}
    settings = read_settings(given, calls.encoding)
    with ExitStack() as stack:
        stack.enter_context(catching_signals(settings.workers is None))
        stack.callback(inside_run.reset, inside_run.set(True))
        if isinstance(settings.workers, ThreadPoolExecutor):
            runner.abandoned = False
            stack.callback(setattr, runner, "abandoned", True)
        pool = stack.enter_context(closing(open_pool(calls, settings.workers)))
        store, records = None, dict[RunKey, RunRecord]()
        if settings.journal is not None:
            store = stack.enter_context(closing(Store(settings.journal, runner)))
            plan, records = store.begin(plan, settings.resume, settings.trust)
        bar = stack.enter_context(closing(Bar(settings.progress)))
        missing = [number for number, key in enumerate(runs) if key not in records]
        finished = stack.enter_context(closing(completed_calls(pool, missing)))
        try:
            for number, record, outcome in finished:
                if outcome.error is not None:
                    record = RunRecord(outcome.traceback or traceback_of(outcome.error))
                records[runs[number]] = record
                if store is not None:
                    store.add(runs[number], record)
                bar.show(len(records) / len(runs), f"{len(records):,} of {len(runs):,} runs")
        except KeyboardInterrupt as error:
            raise ended(error, f"{len(records):,} runs", Study(plan, records)) from error
        except (JournalError, WorkerError) as error:
            message = f"the study ended after {len(records):,} runs: {error}"
            raise EvaluationError(message, Study(plan, records)) from error
    return Study(plan, records)
