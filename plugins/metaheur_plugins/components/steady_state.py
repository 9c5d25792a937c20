"""For `suggest`: a population chosen from the results so far, and children that repeat none."""

from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from metaheur import Encoding, Scores, pareto
from metaheur.arrays import Genomes, Integers, combinations, genome_keys

Population: TypeAlias = tuple[Genomes, Scores]

_MUTATIONS, _SAMPLES = 3, 32


def leaders(done: Population, n: int) -> Population:
    """The best `n` different genomes that have not failed, best first."""
    genomes, scores = done
    (rows,) = (~scores.failed).nonzero()
    if scores.objectives.shape[1] > 1 and len(rows) > 4 * n:
        # Thousands of rows take long to sort, so keep only the first front and the latest.
        violation = scores.violation[rows]
        least = rows[violation == violation.min()]
        rows = np.union1d(least[pareto.nondominated(scores.objectives[least])], rows[-2 * n :])
    rows = rows[::-1]  # The latest wins a tie, so plateaus are crossed.
    rows = rows[scores[rows].order()[: 2 * n]]
    rows = rows[new_rows(genomes[rows], set())[:n]]
    return genomes[rows], scores[rows]


def without_repeats(
    children: Genomes, taken: tuple[Genomes, ...], n: int, encoding: Encoding, rng: Generator
) -> Genomes:
    """The first `n` different children that are not `taken`.

    Mutants and then random genomes make up any shortfall. Repeats remain only if new genomes are
    too rare to find, and there are fewer than `n` only if the encoding has no more.
    """
    known = {key for genomes in taken for key in genome_keys(genomes)}
    new = children[new_rows(children, known)]
    for attempt in range(_MUTATIONS + 1):
        if len(new) >= n:
            return new[:n]
        if attempt < _MUTATIONS:
            children = encoding.mutate(children, rng)
        else:
            children = encoding.sample(_SAMPLES * n, rng)
        new = np.concatenate((new, children[new_rows(children, known)]))
    if len(known) < combinations(encoding.levels):
        new = np.concatenate((new, children))
    return new[:n]


def new_rows(genomes: Genomes, known: set[bytes]) -> Integers:
    """The first row of each genome whose key is not in `known`. The keys are added to it."""
    rows = []
    for row, key in enumerate(genome_keys(genomes)):
        if key not in known:
            known.add(key)
            rows.append(row)
    return np.array(rows, dtype=np.intp)
