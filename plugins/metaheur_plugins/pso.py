"""Particle swarm optimization (Kennedy and Eberhart, 1995), with a falling inertia."""

import attrs
import numpy as np
from numpy.random import Generator

from metaheur import Search, Task
from metaheur.checks import number, validator
from metaheur_plugins.components.cube import Cube, PointSearch
from metaheur_plugins.components.validation import one_objective, population_of


@attrs.frozen(kw_only=True)
class PSO:
    """A particle swarm: each particle is drawn to its own best place and to the swarm's.

    Attributes:
        population: the number of particles. By default it grows with the budget, from 8 to 100.
        inertia: the share of its velocity that a particle keeps, at the start of the run.
        last_inertia: the same at the end.
        cognitive: the strongest pull towards a particle's own best.
        social: the strongest pull towards the swarm's best.
        speed: the longest step along an axis, as a share of its range.
    """

    population: int | None = attrs.field(default=None, validator=population_of(2))
    inertia: float = attrs.field(default=0.8, validator=validator(number, 0, 1))
    last_inertia: float = attrs.field(default=0.4, validator=validator(number, 0, 1))
    cognitive: float = attrs.field(default=2.0, validator=validator(number, 0, 4))
    social: float = attrs.field(default=1.2, validator=validator(number, 0, 4))
    speed: float = attrs.field(default=0.25, validator=validator(number, 1e-9, 1))

    def search(self, task: Task, rng: Generator) -> Search:
        one_objective("PSO", task)
        cube = Cube(task)
        return cube.relay(self._fly(cube, task, rng))

    def _fly(self, cube: Cube, task: Task, rng: Generator) -> PointSearch:
        points = cube.start(self.population or task.population(), rng)
        bests, scores = points.copy(), (yield points)
        velocities = (rng.random(points.shape) - points) * self.speed
        while True:
            own, shared = rng.random((2, *points.shape))
            own *= (bests - points) * self.cognitive
            shared *= (bests[scores.best()] - points) * self.social
            velocities *= self.inertia + (self.last_inertia - self.inertia) * task.progress
            velocities += own + shared
            moved = (points + velocities.clip(-self.speed, self.speed)).clip(0, 1)
            velocities, points = moved - points, moved  # A wall stops a particle.

            tried = yield points
            taken = ~scores.beats(tried)
            np.copyto(bests, points, where=taken[:, None])
            scores = scores.replaced(taken, tried)
