"""The EGFNM paper's classifier."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import Tags

from metaheur import Optimizer
from metaheur.arrays import Floats, Integers
from metaheur.checks import brief, choice, integer, number
from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.distinct_rows import distinct_rows
from metaheur_problems.classifiers.splits import split_rows
from metaheur_problems.ensemble.balancing.cmeans import MAX_CLUSTERS
from metaheur_problems.ensemble.balancing.linguistic import LinguisticFilter
from metaheur_problems.ensemble.balancing.sampler import DRAWS, cluster_draw
from metaheur_problems.ensemble.calibration import Calibration
from metaheur_problems.ensemble.estimator import EnsembleClassifier
from metaheur_problems.ensemble.flattening import flattened
from metaheur_problems.ensemble.inputs import Inputs
from metaheur_problems.ensemble.members import Member
from metaheur_problems.ensemble.model import Ensemble, SubsetSearch, rarest
from metaheur_problems.ensemble.subset import SubsetProblem
from metaheur_problems.ensemble.training import run_jobs, tanh_net, trained

_BEST_COUNTS = 8


class EGFNMClassifier(EnsembleClassifier):
    """Nets trained on draws from fuzzy clusters, and a search for those to average. Two classes.

    Args:
        clusters: the numbers of clusters to cut the common class into. Each gives one draw.
        folds: how many nets a draw gives, each trained without one fold of it.
        ensemble: "intra" chooses among the nets of each number of clusters, and keeps the best
            choice. "inter" chooses among the best nets of the eight best numbers.
        draw: "equal" or "proportional", as for `FuzzyUnderSampler`.
        ranges: as for `LinguisticFilter`.
        max_removed: likewise.
        validation_share: the rows that are neither filtered nor trained on, and which choose the
            nets and calibrate their mean.
        optimizer: a name or an object, for the searches.
        budget: how many subsets a search tries. The paper's 200 generations see about 230.
        threshold: `predict` gives the rare class from this probability up. By default, its prior.
        keep: columns to learn from as they are, although they look like identifiers or dates.
        progress: show a progress bar, if standard error is a terminal.
        random_state: the seed.
        n_jobs: processes for training, and threads for predicting. The result does not change.

    Attributes:
        filter_: the `LinguisticFilter`, with its `table_`. It is not saved.
        validation_rows_: the places of the validation rows. They are not saved.
    """

    fewest_rows = 3

    def __init__(
        self,
        clusters: Sequence[int] = (10, 20, 30, 40, 50, 60, 70, 80, 90, 100),
        *,
        folds: int = 8,
        ensemble: str = "inter",
        draw: str = "equal",
        ranges: Mapping[Hashable, tuple[float, float]] | None = None,
        max_removed: float = 0.06,
        validation_share: float = 0.2,
        optimizer: str | Optimizer = "egfnm-ga",
        budget: int | None = 230,
        threshold: float | None = None,
        keep: str | Sequence[str | int] | None = None,
        progress: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.clusters = clusters
        self.folds = folds
        self.ensemble = ensemble
        self.draw = draw
        self.ranges = ranges
        self.max_removed = max_removed
        self.validation_share = validation_share
        self.optimizer = optimizer
        self.budget = budget
        self.threshold = threshold
        self.keep = keep
        self.progress = progress
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, table: CodedTable, groups: Integers, rng: Generator) -> Ensemble:
        counts, rare = self._checked(table), rarest(table.counts)
        train, validation = split_rows(table.codes, groups, self.validation_share, rng)
        if len(np.unique(table.codes[validation])) < 2:
            raise ValueError("there are too few groups of related rows to validate both classes")
        self.validation_rows_, truth = validation, table.codes[validation] == rare
        self.filter_ = LinguisticFilter(self.ranges, max_removed=self.max_removed)
        train = train[self.filter_.select(table.part(train))]

        inputs = Inputs.learn(table.part(train), rng)
        seen = inputs.of_table(table.part(train)), table.codes[train]
        unseen = inputs.of_table(table.part(validation))
        examples, places = distinct_rows(unseen)
        distinct = unseen[examples]
        jobs = [
            partial(_nets, *seen, rare, distinct, count, self.folds, self.draw, own)
            for count, own in zip(counts, rng.spawn(len(counts)), strict=True)
        ]
        pools = run_jobs(jobs, self.n_jobs, self.progress)
        members = [member for pool, _, _ in pools for member in pool]
        scores = np.concatenate([own for _, _, own in pools])
        by_count = np.arange(len(members)).reshape(len(counts), -1)

        aucs, searches = np.empty(len(members)), []

        def search(name: str, candidates: Integers) -> None:
            problem = SubsetProblem(scores[candidates].T[places], truth)
            aucs[candidates] = problem.auc(np.eye(len(candidates)))
            budget = min(self.budget or problem.budget, 2 ** len(candidates))
            result = self._search(problem, rng, budget=budget)
            searches.append(SubsetSearch.of(name, candidates.tolist(), result))

        for count, nets in zip(counts, by_count, strict=True):
            search(f"intra {count}", nets)
        champions = by_count[np.arange(len(by_count)), aucs[by_count].argmax(axis=1)]
        search("inter", np.sort(champions[np.argsort(-aucs[champions])[:_BEST_COUNTS]]))
        best = searches[-1] if self.ensemble == "inter" else max(searches[:-1], key=lambda s: s.auc)

        mean = scores[best.members].mean(axis=0, dtype=float)[places]
        both = np.column_stack([1 - mean, mean] if rare else [mean, 1 - mean])
        priors = table.counts / table.counts.sum()
        return Ensemble(
            inputs=inputs,
            classes=table.classes,
            priors=priors,
            members=members,
            details={
                "clusters": np.repeat(counts, by_count.shape[1]).tolist(),
                "layers": [each for _, layers, _ in pools for each in layers],
                "auc": aucs.tolist(),
            },
            searches=searches,
            chosen=best.members,
            verdict=f"The search '{best.name}' chose {len(best.members)} of {len(members)} nets, "
            f"with an AUC of {best.auc:.4f} on the {len(validation):,} rows that chose them.",
            calibration=Calibration.learn(both, table.codes[validation], priors),
        )

    def _kept(self) -> list[Any]:
        return [*super()._kept(), *LinguisticFilter(self.ranges).named_columns()]

    def _checked(self, table: CodedTable) -> list[int]:
        """The numbers of clusters, once every option has been checked."""
        if len(table.classes) > 2:
            raise ValueError(
                f"Only binary classification is supported, but y has {len(table.classes)} classes; "
                "BalancedEnsembleClassifier takes more"
            )
        integer("folds", self.folds, 2, 100)
        choice("ensemble", self.ensemble, {"inter": 0, "intra": 1})
        choice("draw", self.draw, DRAWS)
        number("validation_share", self.validation_share, 0.01, 0.5)
        given = np.ravel(np.array(self.clusters, dtype=object))
        counts = [integer("a number of clusters", each, 1, MAX_CLUSTERS) for each in given]
        if not 0 < len(counts) == len(set(counts)):
            raise ValueError(f"clusters must be different numbers, not {brief(self.clusters)}")
        return counts

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _nets(
    inputs: Floats,
    codes: Integers,
    rare: int,
    held_out: Floats,
    clusters: int,
    folds: int,
    draw: str,
    rng: Generator,
) -> tuple[list[Member], list[str], Floats]:
    """One number of clusters' nets, their sizes, and their held-out scores for the rare class."""
    few, many = np.flatnonzero(codes == rare), np.flatnonzero(codes != rare)
    rows = np.append(few, many[cluster_draw(inputs[many], clusters, len(few), draw, rng)])
    folds = min(folds, len(few), len(many))
    parts = [rows]
    if folds > 1:
        splitter = StratifiedKFold(folds, shuffle=True, random_state=int(rng.integers(2**32)))
        parts = [rows[kept] for kept, _ in splitter.split(rows, codes[rows])]
    nets = [trained(tanh_net(len(part), rng), inputs[part], codes[part], rng) for part in parts]
    members = [
        Member(f"net {clusters}.{fold}", [flattened(net, inputs)], inputs.shape[1])
        for fold, net in enumerate(nets, 1)
    ]
    layers = ["-".join(map(str, net.hidden_layer_sizes)) for net in nets]
    return members, layers, np.array([net.predict_proba(held_out)[:, rare] for net in nets])
