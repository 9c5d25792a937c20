"""Searching close to a good point, at a distance that is found by trying."""

import attrs
import numpy as np
from numpy.random import Generator

from metaheur import Search, Task
from metaheur.arrays import Floats
from metaheur_plugins.cmaes import adapt, allowed_population
from metaheur_plugins.components.cube import Cube, PointSearch
from metaheur_plugins.components.gaussian import Gaussian
from metaheur_plugins.components.score_key import ScoreKey

_RADII = 8


@attrs.frozen
class Nearby:
    """One run of CMA-ES from the best starting point, with a first step that suits it."""

    def search(self, task: Task, rng: Generator) -> Search:
        cube = Cube(task)
        return cube.relay(refine(cube, cube.start(1, rng)[0], rng))


def refine(cube: Cube, point: Floats, rng: Generator) -> PointSearch:
    """`Nearby`, from a point of the cube."""
    scores = yield around(cube, point, rng)
    # A population's mean can go further than the best single step does.
    step = min(4 * _radii(cube).item(scores.best() % _RADII), 0.2)
    yield from adapt(cube, Gaussian(point, step, allowed_population(cube, 0)), ScoreKey(), rng)


def around(cube: Cube, point: Floats, rng: Generator) -> Floats:
    """Steps from the point at lengths from long to short, and then the opposite steps."""
    steps = _radii(cube)[:, None] * rng.standard_normal((_RADII, cube.size))
    return np.concatenate((point + steps, point - steps)).clip(0, 1)


def _radii(cube: Cube) -> Floats:
    return np.geomspace(0.1, max(cube.grain.min() / 2, 1e-6), _RADII)
