"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002), and two other ways to thin its last front."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import partial

import attrs
import moocore
import numpy as np
from numpy.random import Generator

from metaheur import Encoding, Integer, Real, Scores, Search, Task, operators, pareto
from metaheur.arrays import Floats, Genomes, Integers
from metaheur.checks import choice, number, validator
from metaheur_plugins.components.validation import population_of

_MOST_VOLUMES = 4
_SBX = partial(operators.simulated_binary_crossover, eta=30, half=True)


def _by_crowding(objectives: Floats, n: int) -> Integers:
    return (-pareto.crowding(objectives)).argsort(kind="stable")[:n]


def _by_hypervolume(objectives: Floats, n: int) -> Integers:
    """Drop the rows that add least, a few at a time, since two near twins each add nothing."""
    scaled, kept = _scaled(objectives), np.arange(len(objectives))
    while True:
        gains = moocore.hv_contributions(scaled[kept], ref=np.full(scaled.shape[1], 1.2))
        kept = kept.take((-gains).argsort(kind="stable"))
        if len(kept) <= n:
            return np.asarray(kept)
        kept = kept[: len(kept) - (len(kept) - n + 2) // 3]


def _by_shifted_distance(objectives: Floats, n: int) -> Integers:
    """Take in turn the row least nearly dominated by those taken (Li, Yang and Liu, 2014)."""
    scaled = _scaled(objectives)
    kept, room = [int(scaled.sum(axis=1).argmin())], np.full(len(scaled), np.inf)
    while len(kept) < min(n, len(scaled)):
        leads = np.maximum(scaled[kept[-1]] - scaled, 0)
        np.minimum(room, np.vecdot(leads, leads), out=room)
        room[kept[-1]] = -1
        kept.append(int(room.argmax()))
    return np.array(kept)


def _scaled(objectives: Floats) -> Floats:
    shifted = objectives - objectives.min(axis=0)
    spans = shifted.max(axis=0)
    return np.asarray(shifted / np.where(spans > 0, spans, 1))


_THINNING: dict[str, Callable[[Floats, int], Integers]] = {
    "crowding": _by_crowding,
    "hypervolume": _by_hypervolume,
    "shifted": _by_shifted_distance,
}


@attrs.frozen(kw_only=True)
class NSGA2:
    """A genetic algorithm for several objectives, which keeps the best fronts.

    Attributes:
        population: its size. By default it grows with the budget, from 8 to 100.
        thinning: which rows survive from the front that does not fit. "crowding" is NSGA-II's.
            "hypervolume", as in SMS-EMOA, is better up to three objectives, and "shifted"
            distances beyond that.
        crossover_rate: the share of the children that have two parents.
    """

    population: int | None = attrs.field(default=None, validator=population_of(2))
    thinning: str = attrs.field(
        default="crowding", validator=lambda _, __, name: choice("thinning", name, _THINNING)
    )
    crossover_rate: float = attrs.field(default=0.9, validator=validator(number, 0, 1))

    def search(self, task: Task, rng: Generator) -> Search:
        if self.thinning == "hypervolume" and task.objectives > _MOST_VOLUMES:
            raise ValueError(
                f"exact hypervolumes in {task.objectives} objectives would take too long; "
                "use thinning='shifted'"
            )
        n = self.population or task.population()
        genomes = task.start(n, rng)
        scores = yield genomes
        while True:
            kept = self._survivors(scores, n)
            genomes, scores = genomes.take(kept, axis=0), scores[kept]
            # A tournament of two, among rows that are sorted from the best.
            parents = genomes.take((np.minimum(*rng.random((2, 2, n))) * n).astype(np.intp), axis=0)
            children = self._breed(parents[0], parents[1], task.encoding, rng)
            child_scores = yield children
            genomes = np.concatenate((children, genomes))
            scores = Scores.concatenate((child_scores, scores))

    def _breed(
        self, first: Genomes, second: Genomes, encoding: Encoding, rng: Generator
    ) -> Genomes:
        crossed = rng.binomial(len(first), self.crossover_rate)
        cross = _SBX if isinstance(encoding, Real | Integer) else operators.native_crossover
        first[:crossed] = cross(first[:crossed], second[:crossed], encoding, rng)
        # The encoding's own steps, from the finest to the longest, alternate with the usual ones.
        if isinstance(encoding, Real) and rng.random() < 0.5:
            return operators.polynomial_mutation(first, encoding, rng)
        return encoding.mutate(first, rng)

    def _survivors(self, scores: Scores, n: int) -> Integers:
        """The best `n` rows, from the best front on."""
        if len(scores) <= n or scores.objectives.shape[1] == 1:
            return scores.order()[:n]
        if not scores.all_feasible:
            (feasible,) = (scores.violation == 0).nonzero()
            if len(feasible) <= n:
                return scores.order()[:n]
            return np.asarray(feasible[self._survivors(scores[feasible], n)])
        objectives = pareto.finite(scores.objectives)
        fronts = pareto.fronts(objectives)
        order = fronts.argsort(kind="stable")
        ranked = fronts.take(order).tolist()
        begin, end = bisect_left(ranked, ranked[n - 1]), bisect_right(ranked, ranked[n - 1])
        cut = order[begin:end]
        order[begin:n] = cut.take(_THINNING[self.thinning](objectives.take(cut, axis=0), n - begin))
        return order[:n]
