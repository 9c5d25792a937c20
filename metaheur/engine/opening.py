"""Opening a run: afresh, from another run's best points, or where its journal ends."""

from __future__ import annotations

import numpy as np

from metaheur.encodings.interface import Encoding
from metaheur.engine.batches import Proposer
from metaheur.engine.engine import Engine
from metaheur.engine.settings import Settings
from metaheur.interfaces.optimizer import Optimizer, Task
from metaheur.interfaces.problem import Direction, Problem
from metaheur.results.rows import ReorderBuffer
from metaheur.results.totals import RunTotals, signs_of
from metaheur.scores import Population


def open_run(
    encoding: Encoding,
    directions: tuple[Direction, ...],
    constraints: int,
    optimizer: Optimizer,
    settings: Settings,
    problem: Problem | None = None,
) -> Engine:
    """An engine that is ready to be asked. With ask and tell, there is no `problem`."""
    if settings.target is not None and len(directions) > 1:
        raise ValueError("target needs a single objective; stop on several with a callback")

    def begin(
        settings: Settings, budget: int | None, known: Population | None = None, restarts: int = 0
    ) -> Proposer:
        task = Task(encoding, len(directions), constraints, budget, batch=settings.batch)
        task.original = getattr(problem, "original", None)
        rng = np.random.default_rng([settings.seed, restarts] if restarts else settings.seed)
        return Proposer(optimizer, task, rng, settings.cache, settings.starts, known)

    if settings.journal is None and settings.source is None:
        tally = RunTotals(signs_of(directions))
        return Engine(settings, begin(settings, settings.budget), tally, ReorderBuffer())

    from metaheur.engine.resuming import open_with_journals
    from metaheur.journal.identity import Subject

    return open_with_journals(Subject(problem, encoding, directions, optimizer), settings, begin)
