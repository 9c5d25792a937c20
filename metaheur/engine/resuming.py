"""Opening a run on a journal. Resuming is replaying: a fresh search is sent the stored scores."""

from __future__ import annotations

import platform
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any

import numpy as np

from metaheur.arrays import Genomes
from metaheur.engine.engine import MAX_POINTS, Engine
from metaheur.engine.settings import Settings
from metaheur.errors import JournalError, JournalWarning
from metaheur.interfaces.problem import Context, Problem
from metaheur.interfaces.returns import BadReturnError
from metaheur.journal import identity as identities
from metaheur.journal.events import Ended, Event, Inherited, Repeating, Restarted, Started, Told
from metaheur.journal.identity import RunIdentity, Witness, differences, listed
from metaheur.journal.stored import StoredRun
from metaheur.journal.writer import JournalWriter
from metaheur.registry import describe_error
from metaheur.results.rows import AskedRows, EvaluatedRows, Source, Unstored
from metaheur.results.totals import Estimate
from metaheur.scores import Scores
from metaheur.version import __version__
from metaheur.workers.pool import Pool
from metaheur.workers.scheduler import as_completed

if TYPE_CHECKING:
    from metaheur.journal.reader import Journal

_RETRIES = 2


def open_with_journals(
    make: Callable[[Settings], Engine],
    settings: Settings,
    identity: RunIdentity,
    problem: Problem | None,
    pool: Pool | None,
) -> Engine:
    """Open a run that keeps a journal, starts from one, or both. `make` gives a fresh engine."""
    if pool is None and problem is not None:
        pool = Pool(problem)
    if settings.journal is None:
        engine = make(settings)
        _inherit(engine, identity, problem, pool)
        engine.begin()
        return engine
    journal = JournalWriter(settings.journal)
    try:
        if journal.stored.about:
            engine = _resume(journal, make, settings, identity, problem, pool)
        else:
            engine = make(settings)
            about = _about(identity, engine) | _fixed(settings)
            journal.describe(about, problem)
            journal.add(Started(about))
            if inherited := _inherit(engine, identity, problem, pool):
                journal.add(Inherited(inherited))
            engine.begin()
    except BaseException:
        journal.close()
        raise
    engine.journal = journal
    return engine


def remake_artifacts(engine: Engine, problem: Problem, pool: Pool | None) -> None:
    """Evaluate once more, with its own seeds, each best row whose artifact was not stored."""
    best = engine.totals.archive.settle()
    for row, lost in enumerate([] if best is None else best.artifacts):
        if best is None or not isinstance(lost, Unstored):
            continue
        context = Context(lost.seed, best.genomes[row : row + 1], first=lost.number)
        rows = _evaluate(engine, pool or Pool(problem), context)
        if isinstance(rows, BaseException):
            raise rows
        same = np.allclose(rows.scores.objectives, best.objectives[row], rtol=1e-9, atol=0)
        if same and rows.artifacts is not None:
            best.artifacts[row] = rows.artifacts[0]
        else:
            warnings.warn(
                "the best candidate's artifact is left out: it is not plain data, and evaluating "
                "the candidate again gave another value. Give the problem artifact_to_data and "
                "artifact_from_data, so that its journal can hold artifacts",
                JournalWarning,
                stacklevel=2,
            )


def _resume(
    journal: JournalWriter,
    make: Callable[[Settings], Engine],
    settings: Settings,
    identity: RunIdentity,
    problem: Problem | None,
    pool: Pool | None,
) -> Engine:
    stored = journal.stored
    settings = _continued(stored, identity, settings)
    engine = make(settings)
    bounds_changed = stored.about["encoding"] != identity.about["encoding"]
    history, replay = engine.suggestions, _Replay(engine, stored, bounds_changed)
    for event in stored.events(problem):
        replay.apply(event)
    replay.drop_invalid_pending()
    if stored.count or engine.totals.archive.lead:
        _check_objective(engine, identity, stored, replay.witness, pool)

    about = _about(identity, engine)
    if settings.trust:  # Earlier scores may then be another objective's, and are no witnesses.
        about["trusted"] = engine.pending.end
    journal.describe(stored.about, problem)
    if stored.size is None:
        if stored.about["start"] != "a journal":
            about["start"] = _fixed(settings)["start"]
        journal.convert(replay.completed(stored.events(problem)))
    journal.add(Started(about))
    journal.flush()
    if engine.search is not None:
        engine.suggestions = history  # Only a restart would have needed it.
    elif bounds_changed or replay.has_other_bounds:
        engine.task.note("the bounds have changed, so a new search goes on from the best results")
    else:
        warnings.warn(
            f"after {replay.diverged_at:,} evaluations, the optimizer no longer proposes what "
            f"{stored.name} holds, as happens with another version or machine. All "
            f"{stored.count:,} stored evaluations are kept, and a new search goes on from the best "
            "of them",
            JournalWarning,
            stacklevel=2,
        )
    engine.begin(replay.seconds)
    return engine


