"""Iterated local search."""

import attrs
from numpy.random import Generator

from metaheur import Search, Task
from metaheur.checks import number, validator
from metaheur_plugins.components.neighbours import Neighbours
from metaheur_plugins.components.score_key import ScoreKey
from metaheur_plugins.components.validation import one_objective, population_of


@attrs.frozen(kw_only=True)
class LocalSearch:
    """Climb by the encoding's own small moves; when stuck, leap from the best and climb again.

    Attributes:
        population: the neighbours in a batch. By default more of them as success gets rarer.
        leap: the longest leap, as a share of the range.
    """

    population: int | None = attrs.field(default=None, validator=population_of(1))
    leap: float = attrs.field(default=0.2, validator=validator(number, 0, 1))

    def search(self, task: Task, rng: Generator) -> Search:
        one_objective("LocalSearch", task)
        neighbours = Neighbours(task, self.population, rng)
        genomes = task.start(task.filled(1), rng)
        best, record = None, None
        while True:
            scores = yield genomes
            row = scores.best()
            genome, score, climbed, stuck = genomes[row : row + 1], scores[row : row + 1], 0, 0
            while stuck < 20 + 5 * neighbours.genes + climbed / 2:
                around = neighbours.around(genome)
                scores = yield around
                better = scores.beats(score).tolist()
                neighbours.learn(better)
                stuck += len(around)
                row = scores.best()
                if better[row]:
                    climbed, stuck = climbed + stuck, 0
                # Ties carry it over plateaus.
                if better[row] or ScoreKey.of(scores, row) == ScoreKey.of(score, 0):
                    genome, score = around[row : row + 1], scores[row : row + 1]
            if best is None or record is None or not record.beats(score)[0]:
                best, record = genome, score
            copies = best.repeat(task.filled(1), axis=0)
            genomes = task.encoding.perturb(copies, self.leap * rng.random() ** 2, rng)
