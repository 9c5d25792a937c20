"""Moving the breakpoints and the weights together, by Gauss-Newton steps."""

from collections import defaultdict
from typing import Any

import numpy as np

from metaheur.arrays import Floats
from metaheur_problems.fuzzy.additive.objective import PULL, Draft, Objective, Vote
from metaheur_problems.fuzzy.additive.vocabulary import HIGH, LOW, MEDIUM, NOT_HIGH, NOT_LOW, START

# The rising edges that make up each term (0 is "not low", 1 is "high"), with their signs.
_EDGES = {
    LOW: [(0, -1)],
    NOT_LOW: [(0, 1)],
    HIGH: [(1, 1)],
    NOT_HIGH: [(1, -1)],
    MEDIUM: [(0, 1), (1, -1)],
}


def tune(objective: Objective, draft: Draft, steps: int) -> Draft:
    """Move the vocabulary's breakpoints to suit `draft`, and return it refitted."""
    vocabulary, count = objective.vocabulary, len(draft.votes)
    for _ in range(steps):
        slopes = _slopes(objective, draft)
        if not slopes:
            break
        # One breakpoint may move several classes' votes, so it may have several columns.
        knots, owners = np.unique([knot for knot, _ in slopes], return_inverse=True)
        merge = np.eye(count + len(knots))[[*range(count), *(count + owners)]]
        gradient, hessian = objective.derivatives(
            np.concatenate((draft.firing, list(slopes.values()))),
            np.append(draft.voted, [code for _, code in slopes]),
            draft.probabilities,
        )
        before = vocabulary.quantiles
        ridges = np.append(objective.ridges(count), np.full(len(knots), PULL))
        gradient = gradient @ merge + ridges * np.append(
            draft.weights, (before - START).take(knots)
        )
        hessian = merge.T @ hessian @ merge + np.diag(ridges)
        # A breakpoint at the end of the range that is pushed outwards stays where it is.
        held = before.take(knots) == (gradient[count:] < 0)
        hessian += np.diag(0.01 * hessian.diagonal() + np.append(np.full(count, 1e-3), 1e9 * held))
        step = -np.linalg.solve(hessian, gradient)

        for share in (1, 0.4, 0.1):
            moved = before.copy()
            moved.ravel()[knots] += share * step[count:]
            vocabulary.place(moved)
            firing, weights = objective.fire(draft.votes), draft.weights + share * step[:count]
            loss, probabilities = objective.loss(firing, draft.voted, weights)
            if loss < draft.loss:
                break
        else:
            vocabulary.place(before)
            break
        saved = draft.loss - loss
        draft = draft._replace(
            firing=firing, weights=weights, loss=loss, probabilities=probabilities
        )
        if saved < 0.05:
            break
    return objective.fit(draft.votes, draft.weights, draft.firing)


def _slopes(objective: Objective, draft: Draft) -> dict[tuple[int, int], Floats]:
    """By breakpoint (a flat index into the quantiles) and class: how the votes move with it."""
    vocabulary = objective.vocabulary
    # By feature, edge and class: how each row's votes move with the degree on that edge.
    edges: dict[tuple[int, int, int], Any] = defaultdict(int)
    for vote, weight in zip(draft.votes, draft.weights.tolist(), strict=True):
        for term, feature in zip(
            vote.terms, vocabulary.features[list(vote.terms)].tolist(), strict=True
        ):
            if not vocabulary.tunable(term):
                continue
            first = vocabulary.first[feature]
            (rest,) = objective.fire([Vote(tuple(t for t in vote.terms if t != term), vote.code)])
            for edge, sign in _EDGES[term - first]:
                moves = rest * (sign * weight)
                if term - first == MEDIUM:  # It follows the lower of its two edges.
                    own = vocabulary.degrees[first:]
                    moves *= (own[NOT_LOW] < own[NOT_HIGH]) != bool(edge)
                edges[feature, edge, vote.code] += moves

    slopes = {}
    for (feature, edge, code), moves in edges.items():
        degree = vocabulary.degrees[vocabulary.first[feature] + (HIGH if edge else NOT_LOW)]
        axis, quantiles = vocabulary.axes[feature], vocabulary.quantiles[feature, 2 * edge :][:2]
        around = (quantiles + np.array([[-0.03], [0], [0.03]])).clip(0, 1)
        below, (foot, top), above = axis.at(around)
        rates = ((above - below) / (around[2] - around[0]) / max(top - foot, 1e-300)).clip(0, 1e4)
        moves *= (degree > 0) & (degree < 1)
        slopes[4 * feature + 2 * edge, code] = moves * (degree - 1) * float(rates[0])
        slopes[4 * feature + 2 * edge + 1, code] = moves * degree * float(-rates[1])
    return slopes
