"""Fuzzy c-means on one block of rows at a time, so that the membership matrix is never stored.

Points have shape `(features, rows)` and centres `(clusters, features)`. `power` is `1 / (m - 1)`
for the fuzzifier `m`, and applies to squared distances. Equation numbers are the EGFNM paper's.

Loops run along a block's rows, so that they vectorize, and take three features at a time, so that
they load and store less.
"""

import math

import numpy as np

from metaheur.arrays import Floats, Integers
from metaheur_problems.compiling import kernel

_BLOCK = 256
# Added to a squared distance. A point on a centre is then so near that it belongs to that alone.
_TINY = 1e-300
_MOST, _LEAST, _TOTALS, _RAISED, _SCALE = range(5)  # The rows of `spare`.
_ROOT_OF_HALF = int(np.sqrt(0.5).view(np.int64))
_LOG2 = np.array([2 / math.log(2) / odd for odd in range(17, 0, -2)])
_EXP2 = np.array([math.log(2) ** k / math.factorial(k) for k in range(11, -1, -1)])
_kernel = kernel(fastmath={"reassoc", "contract"})


def update(points: Floats, weights: Floats, centres: Floats, power: float) -> tuple[Floats, float]:
    """The next centres (eq. 3), and the objective of the given ones (eq. 1)."""
    padded, block, pulls, spare = _workspace(centres)
    sums, features = np.zeros((len(centres) + 1, len(block))), len(points)
    objective = _pull(
        points, weights, power, padded, block, pulls, spare, spare.view(np.int64), sums
    )
    totals = sums[:-1, features, None]
    # A centre that nothing pulls on stays.
    return np.divide(sums[:-1, :features], totals, centres.copy(), where=totals > 1e-290), objective


def memberships(points: Floats, centres: Floats, power: float) -> Floats:
    """Each row's share in each cluster (eq. 4), of shape `(rows, clusters)`."""
    out = np.empty((points.shape[1], len(centres)))
    padded, block, pulls, spare = _workspace(centres)
    for begin in range(0, len(out), _BLOCK):
        size = _closeness(points, begin, padded, block, pulls, spare[_MOST])
        ratios = np.maximum(pulls / spare[_MOST], 1e-307)
        _raise(pulls, power, spare, spare.view(np.int64))
        out[begin : begin + size] = (pulls / ratios / spare[_TOTALS])[:, :size].T
    return out


def nearest(points: Floats, centres: Floats) -> Integers:
    """Each row's nearest centre; the first of equals."""
    out = np.zeros(points.shape[1], dtype=np.int64)
    _nearest(points, *_workspace(centres), out)
    return out


