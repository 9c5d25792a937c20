"""Scores that need no second evaluation."""

from itertools import islice

import numpy as np

from metaheur.arrays import Genomes
from metaheur.repeats import genome_keys
from metaheur.scores import Scores

MAX_BYTES = 64 * 2**20
_ENTRY_BYTES = 250


class Cache:
    """Remembers the scores of recent genomes, within `MAX_BYTES`, one batch at a time."""

    def __init__(self, objectives: int) -> None:
        self._objectives = objectives
        self._known: dict[bytes, list[float]] = {}
        self._batch: list[bytes] = []
        self._missing: dict[bytes, int] = {}

    def missing(self, genomes: Genomes) -> Genomes:
        """Begin a batch, and return the distinct rows of it that have no score yet."""
        self._batch = genome_keys(genomes)
        self._missing = {key: row for row, key in enumerate(self._batch) if key not in self._known}
        return genomes.take(list(self._missing.values()), axis=0)

    def complete(self, scores: Scores) -> Scores:
        """Take the scores of the missing rows, and return those of the whole batch."""
        if not self._batch:
            return scores
        rows = np.concatenate((scores.objectives, scores.constraints), axis=1).tolist()
        self._known.update(zip(self._missing, rows, strict=True))
        table = np.array([self._known[key] for key in self._batch])
        capacity = MAX_BYTES // (len(self._batch[0]) + 32 * table.shape[1] + _ENTRY_BYTES)
        if len(self._known) > capacity:
            self._known = dict(islice(self._known.items(), len(self._known) - capacity // 2, None))
        return Scores(table[:, : self._objectives], table[:, self._objectives :])
