"""Selection: `(scores, n, rng)` gives the row numbers of `n` parents."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from metaheur.arrays import Integers, draw_below
from metaheur.scores import Scores

if TYPE_CHECKING:
    from numpy.random import Generator

Selection: TypeAlias = Callable[[Scores, int, "Generator"], Integers]


def tournament_selection(scores: Scores, n: int, rng: Generator, *, size: int = 3) -> Integers:
    """Each parent is the best of `size` random rows. The earlier row wins a tie."""
    # The least of `size` uniform draws is distributed as this, which takes only one.
    places = (1 - (1 - rng.random(n)) ** (1 / size)) * len(scores)
    return scores.order().take(places.astype(np.intp))


def rank_selection(scores: Scores, n: int, rng: Generator) -> Integers:
    """A roulette wheel whose slots grow linearly with rank, so the scores' scale is irrelevant."""
    wheel = np.cumsum(len(scores) - scores.ranks())
    return wheel.searchsorted(draw_below(wheel[-1], n, rng), side="right")


def truncation_selection(scores: Scores, n: int, rng: Generator, *, share: float = 0.5) -> Integers:
    """The best `share` of the rows: each once, best first, and then at random."""
    best = scores.order()[: max(1, math.ceil(share * len(scores)))]
    return np.concatenate((best[:n], best[draw_below(len(best), max(0, n - len(best)), rng)]))


SELECTIONS: dict[str, Selection] = {
    "rank": rank_selection,
    "tournament": tournament_selection,
    "truncation": truncation_selection,
}
