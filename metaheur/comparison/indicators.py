"""One number for each run, lower being better: at its end, and after any number of evaluations."""

from __future__ import annotations

import functools
from collections.abc import Mapping

import moocore
import numpy as np

from metaheur.arrays import Floats
from metaheur.comparison.records import Plan, RunKey, RunRecord
from metaheur.results.totals import signs_of

TARGETS = 41
_DIGITS = 12  # Beyond these, two values differ only by the order in which they were summed.
_EXACT_OBJECTIVES = 5
_MARGIN = 0.1


class Trials:
    """One problem's runs, on the seeds for which every optimizer has finished.

    Attributes:
        records: one row for each of `seeds`, and one column for each optimizer.
        sign: what the measure is multiplied by, so that lower is better.
        losses: the measure times `sign`; infinite for a run that failed or stayed infeasible.
    """

    def __init__(self, plan: Plan, problem: str, records: Mapping[RunKey, RunRecord]) -> None:
        self.problem, self.setup = problem, plan.problems[problem]
        self.optimizers = list(plan.optimizers)
        rows = (
            [records.get(RunKey(problem, o, seed)) for o in self.optimizers] for seed in plan.seeds
        )
        found = [[record for record in row if record is not None] for row in rows]
        whole = {
            seed: row
            for seed, row in zip(plan.seeds, found, strict=True)
            if len(row) == len(self.optimizers)
        }
        self.seeds, self.records = list(whole), list(whole.values())
        self.signs = signs_of(self.setup.directions)
        self.several = len(self.signs) > 1
        self.measure = "hypervolume" if self.several else "value"
        self.sign = -1.0 if self.several else float(self.signs[0])
        if self.several:
            ends = [c.bests[-1] * self.signs for row in found for c in row if len(c.bests)]
            self._origin, self._unit, self._corner = self._box(ends)
        shape = len(self.records), len(self.optimizers)
        self.losses = np.reshape(
            [[self.loss(record) for record in row] for row in self.records], shape
        )
        violations = [[record.violation for record in row] for row in self.records]
        self._violations = np.reshape(violations, shape)

    @property
    def reference(self) -> Floats:
        """The point from which hypervolume is measured."""
        return np.asarray((self._origin + self._corner * self._unit) * self.signs)

    def loss(self, record: RunRecord) -> float:
        """The loss at the end of a run."""
        return float(self._losses(record.bests[-1:])[0]) if len(record.bests) else np.inf

    def rank_values(self) -> Floats:
        """Finite `losses` for the tests: the infeasible after the rest, and the failed last."""
        losses = np.vectorize(lambda each: float(f"{each:.{_DIGITS}g}"), [float])(self.losses)
        finite = np.abs(losses) < 1e300
        low, high = (losses[finite].min(), losses[finite].max()) if finite.any() else (0.0, 0.0)
        span = (high - low) or abs(high) or 1.0
        behind = np.unique(self._violations, return_inverse=True)[1].reshape(losses.shape)
        return np.where(
            finite, losses, np.where(losses < 0, low - span, high + span * (1 + behind))
        )

    @functools.cached_property
    def digits(self) -> int:
        """How many significant digits tell the optimizers' medians apart."""
        medians = quartiles(self.losses)[1]
        counts = [len({f"{each:.{n}g}" for each in medians}) for n in range(4, _DIGITS + 1)]
        return 4 + counts.index(max(counts))

    def curves(self, evaluations: Floats) -> Floats:
        """The losses after so many evaluations, of shape `(seeds, optimizers, evaluations)`."""
        curves = [
            # Fronts are kept only now and then, and not at the same times for every optimizer.
            np.interp(evaluations, steps, losses, left=np.inf)
            if self.several and len(steps)
            else np.append(np.inf, losses)[steps.searchsorted(evaluations, side="right")]
            for steps, losses in self._histories
        ]
        return np.reshape(curves, (*self.losses.shape, len(evaluations)))

    def targets(self) -> Floats:
        """Losses from that of a typical start to the best found, ever closer to the best."""
        ends = self.losses[np.isfinite(self.losses)]
        if not ends.size:
            return np.full(TARGETS, -np.inf)
        starts = [
            each[np.isfinite(each)][0] for _, each in self._histories if np.isfinite(each).any()
        ]
        best = ends.min()
        widest = max(float(np.median(starts)), ends.max()) - best
        if not 0 < widest < np.inf:
            return np.full(TARGETS, best)
        narrowest = np.clip((ends[ends > best] - best).min(initial=widest) / 2, 1e-8 * widest, None)
        gaps = np.geomspace(widest, min(narrowest, widest / 100), TARGETS)
        return np.asarray(best + gaps)

    @functools.cached_property
    def _histories(self) -> list[tuple[Floats, Floats]]:
        return [
            (record.steps, self._losses(record.bests)) for row in self.records for record in row
        ]

    def _losses(self, bests: Floats | tuple[Floats, ...]) -> Floats:
        values = [self._hypervolume(each) for each in bests] if self.several else bests
        return np.asarray(np.multiply(values, self.sign), dtype=float)

    def _hypervolume(self, front: Floats) -> float:
        points = (front * self.signs - self._origin) / self._unit
        points = points[np.isfinite(points).all(axis=1) & (points < self._corner).all(axis=1)]
        if not len(points):
            return 0.0
        exact = len(self.signs) <= _EXACT_OBJECTIVES
        measure = moocore.hypervolume if exact else moocore.hv_approx
        return float(measure(points, ref=self._corner))

    def _box(self, fronts: list[Floats]) -> tuple[Floats, Floats, Floats]:
        """The origin and unit of each objective, and the reference point in those terms."""
        zeros, ones = np.zeros(len(self.signs)), np.ones(len(self.signs))
        if self.setup.reference is not None:
            return zeros, ones, self.signs * np.array(self.setup.reference)
        points = np.vstack([np.empty((0, len(self.signs))), *fronts])
        points = points[np.isfinite(points).all(axis=1)]
        if not len(points):
            return zeros, ones, ones
        # The box holds every run's front. One around the best alone would leave the rest tied at 0.
        span = np.ptp(points, axis=0)
        return points.min(axis=0), np.where(span > 0, span, 1) * (1 + _MARGIN), ones


def quartiles(losses: Floats) -> Floats:
    """The three quartiles along the first axis; NaN for any that rests on an infinite loss."""
    shares = [0.25, 0.5, 0.75]
    if not len(losses):
        return np.full((3, *losses.shape[1:]), np.nan)
    ends = [np.quantile(losses, shares, axis=0, method=each) for each in ("lower", "higher")]
    between = np.quantile(np.clip(losses, -1e300, 1e300), shares, axis=0)
    return np.where(np.isfinite(ends).all(axis=0), between, np.nan)