class _Replay:
    """Puts an engine through a journal's events, without applying its limits.

    Attributes:
        has_other_bounds: whether the latest search began within other bounds than the last start's.
    """

    def __init__(self, engine: Engine, stored: StoredRun, bounds_changed: bool) -> None:
        self._engine = engine
        self._in_flight: dict[int, Genomes] = {}
        self.witness = Witness(stored.about.get("trusted", 0))
        self.seconds, self.diverged_at = 0.0, 0
        self._bounds: Any = None
        self.has_other_bounds = False
        engine.keep_history()
        engine.in_order = stored.about["in_order"]
        if bounds_changed or stored.bounds_changed:
            engine.totals.bounds = engine.task.encoding

    def apply(self, event: Event) -> None:
        engine = self._engine
        # If the run went on, no limit had stopped it at the results that came before.
        went_on = not isinstance(event, Told | Started | Ended)
        if went_on and (count := engine.buffer.ready(engine.pending.lowest)):
            engine.count(engine.buffer.take(count), engine.repeats is not None)
        match event:
            case AskedRows():
                self._ask(event)
            case Told():
                engine.tell(event.rows)
                self.witness.consider(event.rows, engine.totals.bounds)
                self.seconds = event.elapsed
            case Inherited():
                engine.inherit(event.rows)
            case Restarted():
                engine.restart(event.earlier)
                self.has_other_bounds = False
            case Started():
                self.has_other_bounds |= self._bounds not in (None, event.about["encoding"])
                self._bounds = event.about["encoding"]
            case Repeating() if engine.task.encoding.valid(event.candidates).all():
                engine.repeat(event)
            case Repeating():  # The bounds have narrowed since.
                engine.repeats = None
            case Estimate():
                engine.repeats = None
                engine.totals.settle_on(event)
            case Ended():
                self.seconds = event.seconds

    def drop_invalid_pending(self) -> None:
        """Bounds may have narrowed since they were asked for."""
        engine = self._engine
        for asked in engine.pending:
            for row in np.flatnonzero(~engine.task.encoding.valid(asked.genomes)).tolist():
                engine.pending.take(asked.first + row, 1)

    def completed(self, events: Iterator[Event]) -> Iterator[Event]:
        """Format 1's events, with the genomes that it had not stored."""
        for event in events:
            if not isinstance(event, AskedRows) or event.genomes.size:
                yield event
            elif event.first in self._in_flight:
                yield event._replace(genomes=self._in_flight[event.first])

    def _ask(self, stored: AskedRows) -> None:
        """Have the search propose the same candidates again, or else give the search up."""
        engine, asked = self._engine, None
        repeating = stored.source is Source.REPEAT
        if not repeating and engine.repeats is not None and engine.repeats.answered:
            engine.repeats = None  # Its candidate had missed the target.
        batches = engine.repeats if repeating else engine.search
        if stored.source in (Source.SEARCH, Source.REPEAT) and batches is not None:
            while batches.answered and not batches.ended:
                engine.advance(batches, stored.budget, stored.progress, stored.workers)
            asked = batches.hand_out(stored.first, len(stored.genomes))
            if not stored.genomes.size and len(asked.genomes) == len(stored.genomes):
                self._in_flight[stored.first] = asked.genomes
            elif not np.array_equal(asked.genomes, stored.genomes):
                batches.close()
                asked = None
                if repeating:
                    engine.repeats = None
                else:
                    engine.search, self.diverged_at = None, engine.evaluations
        engine.batches = max(engine.batches, stored.batch + 1)
        if asked is not None or stored.genomes.size:
            engine.issue(asked or stored)


