"""Genomes and scores in the form that another library needs."""

from typing import Any

import numpy as np

from metaheur import Binary, Categorical, Encoding, Integer, Permutation, Real, Scores
from metaheur.arrays import Floats, Genomes
from metaheur.checks import brief

# Small enough to square, which distances between objectives do.
_LARGE, _INFINITE, _FAILED = 1e100, 1e103, 1e104


class Cube:
    """Any encoding, as reals from 0 to 1."""

    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        axes = encoding.to_unit(encoding.sample(1, np.random.default_rng(0))).shape[1]
        self.low, self.high = np.zeros(axes), np.ones(axes)

    def variables(self, genomes: Genomes) -> Genomes:
        return self.encoding.to_unit(genomes)

    def genomes(self, variables: Any) -> Genomes:
        return self.encoding.from_unit(_table(variables, len(self.low)))


class Native:
    """The genes themselves. A number beyond its bounds counts as the nearest valid one."""

    KINDS = (Real, Integer, Binary, Categorical, Permutation)

    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        example = encoding.sample(1, np.random.default_rng(0))
        self.dtype = example.dtype
        if isinstance(encoding, Real | Integer):
            self.low, self.high = encoding.low.copy(), encoding.high.copy()
        else:
            self.low = np.zeros(example.shape[1])
            self.high = self.low + np.max(np.asarray(encoding.levels)) - 1

    def variables(self, genomes: Genomes) -> Genomes:
        return genomes.copy()

    def genomes(self, variables: Any) -> Genomes:
        values = _table(variables, len(self.low)).clip(self.low, self.high)
        genomes = (values if self.dtype.kind == "f" else np.rint(values)).astype(self.dtype)
        for row in genomes[~self.encoding.valid(genomes)][:1].tolist():
            raise ValueError(f"the operators gave {brief(row)}, not a genome of {self.encoding!r}")
        return genomes


def finite(scores: Scores) -> tuple[Floats, Floats]:
    """Objectives and constraints without NaN or infinity. A failed row is worst in every column."""
    table = np.hstack((scores.objectives, scores.constraints))
    large = np.abs(table) > _LARGE
    sizes = np.minimum(_LARGE * (1 + np.log(np.abs(table[large]) / _LARGE)), _INFINITE)
    table[large] = np.copysign(sizes, table[large])
    table[scores.failed] = _FAILED
    objectives, constraints = np.hsplit(table, [scores.objectives.shape[1]])
    return objectives, constraints


def _table(variables: Any, width: int) -> Floats:
    table = np.asarray(variables, dtype=float)
    if table.shape[1:] != (width,) or np.isnan(table).any():
        raise ValueError(f"the operators gave {brief(variables)}, not rows of {width} numbers")
    return table
