"""The greedy construction: add the best rule, drop the useless, and tune the breakpoints."""

import numpy as np

from metaheur_problems.fuzzy.additive.beam import promising_rules
from metaheur_problems.fuzzy.additive.breakpoints import tune
from metaheur_problems.fuzzy.additive.objective import Draft, Objective

# While growing, a rule need earn only this share of its cost: later rules may make it useful.
_LENIENCE = 0.4
_TUNE_EVERY = 4
_SPARE_ROUNDS = 14


def grow(objective: Objective, max_rules: int, max_conditions: int) -> Draft:
    """A draft in which every rule earns its cost, and no rule that the beam finds would."""
    draft, untuned = objective.empty(), 0
    for _ in range(max_rules + _SPARE_ROUNDS):
        added = False
        for vote, gain in promising_rules(objective, draft, max_conditions)[:1]:
            if gain > _LENIENCE * objective.cost * len(vote.terms):
                draft = objective.fit((*draft.votes, vote), np.append(draft.weights, 0))
                draft = prune(objective, draft, _LENIENCE, max_rules)
                added = vote in draft.votes
        if not (added or untuned):
            break
        untuned += 1
        if not added or untuned == _TUNE_EVERY:
            draft, untuned = tune(objective, objective.adapt(draft), 3), 0
            draft = prune(objective, draft, _LENIENCE, max_rules)
    for steps in (3, 6):
        draft = prune(objective, tune(objective, objective.adapt(draft), steps), 1, max_rules)
    return draft


def prune(objective: Objective, draft: Draft, share: float, max_rules: int) -> Draft:
    """Drop rules that oppose their class, are too many, or earn under `share` of their cost."""
    while draft.rules:
        biases = len(draft.probabilities)
        weights = draft.weights[biases:]
        costs = share * objective.cost * np.array([len(vote.terms) for vote in draft.rules])
        # Half of Wald's statistic estimates the loss that a rule saves.
        worth = weights**2 / (2 * draft.covariance.diagonal()[biases:]) - costs
        weakest = int(weights.argmin() if weights.min() <= 0 else worth.argmin())
        forced = weights[weakest] <= 0 or len(draft.rules) > max_rules
        if worth[weakest] > 0 and not forced:
            break
        kept = np.arange(len(draft.votes)) != biases + weakest
        votes = [vote for vote in draft.votes if vote != draft.rules[weakest]]
        smaller = objective.fit(votes, draft.weights[kept], draft.firing[kept])
        if smaller.loss - draft.loss > costs[weakest] and not forced:
            break
        draft = smaller
    return draft
