"""A run's budget, clock, target and patience."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

from metaheur.engine import noise
from metaheur.engine.settings import Settings
from metaheur.results.result import StopReason
from metaheur.results.totals import RunTotals

# A run with no success ends with the batch that brings it to so many failures. An error is more
# likely than a NaN to mean that nothing will ever work.
MAX_OPENING_ERRORS = 50
MAX_OPENING_NANS = 1000


class Limits:
    """Says how much more a run may evaluate, and why it should stop.

    Attributes:
        target: turned so that lower is better.
        search_budget: the budget, less what is kept for measuring a noisy best again.
        deadline: the `perf_counter` reading at which time is up.
    """

    def __init__(self, settings: Settings, totals: RunTotals) -> None:
        self._settings, self._totals = settings, totals
        self.budget = self.search_budget = settings.budget
        self.target = None if settings.target is None else settings.target * totals.signs.item(0)
        self._begun, self._ended, self.deadline = perf_counter(), math.inf, math.inf
        self._resumed_at, self._noisy = 0, False
        self._lucky_repeat = self._change_before = 0

    def start_clock(self, seconds: float, made: int) -> None:
        """Go on with a run that has taken so long, and made so many evaluations."""
        now, limit = perf_counter(), self._settings.time_limit or math.inf
        self._begun, self._resumed_at = now - seconds, made
        # With no budget, the time limit is the size of the whole run, and not of each start.
        self.deadline = (now if self.budget else self._begun) + limit

    def stop_clock(self) -> None:
        self._ended = min(self._ended, perf_counter())

    def expect_noise(self) -> None:
        """Leave room for measuring the best again, and let only that meet the target."""
        self.search_budget = self.budget and self.budget - noise.reserve(self.budget)
        self._noisy = True

    @contextmanager
    def without_renewing_patience(self) -> Iterator[None]:
        """For counting repeats, since a luckier draw of a known candidate is no improvement."""
        before = self._last_change()
        yield
        self._lucky_repeat, self._change_before = self._totals.archive.last_change(), before

    def _last_change(self) -> int:
        change = self._totals.archive.last_change()
        return self._change_before if change == self._lucky_repeat else change

    @property
    def seconds(self) -> float:
        return min(self._ended, perf_counter()) - self._begun

    @property
    def progress(self) -> float:
        """The share of the run that is spent."""
        # The budget comes first, so that a seeded run does not depend on the clock.
        if self.budget is not None:
            return min(self._totals.evaluations / self.budget, 1.0)
        return min((perf_counter() - self._begun) / (self.deadline - self._begun), 1.0)

    def search_progress(self) -> float:
        """The same as the optimizer sees it, which leaves out what is kept for repeats."""
        if (budget := self.search_budget) is not None:
            return self._totals.evaluations / budget if self._totals.evaluations < budget else 1.0
        return min(self.progress / noise.SEARCH_TIME, 1.0) if self._noisy else self.progress

    def late(self, made: int) -> bool:
        """Whether time is up. Each start with a time limit of its own gets one evaluation."""
        return perf_counter() >= self.deadline and made > (self._resumed_at if self.budget else 0)

    def time_for(self) -> float:
        """How many more evaluations should fit, with time to spare, in a run with no budget."""
        if self.budget is not None:
            return math.inf
        spent = max(self.progress, 1e-9)
        return math.ceil(0.75 * self._totals.evaluations * (1 - spent) / spent)

    def most(self, repeating: bool) -> float:
        """How many evaluations may have been asked for in all."""
        if repeating:
            return self.budget or math.inf
        if (patience := self._settings.patience) is None:
            return self.search_budget or math.inf
        return min(self.search_budget or math.inf, self._last_change() + patience)

    def reached(self, batch_ended: bool = False) -> StopReason | None:
        """The limit that the search has reached, if any. The deadline is not among them."""
        totals, patience = self._totals, self._settings.patience
        lead = totals.archive.lead
        if self.target is not None:
            sure = totals.estimate and totals.estimate.lead() if self._noisy else lead
            if sure is not None and sure.violation == 0 and sure.ideal[0] <= self.target:
                return "target"
        if self.search_budget and totals.evaluations >= self.search_budget:
            return "budget"
        if patience is not None and totals.evaluations - self._last_change() >= patience:
            return "patience"
        if lead is None and batch_ended:
            most = MAX_OPENING_NANS if totals.first_error is None else MAX_OPENING_ERRORS
            if totals.evaluations - self._resumed_at >= most:
                return "error"
        if self._noisy and self.budget is None and self.search_progress() >= 1:
            return "time_limit"
        return None
