"""Fuzzy rule classifiers, and the BGFS paper's searches for their sets and rules."""

from metaheur_problems.fuzzy.additive.classifier import FuzzyRuleClassifier
from metaheur_problems.fuzzy.bgfs.classifier import BGFSClassifier
from metaheur_problems.fuzzy.bgfs.membership_search import MembershipProblem
from metaheur_problems.fuzzy.bgfs.rule_search import RuleProblem
from metaheur_problems.fuzzy.shapes import SHAPES

__all__ = ["SHAPES", "BGFSClassifier", "FuzzyRuleClassifier", "MembershipProblem", "RuleProblem"]
