"""The BGFS paper's inner search: rules for sets that are given."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from metaheur import Context, Direction, Evaluation, Report, Result
from metaheur.arrays import Floats, Genomes
from metaheur.checks import build, choice, integer, number
from metaheur_problems.fuzzy.bgfs.mamdani import MamdaniModel
from metaheur_problems.fuzzy.bgfs.partitions import MOST_SETS, decode_sets, even_genes
from metaheur_problems.fuzzy.bgfs.report import HeldOut, describe_model
from metaheur_problems.fuzzy.bgfs.rule_encoding import CLASS, OR, WEIGHT, WEIGHT_STEPS, RuleEncoding
from metaheur_problems.fuzzy.bgfs.rule_scoring import measure
from metaheur_problems.fuzzy.rules import Condition, Rule
from metaheur_problems.fuzzy.sets import FuzzySet, degrees
from metaheur_problems.fuzzy.shapes import SHAPES
from metaheur_problems.fuzzy.training import Training
from metaheur_problems.tables.limits import MAX_CLASSES

MAX_RULES = 1000


class RuleSetup:
    """What a rule search needs that does not depend on the sets.

    Args:
        rules: the most rules. By default two for each class, and two more.
        condition_cost: how many rows' worth of credit a condition must earn.
        max_rows: rules are scored on at most this many of the rows.
        seed: decides which.
    """

    def __init__(
        self,
        training: Training,
        rules: int | None = None,
        condition_cost: float = 0.3,
        max_rows: int = 3000,
        seed: int = 0,
    ) -> None:
        if not training.usable:
            raise ValueError("no column is usable: each is constant, or text that never repeats")
        classes = integer("the number of classes", len(training.classes), 2, MAX_CLASSES)
        self.training = training
        self.rules = 2 * classes + 2 if rules is None else integer("rules", rules, 1, MAX_RULES)
        rng = np.random.default_rng([integer("seed", seed, 0), *b"rows"])
        rows, weights = training.sample(integer("max_rows", max_rows, classes), rng)
        order = training.codes[rows].argsort(kind="stable")
        rows, weights = rows[order], weights[order]
        self.bounds = training.codes[rows].searchsorted(np.arange(classes + 1))
        self.cost = number("condition_cost", condition_cost, 0, 1e6) / training.evidence(rows)
        self.values = training.values.take(rows, axis=1)
        self.weights = weights.astype(np.float32)
        self.members = (training.codes[rows] == np.arange(classes)[:, None]).astype(np.float32)

    def identity(self, held_out: HeldOut | None) -> dict[str, Any]:
        """The table and the options, as a journal recognises them."""
        training = self.training
        return {
            "table": training.values,
            "columns": [(each.name, each.categories) for each in training.features],
            "labels": training.classes[training.codes],
            "scored rows": self.values,
            "held-out rows": held_out and (held_out.X, held_out.y),
            "rules": self.rules,
            "condition_cost": self.cost,
        }


class RuleSearch:
    """Rule bases over given sets, judged by confidence, coverage and shortness.

    A covered row earns the rules' confidence, and any other three quarters if the commonest class
    is right for it. Each condition has a cost.
    """

    version = 1
    directions = (Direction.MAXIMIZE,)
    budget = 20_000

    def __init__(self, setup: RuleSetup, sets: Sequence[FuzzySet]) -> None:
        self.sets = sets
        self._setup = setup
        self._degrees = degrees(sets, setup.values)
        features = np.array([each.feature for each in sets])
        self.encoding = RuleEncoding(setup.rules, len(setup.values), features, self._affinity())

    def criteria(self, tables: Genomes) -> tuple[Floats, Floats, Floats]:
        """Each rule base's confidence, coverage and number of conditions."""
        credit, coverage, conditions, _ = self._measure(tables)
        return credit / np.maximum(coverage, 1e-300), coverage, conditions

    def evaluate(self, candidates: Genomes, context: Context) -> Evaluation:
        credit, _, conditions, defaulted = self._measure(candidates)
        return Evaluation(credit + 0.75 * defaulted - self._setup.cost * conditions)

    def model(self, table: Genomes) -> MamdaniModel:
        """The classifier that a candidate stands for, with its rules by class and weight."""
        training = self._setup.training
        rules: dict[Rule, Rule] = {}
        for row in sorted(table.tolist(), key=lambda row: (row[CLASS], -row[WEIGHT])):
            sets = [
                self.sets[self.encoding.offsets[f] + t - 1] for f, t in enumerate(row[:CLASS]) if t
            ]
            if sets and row[WEIGHT]:
                rule = Rule(
                    tuple(Condition(training.features[each.feature].name, each) for each in sets),
                    training.classes.tolist()[row[CLASS]],
                    row[WEIGHT] / WEIGHT_STEPS,
                    "OR" if row[OR] and len(sets) > 1 else "AND",
                )
                # Under the maximum, a lighter copy of a rule changes nothing.
                rules.setdefault(attrs.evolve(rule, weight=0), rule)
        priors = tuple(training.priors.tolist())
        model = MamdaniModel(training.features, training.classes, priors, tuple(rules.values()))
        return model.measured(training.values, training.codes, training.frequencies)

    def _measure(self, tables: Genomes) -> Floats:
        out, setup = np.empty((len(tables), 4)), self._setup
        offsets, fallback = self.encoding.offsets, int(setup.training.priors.argmax())
        measure(tables, self._degrees, offsets, setup.bounds, setup.weights, fallback, out)
        return out.T

    def _affinity(self) -> Floats:
        """For each class, the sets' squared positive correlations with it, and a floor for all."""
        members, weights = self._setup.members, self._setup.weights
        centred = (members - (members @ weights)[:, None]) * weights
        spread = np.square(self._degrees) @ weights - np.square(self._degrees @ weights)
        squared = np.square(np.maximum(centred @ self._degrees.T, 0), dtype=float) / (
            spread.clip(0) + 1e-6
        )
        return np.asarray(
            squared / (squared.sum(axis=1, keepdims=True) + 1e-30) + 0.1 / len(spread)
        )


class RuleProblem(RuleSearch):
    """Search for Mamdani rules over sets that share each feature's quantiles evenly.

    `model(result.x)` is the classifier that was found.

    Args:
        X: a DataFrame or 2-D array. Text columns and empty cells are allowed.
        y: each row's label.
        shape: one of `SHAPES`.
        sets: how many each numeric feature has, from 2 to 4.
        keep: columns to learn from as they are, although they look like identifiers or dates.
        held_out: rows that only `describe` looks at.
        options: those of `RuleSetup`.
    """

    def __init__(
        self,
        X: Any,
        y: ArrayLike,
        *,
        shape: str = "trimf",
        sets: int = 3,
        keep: Sequence[str | int] = (),
        held_out: HeldOut | None = None,
        **options: Any,
    ) -> None:
        shape = choice("shape", shape, {name: name for name in SHAPES})
        genes = even_genes(integer("sets", sets, 2, MOST_SETS))
        setup = build(partial(RuleSetup, Training(X, y, keep=keep)), options, "RuleProblem")
        axes = setup.training.axes
        super().__init__(
            setup, [each for axis in axes for each in decode_sets(axis, shape, sets, genes)]
        )
        self._held_out = held_out
        self._partition = {"shape": shape, "sets": sets}

    @property
    def journal_identity(self) -> dict[str, Any]:
        """What a journal recognises it by."""
        return self._setup.identity(self._held_out) | self._partition

    def describe(self, result: Result) -> Report:
        text, facts = describe_model(self.model(result.x), self._setup.training, self._held_out)
        return Report(f"{text}\nThe search's score {result.value:.3f}", facts)
