"""Fuzzy c-means on one block of rows at a time, so that the membership matrix is never stored.

Points have shape `(features, rows)` and centres `(clusters, features)`. `power` is `1 / (m - 1)`
for the fuzzifier `m`, and applies to squared distances. Equation numbers are the EGFNM paper's.

Loops run along a block's rows, so that they vectorize, and take three features at a time, so that
they load and store less.
"""

import numpy as np
from numba import njit

from metaheur.arrays import Floats, Integers

_BLOCK = 256
# Added to a squared distance. A point on a centre is then so near that it belongs to that alone.
_TINY = 1e-300
_kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@_kernel
def update(points: Floats, weights: Floats, centres: Floats, power: float) -> tuple[Floats, float]:
    """The next centres (eq. 3), and the objective of the given ones (eq. 1)."""
    padded, block, pulls, spare = _workspace(centres)
    sums, objective, features = np.zeros((len(centres) + 1, len(block))), 0.0, len(points)
    for begin in range(0, len(weights), _BLOCK):
        size = _closeness(points, begin, padded, block, pulls, spare[0])
        _raise(pulls, spare[0], power, True, spare[1], spare[2])
        # A membership is ratio**power / total, so its m-th power is the pull over total**m.
        totals = spare[1, :size]
        factors = weights[begin : begin + size] / (totals if power == 1 else totals ** (1 / power))
        for row in range(size):
            objective += factors[row] * (1 / spare[0, row] - _TINY)
            block[features, row] = factors[row] / totals[row]
        block[features, size:] = 0
        for feature in range(features):
            for row in range(block.shape[1]):
                block[feature, row] *= block[features, row]
        _add_products(pulls, block, features + 1, sums)
        block[features] = 0
    moved = centres.copy()
    for cluster in range(len(centres)):
        if sums[cluster, features] > 1e-290:  # A centre that nothing pulls on stays.
            for feature in range(features):
                moved[cluster, feature] = sums[cluster, feature] / sums[cluster, features]
    return moved, objective


@_kernel
def memberships(points: Floats, centres: Floats, power: float) -> Floats:
    """Each row's share in each cluster (eq. 4), of shape `(rows, clusters)`."""
    out = np.empty((points.shape[1], len(centres)))
    padded, block, raised, spare = _workspace(centres)
    for begin in range(0, len(out), _BLOCK):
        size = _closeness(points, begin, padded, block, raised, spare[0])
        _raise(raised, spare[0], power, False, spare[1], spare[2])
        for row in range(size):
            for cluster in range(len(centres)):
                out[begin + row, cluster] = raised[cluster, row] / spare[1, row]
    return out


@_kernel
def nearest(points: Floats, centres: Floats) -> Integers:
    """Each row's nearest centre; the first of equals."""
    out = np.zeros(points.shape[1], dtype=np.int64)
    padded, block, closeness, spare = _workspace(centres)
    for begin in range(0, len(out), _BLOCK):
        size = _closeness(points, begin, padded, block, closeness, spare[0])
        for row in range(size):
            for cluster in range(len(centres)):
                if closeness[cluster, row] == spare[0, row]:
                    out[begin + row] = cluster
                    break
    return out


@_kernel
def _workspace(centres: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The centres with zeros up to a multiple of three features, and room for one block."""
    clusters, features = centres.shape
    padded = np.zeros((clusters, (features + 2) // 3 * 3))
    for cluster in range(clusters):
        for feature in range(features):
            padded[cluster, feature] = centres[cluster, feature]
    block = np.zeros((features + 3, _BLOCK))
    return padded, block, np.zeros((clusters, _BLOCK)), np.zeros((3, _BLOCK))


@_kernel
def _closeness(
    points: Floats, begin: int, centres: Floats, block: Floats, out: Floats, most: Floats
) -> int:
    """Fill in a block, 1 over its squared distances (eq. 2), and their maxima. Returns its size."""
    size = min(_BLOCK, points.shape[1] - begin)
    for feature in range(len(points)):
        for row in range(size):
            block[feature, row] = points[feature, begin + row]
    most[:] = 0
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
            for place, total in enumerate((a, b, c, d, e, f)):
                sums[one + place // 3, x + place % 3] += total


@_kernel
def _raise(
    closeness: Floats, most: Floats, power: float, pull: bool, totals: Floats, raised: Floats
) -> None:
    """Raise each closeness's ratio to the row's greatest to `power`, or one more for a `pull`.

    The ratio is at most 1, so nothing overflows. `totals` gets each row's sum of the plain powers.
    """
    whole = round(power)
    exact = abs(power - whole) <= 1e-12 * power
    least = 1 / most
    totals[:] = 0
    for cluster in range(len(closeness)):
        if not exact:
            for row in range(len(least)):
                raised[row] = (closeness[cluster, row] * least[row]) ** power
        # Squaring and multiplying vectorize, and `**` does not.
        bits = int(np.log2(whole + 0.5)) if exact else 0
        for bit in range(bits - 1, -1, -1):
            for row in range(len(least)):
                ratio = closeness[cluster, row] * least[row]
                value = ratio if bit == bits - 1 else raised[row]
                raised[row] = value * value * (ratio if whole >> bit & 1 else 1.0)
        for row in range(len(least)):
            ratio = closeness[cluster, row] * least[row]
            value = ratio if exact and not bits else raised[row]
            totals[row] += value
            closeness[cluster, row] = value * ratio if pull else value
