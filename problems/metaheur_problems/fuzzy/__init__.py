"""Fuzzy rule classifiers, and the BGFS paper's searches for their sets and rules."""

from typing import TYPE_CHECKING

from metaheur_problems.deferring import deferred

if TYPE_CHECKING:
    from metaheur_problems.fuzzy.additive.classifier import FuzzyRuleClassifier
    from metaheur_problems.fuzzy.bgfs.classifier import BGFSClassifier
    from metaheur_problems.fuzzy.bgfs.membership_search import MembershipProblem
    from metaheur_problems.fuzzy.bgfs.rule_search import RuleProblem
    from metaheur_problems.fuzzy.shapes import SHAPES

__all__ = ["SHAPES", "BGFSClassifier", "FuzzyRuleClassifier", "MembershipProblem", "RuleProblem"]

_MODULES = {
    "SHAPES": "shapes",
    "BGFSClassifier": "bgfs.classifier",
    "FuzzyRuleClassifier": "additive.classifier",
    "MembershipProblem": "bgfs.membership_search",
    "RuleProblem": "bgfs.rule_search",
}
__getattr__, __dir__ = deferred(__name__, _MODULES)
