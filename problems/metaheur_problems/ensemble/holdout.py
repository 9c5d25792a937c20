"""The `ensemble-subset` problem: a subset chosen on some rows of a table and tested on others."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike

from metaheur import Report, Result
from metaheur.arrays import Integers, Mask
from metaheur.checks import choice, integer, number, suggestion
from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.splits import groups_per_class, related_rows, split_rows
from metaheur_problems.ensemble.balancing.sampler import cluster_draw
from metaheur_problems.ensemble.inputs import Inputs
from metaheur_problems.ensemble.subset import SubsetProblem, positive_rows
from metaheur_problems.ensemble.training import tanh_net, trained
from metaheur_problems.tables.problem_options import reads_table
from metaheur_problems.tables.reader import Table, read_table
from metaheur_problems.tables.sources import Data

_FEWEST_ROWS = 3
_LARGEST_DRAW = 20_000


class HeldOutSubsetProblem(SubsetProblem):
    """A `SubsetProblem` on the `validation` rows, whose report adds the AUC on the `test` rows."""

    def __init__(
        self, scores: pd.DataFrame, positive: Mask, validation: Integers, test: Integers, about: str
    ) -> None:
        super().__init__(scores.iloc[validation], positive[validation])
        self._test = SubsetProblem(scores.iloc[test], positive[test])
        self._about = f"{about}\nChose on {len(validation):,} rows and tested on {len(test):,}."

    @property
    def journal_identity(self) -> dict[str, Any]:
        return super().journal_identity | {"held-out scores": self._test.journal_identity}

    def describe(self, result: Result) -> Report:
        text, facts = super().describe(result)
        singles = np.eye(len(self.names), dtype=bool)
        subsets = [result.x, self.start, singles[self.auc(singles).argmax()]]
        validation, test = self.auc(subsets).tolist(), self._test.auc(subsets).tolist()
        titles = "chosen models", "all models", "best single model"
        rows = (
            f"{t:17}  {v:10.4f}  {h:8.4f}" for t, v, h in zip(titles, validation, test, strict=True)
        )
        table = "\n".join([f"{'ROC AUC':17}  validation  held out", *rows])
        scores = {
            "held_out_auc": test[0],
            "held_out_auc_all": test[1],
            "held_out_auc_single": test[2],
        }
        return Report(f"{self._about}\n\n{text}\n\n{table}", {**facts, **scores})


@reads_table
def subset_problem(
    *,
    data: Data | None = None,
    target: str | None = None,
    scores: ArrayLike | None = None,
    y: ArrayLike | None = None,
    pos_label: Any = None,
    pool: str = "nets",
    models: int = 12,
    test_share: float = 0.25,
    seed: int = 0,
    **file: Any,
) -> SubsetProblem:
    """Choose which models to average, by exact validation AUC (the EGFNM paper's search).

    Args:
        data: a file, a DataFrame, or the name of a set bundled with scikit-learn.
        target: its label column, by name or position.
        scores: instead of data, a matrix of shape (n_samples, n_models). No rows are held out.
        y: the labels that go with scores.
        pos_label: the class to find. For nets, by default the rarer of two.
        pool: "nets" trains the models on the table; "columns" takes its columns as their scores.
        models: how many nets to train.
        test_share: the share of the rows that are held out, and used only in the report.
        seed: decides the split and the nets.
    """
    if scores is not None or y is not None:
        if scores is None or y is None or data is not None or file:
            raise ValueError("give either scores and y, or data and target")
        return SubsetProblem(scores, y, pos_label)
    train_nets = choice("pool", pool, {"nets": True, "columns": False})
    integer("models", models, 1, 1000)
    table = read_table(data, target, **file)
    if pos_label is None and train_nets:
        pos_label = _rarer_class(table)
    positive = positive_rows(table.labels, pos_label)
    groups = related_rows(CodedTable.of(table))
    if (fewest := groups_per_class(positive.astype(int), groups).min()) < _FEWEST_ROWS:
        raise ValueError(
            f"each class needs at least {_FEWEST_ROWS} unrelated rows, but one has {fewest}"
        )

    rng = np.random.default_rng([integer("seed", seed, 0), *b"pool"])
    rest, test = split_rows(positive, groups, number("test_share", test_share, 0.01, 0.5), rng, 2)
    about = f"{table.summary()}\nLooking for {table.labels[positive][0]} ({positive.sum():,} rows)."
    if not train_nets:
        return HeldOutSubsetProblem(table.columns, positive, rest, test, about)
    train, validation = (
        rest[rows] for rows in split_rows(positive[rest], groups[rest], 1 / 3, rng)
    )
    about += f"\nTrained {models} nets on balanced draws from {len(train):,} rows."
    pooled = _net_scores(table.columns, positive, train, models, rng)
    return HeldOutSubsetProblem(pooled, positive, validation, test, about)


def _rarer_class(table: Table) -> Any:
    classes, counts = np.unique(table.labels, return_counts=True)
    if len(classes) > 2:
        raise ValueError(
            f"the target has {len(classes)} classes; name the one to find as pos_label "
            + suggestion("", classes.tolist())
        )
    return classes[int(counts[1] <= counts[0])].item()


def _net_scores(
    columns: pd.DataFrame, positive: Mask, train: Integers, models: int, rng: Generator
) -> pd.DataFrame:
    """Every row's score from each net. Filling, scaling and training see only the `train` rows."""
    scaling = Inputs.learn(CodedTable(columns.iloc[train], positive[train], keep=columns), rng)
    inputs = scaling.of(scaling.read(columns))
    few, many = sorted((train[positive[train]], train[~positive[train]]), key=len)
    few, scores = rng.permutation(few)[:_LARGEST_DRAW], {}
    for index in range(models):
        clusters = 10 + 10 * (index % 10)
        rows = np.append(few, many[cluster_draw(inputs[many], clusters, len(few), "equal", rng)])
        net = trained(tanh_net(len(rows), rng), inputs[rows], positive[rows].astype(int), rng)
        name = f"net {index} ({'-'.join(map(str, net.hidden_layer_sizes))})"
        scores[name] = net.predict_proba(inputs)[:, 1]
    return pd.DataFrame(scores)