def _about(identity: RunIdentity, engine: Engine) -> dict[str, Any]:
    """What each start of the program says anew."""
    return identity.about | {
        "budget": engine.budget,
        "time_limit": engine.settings.time_limit,
        "metaheur": __version__,
        "versions": {"numpy": np.__version__, "Python": platform.python_version()},
    }


def _fixed(settings: Settings) -> dict[str, Any]:
    """The options that hold for the whole of a run."""
    start = identities.summaries({"": settings.starts})[""] if settings.starts is not None else None
    fixed = {name: getattr(settings, name) for name in ("seed", "batch", "cache", "in_order")}
    return fixed | {"start": "a journal" if settings.source else start}


def _continued(stored: StoredRun, identity: RunIdentity, settings: Settings) -> Settings:
    """The settings with the journal's filled in, if the run is the one that it holds."""
    old = stored.about
    if not settings.resume:
        raise JournalError(
            f"{stored.name} exists, with {stored.count:,} evaluations; go on with it by "
            "resume=True (--resume), or name another file"
        )
    absent = {"seed", "batch", "cache"} - settings.given | {"in_order"}
    settings = settings._replace(**{name: old[name] for name in absent})
    new, names = identity.about | _fixed(settings), ["seed", "batch", "cache", "optimizer"]
    # Format 1 had another digest of the starting points. Other points change what is proposed.
    from_journal = old["start"] == "a journal" and "start" not in settings.given
    if stored.size is not None and not from_journal:
        names.append("start")
    found = identity.other_problem(old) + differences(old, new, names)
    if old["optimizer"] == new["optimizer"]:
        found += differences(old["options"], new["options"])
    if found:
        raise JournalError(
            f"{stored.name} holds another run: {listed(found)}. Resume it as it was begun, or name "
            "another file"
        )
    if settings.budget is not None and settings.budget < min(stored.count, old["budget"] or np.inf):
        raise JournalError(
            f"{stored.name} has reached evaluation {stored.count:,}, which is past the budget of "
            f"{settings.budget:,}; give a budget of at least that"
        )
    return settings


def _inherit(
    engine: Engine, identity: RunIdentity, problem: Problem | None, pool: Pool | None
) -> EvaluatedRows | None:
    """Begin from the best points of the journal that was given as `start`, if one was."""
    source: Journal | None = engine.settings.source
    if source is None:
        return None
    stored = source.stored()
    if found := identity.other_problem(stored.about):
        raise JournalError(f"{stored.name} holds another problem: {listed(found)}")
    points, witness = source.best_points(MAX_POINTS, problem, engine.task.encoding)
    if points is None:
        raise JournalError(f"{stored.name} has no successful evaluation to start from")
    _check_objective(engine, identity, stored, witness, pool)
    engine.inherit(points)
    return points


def _check_objective(
    engine: Engine, identity: RunIdentity, stored: StoredRun, witness: Witness, pool: Pool | None
) -> None:
    identity.check_unchanged(stored.about, stored.name, engine.settings.trust)
    if engine.settings.trust or pool is None or (row := witness.row) is None:
        return

    def evaluate() -> Scores | str:
        rows = _evaluate(engine, pool, Context(stored.about["seed"], row.genomes, first=row.first))
        return describe_error(rows) if isinstance(rows, BaseException) else rows.scores

    identities.check_behaviour(row, evaluate, engine.totals.signs, stored.name, engine.task.noisy)


def _evaluate(engine: Engine, pool: Pool, context: Context) -> EvaluatedRows | BaseException:
    """One row, outside the budget and the journal."""
    with closing(as_completed(pool, iter([context]), _RETRIES)) as outcomes:
        _, outcome = next(outcomes)
    if outcome.evaluation is None:
        assert outcome.error is not None
        return outcome.error
    try:
        return engine.read(outcome.evaluation, context.first, context.genomes)
    except BadReturnError as error:
        return error
