"""The greedy construction: add the best rule, drop the useless, and tune the breakpoints."""

import numpy as np

from metaheur_problems.fuzzy.additive.beam import promising_rules
from metaheur_problems.fuzzy.additive.breakpoints import tune
from metaheur_problems.fuzzy.additive.objective import Draft, Objective, Vote

# While growing, a rule need earn only this share of its cost: later rules may make it useful.
_LENIENCE = 0.4
_DOUBT = 1.5  # How far the estimate of what a condition earns may be too high.
_TUNE_EVERY = 4
_SPARE_ROUNDS = 14
_CLASSES_FOR_A_RULE = 6


def grow(objective: Objective, max_rules: int, max_conditions: int) -> Draft:
    """A draft in which every rule earns its cost, and no rule that the beam finds would."""
    draft, untuned = objective.empty(), 0
    # Rules for different classes hardly overlap, so with many classes a round adds several.
    at_once = max(min(len(objective.members), max_rules) // _CLASSES_FOR_A_RULE, 1)
    for _ in range(max_rules // at_once + _SPARE_ROUNDS):
        best: dict[int, tuple[Vote, float]] = {}
        for vote, gain in promising_rules(objective, draft, max_conditions):
            best.setdefault(vote.code, (vote, gain))
        leading = list(best.values())[:at_once]
        new = [vote for vote, gain in leading if gain > _LENIENCE * objective.cost(vote)]
        if new:
            draft = objective.fit((*draft.votes, *new), np.append(draft.weights, [0] * len(new)))
            draft = prune(objective, draft, _LENIENCE, max_rules)
        added = not set(new).isdisjoint(draft.votes)
        if not (added or untuned):
            break
        untuned += 1
        if not added or untuned == _TUNE_EVERY:
            draft, untuned = tune(objective, objective.adapt(draft), 3), 0
            draft = prune(objective, draft, _LENIENCE, max_rules)
    for steps in (3, 6):
        draft = tune(objective, objective.adapt(draft), steps)
        draft = prune(objective, shorten(objective, draft), 1, max_rules)
    return draft


def prune(objective: Objective, draft: Draft, share: float, max_rules: int) -> Draft:
    """Drop rules that oppose their class, are too many, or earn under `share` of their cost."""
    while draft.rules:
        biases = len(draft.probabilities)
        weights = draft.weights[biases:]
        costs = share * np.array([objective.cost(vote) for vote in draft.rules])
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


def shorten(objective: Objective, draft: Draft) -> Draft:
    """Drop each condition that does not earn its own cost, however much its rule does."""
    tried: set[tuple[Vote, Vote]] = set()
    while changes := [each for each in _likely_cuts(objective, draft) if each not in tried]:
        tried.update(changes)
        for vote, shorter in changes:
            weights = dict(zip(draft.votes, draft.weights.tolist(), strict=True))
            if vote in weights:
                weights[shorter] = weights.pop(vote) + weights.get(shorter, 0)
                cut = objective.fit(list(weights), np.array(list(weights.values())))
                draft = min(draft, cut, key=objective.total)
    return draft


def _likely_cuts(objective: Objective, draft: Draft) -> list[tuple[Vote, Vote]]:
    """Rules, each with itself less a condition, where a Newton step says that this may pay."""
    cuts = [
        (place, Vote(tuple(each for each in vote.terms if each != term), vote.code))
        for place, vote in enumerate(draft.votes)
        for term in vote.terms
        if len(vote.terms) > 1
    ]
    if not cuts:
        return []
    places, shorter = map(list, zip(*cuts, strict=True))
    slope, curvature, shifts = objective.additions(draft, shorter)
    # The shorter rule is added, which shifts the longer's weight, and then the longer is dropped.
    shift = shifts[np.arange(len(cuts)), places]
    weight = draft.weights[places] - shift * slope / curvature
    variance = draft.covariance.diagonal()[places] + shift**2 / curvature
    lost = (weight**2 / variance - slope**2 / curvature) / 2
    saved = np.array([objective.cost(draft.votes[p]) - objective.cost(vote) for p, vote in cuts])
    order = np.argsort(lost - saved, kind="stable")
    return [(draft.votes[places[i]], shorter[i]) for i in order if lost[i] < _DOUBT * saved[i]]
