"""Differential evolution with success-history adaptation (Tanabe and Fukunaga's L-SHADE, 2014)."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from metaheur import Scores, Search, Task
from metaheur.arrays import Floats, Genomes, Integers, draw_below
from metaheur.checks import flag, number, validator
from metaheur_plugins.components.cube import Cube, PointSearch
from metaheur_plugins.components.steady_state import Population, leaders, without_repeats
from metaheur_plugins.components.validation import one_objective, population_of

Attraction: TypeAlias = Callable[[Floats, Floats], Integers]
"""From the points, best first, and a uniform draw for each: the row that each steps towards."""

_FEWEST, _SLOTS, _GENERATIONS = 8, 5, 16
_ONE = np.ones(()).view(np.uint64)  # Read so, the bits of a negative float are above 1's too.


@attrs.frozen(kw_only=True)
class _Sizes:
    """The population's size at the start and at the end."""

    population: int | None = attrs.field(default=None, validator=population_of(4))
    shrink: bool | None = attrs.field(default=None, validator=validator(flag, optional=True))

    def _size(self, cube: Cube, progress: float) -> int:
        left = (cube.task.budget or 2000 * cube.size) * (1 - progress)
        usual = min(0.6 * math.sqrt(left) * max(cube.size / 10, 1) ** 0.25, 20 * cube.size, 1000)
        return self.population or cube.task.filled(max(round(usual), _FEWEST))

    def _last_size(self, first: int) -> int:
        shrinking = self.population is None if self.shrink is None else self.shrink
        return min(max(_FEWEST, first // 3), first) if shrinking else first


@attrs.frozen(kw_only=True)
class Differential(_Sizes, ABC):
    """Differential evolution, with the choice of attractors left to a subclass."""

    def search(self, task: Task, rng: Generator) -> Search:
        one_objective(type(self).__name__, task)
        cube = Cube(task)
        return cube.relay(self._restarted(cube, rng))

    @abstractmethod
    def attraction(self) -> Attraction:
        """The rule for one population."""

    def _restarted(self, cube: Cube, rng: Generator) -> PointSearch:
        points = cube.start(self._size(cube, cube.task.progress), rng)
        while True:
            yield from self._evolve(cube, points, (yield points), rng)
            points = rng.random((self._size(cube, cube.task.progress), cube.size))

    def _evolve(self, cube: Cube, pool: Floats, scores: Scores, rng: Generator) -> PointSearch:
        """Evolve one population until it has gathered in one point.

        The `pool` holds the members, best first, and then as many that were lately replaced. Room
        for their trials follows, so that one gather makes the next pool.
        """
        task, first, begun = cube.task, len(pool), cube.task.progress
        last = self._last_size(first)
        history, attractors, relaxed = _History(), self.attraction(), _relaxation(scores)
        order = scores.order()
        pool, scores = pool[np.tile(order, 2)], scores[order]
        while True:
            spent = max(task.progress - begun, 0) / max(1 - begun, 1e-12)
            n = min(task.filled(round(first - spent * (first - last))), len(scores))
            pool = np.concatenate((pool[:n], pool[len(scores) :][:n], pool[:n]))
            spare, scores = np.empty_like(pool), scores[:n]
            if (np.ptp(pool[:n], axis=0) <= 1e-13 + cube.grain / 99).all():
                return
            members, past, newcomers = np.arange(3 * n).reshape(3, n)
            for slots, noise, choices, heads, tails, chances in _draws(n, cube.size, rng):
                points, trials, drawn = pool[:n], pool[2 * n :], history.around(slots, noise)
                lengths, rates = drawn[0], drawn[1]
                targets = pool.take(attractors(points, choices), axis=0)  # current-to-pbest/1
                np.add(targets, pool.take(heads, axis=0), out=trials)
                trials -= pool.take(tails, axis=0)
                trials -= points
                trials *= lengths[:, None]
                trials *= chances <= (rates * 255.0).astype(np.uint8)[:, None]
                trials += points
                _bounce(trials, points)

                tried = yield trials
                new, old = relaxed(tried, spent), relaxed(scores, spent)
                (better,), stayed = new.beats(old).nonzero(), old.beats(new)
                history.learn(lengths.take(better), rates.take(better))
                scores = tried.replaced(stayed, scores)
                order = relaxed(scores, spent).order()
                winners = np.where(stayed, members, newcomers).take(order)
                kept = np.concatenate((winners, better, past[: n - len(better)]))
                pool.take(kept, axis=0, out=spare[: 2 * n], mode="clip")  # "raise" would buffer.
                pool, spare, scores = spare, pool, scores[order]


@attrs.frozen(kw_only=True)
class SteadyDE(_Sizes):
    """Steady-state differential evolution, whose population is the best results so far.

    It keeps no history of successes, so each step's length and crossover rate are random.

    Attributes:
        population: its size at the start. By default it grows with the budget and the variables.
        shrink: drop the worst two thirds over the run. By default, unless `population` is set.
        elite: the share of the population from which a step's attractor is drawn.
    """

    elite: float = attrs.field(default=0.2, validator=validator(number, 0, 1))

    def suggest(
        self, task: Task, done: Population, pending: Genomes, n: int, rng: Generator
    ) -> Genomes:
        one_objective(type(self).__name__, task)
        cube = Cube(task)
        first = self._size(cube, 0)
        size = round(first - task.progress * (first - self._last_size(first)))
        # The runners-up stand in for the archive of replaced members.
        pool = cube.points(leaders(done, 2 * size)[0])
        trials: Floats
        if len(done[0]) < size or len(pool) < 4:
            trials = rng.random((n, cube.size))
        else:
            trials = self._trials(pool, min(size, len(pool)), n, rng)
        return without_repeats(cube.genomes(trials), (done[0], pending), n, task.encoding, rng)

    def _trials(self, pool: Floats, size: int, n: int, rng: Generator) -> Floats:
        """current-to-pbest/1/bin, for `n` random members among the first `size` of the pool."""
        points, heads = pool[draw_below(size, (2, n), rng)]
        attractors = pool[draw_below(max(round(self.elite * size), 2), n, rng)]
        tails = pool[draw_below(len(pool), n, rng)]
        crossed = rng.random(points.shape) < rng.choice([0.1, 0.9, 1.0], (n, 1))
        crossed[np.arange(n), draw_below(points.shape[1], n, rng)] = True
        lengths = rng.uniform(0.4, 1.0, (n, 1))
        trials = np.asarray(points + crossed * lengths * (attractors - points + heads - tails))
        _bounce(trials, points)
        return trials


@attrs.frozen(kw_only=True)
class DE(Differential):
    """Differential evolution that learns its step length and crossover rate from its successes.

    Workers that would wait for a generation to end get trials as in `steady-de`.

    Attributes:
        population: its size at the start. By default it grows with the budget and the variables.
        shrink: drop the worst two thirds over the run. By default, unless `population` is set.
        elite: the share of the population from which a step's attractor is drawn.
    """

    elite: float = attrs.field(default=0.2, validator=validator(number, 0, 1))

    def attraction(self) -> Attraction:
        return lambda points, draws: (draws * max(self.elite * len(draws), 2)).astype(np.intp)

    def suggest(
        self, task: Task, done: Population, pending: Genomes, n: int, rng: Generator
    ) -> Genomes:
        steady = SteadyDE(population=self.population, shrink=self.shrink, elite=self.elite)
        return steady.suggest(task, done, pending, n, rng)


class _History:
    """The mean step lengths (F) and crossover rates (CR) that succeeded in recent generations."""

    def __init__(self) -> None:
        # The last pair is never overwritten, so that long, full steps are always tried.
        self._means = np.repeat([[0.5, 0.9], [0.8, 0.9]], [_SLOTS - 1, 1], axis=1)
        self._next = 0

    def around(self, slots: Integers, noise: Floats) -> Floats:
        """Lengths and rates from 0 to 1, near the means in these slots. They replace `noise`."""
        noise += self._means.take(slots, axis=1)
        return np.minimum(np.abs(noise, out=noise), 1.0, out=noise)

    def learn(self, lengths: Floats, rates: Floats) -> None:
        """Successes count alike, whatever they gain, so the objective's scale does not matter."""
        if len(lengths):
            self._means[0, self._next] = lengths.dot(lengths) / (sum(lengths.tolist()) or 1)
            self._means[1, self._next] = sum(rates.tolist()) / len(rates)
            self._next = (self._next + 1) % (_SLOTS - 1)


def _draws(n: int, size: int, rng: Generator) -> Iterator[tuple[NDArray[Any], ...]]:
    """The random numbers of a few generations, which cost less when drawn together."""
    shape = max(min(_GENERATIONS, 1_000_000 // (n * size)), 1), n
    slots, spread, choices, heads, tails, forced = rng.random((6, *shape))
    noise = 0.1 * np.stack((np.tan(np.pi * spread), rng.standard_normal(shape)), axis=1)
    # A byte decides whether each axis is crossed, and a 0 forces one in each row.
    words = rng.integers(2**32, size=(slots.size * size + 3) // 4, dtype=np.uint32)
    chances = words.view(np.uint8)[: slots.size * size]
    chances[np.arange(0, chances.size, size) + (forced.ravel() * size).astype(np.intp)] = 0
    # A difference runs from any member, past or present, to one that is more likely good.
    slots, heads, tails = np.array(
        [slots * _SLOTS, heads * np.sqrt(heads) * n, tails * 2 * n], np.intp
    )
    return zip(slots, noise, choices, heads, tails, chances.reshape(*shape, size), strict=True)


def _bounce(trials: Floats, points: Floats) -> None:
    """Where a step crosses a bound, go half of the way to it instead."""
    (beyond,) = (trials.ravel().view(np.uint64) > _ONE).nonzero()
    if len(beyond):
        trials.put(beyond, (points.take(beyond) + (trials.take(beyond) > 0.0)) * 0.5)


def _relaxation(first: Scores) -> Callable[[Scores, float], Scores]:
    """Takahama and Sakai's epsilon rule: early in a run, a small violation counts as none."""
    violations = np.sort(first.violation[np.isfinite(first.violation)])
    allowed = violations[len(violations) // 5] if len(violations) else 0.0
    if not allowed:
        return lambda scores, spent: scores

    def relaxed(scores: Scores, spent: float) -> Scores:
        slack = allowed * max(1 - spent / 0.6, 0) ** 8
        return Scores(scores.objectives, scores.violation[:, None] - slack)

    return relaxed
