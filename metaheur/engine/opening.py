"""Opening a run: afresh, from another run's best points, or where its journal ends."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from metaheur.encodings.interface import Encoding
from metaheur.engine.engine import Engine
from metaheur.engine.settings import Settings
from metaheur.interfaces.functions import PlainFunction
from metaheur.interfaces.optimizer import AnyOptimizer, Task
from metaheur.interfaces.problem import Direction, Problem
from metaheur.results.totals import signs_of

if TYPE_CHECKING:
    from metaheur.workers.pool import Pool


def open_run(
    encoding: Encoding,
    directions: tuple[Direction, ...],
    constraints: int,
    noisy: bool,
    optimizer: AnyOptimizer,
    settings: Settings,
    problem: Problem | None = None,
    pool: Pool | None = None,
) -> Engine:
    """An engine that is ready to be asked. With ask and tell, there is no `problem`."""
    if settings.target is not None and len(directions) > 1:
        raise ValueError("target needs a single objective; stop on several with a callback")
    suggests, by_hand = hasattr(optimizer, "suggest"), problem is None
    settings = settings._replace(
        in_order=not by_hand and ("batch" in settings.given or not suggests)
    )
    step = getattr(problem, "batch_size", None) or math.inf

    def make(settings: Settings) -> Engine:
        task = Task(encoding, len(directions), constraints, settings.budget, batch=settings.batch)
        task.original = getattr(problem, "original", None)
        plain = isinstance(problem, PlainFunction)
        signs = signs_of(directions)
        engine = Engine(task, signs, optimizer, settings, None if plain else step, by_hand)
        overlapping = settings.workers is not None and not settings.in_order
        if by_hand or overlapping or not hasattr(optimizer, "search"):
            engine.keep_history()
        if noisy:
            task.found_noise()
            engine.expect_noise()
        return engine

    if settings.journal is None and settings.source is None:
        engine = make(settings)
        engine.begin()
    else:
        from metaheur.engine.resuming import open_with_journals
        from metaheur.journal.identity import RunIdentity

        identity = RunIdentity(problem, encoding, directions, optimizer)
        engine = open_with_journals(make, settings, identity, problem, pool)
    # One worker's results come in order anyway, unless some are already waiting.
    waiting = settings.workers is not None or engine.buffer.count > 0
    engine.in_order = engine.settings.in_order and waiting and not by_hand
    return engine
