"""The two fuzzy problems by name: searched on most rows of a table, and tested on the rest."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from metaheur import Optimizer
from metaheur.checks import integer, number
from metaheur_problems.fuzzy.bgfs.membership_search import MembershipProblem
from metaheur_problems.fuzzy.bgfs.report import HeldOut
from metaheur_problems.fuzzy.bgfs.rule_search import RuleProblem
from metaheur_problems.tables.reader import Data, Table, read_table
from metaheur_problems.tables.splits import split_rows

P = TypeVar("P", RuleProblem, MembershipProblem)


def rule_problem(
    *,
    data: Data | None = None,
    target: str | None = None,
    shape: str = "trimf",
    sets: int = 3,
    rules: int | None = None,
    test_share: float = 0.25,
    categories: str | Sequence[str] = (),
    seed: int = 0,
) -> RuleProblem:
    """Find fuzzy rules over evenly placed sets (the BGFS paper's inner search).

    Args:
        data: a CSV file, a DataFrame, or the name of a set bundled with scikit-learn.
        target: its label column.
        shape: dsigmf, gauss2mf, gaussmf, gbellmf, pimf, sigmf, smf, trapmf, trimf or zmf.
        sets: how many each numeric feature has, from 2 to 4.
        rules: the most rules. By default two for each class, and two more.
        test_share: the share of the rows that are held out, and used only in the report.
        categories: columns that are categories although they look like numbers.
        seed: decides the split.
    """
    table = read_table(data, target, categories)
    return _held_out(RuleProblem, table, test_share, seed, shape=shape, sets=sets, rules=rules)


def membership_problem(
    *,
    data: Data | None = None,
    target: str | None = None,
    rule_optimizer: str | Optimizer = "ebso",
    rule_budget: int = 2000,
    rules: int | None = None,
    test_share: float = 0.25,
    categories: str | Sequence[str] = (),
    seed: int = 0,
) -> MembershipProblem:
    """Find fuzzy sets, with a search for rules inside each evaluation (the BGFS paper's system).

    Args:
        data: a CSV file, a DataFrame, or the name of a set bundled with scikit-learn.
        target: its label column.
        rule_optimizer: the inner search's optimizer.
        rule_budget: its evaluations, for each candidate.
        rules: the most rules. By default two for each class, and two more.
        test_share: the share of the rows that are held out, and used only in the report.
        categories: columns that are categories although they look like numbers.
        seed: decides the split.
    """
    table = read_table(data, target, categories)
    inner = {"rule_optimizer": rule_optimizer, "rule_budget": rule_budget, "rules": rules}
    return _held_out(MembershipProblem, table, test_share, seed, **inner)


def _held_out(kind: Callable[..., P], table: Table, share: float, seed: int, **options: Any) -> P:
    rng = np.random.default_rng([integer("seed", seed, 0), *b"split"])
    train, test = split_rows(table.labels, number("test_share", share, 0.01, 0.5), rng)
    if not len(test):
        raise ValueError("no row can be held out, since each class has only one")
    held_out = HeldOut(table.columns.iloc[test], table.labels[test], table.summary())
    return kind(
        table.columns.iloc[train], table.labels[train], held_out=held_out, seed=seed, **options
    )
