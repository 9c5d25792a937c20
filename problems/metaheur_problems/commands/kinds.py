"""The classifiers that the commands know, each imported only when it is needed."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from metaheur_problems.ensemble.estimator import EnsembleClassifier
    from metaheur_problems.fuzzy.estimator import RuleClassifier

Classifier: TypeAlias = "RuleClassifier | EnsembleClassifier"


class Kind(NamedTuple):
    """Where a classifier's class is, and what it is in words."""

    package: str
    estimator: str
    title: str

    def imported(self) -> type[Classifier]:
        module = import_module(f"metaheur_problems.{self.package}")
        found: type[Classifier] = getattr(module, self.estimator)
        return found


KINDS = {
    "rules": Kind("fuzzy", "FuzzyRuleClassifier", "Fuzzy rules"),
    "bgfs": Kind("fuzzy", "BGFSClassifier", "BGFS fuzzy rules"),
    "ensemble": Kind("ensemble", "BalancedEnsembleClassifier", "Balanced ensemble"),
    "egfnm": Kind("ensemble", "EGFNMClassifier", "EGFNM ensemble"),
}
ESTIMATORS = {kind.estimator: kind for kind in KINDS.values()}
