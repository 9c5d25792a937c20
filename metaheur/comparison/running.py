"""Making a study's runs on a pool of workers, and keeping each as it finishes."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from metaheur.comparison.cells import Cell, Key, Plan
from metaheur.comparison.grid import Grid
from metaheur.comparison.store import Store
from metaheur.comparison.study import Study
from metaheur.engine.settings import read_settings
from metaheur.errors import EvaluationError, JournalError, WorkerError
from metaheur.interfaces.attempt import inside_run, traceback_of
from metaheur.interfaces.problem import Context
from metaheur.progress import Bar
from metaheur.workers.choice import open_pool
from metaheur.workers.pool import WAKE_SECONDS, Pool, WorkerDiedError
from metaheur.workers.signals import catching_signals, ended, swallowed


def run_study(plan: Plan, grid: Grid, options: Mapping[str, Any]) -> Study:
    """Make the runs that are not yet stored. `options` say where to make and to keep them."""
    runs = plan.runs()
    given: Any = {**options, "budget": len(runs)}
    settings = read_settings(given, grid.encoding)
    with ExitStack() as stack:
        stack.enter_context(catching_signals(settings.workers is None))
        stack.callback(inside_run.reset, inside_run.set(True))
        if isinstance(settings.workers, ThreadPoolExecutor):
            grid.abandoned = False
            stack.callback(setattr, grid, "abandoned", True)
        pool = stack.enter_context(closing(open_pool(grid, settings.workers)))
        store, cells = None, dict[Key, Cell]()
        if settings.journal is not None:
            store = stack.enter_context(closing(Store(settings.journal, grid)))
            plan, cells = store.begin(plan, settings.resume, settings.trust)
        bar = stack.enter_context(closing(Bar(settings.progress)))
        wanted = [place for place, key in enumerate(runs) if key not in cells]
        try:
            for place, cell in _finished(pool, wanted):
                cells[runs[place]] = cell
                if store is not None:
                    store.add(runs[place], cell)
                bar.show(len(cells) / len(runs), f"{len(cells):,} of {len(runs):,} runs")
        except KeyboardInterrupt as error:
            raise ended(error, f"{len(cells):,} runs", Study(plan, cells)) from error
        except (JournalError, WorkerError) as error:
            message = f"the study ended after {len(cells):,} runs: {error}"
            raise EvaluationError(message, Study(plan, cells)) from error
    return Study(plan, cells)


def _finished(pool: Pool, places: list[int]) -> Iterator[tuple[int, Cell]]:
    """Each run as it finishes. One whose worker dies gets a second try at the end, on its own."""
    queue, suspects, alone = deque(places), deque[int](), False
    running: dict[Future[Any], int] = {}
    try:
        while queue or running or suspects:
            if not (queue or running):
                queue, suspects, alone = suspects, deque(), True
            while queue and len(running) < (1 if alone else max(pool.capacity(), 1)):
                place = queue.popleft()
                running[pool.submit(Context(0, np.array([[place]])))] = place
            for future in wait(running, WAKE_SECONDS, FIRST_COMPLETED).done:
                place, outcome = running.pop(future), pool.outcome(future)
                if signalled := swallowed():  # It may be what has ended this run.
                    raise signalled
                if outcome is None:
                    queue.appendleft(place)
                elif isinstance(outcome.error, KeyboardInterrupt):
                    raise outcome.error
                elif isinstance(outcome.error, WorkerDiedError) and not alone:
                    suspects.append(place)
                elif outcome.error is not None:
                    yield place, Cell(outcome.traceback or traceback_of(outcome.error))
                elif outcome.evaluation and outcome.evaluation.artifacts:
                    yield place, outcome.evaluation.artifacts[0]
    finally:
        for future in running:
            future.cancel()
