"""`auto` on a space that the budget covers."""

import numpy as np
from numpy.random import Generator

from metaheur import Relay, Scores, Search, Task
from metaheur.arrays import Genomes, Mask, genome_keys
from metaheur_plugins.exhaustive import count_through
from metaheur_plugins.ga import GA


def each_once(task: Task, genomes: int, rng: Generator) -> Search:
    """Every one of so many genomes, but first a GA's choice, in case the run is stopped early."""
    seen: set[bytes] = set()
    proposed = 0
    with Relay(GA().search(task, rng)) as relay:
        for batch in relay:
            if proposed >= genomes / 4 or not (new := _unseen(batch, seen)).any():
                break
            scores = yield batch[new]
            proposed += len(batch)
            # A repeat is reported as failed, which the GA then drops.
            blank = Scores(scores.objectives[:1] + np.nan, scores.constraints[:1] + np.nan)
            places = np.where(new, new.cumsum() - 1, len(scores))
            relay.tell(Scores.concatenate((scores, blank))[places])
    for batch in count_through(task, task.population(), seen):
        if len(batch):
            yield batch


def _unseen(batch: Genomes, seen: set[bytes]) -> Mask:
    """Mark the rows that are not in `seen`, and add them."""
    new = np.zeros(len(batch), dtype=bool)
    for place, key in enumerate(genome_keys(batch)):
        new[place] = key not in seen
        seen.add(key)
    return new
