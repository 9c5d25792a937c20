"""Resuming is replaying: a fresh search is sent the scores that a journal holds."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from metaheur.engine.batches import Proposer
from metaheur.engine.engine import Engine
from metaheur.engine.settings import Settings
from metaheur.errors import JournalError, JournalWarning
from metaheur.journal.identity import Subject
from metaheur.journal.writer import Writer
from metaheur.results.rows import EvaluatedRows, ReorderBuffer
from metaheur.results.totals import RunTotals, signs_of
from metaheur.scores import Population

Begin: TypeAlias = Callable[[Settings, int | None, Population | None, int], Proposer]


class _DivergedError(Exception):
    """After so many evaluations, the search proposes other genomes than the journal holds."""


def open_with_journals(subject: Subject, settings: Settings, begin: Begin) -> Engine:
    """Open a run that keeps a journal, starts from one, or both."""
    if settings.journal is None:
        inherited = _inheritance(subject, settings)
        proposer = begin(settings, settings.budget, _points(inherited), 0)
        return Engine(
            settings, proposer, RunTotals(signs_of(subject.directions), inherited), ReorderBuffer()
        )

    journal = Writer(settings.journal, subject)
    try:
        if journal.is_new:
            journal.create(settings, _inheritance(subject, settings))
        else:
            settings = _continued(journal, subject, settings)
        try:
            replayed = _replay(journal, settings, begin)
        except _DivergedError as diverged:
            warnings.warn(
                f"after {diverged.args[0]:,} evaluations, the optimizer no longer proposes what "
                f"{journal.name} holds, as happens with another version or machine. All "
                f"{journal.stored.count():,} stored evaluations are kept, and a new search goes "
                "on from the best of them",
                JournalWarning,
                stacklevel=2,
            )
            journal.restart()
            replayed = _replay(journal, settings, begin)
        journal.go_on(settings)
        return Engine(settings, *replayed, journal)
    except BaseException:
        journal.abandon()
        raise


def _inheritance(subject: Subject, settings: Settings) -> EvaluatedRows | None:
    return None if settings.source is None else settings.source.bequeath(subject, settings.trust)


def _points(piece: EvaluatedRows | None) -> Population | None:
    return None if piece is None else (piece.genomes, piece.scores)


def _continued(journal: Writer, subject: Subject, settings: Settings) -> Settings:
    """The settings with the journal's filled in, if the run is the one that it holds."""
    stored = journal.stored
    if not settings.resume:
        raise JournalError(
            f"{journal.name} exists, with {stored.count():,} evaluations; go on with it by "
            "resume=True (--resume), or name another file"
        )
    absent = {"seed", "batch", "cache"} - settings.given
    settings = settings._replace(**{name: stored.about[name] for name in absent})
    subject.check_run(stored, settings)
    if settings.budget is not None and settings.budget < stored.end():
        raise JournalError(
            f"{journal.name} has reached evaluation {stored.end():,}, which is past the budget of "
            f"{settings.budget:,}; give a budget of at least that"
        )
    return settings


def _replay(
    journal: Writer, settings: Settings, begin: Begin
) -> tuple[Proposer, RunTotals, ReorderBuffer]:
    stored, state = journal.stored, journal.stored.state()
    known = stored.inherited()
    tally, waiting = RunTotals(stored.signs, known), ReorderBuffer()
    if state.restarts:
        tally.add_stored(stored.pieces(0, state.search_evaluation))
        known = stored.best_points(state.search_evaluation)
    seen = stored.schedule(state.search_batch, state.batches)
    budget, progress = next(seen, (settings.budget, None))
    proposer = begin(settings, budget, _points(known), state.restarts)
    proposer.batches = state.search_batch

    def advance_to(batches: int) -> None:
        nonlocal budget, progress
        while proposer.batches < batches and not (len(proposer.pending) or proposer.ended):
            proposer.advance(budget, tally.evaluations / budget if budget else progress or 0.0)
            budget, progress = next(seen, (None, None))

    for batch, piece in stored.pieces(state.search_evaluation):
        advance_to(batch + 1)
        asked = proposer.pending[piece.first - tally.evaluations : piece.end - tally.evaluations]
        if proposer.batches != batch + 1 or not np.array_equal(asked, piece.genomes):
            proposer.close()
            raise _DivergedError(tally.evaluations)
        # The run's limits have yet to be applied to those that it had not recorded.
        if piece.first >= state.recorded:
            waiting.add(piece)
            continue
        piece = waiting.keep_after(piece, state.recorded - piece.first)
        tally.add(piece)
        proposer.take(piece.scores)
        if not len(proposer.pending):
            tally.archive.end_batch()
    advance_to(state.batches)
    journal.batches, journal.recorded = proposer.batches, tally.evaluations
    return proposer, tally, waiting
