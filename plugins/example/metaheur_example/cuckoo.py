"""Cuckoo search, written with the encoding's own moves so that it runs on every encoding."""

import attrs
import numpy as np
from numpy.random import Generator

import metaheur as mh
from metaheur.checks import integer, number, validator


@attrs.frozen(kw_only=True)
class Cuckoo:
    """Cuckoo search: heavy-tailed flights from each nest, and the worst nests are rebuilt.

    Attributes:
        population: the number of nests.
        abandon: the share of the nests that is rebuilt in each generation.
    """

    population: int = attrs.field(default=15, validator=validator(integer, 2))
    abandon: float = attrs.field(default=0.25, validator=validator(number, 0, 1))

    def search(self, task: mh.Task, rng: Generator) -> mh.Search:
        encoding, size = task.encoding, self.population
        rebuilt = round(self.abandon * size)
        nests = task.start(size, rng)
        scores = yield nests
        while True:
            flights = 0.05 * (1 - task.progress) * rng.pareto(1.5, size)
            eggs = encoding.perturb(nests, np.minimum(flights, 1), rng)
            order = scores.order()
            worst, best = order[size - rebuilt :], order[:rebuilt]
            eggs[worst] = encoding.recombine(eggs[worst], nests[best], rng)
            egg_scores = yield eggs
            nests, scores = mh.survivors((nests, scores), (eggs, egg_scores), size)
