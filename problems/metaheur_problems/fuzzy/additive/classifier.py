"""The recommended classifier: a few short rules whose weighted votes add up."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.random import Generator

import metaheur as mh
from metaheur.arrays import Floats
from metaheur.checks import brief, integer, number
from metaheur_problems.fuzzy.additive.greedy import grow
from metaheur_problems.fuzzy.additive.model import AdditiveModel
from metaheur_problems.fuzzy.additive.objective import Draft, Objective
from metaheur_problems.fuzzy.additive.searches import refine
from metaheur_problems.fuzzy.additive.vocabulary import UserSets, Vocabulary
from metaheur_problems.fuzzy.estimator import RuleClassifier
from metaheur_problems.fuzzy.rules import Rule
from metaheur_problems.fuzzy.training import Training

MAX_ROWS = 100_000
_MOST_DEGREES = 50_000_000


class FuzzyRuleClassifier(RuleClassifier):
    """A few short fuzzy rules, whose weighted votes add up to each class's log-odds.

    Args:
        max_rules: the most rules, up to 500. By default three for each class, and at least 25.
        max_conditions: the most conditions in one rule, up to 10.
        condition_cost: scales the log-likelihood that a condition must earn. More gives a smaller
            model.
        sets: by column, either two or three names for its sets, from low to high, or a dict that
            fixes them: each name with the value, or `(from, to)`, at which it is wholly true.
        optimizer: refines the greedy rules and their breakpoints; a name or an object.
        budget: its evaluations; 0 keeps the greedy start. By default 200, or fewer on many rows.
        keep: columns to learn from as they are, although they look like identifiers or dates.
        class_weight: "balanced", or a dict from labels to weights.
        random_state: an int, a generator, or None for a fresh seed.
        n_jobs: the threads that predict.

    Attributes:
        objective_: the penalized training log-loss that the searches reached, for each row.
    """

    def __init__(
        self,
        *,
        max_rules: int | None = None,
        max_conditions: int = 3,
        condition_cost: float = 1.5,
        sets: UserSets | None = None,
        optimizer: str | mh.Optimizer = "ga",
        budget: int | None = None,
        keep: str | Sequence[str | int] | None = None,
        class_weight: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.condition_cost = condition_cost
        self.sets = sets
        self.optimizer = optimizer
        self.budget = budget
        self.keep = keep
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _kept(self) -> list[Any]:
        if not isinstance(self.sets, Mapping | None):
            raise TypeError(f"sets must be a dict from column names, not {brief(self.sets)}")
        return [*super()._kept(), *(self.sets or ())]

    def _learn(self, training: Training, rng: Generator) -> AdditiveModel:
        usual = max(25, 3 * len(training.classes))
        max_rules = integer(
            "max_rules", usual if self.max_rules is None else self.max_rules, 1, 500
        )
        limits = max_rules, integer("max_conditions", self.max_conditions, 1, 10)
        cost = number("condition_cost", self.condition_cost, 0, 1e6)
        optimizer = mh.optimizer(self.optimizer)

        terms = sum(2 * len(axis.crisp) or 5 for axis in training.axes) or 1
        rows, shares = training.sample(max(min(MAX_ROWS, _MOST_DEGREES // terms), 2000), rng)
        budget = min(max(200_000 // len(rows), 40), 200) if self.budget is None else self.budget
        integer("budget", budget, 0)

        sets = {training.name_of(column): each for column, each in (self.sets or {}).items()}
        vocabulary = Vocabulary(training.axes, training.values.take(rows, axis=1), sets)
        evidence = training.evidence(rows)
        objective = Objective(vocabulary, training.codes[rows], shares * evidence, cost)
        draft = grow(objective, *limits) if training.usable else objective.empty()
        draft = refine(objective, draft, limits, optimizer, budget, rng)
        self.objective_ = objective.total(draft) / evidence
        model = _rounded(objective, draft, training)
        return model.measured(training.values, training.codes, training.frequencies)


def _rounded(objective: Objective, draft: Draft, training: Training) -> AdditiveModel:
    """The model as it will be printed, with its weights refitted to the rounded breakpoints."""
    vocabulary, labels = objective.vocabulary, training.classes.tolist()
    rules = [Rule(vocabulary.conditions(vote.terms), labels[vote.code], 1) for vote in draft.rules]
    model = AdditiveModel(
        training.features, training.classes, tuple(training.priors.tolist()), tuple(rules)
    )
    firing = np.concatenate((draft.firing[: len(labels)], model.firing(vocabulary.values)))
    weights = objective.fit(draft.votes, draft.weights, firing).weights
    biases, by_rule = weights[: len(labels)], dict(zip(rules, weights[len(labels) :], strict=True))
    if len(labels) == 2:
        _merge_mirrors(by_rule, biases, labels)
    weighted = [attrs.evolve(r, weight=round(float(w), 2)) for r, w in by_rule.items() if w > 0.005]
    return attrs.evolve(
        model,
        rules=tuple(sorted(weighted, key=lambda rule: (labels.index(rule.label), -rule.weight))),
        biases=tuple((biases - biases.min()).round(2).tolist()),
    )


def _merge_mirrors(weights: dict[Rule, float], biases: Floats, labels: list[Any]) -> None:
    """Of two classes, "IF not a THEN one" says what "IF a THEN the other" does. Keep the latter."""
    for rule in [each for each in weights if len(each.conditions) == 1]:
        (condition,), code = rule.conditions, labels.index(rule.label)
        mirror = Rule((attrs.evolve(condition, negated=False),), labels[1 - code], rule.weight)
        if condition.negated and mirror in weights:
            biases[code] += weights[rule]
            weights[mirror] += weights.pop(rule)
