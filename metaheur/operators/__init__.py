"""Selection, crossover and mutation: pure functions of whole populations.

None edits its arguments, and all randomness comes from `rng`. Options are keywords, so
`functools.partial` sets them.
"""

from metaheur.operators.crossover import (
    CROSSOVERS,
    Crossover,
    line_crossover,
    native_crossover,
    one_point_crossover,
    order_crossover,
    shifted_half_crossover,
    simulated_binary_crossover,
    two_point_crossover,
    uniform_crossover,
)
from metaheur.operators.mutation import (
    MUTATIONS,
    Mutation,
    gaussian_mutation,
    insertion_mutation,
    inversion_mutation,
    native_mutation,
    polynomial_mutation,
    redraw_mutation,
    swap_mutation,
)
from metaheur.operators.selection import (
    SELECTIONS,
    Selection,
    rank_selection,
    tournament_selection,
    truncation_selection,
)

__all__ = [
    "CROSSOVERS",
    "MUTATIONS",
    "SELECTIONS",
    "Crossover",
    "Mutation",
    "Selection",
    "gaussian_mutation",
    "insertion_mutation",
    "inversion_mutation",
    "line_crossover",
    "native_crossover",
    "native_mutation",
    "one_point_crossover",
    "order_crossover",
    "polynomial_mutation",
    "rank_selection",
    "redraw_mutation",
    "shifted_half_crossover",
    "simulated_binary_crossover",
    "swap_mutation",
    "tournament_selection",
    "truncation_selection",
    "two_point_crossover",
    "uniform_crossover",
]
