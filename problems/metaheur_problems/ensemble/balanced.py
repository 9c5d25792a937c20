"""The recommended classifier for a rare class."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from metaheur import Optimizer
from metaheur.arrays import Floats, Integers, Mask
from metaheur.checks import integer, number
from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.splits import assign_folds
from metaheur_problems.ensemble.calibration import Calibration
from metaheur_problems.ensemble.estimator import EnsembleClassifier
from metaheur_problems.ensemble.evidence import clearly_better
from metaheur_problems.ensemble.inputs import Inputs
from metaheur_problems.ensemble.member_recipes import (
    COMPONENTS,
    Recipe,
    default_pool,
    own_pool,
    rare_size,
)
from metaheur_problems.ensemble.members import Member
from metaheur_problems.ensemble.model import Ensemble, SubsetSearch, rarest
from metaheur_problems.ensemble.subset import SubsetProblem
from metaheur_problems.ensemble.training import run_jobs

_ENOUGH_ROWS = 80_000


class BalancedEnsembleClassifier(EnsembleClassifier):
    """Unlike models, each trained on rebalanced draws, averaged and calibrated to the true rate.

    Every member is trained once for each fold, and scores the rows that it did not see. A search
    on those scores finds the best subset, which is used only if it clearly beats all the members.

    Args:
        members: scikit-learn classifiers, as a list or a dict by name. They are given scaled
            numbers, and their seeds are set. By default: two kinds of randomized trees, boosting,
            a net, a kernel model and a linear model.
        ratio: the most rows of a common class in a draw, for each rare row. By default from 4 to
            20 as suits each built-in member, and 5 for your own.
        folds: how many. There are fewer if a class has fewer rows, or groups of them.
        optimizer: a name or an object, for the search.
        budget: the different subsets that it tries. By default all, up to 800.
        threshold: `predict` gives the rare class of two from this probability up. By default it
            gives the class whose probability is highest relative to its prior.
        keep: columns to learn from as they are, although they look like identifiers or dates.
        progress: show a progress bar, if standard error is a terminal.
        random_state: the seed.
        n_jobs: processes for training, and threads for predicting. The result does not change.
    """

    fewest_rows = 2

    def __init__(
        self,
        members: Any = None,
        *,
        ratio: float | None = None,
        folds: int = 5,
        optimizer: str | Optimizer = "auto",
        budget: int | None = None,
        threshold: float | None = None,
        keep: str | Sequence[str | int] | None = None,
        progress: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.members = members
        self.ratio = ratio
        self.folds = folds
        self.optimizer = optimizer
        self.budget = budget
        self.threshold = threshold
        self.keep = keep
        self.progress = progress
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, table: CodedTable, groups: Integers, rng: Generator) -> Ensemble:
        ratio = None if self.ratio is None else number("ratio", self.ratio, 1, 1e6)
        rows, fold_of = _folds(table, groups, integer("folds", self.folds, 2, 100), ratio, rng)
        codes, folds = table.codes[rows], fold_of.max() + 1
        training = (codes[fold_of != fold] for fold in range(folds))
        fewest = np.min([np.bincount(each, minlength=len(table.classes)) for each in training], 0)
        for label in table.classes[fewest == 0].tolist():
            raise ValueError(f"{label!r} is in too few groups of related rows to hold some out")

        built_in = self.members is None
        inputs = Inputs.learn(table, rng, COMPONENTS * built_in)
        seen = inputs.of_table(table.part(rows))
        if built_in:
            recipes = default_pool(fewest, inputs.columns, seen.shape[1], ratio)
        else:
            recipes = own_pool(self.members, table.classes, fewest, inputs.columns, ratio)
        members, scores = self._train(recipes, seen, codes, fold_of, rng)

        judged = [rarest(table.counts)] if len(table.classes) == 2 else range(len(table.classes))
        truths = codes == np.array(judged)[:, None]
        by_class = scores.transpose(2, 1, 0)[list(judged)]
        problem = _EveryClass(by_class, truths)
        every = list(range(len(members)))
        search = SubsetSearch.of("out of fold", every, self._search(problem, rng))
        subset, whole = by_class[..., search.members].mean(axis=2), by_class.mean(axis=2)
        chosen = search.members if clearly_better(subset, whole, truths, groups[rows]) else every

        priors = table.counts / table.counts.sum()
        return Ensemble(
            inputs=inputs,
            classes=table.classes,
            priors=priors,
            members=members,
            details={"auc": problem.auc(np.eye(len(members))).tolist()},
            searches=[search],
            chosen=chosen,
            verdict=_verdict(search, chosen, len(members), problem.auc([problem.start])[0]),
            calibration=Calibration.learn(scores[chosen].mean(axis=0), codes, priors),
        )

    def _train(
        self,
        recipes: list[Recipe],
        inputs: Floats,
        codes: Integers,
        fold_of: Integers,
        rng: Generator,
    ) -> tuple[list[Member], Floats]:
        """The members, and their out-of-fold scores of shape `(members, rows, classes)`."""
        folds = range(fold_of.max() + 1)
        cells = [(place, fold) for place in range(len(recipes)) for fold in folds]
        jobs = [
            partial(_train_without, fold, fold_of, recipes[place], inputs, codes, own)
            for (place, fold), own in zip(cells, rng.spawn(len(cells)), strict=True)
        ]
        members = [Member(each.name, [], each.width) for each in recipes]
        scores = np.empty((len(recipes), len(codes), codes.max() + 1))
        done = run_jobs(jobs, self.n_jobs, self.progress)
        for (place, fold), (member, held_out) in zip(cells, done, strict=True):
            members[place].estimators.extend(member.estimators)
            scores[place, fold_of == fold] = held_out
        return members, scores


class _EveryClass(SubsetProblem):
    """The mean AUC of some classes, each against the rest."""

    def __init__(self, scores: Floats, truths: Mask) -> None:
        super().__init__(scores[0], truths[0])
        self._others = list(map(SubsetProblem, scores[1:], truths[1:]))

    def auc(self, subsets: Any) -> Floats:
        aucs = [super().auc(subsets), *(each.auc(subsets) for each in self._others)]
        return np.asarray(np.mean(aucs, axis=0))

    score = auc


def _folds(
    table: CodedTable, groups: Integers, folds: int, ratio: float | None, rng: Generator
) -> tuple[Integers, Integers]:
    """The rows to work on, and each one's fold. A class with more than enough is sampled."""
    rare = rare_size(table.counts)
    enough = max(
        _ENOUGH_ROWS, round(2 * rare * ratio if ratio else min(10 * rare, 5 * _ENOUGH_ROWS))
    )
    classes = (np.flatnonzero(table.codes == code) for code in range(len(table.classes)))
    rows = np.concatenate([rng.permutation(each)[:enough] for each in classes])
    return rows, assign_folds(table.codes[rows], groups[rows], folds)


def _train_without(
    fold: int, fold_of: Integers, recipe: Recipe, inputs: Floats, codes: Integers, rng: Generator
) -> tuple[Member, Floats]:
    member = recipe.member(inputs, codes, np.flatnonzero(fold_of != fold), rng)
    return member, member.scores(inputs[fold_of == fold])


def _verdict(search: SubsetSearch, chosen: list[int], members: int, whole: float) -> str:
    if len(chosen) < members:
        return (
            f"Uses {len(chosen)} of {members} members. Their out-of-fold AUC is {search.auc:.4f}, "
            f"and that of all is {whole:.4f}."
        )
    return (
        f"Uses all {members} members, with an out-of-fold AUC of {whole:.4f}. "
        f"No subset is clearly better (the best has {search.auc:.4f})."
    )
