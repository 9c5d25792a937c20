"""Active CMA-ES, restarted with a growing population (Auger and Hansen's IPOP, 2005)."""

import math
from collections import deque
from collections.abc import Generator as Coroutine

import attrs
import numpy as np
from numpy.random import Generator

from metaheur import Scores, Search, Task
from metaheur.arrays import Floats, Integers
from metaheur.checks import number, validator
from metaheur_plugins.components.cube import Cube, PointSearch
from metaheur_plugins.components.gaussian import Gaussian
from metaheur_plugins.components.score_key import ScoreKey
from metaheur_plugins.components.validation import one_objective, population_of

_MOST_CELLS = 2_000_000


@attrs.frozen(kw_only=True)
class CMAES:
    """Covariance matrix adaptation: a normal distribution that learns the objective's shape.

    Beyond 200 variables it learns each one's scale, but not their correlations.

    Attributes:
        population: its size in the first run. By default, 4 + 3 ln(variables).
        step: the first standard deviation, as a share of each variable's range. By default 0.2,
            and less beyond 50 variables, where it would take long to shrink.
        growth: how many times larger the population is after each restart.
    """

    population: int | None = attrs.field(default=None, validator=population_of(4))
    step: float | None = attrs.field(
        default=None, validator=validator(number, 1e-12, 1, optional=True)
    )
    growth: float = attrs.field(default=3.0, validator=validator(number, 1, 100))

    def search(self, task: Task, rng: Generator) -> Search:
        one_objective("CMAES", task)
        cube = Cube(task)
        return cube.relay(self.restarted(cube, rng))

    def restarted(self, cube: Cube, rng: Generator) -> PointSearch:
        """One run after another. The first begins at the best starting point, if there is one."""
        task, record, step = cube.task, ScoreKey(), self.step or usual_step(cube.size)
        n = self.population or task.filled(usual_population(cube.size))
        mean = inner_point(cube, rng) if task.starts is None else cube.points(task.starts)[0]
        while True:
            best = yield from adapt(cube, Gaussian(mean, step, n), record, rng)
            record, mean = min(record, best), inner_point(cube, rng)
            n = max(n, allowed_population(cube, n * self.growth))


def usual_population(size: int) -> int:
    """Hansen's default for so many variables."""
    return max(4 + int(3 * math.log(size)), 6)


def usual_step(size: int) -> float:
    """The first standard deviation for so many variables."""
    return min(0.2, math.sqrt(2 / size))


def allowed_population(cube: Cube, wanted: float) -> int:
    """A size in whole batches, of at least the usual, whose arrays stay small."""
    most = _MOST_CELLS // cube.size
    return cube.task.filled(max(round(min(wanted, most)), usual_population(cube.size)))


def inner_point(cube: Cube, rng: Generator) -> Floats:
    """A random mean that keeps most of a first population inside the cube."""
    return rng.uniform(0.2, 0.8, cube.size)


def adapt(
    cube: Cube, gaussian: Gaussian, record: ScoreKey, rng: Generator
) -> Coroutine[Floats, Scores, ScoreKey]:
    """Adapt until it has converged, has stalled, or has settled too high to beat the `record`.

    Returns the score of its best point.
    """
    best, window = ScoreKey(), 8 + 20 * cube.size // gaussian.n
    bests: deque[ScoreKey] = deque(maxlen=8 * window)
    # A discrete axis keeps enough spread to try its next value now and then.
    least = cube.grain * min(0.3, gaussian.mass / cube.size) if cube.grain.any() else None
    while True:
        normal, points = gaussian.draw(rng)
        inside = points.clip(0, 1)
        scores = yield inside
        order = _order(scores, (points - inside) / gaussian.deviations)
        gaussian.learn(normal.take(order, axis=0))
        if least is not None:
            np.maximum(gaussian.scales, least / gaussian.sigma, out=gaussian.scales)

        bests.append(ScoreKey.of(scores, scores.best()))
        best = min(best, bests[-1])
        if gaussian.generation % 4:
            continue
        if gaussian.spent:
            return best
        if len(bests) >= window:
            recent = [*list(bests)[-window:], ScoreKey.of(scores, order[len(order) // 2])]
            if _settled(min(recent), max(recent), record) or _stalled(bests):
                return best


def _order(scores: Scores, beyond: Floats) -> Integers:
    """The rows, best first. One that was drawn beyond the bounds loses places for its distance."""
    distances = np.vecdot(beyond, beyond)
    if not np.count_nonzero(distances):
        return scores.order()
    lost = distances * (0.3 * len(scores) / (1 + distances.sum() / len(scores)))
    return np.asarray((scores.ranks() + lost).argsort(kind="stable"))


def _settled(low: ScoreKey, high: ScoreKey, record: ScoreKey) -> bool:
    """Whether the spread is lost in rounding, or is small beside the way to the record."""
    part = int(high.violation == 0)
    behind = low[part] - record[part] if record < low else 0
    return low == high or high[part] - low[part] <= max(1e-14 * abs(low[part]), 0.1 * behind)


def _stalled(bests: "deque[ScoreKey]") -> bool:
    """Whether the latest generations' median best is no better than the oldest's."""
    if len(bests) != bests.maxlen:
        return False
    listed, third = list(bests), len(bests) // 3
    return sorted(listed[-third:])[third // 2] >= sorted(listed[:third])[third // 2]
