"""The two fuzzy problems by name: searched on most rows of a table, and tested on the rest."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from metaheur import Optimizer
from metaheur.checks import integer, number
from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.splits import related_rows, split_rows
from metaheur_problems.fuzzy.bgfs.membership_search import MembershipProblem
from metaheur_problems.fuzzy.bgfs.report import HeldOut
from metaheur_problems.fuzzy.bgfs.rule_search import RuleProblem
from metaheur_problems.tables.problem_options import reads_table
from metaheur_problems.tables.reader import Table, read_table
from metaheur_problems.tables.sources import Data

P = TypeVar("P", RuleProblem, MembershipProblem)


@reads_table
def rule_problem(
    *,
    data: Data | None = None,
    target: str | None = None,
    shape: str = "trimf",
    sets: int = 3,
    rules: int | None = None,
    test_share: float = 0.25,
    seed: int = 0,
    **file: Any,
) -> RuleProblem:
    """Find fuzzy rules over evenly placed sets (the BGFS paper's inner search).

    Args:
        data: a file, a DataFrame, or the name of a set bundled with scikit-learn.
        target: its label column, by name or position.
        shape: dsigmf, gauss2mf, gaussmf, gbellmf, pimf, sigmf, smf, trapmf, trimf or zmf.
        sets: how many each numeric feature has, from 2 to 4.
        rules: the most rules. By default two for each class, and two more.
        test_share: the share of the rows that are held out, and used only in the report.
        seed: decides the split.
    """
    table = read_table(data, target, **file)
    return _held_out(RuleProblem, table, test_share, seed, shape=shape, sets=sets, rules=rules)


@reads_table
def membership_problem(
    *,
    data: Data | None = None,
    target: str | None = None,
    rule_optimizer: str | Optimizer = "ebso",
    rule_budget: int = 2000,
    rules: int | None = None,
    test_share: float = 0.25,
    seed: int = 0,
    **file: Any,
) -> MembershipProblem:
    """Find fuzzy sets, with a search for rules inside each evaluation (the BGFS paper's system).

    Args:
        data: a file, a DataFrame, or the name of a set bundled with scikit-learn.
        target: its label column, by name or position.
        rule_optimizer: the inner search's optimizer.
        rule_budget: its evaluations, for each candidate.
        rules: the most rules. By default two for each class, and two more.
        test_share: the share of the rows that are held out, and used only in the report.
        seed: decides the split.
    """
    table = read_table(data, target, **file)
    inner = {"rule_optimizer": rule_optimizer, "rule_budget": rule_budget, "rules": rules}
    return _held_out(MembershipProblem, table, test_share, seed, **inner)


def _held_out(kind: Callable[..., P], table: Table, share: float, seed: int, **options: Any) -> P:
    rng = np.random.default_rng([integer("seed", seed, 0), *b"split"])
    train, test = split_rows(
        table.labels,
        related_rows(CodedTable.of(table)),
        number("test_share", share, 0.01, 0.5),
        rng,
    )
    if not len(test):
        raise ValueError("no row can be held out, since each class has only one, or one group")
    held_out = HeldOut(table.columns.iloc[test], table.labels[test], table.summary())
    X, y = table.columns.iloc[train], table.labels[train]
    return kind(X, y, keep=list(X), held_out=held_out, seed=seed, **options)
