"""What a run's evaluations add up to."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from metaheur.arrays import Floats, Genomes
from metaheur.encodings.interface import Encoding, candidates
from metaheur.interfaces.problem import Direction
from metaheur.results.archive import Archive, Lead
from metaheur.results.result import Front, Improvement, Result, StopReason
from metaheur.results.rows import (
    REPEAT,
    SEARCH,
    AskedRows,
    EvaluatedRows,
    Unstored,
)


def signs_of(directions: Sequence[str]) -> Floats:
    """What each objective is multiplied by, so that lower is better."""
    return np.array([1.0 if each == Direction.MINIMIZE else -1.0 for each in directions])


class Estimate(NamedTuple):
    """Evaluations of one noisy candidate that were made after it was chosen."""

    rows: EvaluatedRows

    def lead(self) -> Lead:
        """The mean value, and the violation of the mean constraints."""
        scores = self.rows.scores
        violation = np.maximum(scores.constraints.mean(axis=0), 0).sum()
        return Lead(float(violation), (float(scores.values.mean()),), 0)

    def standard_error(self) -> float:
        values = self.rows.scores.values
        if len(values) < 2 or not np.isfinite(values).all():
            return math.nan
        return float(values.std(ddof=1) / math.sqrt(len(values)))


class RunTotals:
    """The counts and the best so far, of a live run or of a journal.

    Attributes:
        estimate: under noise, the candidate that was chosen. It stands in for the best draw.
        bounds: the encoding to go by, if evaluations were made within other bounds.
        set_aside: how many evaluations lie outside the bounds, and do not count.
    """

    def __init__(self, signs: Floats) -> None:
        self.signs, self.archive = signs, Archive(signs)
        self.evaluations = self.failures = self.set_aside = 0
        self.first_error: str | None = None
        self.estimate: Estimate | None = None
        self.bounds: Encoding | None = None
        self._latest: EvaluatedRows | None = None
        self._artifact: Any = None
        self._batch = -1

    def within_bounds(self, rows: EvaluatedRows) -> EvaluatedRows:
        """Those of the rows that `bounds` allows, if it is set."""
        return rows if self.bounds is None else rows.within(self.bounds)

    def note_asked(self, asked: AskedRows) -> None:
        """Hear of more candidates. If the search goes on, so does the choice among them."""
        if asked.batch != self._batch or asked.source is not SEARCH:
            self.archive.end_batch()
        self._batch = asked.batch
        if asked.source is not REPEAT:
            self.estimate = None

    def inherit(self, rows: EvaluatedRows) -> EvaluatedRows:
        """Take points that another run has scored. They may be the best, and are not counted."""
        if len((rows := self.within_bounds(rows)).genomes):
            self.archive.inherit(rows.genomes, rows.scores, rows.artifacts)
        return rows

    def add(self, rows: EvaluatedRows) -> EvaluatedRows:
        """Count the next evaluations, and return those that are not set aside."""
        if self.bounds is not None:
            count, rows = len(rows.genomes), self.within_bounds(rows)
            self.set_aside += count - len(rows.genomes)
            if not len(rows.genomes):
                return rows
        _, genomes, scores, artifacts, errors = self._latest = rows
        self.archive.add(genomes, scores, artifacts, self.evaluations)
        self.evaluations += len(genomes)
        if scores.constrained or not scores.all_feasible:
            self.failures += int(np.count_nonzero(scores.failed))
        if errors is not None and self.first_error is None:
            self.first_error = next(filter(None, errors), None)
        return rows

    def settle_on(self, estimate: Estimate) -> None:
        """Take the candidate that has just been measured as the best."""
        if len(self.within_bounds(estimate.rows).genomes):
            self.estimate, self._artifact = estimate, None
            latest = self._latest
            if (
                latest
                and latest.artifacts
                and (latest.genomes[-1] == estimate.rows.genomes[0]).all()
            ):
                self._artifact = latest.artifacts[-1]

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
        x = front = artifact = error = None
        history = self.archive.history()
        values = np.full(len(self.signs), np.nan)
        if self.estimate is not None:
            (x,) = candidates(decode(self.estimate.rows.genomes[:1]))
            lead, error = self.estimate.lead(), self.estimate.standard_error()
            sign, values = self.signs.item(0), lead.ideal * self.signs
            artifact = None if isinstance(self._artifact, Unstored) else self._artifact
            # Any draw that seemed better still was luck.
            worse = (lead.violation, *lead.ideal)
            history = tuple(e for e in history if (e.violation, sign * e.value) > worse)  # type: ignore[operator]
            history += (Improvement(self.evaluations, values.item(0), lead.violation),)
        elif best is not None:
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
        if self.set_aside:
            notes = *notes, f"{self.set_aside:,} result(s) outside the bounds are set aside"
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
            history=history,
            standard_error=error,
            front=front,
            artifact=artifact,
            first_error=self.first_error,
            notes=tuple(notes),
        )
