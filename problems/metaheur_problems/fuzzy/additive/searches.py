"""The rule and membership searches that refine a greedy draft on the engine."""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.random import Generator

import metaheur as mh
from metaheur.arrays import Floats, Genomes, Mask
from metaheur_problems.fuzzy.additive.beam import promising_rules
from metaheur_problems.fuzzy.additive.objective import Draft, Objective

_RUNNERS_UP = 16
_REACH = 0.1
_NEIGHBOURS = 15


class _Refinement(ABC):
    """A problem that starts at a draft and its neighbours. A rule's weight must stay positive."""

    encoding: mh.Encoding
    directions = (mh.Direction.MINIMIZE,)
    constraints = 1
    deterministic = True

    def __init__(self, objective: Objective, draft: Draft, genome: Genomes, rng: Generator) -> None:
        self._objective, self._draft = objective, draft
        around = self.encoding.mutate(genome[None].repeat(_NEIGHBOURS, axis=0), rng)
        self.start = np.vstack((genome, around))

    @abstractmethod
    def draft(self, candidate: Genomes) -> Draft:
        """The draft that a candidate stands for."""

    def evaluate(self, candidates: Genomes, context: mh.Context) -> mh.Evaluation:
        values, violations = zip(*map(self._score, candidates), strict=True)
        return mh.Evaluation(list(values), list(violations))

    def _score(self, candidate: Genomes) -> tuple[float, float]:
        draft = self.draft(candidate)
        against = -draft.weights[len(draft.probabilities) :].min(initial=0)
        return self._objective.total(draft), against


class RuleChoice(_Refinement):
    """One bit for each of a draft's rules, and for each of the best that it lacks."""

    def __init__(
        self, objective: Objective, draft: Draft, max_rules: int, longest: int, rng: Generator
    ) -> None:
        others = [vote for vote, _ in promising_rules(objective, draft, longest)[:_RUNNERS_UP]]
        self._votes, self._max_rules = [*draft.votes, *others], max_rules
        self._firing = objective.fire(self._votes)
        self._weights = np.append(draft.weights, np.zeros(len(others)))
        size = len(draft.rules) + len(others)
        self.encoding = mh.Binary(size)
        super().__init__(objective, draft, np.arange(size) < len(draft.rules), rng)

    def draft(self, candidate: Mask) -> Draft:
        (kept,) = np.append(np.ones(len(self._draft.probabilities)), candidate).nonzero()
        votes = [self._votes[place] for place in kept.tolist()]
        return self._objective.fit(votes, self._weights[kept], self._firing[kept])

    def _score(self, candidate: Mask) -> tuple[float, float]:
        excess = int(candidate.sum()) - self._max_rules
        return (math.inf, excess) if excess > 0 else super()._score(candidate)


class BreakpointChoice(_Refinement):
    """The quantiles of the breakpoints of some `features`, each near to where it stands."""

    def __init__(
        self, objective: Objective, draft: Draft, features: list[int], rng: Generator
    ) -> None:
        self._features, self._quantiles = features, objective.vocabulary.quantiles
        genome = self._quantiles[features].ravel().clip(0, 1)
        self.encoding = mh.Real((genome - _REACH).clip(0, 1), (genome + _REACH).clip(0, 1))
        super().__init__(objective, draft, genome, rng)

    def draft(self, candidate: Floats) -> Draft:
        """The refitted draft. The vocabulary is left with these breakpoints."""
        quantiles = self._quantiles.copy()
        quantiles[self._features] = candidate.reshape(-1, 4)
        self._objective.vocabulary.place(quantiles)
        return self._objective.fit(self._draft.votes, self._draft.weights)


def refine(
    objective: Objective,
    draft: Draft,
    limits: tuple[int, int],
    optimizer: str | mh.Optimizer,
    budget: int,
    rng: Generator,
) -> Draft:
    """Spend half of `budget` on choosing the rules, and half on their breakpoints."""

    def solve(problem: _Refinement, evaluations: int) -> Draft:
        seed = int(rng.integers(2**32))
        return problem.draft(mh.optimize(problem, optimizer, budget=evaluations, seed=seed).x)

    if budget < 2 or not draft.rules:
        return draft
    draft = solve(RuleChoice(objective, draft, *limits, rng), budget // 2)
    vocabulary = objective.vocabulary
    terms = [term for vote in draft.rules for term in vote.terms if vocabulary.tunable(term)]
    if features := np.unique(vocabulary.features[terms]).tolist():
        draft = solve(BreakpointChoice(objective, draft, features, rng), budget - budget // 2)
    return draft
