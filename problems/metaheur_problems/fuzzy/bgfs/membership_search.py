"""The BGFS paper's outer search: sets, each judged by the rules that can be found for them."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike

import metaheur as mh
from metaheur.checks import build, integer
from metaheur_problems.fuzzy.bgfs.mamdani import MamdaniModel
from metaheur_problems.fuzzy.bgfs.partitions import MOST_SETS, decode_sets
from metaheur_problems.fuzzy.bgfs.report import HeldOut, describe_model
from metaheur_problems.fuzzy.bgfs.rule_search import RuleSearch, RuleSetup
from metaheur_problems.fuzzy.rules import in_blocks
from metaheur_problems.fuzzy.sets import FuzzySet
from metaheur_problems.fuzzy.shapes import SHAPES
from metaheur_problems.fuzzy.training import Training


class MembershipSearch:
    """Memberships, each scored by the training accuracy of the rules that an inner search finds.

    A genome has 18 genes for each feature: a shape, a number of sets, and four parameters for each
    of four sets. The classifier that earned the best score is the result's `artifact`.
    """

    directions = (mh.Direction.MAXIMIZE,)
    deterministic = True
    budget = 200

    def __init__(
        self,
        setup: RuleSetup,
        rule_optimizer: str | mh.Optimizer,
        rule_budget: int,
        n_jobs: int | None = None,
    ) -> None:
        self._setup = setup
        named = isinstance(rule_optimizer, str)
        self._optimizer = mh.optimizer(str(rule_optimizer)) if named else rule_optimizer
        self._rule_budget = integer("rule_budget", rule_budget, 1)
        self._n_jobs = n_jobs
        self.batch_size = 1 if n_jobs in (None, 1) else None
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
        scored = Parallel(self._n_jobs)(
            delayed(self._score)({k: v[row] for k, v in candidates.items()}, context.seed_for(row))
            for row in range(len(context.genomes))
        )
        accuracies, models = zip(*scored, strict=True)
        return mh.Evaluation(list(accuracies), artifacts=models)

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
        held_out: HeldOut | None = None,
        **options: Any,
    ) -> None:
        setup = build(partial(RuleSetup, Training(X, y)), options, "MembershipProblem")
        super().__init__(setup, rule_optimizer, rule_budget)
        self._held_out = held_out

    def describe(self, result: mh.Result) -> mh.Report:
        return describe_model(result.artifact, self._setup.training, self._held_out)
