"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983), with a self-setting temperature."""

import math

import attrs
import numpy as np
from numpy.random import Generator

from metaheur import Scores, Search, Task
from metaheur.checks import number, validator
from metaheur_plugins.components.neighbours import Neighbours
from metaheur_plugins.components.validation import one_objective, population_of

_REMEMBERED = 512
_FACTORS = np.geomspace(0.03, 100, 24)


@attrs.frozen(kw_only=True)
class Annealing:
    """A walk by the encoding's own small moves, which takes worse ones less and less often.

    The temperature follows the share of worse moves that should be taken, so it suits any scale.

    Attributes:
        population: the neighbours in a batch, of which at most one is taken. By default more of
            them as moves get rarer.
        acceptance: the share of worse moves that are taken at the start. By default it grows
            with the budget for each gene.
        cooling: how many times smaller that share is at the end.
    """

    population: int | None = attrs.field(default=None, validator=population_of(1))
    acceptance: float | None = attrs.field(
        default=None, validator=validator(number, 1e-9, 0.99, optional=True)
    )
    cooling: float = attrs.field(default=100.0, validator=validator(number, 1, 1e12))

    def search(self, task: Task, rng: Generator) -> Search:
        one_objective("Annealing", task)
        neighbours, thermostat = Neighbours(task, self.population, rng), _Thermostat()
        sweeps = (task.budget or math.inf) / neighbours.genes
        first = self.acceptance or min(sweeps / 1500, 0.15)
        genomes = task.start(task.filled(1), rng)
        scores = yield genomes
        row = scores.best()
        genome, score = genomes[row : row + 1], scores[row : row + 1]
        while True:
            around = neighbours.around(genome)
            scores = yield around
            rises = _rises(scores, score)
            temperature = thermostat.set(rises, first / self.cooling**task.progress)
            # Metropolis's rule. Of the moves that pass it, the one that passes best is taken.
            draws = rng.standard_exponential(len(rises)).tolist()
            margins = [rise - temperature * draw for rise, draw in zip(rises, draws, strict=True)]
            neighbours.learn([m < 0 and r != 0 for m, r in zip(margins, rises, strict=True)])
            row = margins.index(min(margins))
            if margins[row] <= 0:
                genome, score = around[row : row + 1], scores[row : row + 1]


class _Thermostat:
    """Finds the temperature at which a given share of the recent worse moves would be taken."""

    def __init__(self) -> None:
        self._rises: list[float] = []
        self._fresh, self._temperature = 0, 0.0

    def set(self, rises: list[float], share: float) -> float:
        worse = [rise for rise in rises if 0 < rise < 1e300]
        del self._rises[:-_REMEMBERED]
        self._rises += worse[::-1]
        self._fresh += len(worse)
        if self._fresh > len(self._rises) / 8:
            known, self._fresh = np.sort(self._rises), 0
            # Far below the rise at this share, too few moves are taken; far above it, too many.
            candidates = known[int(share * len(known))] * _FACTORS
            with np.errstate(all="ignore"):
                taken = np.exp(-known / candidates[:, None]).mean(axis=1)
            self._temperature = float(np.interp(share, taken, candidates))
        return self._temperature


def _rises(scores: Scores, here: Scores) -> list[float]:
    """How much worse each row is: by violation while that remains, and then by value.

    Batches are mostly of a few rows, on which lists are quicker than arrays.
    """
    value = here.objectives.item()
    rises = [each - value for each in scores.values.tolist()]
    if scores.constrained:
        violation = here.violation.item()
        for row, each in enumerate(scores.violation.tolist()):
            if each - violation != 0:
                rises[row] = each - violation if violation else math.inf
    if math.isfinite(sum(rises)):
        return rises
    by_rule = np.where(here.beats(scores), np.inf, np.where(scores.beats(here), -np.inf, 0))
    return list(np.where(np.isfinite(rises), rises, by_rule).tolist())
