"""`auto` on a space that the budget covers."""

from contextlib import closing

import numpy as np
from numpy.random import Generator

from metaheur import Scores, Search, Task, advance
from metaheur.arrays import Genomes, Mask
from metaheur_plugins.exhaustive import Exhaustive
from metaheur_plugins.ga import GA


def each_once(task: Task, genomes: int, rng: Generator) -> Search:
    """Every one of so many genomes, but first a GA's choice, in case the run is stopped early."""
    seen: set[bytes] = set()
    with closing(GA().search(task, rng)) as search:
        batch, proposed = next(search, None), 0
        while batch is not None and proposed < genomes / 4:
            new = _unseen(batch, seen)
            if not new.any():
                break
            scores = yield batch[new]
            proposed += len(batch)
            # A repeat is reported as failed, which the GA then drops.
            blank = Scores(scores.objectives[:1] + np.nan, scores.constraints[:1] + np.nan)
            places = np.where(new, new.cumsum() - 1, len(scores))
            batch = advance(search, Scores.concatenate((scores, blank))[places])
    # Exhaustive search never reads its scores, so it needs none.
    for batch in Exhaustive().search(task, rng):
        if (new := _unseen(batch, seen)).any():
            yield batch[new]


def _unseen(batch: Genomes, seen: set[bytes]) -> Mask:
    """Mark the rows that are not in `seen`, and add them."""
    new = np.zeros(len(batch), dtype=bool)
    for place, key in enumerate(map(np.ndarray.tobytes, batch)):
        new[place] = key not in seen
        seen.add(key)
    return new
