"""The BGFS paper's classifier."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from joblib import effective_n_jobs
from numpy.random import Generator

import metaheur as mh
from metaheur.arrays import Floats
from metaheur.files import write_atomically
from metaheur_problems.fuzzy.bgfs.fis import fis_inputs, fis_text
from metaheur_problems.fuzzy.bgfs.mamdani import MamdaniModel
from metaheur_problems.fuzzy.bgfs.membership_search import MembershipSearch
from metaheur_problems.fuzzy.bgfs.rule_search import RuleSetup
from metaheur_problems.fuzzy.estimator import RuleClassifier
from metaheur_problems.fuzzy.training import Training


class BGFSClassifier(RuleClassifier):
    """Mamdani rules, found by EBSO inside an EGBSO search for their fuzzy sets.

    Args:
        optimizer: searches the memberships; a name or an object. "bso" and "ga" give the stand-ins
            for the paper's two baselines.
        rule_optimizer: searches the rules. By default "ebso" inside "egbso", and otherwise the
            same as `optimizer`.
        budget: how many memberships are tried.
        rule_budget: how many rule bases are tried for each.
        e: the weight in the moving average of eq. 8, for optimizers given by name.
        K: the slope of eq. 11 in generations, likewise.
        max_rules: by default two for each class, and two more.
        condition_cost: how many rows' worth of credit a condition must earn.
        keep: columns to learn from as they are, although they look like identifiers or dates.
        class_weight: "balanced", or a dict from labels to weights.
        random_state: an int, a generator, or None for a fresh seed.
        n_jobs: the processes that score memberships and the threads that predict. The model is the
            same for any number.

    Attributes:
        result_: the membership search's `Result`. Its `value` is this model's training accuracy.
            None if no column is usable.
    """

    def __init__(
        self,
        *,
        optimizer: str | mh.Optimizer = "egbso",
        rule_optimizer: str | mh.Optimizer | None = None,
        budget: int = 32,
        rule_budget: int = 2000,
        e: float | None = None,
        K: float | None = None,
        max_rules: int | None = None,
        condition_cost: float = 0.3,
        keep: str | Sequence[str | int] | None = None,
        class_weight: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.optimizer = optimizer
        self.rule_optimizer = rule_optimizer
        self.budget = budget
        self.rule_budget = rule_budget
        self.e = e
        self.K = K
        self.max_rules = max_rules
        self.condition_cost = condition_cost
        self.keep = keep
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, training: Training, rng: Generator) -> MamdaniModel:
        outer, inner = self._optimizers()
        self.result_: mh.Result | None = None
        if not training.usable:
            return MamdaniModel(
                training.features, training.classes, tuple(training.priors.tolist()), ()
            )
        seed = int(rng.integers(2**32))
        setup = RuleSetup(training, self.max_rules, self.condition_cost, seed=seed)
        search = MembershipSearch(setup, inner, self.rule_budget)
        jobs = effective_n_jobs(self.n_jobs)
        with warnings.catch_warnings():
            # The advice would be larger batches, but the model must not depend on `n_jobs`.
            warnings.simplefilter("ignore", mh.IdleWorkersWarning)
            workers = jobs if jobs > 1 else None
            self.result_ = mh.optimize(
                search, outer, budget=self.budget, seed=seed, workers=workers, batch=1
            )
        return cast(MamdaniModel, self.result_.artifact)

    def export_fis(self, path: str | os.PathLike[str]) -> None:
        """Write a MATLAB `.fis` file. The class is that of the greatest output."""
        write_atomically(path, fis_text(cast(MamdaniModel, self._model()), Path(path).stem))

    def fis_inputs(self, X: Any) -> Floats:
        """`X` as the `.fis` file takes it: filled, with categories numbered, and within range."""
        return fis_inputs(cast(MamdaniModel, self._model()), self._values(X))

    def _optimizers(self) -> list[mh.Optimizer]:
        inner = self.rule_optimizer or ("ebso" if self.optimizer == "egbso" else self.optimizer)
        options = {k: v for k, v in {"e": self.e, "K": self.K}.items() if v is not None}
        built, unused = [], set(options)
        for each in (self.optimizer, inner):
            if isinstance(each, str):
                own = {k: v for k, v in options.items() if hasattr(mh.optimizer(each), k)}
                each, unused = mh.optimizer(each, **own), unused - set(own)
            built.append(each)
        if unused:
            raise ValueError(
                f"neither optimizer takes {' or '.join(sorted(unused))}; name one that does, "
                "or set it on the optimizer object"
            )
        return built
