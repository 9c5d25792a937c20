"""The BGFS paper's outer search: sets, each judged by the rules that can be found for them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

import metaheur as mh
from metaheur.checks import build, integer
from metaheur_problems.fuzzy.bgfs.mamdani import MamdaniModel
from metaheur_problems.fuzzy.bgfs.partitions import MOST_SETS, decode_sets
from metaheur_problems.fuzzy.bgfs.report import HeldOut, describe_model
from metaheur_problems.fuzzy.bgfs.rule_search import RuleSearch, RuleSetup
from metaheur_problems.fuzzy.rules import Condition, Rule, in_blocks
from metaheur_problems.fuzzy.sets import FuzzySet
from metaheur_problems.fuzzy.shapes import SHAPES
from metaheur_problems.fuzzy.training import Training


class MembershipSearch:
    """Memberships, each scored by the training accuracy of the rules that an inner search finds.

    A genome has 18 genes for each feature: a shape, a number of sets, and four parameters for each
    of four sets. The classifier that earned the best score is the result's `artifact`.
    """

    version = 1
    directions = (mh.Direction.MAXIMIZE,)
    deterministic = True
    budget = 200
    batch_size = 1

    def __init__(
        self,
        setup: RuleSetup,
        rule_optimizer: str | mh.Optimizer,
        rule_budget: int,
    ) -> None:
        self._setup = setup
        self._optimizer = mh.optimizer(rule_optimizer)
        self._rule_budget = integer("rule_budget", rule_budget, 1)
        width = len(setup.values)
        self.encoding = mh.Space(
            shape=mh.Categorical(SHAPES, size=width),
            sets=mh.Integer(2, MOST_SETS, size=width),
            parameters=mh.Real(0, 1, size=4 * MOST_SETS * width),
        )

    def sets(self, candidate: Mapping[str, Any]) -> list[FuzzySet]:
        """The sets that one candidate stands for."""
        genes = np.reshape(candidate["parameters"], (-1, MOST_SETS, 4))
        chosen = zip(
            self._setup.training.axes, candidate["shape"], candidate["sets"], genes, strict=True
        )
        return [
            each
            for axis, shape, count, own in chosen
            for each in decode_sets(axis, shape, int(count), own)
        ]

    def evaluate(self, candidates: Mapping[str, Any], context: mh.Context) -> mh.Evaluation:
        scored = (
            self._score({k: v[row] for k, v in candidates.items()}, context.seed_for(row))
            for row in range(len(context.genomes))
        )
        accuracies, models = zip(*scored, strict=True)
        return mh.Evaluation(list(accuracies), artifacts=models)

    def artifact_to_data(self, model: MamdaniModel) -> list[dict[str, Any]]:
        """A model's rules. The rest of it follows from the training rows."""
        return [
            attrs.asdict(rule, recurse=False)
            | {"label": code}
            | {"conditions": [attrs.asdict(each.set, recurse=False) for each in rule.conditions]}
            for rule, code in zip(model.rules, model.codes, strict=True)
        ]

    def artifact_from_data(self, data: list[dict[str, Any]]) -> MamdaniModel:
        training, rules = self._setup.training, []
        for rule in data:
            sets = [FuzzySet(**each) for each in rule["conditions"]]
            conditions = tuple(Condition(training.features[s.feature].name, s) for s in sets)
            label = training.classes.tolist()[rule["label"]]
            fields: dict[str, Any] = rule | {"conditions": conditions, "label": label}
            rules.append(Rule(**fields))
        priors = tuple(training.priors.tolist())
        return MamdaniModel(training.features, training.classes, priors, tuple(rules))

    def _score(self, candidate: Mapping[str, Any], seed: int) -> tuple[float, MamdaniModel]:
        search, training = RuleSearch(self._setup, self.sets(candidate)), self._setup.training
        rules = mh.optimize(search, self._optimizer, budget=self._rule_budget, seed=seed).x
        model = search.model(rules)
        right = in_blocks(model.decide, training.values) == training.codes
        # Rounded, so that the order of a sum does not separate equal accuracies.
        return round(training.weights[right].sum(), 12), model


class MembershipProblem(MembershipSearch):
    """Search for each feature's fuzzy sets, with a rule search inside every evaluation.

    `result.artifact` is the classifier that was found, exactly as it was scored.

    Args:
        X: a DataFrame or 2-D array. Text columns and empty cells are allowed.
        y: each row's label.
        rule_optimizer: the inner search's optimizer.
        rule_budget: its evaluations, for each membership.
        keep: columns to learn from as they are, although they look like identifiers or dates.
        held_out: rows that only `describe` looks at.
        options: `rules`, `condition_cost`, `max_rows` and `seed`, as for `RuleProblem`.
    """

    def __init__(
        self,
        X: Any,
        y: ArrayLike,
        *,
        rule_optimizer: str | mh.Optimizer = "ebso",
        rule_budget: int = 2000,
        keep: Sequence[str | int] = (),
        held_out: HeldOut | None = None,
        **options: Any,
    ) -> None:
        setup = build(partial(RuleSetup, Training(X, y, keep=keep)), options, "MembershipProblem")
        super().__init__(setup, rule_optimizer, rule_budget)
        self._held_out = held_out

    @property
    def journal_identity(self) -> dict[str, Any]:
        """What a journal recognises it by."""
        inner = {"rule_optimizer": self._optimizer, "rule_budget": self._rule_budget}
        return self._setup.identity(self._held_out) | inner

    def describe(self, result: mh.Result) -> mh.Report:
        return describe_model(result.artifact, self._setup.training, self._held_out)
