"""Choosing which models of a pool to average, as in the EGFNM paper."""

from metaheur_problems.ensemble.subset import SubsetProblem

__all__ = ["SubsetProblem"]
