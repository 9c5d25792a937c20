"""The ten membership shapes, with MATLAB's names and parameters; categories; and being empty."""

import math

import numpy as np

from metaheur.arrays import Floats, Integers
from metaheur_problems.compiling import kernel

SHAPES = (
    "dsigmf", "gauss2mf", "gaussmf", "gbellmf", "pimf", "sigmf", "smf", "trapmf", "trimf", "zmf",
)  # fmt: skip
ARITY = dict(zip((*SHAPES, "category", "empty"), (4, 4, 2, 3, 4, 2, 2, 4, 3, 2, 1, 0), strict=True))
CODES = {name: code for code, name in enumerate(ARITY)}
DSIG, GAUSS2, GAUSS, GBELL, PI, SIG, S, TRAP, TRI, Z, CATEGORY, EMPTY = range(12)

# A lower degree counts as none, so that a curve's endless tail does not make a rule fire.
NEGLIGIBLE = 1e-6
HALF_WIDTH = math.sqrt(2 * math.log(2))
"""How many standard deviations from its centre a Gaussian falls to one half."""


def half_points(shape: str, parameters: tuple[float, ...]) -> tuple[float, float]:
    """Where a set rises through one half, and where it falls through it; infinite if never."""
    a, b, c, d = (*parameters, 0.0, 0.0)[:4]
    return {
        "dsigmf": (b, d),
        "gauss2mf": (b - HALF_WIDTH * a, d + HALF_WIDTH * c),
        "gaussmf": (b - HALF_WIDTH * a, b + HALF_WIDTH * a),
        "gbellmf": (c - a, c + a),
        "pimf": ((a + b) / 2, (c + d) / 2),
        "sigmf": (b, math.inf) if a > 0 else (-math.inf, b),
        "smf": ((a + b) / 2, math.inf),
        "trapmf": ((a + b) / 2, (c + d) / 2),
        "trimf": ((a + b) / 2, (b + c) / 2),
        "zmf": (-math.inf, (a + b) / 2),
    }[shape]


@kernel()
def fuzzify(
    values: Floats, features: Integers, shapes: Integers, parameters: Floats, out: Floats
) -> None:
    """Fill `out[term, row]` with the degree of `values[features[term], row]` in each term.

    A term's row of `parameters` holds its shape's four, and then the range to clip values to.
    NaN is an empty cell, which is in no set but its own.
    """
    for term in range(len(shapes)):
        shape, column, degrees = shapes[term], values[features[term]], out[term]
        a, b, c, d = (
            parameters[term, 0],
            parameters[term, 1],
            parameters[term, 2],
            parameters[term, 3],
        )
        low, high = parameters[term, 4], parameters[term, 5]
        if shape == TRAP:  # With the shape a constant, this loop compiles to vector instructions.
            for row in range(len(column)):
                degree = _cut(_trapezoid(min(max(column[row], low), high), a, b, c, d))
                degrees[row] = 0.0 if math.isnan(column[row]) else degree
        else:
            for row in range(len(column)):
                degree = _cut(_degree(shape, min(max(column[row], low), high), a, b, c, d))
                degrees[row] = shape == EMPTY if math.isnan(column[row]) else degree


@kernel()
def _degree(shape: int, x: float, a: float, b: float, c: float, d: float) -> float:
    if shape == TRI:
        return _trapezoid(x, a, b, b, c)
    if shape == CATEGORY:
        return 1.0 if x == a else 0.0
    if shape == EMPTY:
        return 0.0
    if shape == S:
        return _spline(_ramp(x, a, b))
    if shape == Z:
        return _spline(_ramp(-x, -b, -a))
    if shape == PI:
        return _spline(_trapezoid(x, a, b, c, d))
    if shape == GAUSS:
        return math.exp(-0.5 * ((x - b) / a) ** 2)
    if shape == GAUSS2:
        return math.exp(-0.5 * ((min(x - b, 0.0) / a) ** 2 + (max(x - d, 0.0) / c) ** 2))
    if shape == GBELL:
        return 1 / (1 + math.pow(abs((x - c) / a), 2 * b))
    rising = 1 / (1 + np.exp(-a * (x - b)))
    return float(rising if shape == SIG else rising - 1 / (1 + np.exp(-c * (x - d))))


@kernel()
def _cut(degree: float) -> float:
    return degree if degree >= NEGLIGIBLE else 0.0


@kernel()
def _trapezoid(x: float, a: float, b: float, c: float, d: float) -> float:
    return min(_ramp(x, a, b), _ramp(-x, -d, -c))


@kernel()
def _ramp(x: float, foot: float, top: float) -> float:
    return 1.0 if x >= top else max((x - foot) / (top - foot), 0.0)


@kernel()
def _spline(share: float) -> float:
    return 2 * share * share if share <= 0.5 else 1 - 2 * (1 - share) ** 2
