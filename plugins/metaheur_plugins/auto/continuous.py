"""`auto` on real variables: a few methods take turns, and the one that leads gets the most."""

from collections.abc import Callable
from collections.abc import Generator as Coroutine

import attrs
from numpy.random import Generator

from metaheur import Scores, Search, Task
from metaheur.arrays import Floats
from metaheur_plugins.auto import noise
from metaheur_plugins.auto.budget import PortfolioBudget
from metaheur_plugins.auto.coordinates import sweep
from metaheur_plugins.auto.nearby import around, refine
from metaheur_plugins.auto.quasi_newton import Scale, descend
from metaheur_plugins.cmaes import (
    CMAES,
    adapt,
    allowed_population,
    inner_point,
    usual_population,
    usual_step,
)
from metaheur_plugins.components.cube import Axes, Cube, PointSearch
from metaheur_plugins.components.gaussian import Gaussian
from metaheur_plugins.components.score_key import ScoreKey

# A gradient's probes and the curvature take the square of this many numbers.
MOST_PROBED = 2000
_MOST_ROUNDS, _SURVEYED = 500, 32


@attrs.frozen
class RealVariables:
    """Searches an encoding's real variables. Any others stay as in the best starting point."""

    quiet: bool = False

    def search(self, task: Task, rng: Generator) -> Search:
        cube = Cube(task, Axes.of(task.encoding).real)
        return cube.relay(_RealPortfolio(cube, rng).search(str if self.quiet else task.note))


class _RealPortfolio:
    """Surveys the cube, tries the cheap methods that suit a simple objective, then restarts."""

    def __init__(self, cube: Cube, rng: Generator) -> None:
        self._cube, self._rng, self._size = cube, rng, cube.size
        self._budget = PortfolioBudget(cube.task, lambda: CMAES().restarted(cube, rng))
        self._scale = Scale(0.0, 0.0)

    def search(self, note: Callable[[str], object]) -> PointSearch:
        budget = self._budget
        middle, anchored = yield from self._survey()
        noisy = yield from noise.by_near_repeat(budget, self._cube.task, middle, self._scale.spread)
        probing = self._size <= min(MOST_PROBED, budget.left / 1.5) and self._scale.spread > 0
        probing = probing and not (noisy or self._cube.task.constraints)
        if probing:
            note("auto: a search along each axis, then BFGS and CMA-ES in turns")
            yield from self._probe()
        elif noisy:
            note("auto: the objective is noisy, so CMA-ES runs alone")
        else:
            note("auto: CMA-ES runs alone")
        if anchored:
            search = refine(self._cube, budget.best, self._rng)
            yield from budget.turn("nearby", search, budget.left / 10 + 100 * self._size)
        if noisy:
            yield from self._average_out(budget.best if anchored else middle)

        n, mean = 2.0 * usual_population(self._size), budget.best
        while True:
            yield from self._adapt(mean, min(n, self._affordable()))
            # A last run that is much larger beats two that are a little larger.
            n = self._affordable() if 5 * n > self._affordable() else 3 * n
            mean = inner_point(self._cube, self._rng)
            while probing and self._descents_are_due():
                yield from self._descend_afresh()

    def _survey(self) -> Coroutine[Floats, Scores, tuple[Floats, bool]]:
        """Sample until two scores differ.

        Returns the mean of the better half, and whether the best point is one that sampling would
        not replace: a starting point, or one of few that do not fail.
        """
        budget, task = self._budget, self._cube.task
        n = task.filled(int(min(max(2 * self._size, 8), max(budget.left / 10, 4), _SURVEYED)))
        points = self._cube.start(n, self._rng)
        scores = yield from budget.evaluate("survey", points)
        given = task.starts is not None and scores.best() < len(task.starts)
        while not scores.ranks().any():
            n, given = task.filled(min(2 * n, 200)), False
            points = self._rng.random((n, self._size))
            scores = yield from budget.evaluate("survey", points)
        middle = points[scores.ranks() < n / 2].mean(axis=0)
        self._scale = Scale.of(scores.values)
        if sparse := not self._scale.spread:
            near = yield from budget.evaluate("survey", around(self._cube, budget.best, self._rng))
            self._scale = Scale.of(near.values)
        return middle, given or sparse

    def _average_out(self, mean: Floats) -> PointSearch:
        """CMA-ES with a large population, whose mean averages out noise."""
        n = allowed_population(self._cube, min(self._affordable(), 20 * self._size))
        while True:
            gaussian = Gaussian(mean, self._first_step(), n)
            search = adapt(self._cube, gaussian, ScoreKey(), self._rng)
            yield from self._budget.turn("cmaes", search)
            mean, n = gaussian.mean.clip(0, 1), allowed_population(self._cube, 3 * n)

    def _probe(self) -> PointSearch:
        budget = self._budget
        rounds = int(min(0.7 * budget.left / self._size, _MOST_ROUNDS))
        if rounds >= 8:
            yield from budget.turn("axes", sweep(budget.best, budget.record.value, rounds))
        limit = 0.15 * budget.left + 100 * self._size
        yield from self._descend(budget.best, budget.record.value, limit)

    def _descend(self, point: Floats, value: float, limit: float) -> PointSearch:
        search = descend(point, value, self._scale, self._budget.record.value)
        yield from self._budget.turn("bfgs", search, limit)

    def _descend_afresh(self) -> PointSearch:
        points = self._rng.random((self._cube.task.filled(self._size), self._size))
        scores = yield from self._budget.evaluate("bfgs", points)
        row = scores.best()
        yield from self._descend(points[row], scores.values.item(row), 300 * self._size)

    def _descents_are_due(self) -> bool:
        """BFGS gets as much budget as CMA-ES while its best is as good, or else a twentieth."""
        budget = self._budget
        ours, theirs = budget.bests["bfgs"].value, budget.bests["cmaes"].value
        share = 1 if ours <= theirs + 1e-9 * self._scale.spread + 1e-13 * abs(theirs) else 0.05
        return budget.costs["bfgs"] < share * budget.costs["cmaes"] or budget.left < 60 * self._size

    def _adapt(self, mean: Floats, n: float) -> PointSearch:
        gaussian = Gaussian(mean, self._first_step(), allowed_population(self._cube, n))
        search = adapt(self._cube, gaussian, self._budget.record, self._rng)
        yield from self._budget.turn("cmaes", search)

    def _affordable(self) -> float:
        """The largest population that has time to converge."""
        return self._budget.left / (100 + 15 * self._size)

    def _first_step(self) -> float:
        """Half the usual in many variables, if there are too few evaluations to adapt it."""
        return usual_step(self._size * (1 if self._budget.left > 50 * self._size else 4))
