"""Checks that a plugin keeps metaheur's promises, and Hypothesis strategies for its own tests."""

try:
    import hypothesis  # noqa: F401
except ImportError as error:
    from metaheur.checks import missing_extra

    raise ImportError(missing_extra("metaheur.testing", "testing")) from error

from metaheur.testing import strategies
from metaheur.testing.encodings import check_encoding, encoding_checks
from metaheur.testing.operators import (
    check_crossover,
    check_mutation,
    crossover_checks,
    mutation_checks,
)
from metaheur.testing.optimizers import check_optimizer, optimizer_checks
from metaheur.testing.problems import check_problem, problem_checks
from metaheur.testing.promises import BrokenPromise, Check, parametrize_with_checks

__all__ = [
    "BrokenPromise",
    "Check",
    "check_crossover",
    "check_encoding",
    "check_mutation",
    "check_optimizer",
    "check_problem",
    "crossover_checks",
    "encoding_checks",
    "mutation_checks",
    "optimizer_checks",
    "parametrize_with_checks",
    "problem_checks",
    "strategies",
]
