"""What additive rules are judged by, and the weights that suit them best.

The objective is in nats: the log-loss, a ridge on the weights, a pull of the breakpoints towards
where they began, and a cost for each condition.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from metaheur.arrays import Floats, Integers
from metaheur_problems.fuzzy.additive.chance import chance_costs
from metaheur_problems.fuzzy.additive.kernels import log_loss, multiply
from metaheur_problems.fuzzy.additive.vocabulary import START, Vocabulary

PULL = 100.0
USUAL_COST = 1.5
_BIAS_RIDGE = 1e-3
_SHRINKAGE = 3.5
_LEAST_RIDGE, _MOST_RIDGE = 0.005, 1.5
_LONGEST_STEP = 8.0


class Vote(NamedTuple):
    """A rule in numbers: its terms, in order, and its class. With no terms, the class's bias."""

    terms: tuple[int, ...]
    code: int


class Draft(NamedTuple):
    """Rules with their weights fitted. The arrays begin with one bias for each class."""

    votes: tuple[Vote, ...]
    firing: Floats
    weights: Floats
    loss: float
    """The objective, without the conditions' cost."""
    probabilities: Floats
    covariance: Floats
    """The inverse of the Hessian in the weights."""

    @property
    def rules(self) -> tuple[Vote, ...]:
        return self.votes[len(self.probabilities) :]

    @property
    def voted(self) -> Integers:
        return np.array([vote.code for vote in self.votes])


