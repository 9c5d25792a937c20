"""Classifiers for a rare event, and the parts of the EGFNM paper's method."""

from typing import TYPE_CHECKING

from metaheur_problems.deferring import deferred

if TYPE_CHECKING:
    from metaheur_problems.ensemble.balanced import BalancedEnsembleClassifier
    from metaheur_problems.ensemble.balancing.cmeans import FuzzyCMeans
    from metaheur_problems.ensemble.balancing.linguistic import LinguisticFilter
    from metaheur_problems.ensemble.balancing.sampler import FuzzyUnderSampler
    from metaheur_problems.ensemble.egfnm import EGFNMClassifier
    from metaheur_problems.ensemble.subset import SubsetProblem
    from metaheur_problems.ensemble.synthetic import make_synthetic_ems

__all__ = [
    "BalancedEnsembleClassifier",
    "EGFNMClassifier",
    "FuzzyCMeans",
    "FuzzyUnderSampler",
    "LinguisticFilter",
    "SubsetProblem",
    "make_synthetic_ems",
]

_MODULES = {
    "BalancedEnsembleClassifier": "balanced",
    "FuzzyCMeans": "balancing.cmeans",
    "LinguisticFilter": "balancing.linguistic",
    "FuzzyUnderSampler": "balancing.sampler",
    "EGFNMClassifier": "egfnm",
    "SubsetProblem": "subset",
    "make_synthetic_ems": "synthetic",
}
__getattr__, __dir__ = deferred(__name__, _MODULES)
