"""Finding the rules that would most improve a draft."""

import numpy as np

from metaheur.arrays import Floats
from metaheur_problems.fuzzy.additive.objective import Draft, Objective, Vote

_WIDTH = 5
_CHANCE_SHARE = 0.4  # Keeps likely flukes from crowding the beam.
_KEPT_SINGLE, _KEPT_LONGER = 60, 20


def promising_rules(objective: Objective, draft: Draft, longest: int) -> list[tuple[Vote, float]]:
    """New rules and the loss that each would save, the best for its cost first.

    A narrow beam grows rules one condition at a time, by their fit to the gradient. It starts from
    nothing, from the draft's rules, and from those less a condition.
    """
    errors = (objective.members - draft.probabilities) * objective.counts
    spread = draft.probabilities * (1 - draft.probabilities) * objective.counts
    squared = np.square(objective.vocabulary.degrees)
    stems = [
        Vote(tuple(term for term in vote.terms if term != dropped), vote.code)
        for vote in draft.votes
        for dropped in (*vote.terms, None)
    ]
    found = [stem for stem in stems if stem.terms]
    beam: list[Vote] = []
    for length in range(longest):
        parents = list(dict.fromkeys(beam + [each for each in stems if len(each.terms) == length]))
        if not parents:
            break
        grown = _grow(objective, parents, errors, spread, squared)
        found += grown
        beam = grown[:_WIDTH]
    found = [vote for vote in dict.fromkeys(found) if vote not in draft.votes]
    if not found:
        return []
    slope, curvature, _ = objective.additions(draft, found)
    gains = np.maximum(slope, 0) ** 2 / (2 * curvature)  # What one Newton step would save.
    costs = np.array([objective.cost(vote) + 1e-9 * len(vote.terms) for vote in found])
    order = np.argsort(-gains / np.sqrt(costs), kind="stable")
    return [(found[place], gains.item(place)) for place in order.tolist() if gains[place] > 0]


def _grow(
    objective: Objective, parents: list[Vote], errors: Floats, spread: Floats, squared: Floats
) -> list[Vote]:
    """The best rules of one more condition, judged as if only the biases were refitted."""
    vocabulary, voted = objective.vocabulary, np.array([each.code for each in parents])
    firing = objective.fire(parents)
    weighted = firing * spread[voted]
    slope, overlap = np.split(
        np.vstack((firing * errors[voted], weighted)) @ vocabulary.degrees.T, 2
    )
    curvature = (firing * weighted) @ squared.T - overlap**2 / (
        spread.sum(axis=1)[voted, None] + 1e-9
    )
    gains = np.maximum(slope, 0) ** 2 / (np.maximum(curvature, 0) + objective.ridge)
    gains *= vocabulary.offered
    gains -= _CHANCE_SHARE * objective.chance
    for row, parent in zip(gains, parents, strict=True):
        for term in parent.terms:
            row[vocabulary.features == vocabulary.features[term]] = 0
    kept = _KEPT_LONGER if parents[0].terms else _KEPT_SINGLE
    best = np.argsort(-gains, axis=None, kind="stable")[:kept]
    pairs = (divmod(place, gains.shape[1]) for place in best[gains.take(best) > 0].tolist())
    grown = (Vote(tuple(sorted((*parents[p].terms, term))), parents[p].code) for p, term in pairs)
    return list(dict.fromkeys(grown))