class Objective:
    """Scores drafts on some rows.

    Attributes:
        counts: each row's weight. They add up to the number of independent rows.
        members: shape `(classes, rows)`: 1 where the row is of the class.
        chance: the part of each term's cost that allows for how many are tried.
        ridge: how hard the rules' weights are shrunk.
    """

    def __init__(
        self, vocabulary: Vocabulary, codes: Integers, counts: Floats, condition_cost: float
    ) -> None:
        self.vocabulary, self.codes = vocabulary, codes.astype(np.int64)
        self.counts = counts.astype(np.float32)
        self.members = (codes == np.arange(codes.max() + 1)[:, None]).astype(np.float32)
        self.ridge = 0.2
        # With many rows almost any rule is significant, so it must also be worth reading.
        self._base_cost = condition_cost * (1 + float(counts.sum()) / 7500)
        # Uneven weights make the loss vary more by chance.
        unevenness = np.square(counts).mean() / counts.mean() ** 2
        self.chance = chance_costs(vocabulary, self.members * np.float32(counts.mean()))
        self.chance *= unevenness * condition_cost / USUAL_COST
        self._costs = self._base_cost + self.chance
        self._null_loss = self.empty().loss

    def empty(self) -> Draft:
        """The draft with no rules."""
        biases = tuple(Vote((), code) for code in range(len(self.members)))
        return self.fit(biases, np.log(self.members @ self.counts + 1e-3, dtype=float))

    def total(self, draft: Draft) -> float:
        """The whole objective."""
        return draft.loss + sum(map(self.cost, draft.votes))

    def cost(self, vote: Vote) -> float:
        """What a rule's conditions must earn."""
        return sum(map(self._costs.item, vote.terms))

    def fire(self, votes: Sequence[Vote]) -> Floats:
        """Each vote's firing, of shape `(votes, rows)`."""
        width = max(len(vote.terms) for vote in votes)
        terms = [vote.terms + (-1,) * (width - len(vote.terms)) for vote in votes]
        firing = np.empty((len(votes), len(self.codes)), dtype=np.float32)
        multiply(self.vocabulary.degrees, np.array(terms, dtype=np.int64), firing)
        return firing

    def ridges(self, count: int) -> Floats:
        """The ridge on each of `count` weights."""
        return np.where(np.arange(count) < len(self.members), _BIAS_RIDGE, self.ridge)

    def loss(self, firing: Floats, voted: Integers, weights: Floats) -> tuple[float, Floats]:
        """The objective without the conditions' cost, and the probabilities."""
        probabilities = np.empty_like(self.members)
        loss = log_loss(firing, voted, weights, self.codes, self.counts, probabilities)
        moved = (self.vocabulary.quantiles - START).ravel()
        penalty = self.ridges(len(weights)) @ (weights * weights) + PULL * moved @ moved
        return loss + float(penalty) / 2, probabilities

    def derivatives(
        self, columns: Floats, voted: Integers, probabilities: Floats
    ) -> tuple[Floats, Floats]:
        """The log-loss's gradient and Hessian in multiples of `columns`, added to `voted`."""
        errors = (probabilities - self.members) * self.counts
        gradient = np.vecdot(columns, errors[voted]).astype(float)
        return gradient, self.curvature(columns, voted, columns, voted, probabilities)

    def curvature(
        self, one: Floats, voted: Integers, other: Floats, others: Integers, probabilities: Floats
    ) -> Floats:
        """The block of the Hessian between two sets of columns."""
        left = one * (probabilities * self.counts)[voted]
        if len(probabilities) == 2:  # The same, in one product.
            signs = np.where(voted[:, None] == others, 1.0, -1.0)
            return np.asarray((left * probabilities[1 - voted]) @ other.T * signs)
        same = (left @ other.T) * (voted[:, None] == others)
        return np.asarray(same - left @ (other * probabilities[others]).T, dtype=float)

    def additions(self, draft: Draft, votes: Sequence[Vote]) -> tuple[Floats, Floats, Floats]:
        """For each vote, if it were added: how the loss falls and curves with its weight.

        The draft's weights are taken to follow. The third array is how fast each of them falls.
        """
        firing, voted = self.fire(votes), np.array([vote.code for vote in votes])
        likely = draft.probabilities[voted]
        shared = self.curvature(firing, voted, draft.firing, draft.voted, draft.probabilities)
        shifts = shared @ draft.covariance
        own = (firing * firing * likely * (1 - likely)) @ self.counts - np.vecdot(shifts, shared)
        slope = (firing * (self.members[voted] - likely)) @ self.counts
        return slope, np.maximum(own, 0) + self.ridge, shifts

    def fit(self, votes: Sequence[Vote], weights: Floats, firing: Floats | None = None) -> Draft:
        """Fit the weights by Newton's method, starting from `weights`."""
        firing = self.fire(votes) if firing is None else firing
        voted, ridges = np.array([vote.code for vote in votes]), self.ridges(len(votes))
        damping = np.diag(ridges + 1e-6 * np.sqrt(len(self.codes)))
        loss, probabilities = self.loss(firing, voted, weights)
        for _ in range(20):
            gradient, hessian = self.derivatives(firing, voted, probabilities)
            gradient += ridges * weights
            covariance = np.linalg.inv(hessian + damping)
            step = -covariance @ gradient
            if -gradient @ step < 0.02:
                break
            step *= min(1, _LONGEST_STEP / np.abs(step).max())
            for share in (1, 0.5, 0.2, 0.05, 0.01):
                tried = self.loss(firing, voted, weights + share * step)
                if tried[0] < loss:
                    weights, (loss, probabilities) = weights + share * step, tried
                    break
            else:
                break
        return Draft(tuple(votes), firing, weights, loss, probabilities, covariance)

    def adapt(self, draft: Draft) -> Draft:
        """Set the ridge from the weights' size, as empirical Bayes does, and the cost; and refit.

        Noisy classes give small weights and so more shrinkage; well separated ones give less.
        """
        rules = slice(len(self.members), None)
        squares = np.square(draft.weights[rules]) + draft.covariance.diagonal()[rules].clip(0, 25)
        ridge = _SHRINKAGE * (len(squares) + 1) / (squares.sum() + 9)
        # Without a ceiling, shrunken weights would call for ever more shrinkage.
        self.ridge = min(max(ridge, _LEAST_RIDGE), _MOST_RIDGE)
        noise = min(draft.loss / self._null_loss, 1)
        self._costs = self._base_cost * (0.8 + noise**2) + self.chance
        return self.fit(draft.votes, draft.weights, draft.firing)
