"""What a run's evaluations add up to."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from metaheur.arrays import Floats, Genomes
from metaheur.encodings.interface import candidates
from metaheur.interfaces.problem import Direction
from metaheur.results.archive import Archive
from metaheur.results.result import Front, Result, StopReason
from metaheur.results.rows import EvaluatedRows, Unstored


def signs_of(directions: Sequence[str]) -> Floats:
    """What each objective is multiplied by, so that lower is better."""
    return np.array([1.0 if each == Direction.MINIMIZE else -1.0 for each in directions])


class RunTotals:
    """The counts and the best so far, of a live run or of a journal.

    Args:
        inherited: points that another run has scored. They may be the best, and are not counted.
    """

    def __init__(self, signs: Floats, inherited: EvaluatedRows | None = None) -> None:
        self.signs = signs
        self.archive = Archive(signs)
        self.evaluations = 0
        self.failures = 0
        self.first_error: str | None = None
        if inherited is not None:
            self.archive.inherit(inherited.genomes, inherited.scores, inherited.artifacts)

    def add(self, piece: EvaluatedRows) -> None:
        """Count the next evaluations."""
        _, genomes, scores, artifacts, errors = piece
        self.archive.add(genomes, scores, artifacts, self.evaluations)
        self.evaluations += len(genomes)
        if scores.constrained or not scores.all_feasible:
            self.failures += int(np.count_nonzero(scores.failed))
        if errors is not None and self.first_error is None:
            self.first_error = next(filter(None, errors), None)

    def add_stored(self, stored: Iterable[tuple[int, EvaluatedRows]]) -> None:
        """Count a journal's pieces, each given with the number of its batch."""
        current = None
        for batch, piece in stored:
            if batch != current:
                self.archive.end_batch()
            current = batch
            self.add(piece)
        self.archive.end_batch()

    def result(
        self,
        decode: Callable[[Genomes], Any],
        seed: int,
        stop_reason: StopReason | None,
        seconds: float,
        notes: Iterable[str] = (),
    ) -> Result:
        """The run so far."""
        best, lead = self.archive.best(), self.archive.lead
        x = front = artifact = None
        values = np.full(len(self.signs), np.nan)
        if best is not None:
            row = best.compromise()
            (x,) = candidates(decode(best.genomes[row : row + 1]))
            artifacts = [None if isinstance(each, Unstored) else each for each in best.artifacts]
            values, artifact = best.objectives[row] * self.signs, artifacts[row]
            if len(values) > 1:
                order = np.lexsort((best.objectives * self.signs).T[::-1])
                batch = decode(best.genomes[order])
                front = Front(
                    batch if isinstance(batch, np.ndarray) else candidates(batch),
                    best.objectives[order] * self.signs,
                    tuple(artifacts[each] for each in order),
                )
        return Result(
            x=x,
            value=values if len(values) > 1 else float(values[0]),
            feasible=lead is not None and lead.violation == 0,
            violation=math.nan if lead is None else lead.violation,
            evaluations=self.evaluations,
            failures=self.failures,
            stop_reason=stop_reason,
            seed=seed,
            seconds=seconds,
            history=self.archive.history(),
            front=front,
            artifact=artifact,
            first_error=self.first_error,
            notes=tuple(notes),
        )
