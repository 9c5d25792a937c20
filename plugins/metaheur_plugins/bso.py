"""Brain storm optimization (Shi, 2011). Equation numbers are those of the BGFS paper."""

from typing import NamedTuple

import attrs
import numpy as np
from numpy.random import Generator

from metaheur import Encoding, Search, Task
from metaheur.arrays import Floats, Genomes, Integers, draw_below
from metaheur.checks import integer, validator
from metaheur_plugins.components.storm import PROBABILITY, Storm, StormOptions


class Origins(NamedTuple):
    """Where each new idea starts: at row `first`, or for the `mixed`, part way to row `second`.

    The row after the last is `stranger`, the random idea that may stand in for a centre.
    """

    first: Integers
    mixed: Integers
    second: Integers
    weights: Floats
    stranger: Genomes | None

    def among(self, rows: Genomes, encoding: Encoding, rng: Generator) -> Genomes:
        """The starting points themselves."""
        if self.stranger is not None:
            rows = np.concatenate((rows, self.stranger))
        points = rows.take(self.first, axis=0)
        pairs = points.take(self.mixed, axis=0), rows.take(self.second, axis=0)
        points[self.mixed] = encoding.blend(*pairs, self.weights, rng)
        return points


@attrs.frozen(kw_only=True)
class BSO(StormOptions):
    """Brain storm optimization: a new idea is a step from one group, or from a mix of two.

    Attributes:
        population: the number of ideas. By default it grows with the budget, from 8 to 100.
        step: the largest step, as a share of each variable's range.
        K: the generations over which the step falls (eq. 11). By default a 24th of the run.
        groups: how many groups k-means makes.
        replace_centre: the chance, in each generation, that a random idea stands in for a centre.
        one_group: the chance that an idea starts from one group rather than two.
        one_centre: the chance that it then starts from the centre rather than a member.
        two_centres: the chance that a mix of two groups is of their centres.
    """

    groups: int = attrs.field(default=5, validator=validator(integer, 1))
    replace_centre: float = attrs.field(default=0.2, validator=PROBABILITY)
    one_group: float = attrs.field(default=0.8, validator=PROBABILITY)
    one_centre: float = attrs.field(default=0.4, validator=PROBABILITY)
    two_centres: float = attrs.field(default=0.5, validator=PROBABILITY)

    def search(self, task: Task, rng: Generator) -> Search:
        encoding = task.encoding
        ideas = task.start(self.population or task.population(), rng)
        storm = Storm(ideas, (yield ideas), encoding, self.groups)
        while True:
            starts = self.origins(storm, rng).among(storm.ideas, encoding, rng)
            new = encoding.perturb(starts, self.steps(storm, task, rng), rng)  # eq. 7
            storm.keep_better(new, (yield new))

    def origins(self, storm: Storm, rng: Generator) -> Origins:
        """Choose where each idea of the next generation starts."""
        n, count = len(storm.ideas), len(storm.centres)
        centres, stranger = storm.centres, None
        if rng.random() < self.replace_centre:
            centres, stranger = centres.copy(), storm.encoding.sample(1, rng)
            centres[int(rng.random() * count)] = n

        (mixed,) = (rng.random(n) >= self.one_group).nonzero()
        groups = storm.draw_groups(n, rng)
        others = (groups[mixed] + 1 + draw_below(count - 1, len(mixed), rng)) % count
        draws = rng.random(n)
        central = draws < self.one_centre
        central[mixed] = draws[mixed] < self.two_centres

        groups, central = (
            np.concatenate((groups, others)),
            np.concatenate((central, central[mixed])),
        )
        rows = np.where(central, centres[groups], storm.draw_members(groups, rng))
        return Origins(rows[:n], mixed, rows[n:], rng.random(len(mixed)), stranger)
