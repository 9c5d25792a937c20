"""Making a study's runs on a pool of workers, and storing each as it finishes."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any

from metaheur.comparison.identity import StudyIdentity
from metaheur.comparison.records import Plan, RunKey, RunRecord
from metaheur.comparison.runner import Runner
from metaheur.comparison.store import Store
from metaheur.comparison.study import Study
from metaheur.encodings import Binary
from metaheur.engine.settings import read_settings
from metaheur.errors import EvaluationError, JournalError, WorkerError
from metaheur.interfaces.attempt import inside_run, traceback_of
from metaheur.interfaces.optimizer import AnyOptimizer
from metaheur.interfaces.problem import Problem
from metaheur.progress import Bar
from metaheur.signals import catching_signals, ended
from metaheur.workers.calls import NumberedCalls, completed_calls
from metaheur.workers.choice import open_pool


def run_study(
    plan: Plan,
    problems: Mapping[str, Problem],
    optimizers: Mapping[str, AnyOptimizer],
    options: Mapping[str, Any],
) -> Study:
    """Make the runs that are not yet stored. `options` say where to make and to store them."""
    runs = plan.runs()
    given: Any = {**options, "budget": len(runs)}
    settings = read_settings(given, Binary())
    runner = Runner(plan, problems, optimizers, settings.trust)
    with ExitStack() as stack:
        stack.enter_context(catching_signals(settings.workers is None))
        stack.callback(inside_run.reset, inside_run.set(True))
        store, records = None, dict[RunKey, RunRecord]()
        if settings.journal is not None:
            identity = StudyIdentity(plan, problems, optimizers)
            store = stack.enter_context(closing(Store(settings.journal)))
            plan, records = store.begin(plan, identity, settings)
            runner.folder, runner.unsampled = store.folder, store.unsampled()
        if isinstance(settings.workers, ThreadPoolExecutor):
            runner.abandoned = False
            stack.callback(setattr, runner, "abandoned", True)
        calls = NumberedCalls(runner, len(runs))
        pool = stack.enter_context(closing(open_pool(calls, settings.workers)))
        bar = stack.enter_context(closing(Bar(settings.progress)))
        missing = [number for number, key in enumerate(runs) if key not in records]
        # Runs that were under way go first, since their journals may show a changed objective.
        missing.sort(key=lambda number: store is None or runs[number] not in store.under_way)
        stored = len(records)
        finished = stack.enter_context(closing(completed_calls(pool, missing)))
        try:
            for number, returned, outcome in finished:
                key, failure = runs[number], outcome.error
                if isinstance(failure, JournalError):
                    run = f"{key.optimizer} on {key.problem}, seed {key.seed}"
                    raise JournalError(f"in the run of {run}, {failure}") from failure
                if failure is not None:
                    returned = RunRecord(outcome.traceback or traceback_of(failure)), None
                records[key], sample = returned
                if store is not None:
                    store.add(key, records[key], sample)
                bar.show(len(records) / len(runs), f"{len(records):,} of {len(runs):,} runs")
        except KeyboardInterrupt as error:
            raise ended(error, f"{len(records):,} runs", Study(plan, records)) from error
        except (JournalError, WorkerError) as error:
            if isinstance(error, JournalError) and len(records) == stored:
                raise  # A refusal, before this call has done anything.
            message = f"the study ended after {len(records):,} runs: {error}"
            raise EvaluationError(message, Study(plan, records)) from error
    return Study(plan, records)
