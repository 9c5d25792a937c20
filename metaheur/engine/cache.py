"""Scores that need no second evaluation."""

from itertools import islice

import numpy as np

from metaheur.arrays import Genomes, genome_keys
from metaheur.scores import Scores

MAX_BYTES = 64 * 2**20
_ENTRY_BYTES = 250


class Cache:
    """Remembers the scores of recent genomes, within `MAX_BYTES`, one batch at a time.

    One that does not learn keeps only what was preloaded.
    """

    def __init__(self, objectives: int, learns: bool = True) -> None:
        self._objectives, self._learns = objectives, learns
        self._known: dict[bytes, list[float]] = {}
        self._batch: list[bytes] = []
        self._missing: dict[bytes, int] = {}

    def __len__(self) -> int:
        return len(self._known)

    def preload(self, genomes: Genomes, scores: Scores) -> None:
        """Remember scores that come from elsewhere."""
        self._known.update(zip(genome_keys(genomes), _rows(scores), strict=True))

    def missing(self, genomes: Genomes) -> Genomes:
        """Begin a batch, and return the distinct rows of it that have no score yet."""
        self._batch = genome_keys(genomes)
        self._missing = {key: row for row, key in enumerate(self._batch) if key not in self._known}
        return genomes.take(list(self._missing.values()), axis=0)

    def complete(self, scores: Scores) -> Scores:
        """Take the scores of the missing rows, and return those of the whole batch."""
        if not self._batch:
            return scores
        self._known.update(zip(self._missing, _rows(scores), strict=True))
        table = np.array([self._known[key] for key in self._batch])
        capacity = MAX_BYTES // (len(self._batch[0]) + 32 * table.shape[1] + _ENTRY_BYTES)
        if not self._learns:
            for key in self._missing:
                del self._known[key]
        elif len(self._known) > capacity:
            self._known = dict(islice(self._known.items(), len(self._known) - capacity // 2, None))
        return Scores(table[:, : self._objectives], table[:, self._objectives :])


def _rows(scores: Scores) -> list[list[float]]:
    rows: list[list[float]] = np.hstack((scores.objectives, scores.constraints)).tolist()
    return rows
