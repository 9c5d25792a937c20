"""The compiled parts of scoring additive rules."""

import math

import numpy as np

from metaheur.arrays import Floats, Integers
from metaheur_problems.compiling import kernel

_BLOCK = 512


@kernel(fastmath=True)
def multiply(degrees: Floats, terms: Integers, out: Floats) -> None:
    """Fill `out[rule]` with the product of the degrees of `terms[rule]`, padded with -1."""
    for rule in range(len(terms)):
        firing = out[rule]
        for row in range(len(firing)):
            firing[row] = 1
        for term in terms[rule]:
            if term >= 0:
                own = degrees[term]
                for row in range(len(firing)):
                    firing[row] *= own[row]


@kernel(fastmath=True)
def log_loss(
    firing: Floats, voted: Integers, weights: Floats, codes: Integers, counts: Floats, out: Floats
) -> float:
    """The log-loss of rules that each vote for a class, summed over rows that count `counts`.

    Fills `out`, of shape `(classes, rows)`, with the probabilities.
    """
    total = 0.0
    top = np.empty(_BLOCK, dtype=np.float32)
    sums, own = np.empty(_BLOCK, dtype=np.float32), np.empty(_BLOCK, dtype=np.float32)
    for begin in range(0, len(codes), _BLOCK):
        end = min(begin + _BLOCK, len(codes))
        size = end - begin
        for row in range(size):
            top[row], sums[row] = -1e30, 0
        for code in range(len(out)):
            votes = out[code, begin:end]
            for row in range(size):
                votes[row] = 0
            for rule in range(len(voted)):
                if voted[rule] == code:
                    weight, fired = np.float32(weights[rule]), firing[rule, begin:end]
                    for row in range(size):
                        votes[row] += weight * fired[row]
            for row in range(size):
                top[row] = max(top[row], votes[row])
        for row in range(size):
            own[row] = out[codes[begin + row], begin + row] - top[row]
        for code in range(len(out)):
            votes = out[code, begin:end]
            for row in range(size):
                # The floor keeps products of probabilities clear of slow, subnormal floats.
                votes[row] = math.exp(max(votes[row] - top[row], np.float32(-25)))
                sums[row] += votes[row]
        for code in range(len(out)):
            votes = out[code, begin:end]
            for row in range(size):
                votes[row] /= sums[row]
        for row in range(size):
            total += counts[begin + row] * (math.log(sums[row]) - own[row])
    return total
