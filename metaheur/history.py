"""A run's evaluations as one population, within a bound on memory."""

import numpy as np

from metaheur.arrays import Genomes
from metaheur.scores import Population, Scores, best_distinct, widened

MOST_ROWS = 4000
_MOST_BYTES, _FEWEST_ROWS = 2**24, 100


class History:
    """Evaluations, the oldest first. Of too many, `trim` keeps the best and the latest.

    Args:
        nothing: no genomes, in the encoding's shape and dtype.
    """

    def __init__(self, nothing: Genomes, objectives: int) -> None:
        self._parts: list[Population] = [(nothing, Scores(np.empty((0, objectives))))]
        self._rows = 0
        fitting = _MOST_BYTES // (nothing.shape[1] * nothing.itemsize)
        self._most = max(min(fitting, MOST_ROWS), _FEWEST_ROWS)

    def add(self, genomes: Genomes, scores: Scores) -> None:
        self._parts.append((genomes, scores))
        self._rows += len(genomes)

    def population(self) -> Population:
        """All that is kept, read-only."""
        if len(self._parts) > 1:
            width = max(scores.constraints.shape[1] for _, scores in self._parts)
            joined = Scores.concatenate([widened(scores, width) for _, scores in self._parts])
            self._parts = [(np.concatenate([genomes for genomes, _ in self._parts]), joined)]
        genomes, joined = self._parts[0]
        for array in genomes, joined.objectives, joined.constraints:
            array.flags.writeable = False
        return self._parts[0]

    def best(self, n: int) -> Population:
        """At most `n` different genomes that have not failed, best first."""
        genomes, scores = self.population()
        rows = np.array(best_distinct(genomes, scores, n), dtype=np.intp)
        return genomes[rows], scores[rows]

    def trim(self) -> None:
        """If there are too many, keep half as many: the best quarter and the latest."""
        if self._rows > self._most:
            genomes, scores = self.population()
            quarter = self._most // 4
            kept = np.zeros(self._rows, dtype=bool)
            kept[scores.order()[:quarter]] = kept[-quarter:] = True
            self._parts = [(genomes.compress(kept, axis=0), scores[kept])]
            self._rows = len(self._parts[0][0])
