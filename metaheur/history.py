"""A run's evaluations as one population, within a bound on memory."""

import numpy as np

from metaheur.arrays import Genomes, genome_keys
from metaheur.scores import Population, Scores, widened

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
            genomes, scores = zip(*self._parts, strict=True)
            width = max(each.constraints.shape[1] for each in scores)
            joined = Scores.concatenate([widened(each, width) for each in scores])
            self._parts = [(np.concatenate(genomes), joined)]
        genomes, joined = self._parts[0]
        for array in genomes, joined.objectives, joined.constraints:
            array.flags.writeable = False
        return self._parts[0]

    def best(self, n: int) -> Population:
        """At most `n` different genomes that have not failed, best first."""
        genomes, scores = self.population()
        order = scores.order()
        order = order[~scores.failed[order]]
        distinct: dict[bytes, int] = {}
        for key, row in zip(genome_keys(genomes[order]), order.tolist(), strict=True):
            distinct.setdefault(key, row)
        rows = np.array(list(distinct.values())[:n], dtype=np.intp)
        return genomes[rows], scores[rows]

    def trim(self) -> None:
        """If there are too many, keep half as many: the best quarter and the latest."""
        if self._rows > self._most:
            genomes, scores = self.population()
            quarter = self._most // 4
            kept = np.union1d(scores.order()[:quarter], np.arange(self._rows)[-quarter:])
            self._parts, self._rows = [(genomes[kept], scores[kept])], len(kept)
