"""Fuzzy rule classifiers, and the BGFS paper's searches for their sets and rules."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from metaheur_problems.fuzzy.additive.classifier import FuzzyRuleClassifier
    from metaheur_problems.fuzzy.bgfs.classifier import BGFSClassifier
    from metaheur_problems.fuzzy.bgfs.membership_search import MembershipProblem
    from metaheur_problems.fuzzy.bgfs.rule_search import RuleProblem
    from metaheur_problems.fuzzy.shapes import SHAPES

__all__ = ["SHAPES", "BGFSClassifier", "FuzzyRuleClassifier", "MembershipProblem", "RuleProblem"]

# Each is imported on first use, so that saved rules can be applied without loading scikit-learn.
_MODULES = {
    "SHAPES": "shapes",
    "BGFSClassifier": "bgfs.classifier",
    "FuzzyRuleClassifier": "additive.classifier",
    "MembershipProblem": "bgfs.membership_search",
    "RuleProblem": "bgfs.rule_search",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
