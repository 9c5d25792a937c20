"""Rules, and what every kind of rule model has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import attrs
import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from numpy.typing import NDArray

from metaheur.arrays import Floats, Integers
from metaheur_problems.classifiers.features import Feature, read_features
from metaheur_problems.fuzzy.sets import FuzzySet, degrees

_BLOCK = 16_384


@attrs.frozen
class Condition:
    """A feature's name and one of its sets, as in "glucose is high"."""

    feature: str
    set: FuzzySet
    negated: bool = False

    @property
    def term(self) -> str:
        """The set's name, with "not" if it is negated."""
        return f"not {self.set.name}" if self.negated else self.set.name

    def __str__(self) -> str:
        return f"{self.feature} is {self.term}"


@attrs.frozen
class Rule:
    """IF conditions THEN label.

    Attributes:
        support: how strongly it fires, on average over the training rows.
        confidence: the share of that firing which falls on rows of its label.
    """

    conditions: tuple[Condition, ...]
    label: Any
    weight: float
    connective: Literal["AND", "OR"] = "AND"
    support: float = 0.0
    confidence: float = 0.0

    def standing(self) -> str:
        """Its weight, support and confidence, in words."""
        return (
            f"weight {self.weight:g}, support {self.support:.0%}, confidence {self.confidence:.0%}"
        )

    def __str__(self) -> str:
        return f"IF {f' {self.connective} '.join(map(str, self.conditions))} THEN {self.label}"


@attrs.frozen(eq=False)
class RuleModel(ABC):
    """Features, classes and rules: everything that decides a prediction.

    Methods that take `values` want them as `read` gives them, of shape `(features, rows)`.

    Attributes:
        priors: each class's share of the training rows. The larger wins a tie.
        biases: each class's evidence before any rule, for a model that has such.
    """

    conjunction: ClassVar[np.ufunc]
    biased: ClassVar[bool] = False
    features: tuple[Feature, ...]
    classes: NDArray[Any]
    priors: tuple[float, ...]
    rules: tuple[Rule, ...]
    biases: tuple[float, ...] = ()

    @cached_property
    def sets(self) -> list[FuzzySet]:
        """The sets that the rules use, by feature and from low to high."""
        used = {each.set for rule in self.rules for each in rule.conditions}
        return sorted(used, key=lambda each: (each.feature, each.rank))

    def sets_of(self, feature: int) -> list[FuzzySet]:
        """The sets of one feature's values that the rules use. Being empty is not among them."""
        return [each for each in self.sets if each.feature == feature and each.shape != "empty"]

    @cached_property
    def codes(self) -> list[int]:
        """Each rule's label, as its place among the classes."""
        classes = self.classes.tolist()
        return [classes.index(rule.label) for rule in self.rules]

    def read(self, X: Any) -> Floats:
        """A table's values."""
        return read_features(self.features, X)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's label."""
        return self.classes.take(in_blocks(self.decide, self.read(X)))

    def decide(self, values: Floats) -> Integers:
        """Each row's class, as its place among the classes."""
        return self.winners(self.evidence(values))

    def winners(self, evidence: Floats) -> Integers:
        """What `decide` gives, from evidence that is already at hand."""
        first, *others = sorted(range(len(self.priors)), key=lambda code: -self.priors[code])
        most, codes = evidence[first], np.full(evidence.shape[1], first)
        for code in others:  # `argmax` is slow across a few long rows.
            codes += (evidence[code] > most) * (code - codes)
            most = np.maximum(most, evidence[code])
        return codes

    def probabilities(self, values: Floats) -> Floats:
        """Shape `(rows, classes)`. The class that `decide` gives is strictly the most probable."""
        evidence = self.evidence(values)
        shares = self.shares(evidence)
        shares[self.winners(evidence), np.arange(values.shape[1])] *= 1 + 1e-12
        return np.asarray((shares / shares.sum(axis=0)).T)

    def firing(self, values: Floats) -> Floats:
        """How far each rule's conditions hold, before its weight, of shape `(rules, rows)`."""
        sets = self.sets
        table = dict(zip(sets, degrees(sets, values), strict=True))
        firing = np.empty((len(self.rules), values.shape[1]), dtype=np.float32)
        for out, rule in zip(firing, self.rules, strict=True):
            join = np.maximum if rule.connective == "OR" else self.conjunction
            first, *rest = (
                1 - table[c.set] if c.negated else table[c.set] for c in rule.conditions
            )
            out[:] = first
            for degree in rest:
                join(out, degree, out=out)
        return firing

    def measured(self, values: Floats, codes: Integers, weights: Floats) -> Self:
        """The same model, with each rule's support and confidence on these rows."""
        totals = np.zeros((2, len(self.rules)))
        own = np.array(self.codes, dtype=int)[:, None]
        for rows in blocks(len(codes)):
            firing = self.firing(values[:, rows])
            totals += firing @ weights[rows], (firing * (own == codes[rows])) @ weights[rows]
        rules = (
            attrs.evolve(rule, support=support, confidence=right / support if support else 0.0)
            for rule, (support, right) in zip(self.rules, totals.T.tolist(), strict=True)
        )
        return attrs.evolve(self, rules=tuple(rules))

    @abstractmethod
    def evidence(self, values: Floats) -> Floats:
        """For each class and row, a number. The greatest in a row decides it."""

    @abstractmethod
    def shares(self, evidence: Floats) -> Floats:
        """For each class and row, a number in proportion to its probability."""

    @abstractmethod
    def method(self) -> str:
        """How the rules decide, in words."""

    def __str__(self) -> str:
        lines = []
        for number, rule in enumerate(self.rules, 1):
            lines.append(f"{number:2}. {rule}")
            lines.append(f"      {rule.standing()}")
        legend = ["\nTerms:", *self.terms()] if self.rules else []
        return "\n".join([*lines, self.method(), *legend])

    def terms(self) -> Iterator[str]:
        """Lines that define each term that the rules use."""
        for index in sorted({each.feature for each in self.sets}):
            feature, own = self.features[index], self.sets_of(index)
            blank = f"an empty cell {_filling(feature)}"
            if feature.categories is not None or not own:
                yield f"  {feature.name}: {blank}"
                continue
            low, high = own[0].span
            limits = f"values are limited to {low:.15g} .. {high:.15g}; " if low > -np.inf else ""
            yield f"  {feature.name}: {limits}{blank}"
            for each in own:
                yield f"    {each.name}: {each.meaning()}"


def _filling(feature: Feature) -> str:
    if feature.fill is None:
        return "is a value of its own, and in no other set"
    if feature.categories is None:
        return f"counts as {feature.fill:.15g}"
    return f"counts as {'not ' if feature.fill < 0 else ''}{feature.categories[0]}"


def blocks(rows: int) -> list[slice]:
    """Runs of rows that are few enough for their working arrays to stay in the cache."""
    return [slice(begin, begin + _BLOCK) for begin in range(0, max(rows, 1), _BLOCK)]


def in_blocks(
    compute: Callable[[Floats], NDArray[Any]], values: Floats, n_jobs: int | None = None
) -> NDArray[Any]:
    """`compute(values)`, whose result has one row to a row, a block at a time on some threads."""
    parts = [values[:, rows] for rows in blocks(values.shape[1])]
    if len(parts) == 1 or effective_n_jobs(n_jobs) == 1:
        return np.concatenate([compute(each) for each in parts])
    return np.concatenate(Parallel(n_jobs, prefer="threads")(map(delayed(compute), parts)))
