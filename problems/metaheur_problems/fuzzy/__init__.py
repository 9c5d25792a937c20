"""Fuzzy rule classifiers, and the BGFS paper's searches for their sets and rules."""

from metaheur_problems.fuzzy.membership_search import MembershipProblem
from metaheur_problems.fuzzy.rule_search import RuleProblem
from metaheur_problems.fuzzy.shapes import SHAPES

__all__ = ["SHAPES", "MembershipProblem", "RuleProblem"]