def _workspace(centres: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The centres with zeros up to a multiple of three features, and room for one block.

    Arrays are made outside the kernels, which would take seconds longer to compile.
    """
    clusters, features = centres.shape
    padded = np.zeros((clusters, (features + 2) // 3 * 3))
    padded[:, :features] = centres
    block = np.zeros((features + 3, _BLOCK))
    return padded, block, np.zeros((clusters, _BLOCK)), np.zeros((5, _BLOCK))


@_kernel
def _pull(
    points: Floats,
    weights: Floats,
    power: float,
    centres: Floats,
    block: Floats,
    pulls: Floats,
    spare: Floats,
    bits: Integers,
    sums: Floats,
) -> float:
    """Add up each cluster's pull on each feature, and its whole pull. Returns the objective."""
    objective, features = 0.0, len(points)
    for begin in range(0, len(weights), _BLOCK):
        size = _closeness(points, begin, centres, block, pulls, spare[_MOST])
        _raise(pulls, power, spare, bits)
        # A membership is ratio**power / total, so its m-th power is the pull over total**m.
        for row in range(_BLOCK):
            spare[_RAISED, row] = spare[_TOTALS, row]
        if power != 1:
            _power(spare[_RAISED], bits[_RAISED], 1 / power, spare[_SCALE], bits[_SCALE])
        for row in range(size):
            factor = weights[begin + row] / spare[_RAISED, row]
            objective += factor * (1 / spare[_MOST, row] - _TINY)
            block[features, row] = factor / spare[_TOTALS, row]
        for feature in range(features):
            for row in range(block.shape[1]):
                block[feature, row] *= block[features, row]
        _add_products(pulls, block, features + 1, sums)
        for row in range(_BLOCK):
            block[features, row] = 0
    return objective


@_kernel
def _nearest(
    points: Floats, centres: Floats, block: Floats, closeness: Floats, spare: Floats, out: Integers
) -> None:
    for begin in range(0, len(out), _BLOCK):
        for row in range(_closeness(points, begin, centres, block, closeness, spare[_MOST])):
            for cluster in range(len(centres)):
                if closeness[cluster, row] == spare[_MOST, row]:
                    out[begin + row] = cluster
                    break


@_kernel
def _closeness(
    points: Floats, begin: int, centres: Floats, block: Floats, out: Floats, most: Floats
) -> int:
    """Fill in a block, 1 over its squared distances (eq. 2), and their maxima. Returns its size."""
    size = min(_BLOCK, points.shape[1] - begin)
    for feature in range(len(points)):
        for row in range(size):
            block[feature, row] = points[feature, begin + row]
    for row in range(len(most)):
        most[row] = 0
    for cluster in range(len(centres)):
        for feature in range(0, centres.shape[1], 3):
            x, y = centres[cluster, feature], centres[cluster, feature + 1]
            z = centres[cluster, feature + 2]
            for row in range(len(most)):
                a, b = block[feature, row] - x, block[feature + 1, row] - y
                c = block[feature + 2, row] - z
                value = (out[cluster, row] if feature else _TINY) + a * a + b * b + c * c
                if feature + 3 == centres.shape[1]:
                    value = 1 / value
                    most[row] = max(most[row], value)
                out[cluster, row] = value
    return size


@_kernel
def _add_products(pulls: Floats, block: Floats, features: int, sums: Floats) -> None:
    """`sums += pulls @ block.T`, two clusters at a time. BLAS is slower on so thin a matrix."""
    for one in range(0, len(pulls), 2):
        two = min(one + 1, len(pulls) - 1)
        for x in range(0, features, 3):
            a = b = c = d = e = f = 0.0
            for row in range(block.shape[1]):
                a += pulls[one, row] * block[x, row]
                b += pulls[one, row] * block[x + 1, row]
                c += pulls[one, row] * block[x + 2, row]
                d += pulls[two, row] * block[x, row]
                e += pulls[two, row] * block[x + 1, row]
                f += pulls[two, row] * block[x + 2, row]
            totals = a, b, c, d, e, f
            for place in range(6):
                sums[one + place // 3, x + place % 3] += totals[place]


@_kernel
def _raise(closeness: Floats, power: float, spare: Floats, bits: Integers) -> None:
    """Raise each closeness's ratio to the row's greatest to one more than `power`: its pull.

    The ratio is at most 1, so nothing overflows. `spare[_TOTALS]` gets each row's sum of the plain
    powers. `bits` is `spare` read as whole numbers.
    """
    least, totals, raised = spare[_LEAST], spare[_TOTALS], spare[_RAISED]
    whole = int(power + 0.5)
    exact = abs(power - whole) <= 1e-12 * power
    digits = int(math.log2(whole + 0.5)) if exact else 0
    for row in range(len(least)):
        least[row], totals[row] = 1 / spare[_MOST, row], 0
    for cluster in range(len(closeness)):
        own = closeness[cluster]
        if exact and not digits:
            for row in range(len(least)):
                ratio = own[row] * least[row]
                totals[row] += ratio
                own[row] = ratio * ratio
            continue
        for row in range(len(least)):
            own[row] *= least[row]
        if not exact:
            for row in range(len(least)):
                raised[row] = max(own[row], 1e-307)
            _power(raised, bits[_RAISED], power, spare[_SCALE], bits[_SCALE])
        for digit in range(digits - 1, -1, -1):
            base = own if digit == digits - 1 else raised
            for row in range(len(least)):
                raised[row] = base[row] * base[row] * (own[row] if whole >> digit & 1 else 1.0)
        for row in range(len(least)):
            totals[row] += raised[row]
            own[row] *= raised[row]


@kernel(fastmath={"contract"})
def _power(values: Floats, bits: Integers, power: float, scale: Floats, scales: Integers) -> None:
    """`values **= power` to about 12 digits, by series that vectorize, as `**` does not.

    `bits` and `scales` are `values` and `scale` read as whole numbers.
    """
    for row in range(len(values)):  # Each is 2**twos times a number within a root of 2 from 1.
        twos = (bits[row] - _ROOT_OF_HALF) >> 52
        bits[row] -= twos << 52
        scale[row] = np.int32(twos)
    for row in range(len(values)):
        z = (values[row] - 1) / (values[row] + 1)
        series = 0.0
        for term in range(len(_LOG2)):
            series = series * (z * z) + _LOG2[term]
        values[row] = max(power * (scale[row] + z * series), -1023.0)
        scale[row] = np.floor(values[row] + 0.5)
    for row in range(len(values)):
        values[row] -= scale[row]
    for row in range(len(values)):
        scales[row] = np.int64(np.int32(scale[row]) + 1023) << 52
    for row in range(len(values)):
        series = 0.0
        for term in range(len(_EXP2)):
            series = series * values[row] + _EXP2[term]
        values[row] = series * scale[row]
