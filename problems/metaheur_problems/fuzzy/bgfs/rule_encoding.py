"""Rule bases as genomes, with moves that keep their rules short."""

import numpy as np
from numpy.random import Generator

from metaheur import Encoding, Integer
from metaheur.arrays import Floats, Genomes, Integers, Mask, PerRow, column
from metaheur_problems.compiling import kernel

# After one term for each feature, a rule has these genes, as in the BGFS paper's Table 2.
CLASS, WEIGHT, OR = -3, -2, -1
WEIGHT_STEPS = 10


class RuleEncoding(Encoding):
    """A candidate is a table of ints with one rule to a row.

    A row has a term for each feature (0 for "any", else its number among the feature's sets), a
    class, a weight in tenths, and 1 for OR or 0 for AND. A rule with weight 0 or no term is off.

    Args:
        features: for each set, in order, its feature.
        affinity: shape `(classes, sets)`: how likely each set is to be tried in a class's rules.
    """

    def __init__(self, rules: int, width: int, features: Integers, affinity: Floats) -> None:
        counts = np.bincount(features, minlength=width)
        self.shape = rules, width + 3
        self.offsets = counts.cumsum() - counts
        """For each feature, the number of its first set."""
        self._features = features
        self._wheels = affinity.cumsum(axis=1) / affinity.sum(axis=1, keepdims=True)
        self._highest = np.tile([*counts, len(affinity) - 1, WEIGHT_STEPS, 1], rules).astype(
            np.int8
        )
        self._genes = Integer(0, self._highest)

    def __repr__(self) -> str:
        return f"RuleEncoding({self.shape[0]} rules, {self.shape[1] - 3} features)"

    def sample(self, n: int, rng: Generator) -> Genomes:
        tables = np.zeros((n, *self.shape), dtype=np.int8)
        tables[:, :, CLASS] = np.arange(self.shape[0]) % len(self._wheels)
        rules = tables.reshape(-1, self.shape[1])
        draws = rng.random((len(rules), 6))
        draws[:, 0] = 1
        self._edit(rules, np.arange(len(rules)), draws)
        return self._flat(tables)

    def perturb(self, genomes: Genomes, scale: PerRow, rng: Generator) -> Genomes:
        edits = rng.binomial(self.shape[0], np.minimum(scale, 1), len(genomes))
        children = self._edited(genomes, np.maximum(edits, 1), rng)
        if edits.max(initial=0) > 1:  # Two edits of one rule may cancel.
            undone = (children == genomes).all(axis=1)
            children[undone] = self.mutate(genomes[undone], rng)
        return children

    def mutate(self, genomes: Genomes, rng: Generator) -> Genomes:
        return self._edited(genomes, 1, rng)

    def recombine(self, first: Genomes, second: Genomes, rng: Generator) -> Genomes:
        return self.blend(first, second, 0.5, rng)

    def blend(self, start: Genomes, end: Genomes, weight: PerRow, rng: Generator) -> Genomes:
        """Whole rules from either parent. Past `end`, a rule that the two share may be edited."""
        share, draws = column(weight), rng.random((len(start), self.shape[0]))
        before, after = self._tables(start), self._tables(end)
        children = np.where((draws < share)[:, :, None], after, before)
        if share.max(initial=0) > 1:
            differ = (before != after).any(axis=2)
            further = ~differ & (draws < (share - 1) * differ.mean(axis=1, keepdims=True))
            (rows,) = further.ravel().nonzero()
            self._edit(children.reshape(-1, self.shape[1]), rows, rng.random((len(rows), 6)))
        return self._flat(children)

    def embed(self, genomes: Genomes) -> Floats:
        return (genomes > 0).astype(np.float32)

    def mean(self, genomes: Genomes) -> Genomes:
        """The rule base nearest to the middle, since an average of terms' numbers is no term."""
        points = self.embed(genomes)
        return genomes[[np.square(points - points.mean(axis=0)).sum(axis=1).argmin()]]

    def to_unit(self, genomes: Genomes) -> Floats:
        return self._genes.to_unit(genomes)

    def from_unit(self, points: Floats) -> Genomes:
        return self._genes.from_unit(points).astype(np.int8)

    def decode(self, genomes: Genomes) -> Genomes:
        return self._tables(genomes).copy()

    def valid(self, genomes: Genomes) -> Mask:
        return np.asarray(((genomes >= 0) & (genomes <= self._highest)).all(axis=1))

    def encode(self, candidate: Genomes) -> Genomes:
        if np.shape(candidate) != self.shape:
            raise ValueError(f"expected a table of shape {self.shape}, not {np.shape(candidate)}")
        return self._genes.encode(np.ravel(candidate)).astype(np.int8)

    @property
    def levels(self) -> Integers:
        return self._genes.levels

    def from_digits(self, digits: Integers) -> Genomes:
        return digits.astype(np.int8)

    def _tables(self, genomes: Genomes) -> Genomes:
        return genomes.reshape(-1, *self.shape)

    def _flat(self, tables: Genomes) -> Genomes:
        return tables.reshape(-1, self.shape[0] * self.shape[1])

    def _edited(self, genomes: Genomes, edits: int | Integers, rng: Generator) -> Genomes:
        children = genomes.copy()
        rows = np.arange(len(genomes)).repeat(edits) * self.shape[0]
        draws = rng.random((len(rows), 7))
        rows += (draws[:, -1] * self.shape[0]).astype(np.intp)
        self._edit(children.reshape(-1, self.shape[1]), rows, draws)
        return children

    def _edit(self, rules: Genomes, rows: Integers, draws: Floats) -> None:
        _edit(rules, rows, draws, self._wheels, self._features, self.offsets)


@kernel()
def _edit(
    rules: Genomes,
    rows: Integers,
    draws: Floats,
    wheels: Floats,
    features: Integers,
    offsets: Integers,
) -> None:
    """Make one random change to each of `rows`, in place. Each has six uniform `draws`."""
    width = len(offsets)
    before = np.empty(width + 3, dtype=rules.dtype)
    for index in range(len(rows)):
        rule, draw = rules[rows[index]], draws[index]
        kind, length = draw[0], 0
        for gene in range(width + 3):
            before[gene] = rule[gene]
            length += gene < width and rule[gene] > 0

        added = 0
        if kind >= 0.8 or length == 0 or rule[WEIGHT] == 0:  # A new rule.
            for gene in range(width):
                rule[gene] = 0
            if 0.95 < kind < 1:
                rule[CLASS] = int((kind - 0.95) * 20 * len(wheels)) % len(wheels)
            rule[WEIGHT] = WEIGHT_STEPS - int(draw[4] * draw[4] * (WEIGHT_STEPS - 1))
            rule[OR] = draw[5] < 0.1
            added = 1 + int(draw[5] * 2.5)
        elif kind < 0.55:  # Drop a condition (below 0.15), exchange one, or add one (from 0.35).
            if kind < 0.35:
                skip = int(draw[4] * length)
                for gene in range(width):
                    skip -= rule[gene] > 0
                    if skip < 0:
                        rule[gene] = 0
                        break
            added = int(kind >= 0.15)
        elif kind < 0.7:
            rule[WEIGHT] = 1 + int(draw[4] * WEIGHT_STEPS)
        elif kind < 0.75:
            rule[WEIGHT] = 0
        else:
            rule[OR] = 1 - rule[OR]

        wheel = wheels[rule[CLASS]]
        for count in range(added):
            term = 0
            while term < len(wheel) - 1 and wheel[term] <= draw[1 + count]:
                term += 1
            rule[features[term]] = term - offsets[features[term]] + 1

        changed = False
        for gene in range(width + 3):
            changed |= before[gene] != rule[gene]
        if not changed:
            rule[WEIGHT] += 1 if rule[WEIGHT] < WEIGHT_STEPS else -1
