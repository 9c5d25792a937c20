"""The kernel that measures many Mamdani rule bases at once."""

import numpy as np
from numba import njit

from metaheur.arrays import Floats, Genomes, Integers
from metaheur_problems.fuzzy.bgfs.rule_encoding import CLASS, OR, WEIGHT, WEIGHT_STEPS

_BLOCK = 1024
_ZERO, _ONE = np.float32(0), np.float32(1)
_QUARTER, _FAINT = np.float32(0.25), np.float32(0.01)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def measure(
    tables: Genomes,
    degrees: Floats,
    offsets: Integers,
    members: Floats,
    weights: Floats,
    fallback: int,
    out: Floats,
) -> None:
    """Fill `out[table]` with the credit, the coverage, the conditions and the fallback's share.

    A row is covered if any rule fires on it. With `own` the strongest firing of its own class's
    rules and `rival` that of any other's, it earns a quarter if `own > rival`, and three quarters
    of the Brier score of `(own + 0.01) / (own + rival + 0.02)`, which shows the search a slope.

    Args:
        tables: `(n, rules, features + 3)`, as `RuleEncoding` decodes them.
        degrees: `(sets, rows)`.
        offsets: the number of each feature's first set.
        members: `(classes, rows)`, 1 where the row is of the class and otherwise 0.
        fallback: the class of rows that fire no rule. Its share is of the rows that it gets right.
    """
    rows = degrees.shape[1]
    firing = np.empty(_BLOCK, dtype=np.float32)
    own, rival = np.empty(_BLOCK, dtype=np.float32), np.empty(_BLOCK, dtype=np.float32)
    for index in range(len(tables)):
        credit, coverage, conditions, defaulted = 0.0, 0.0, 0, 0.0
        for begin in range(0, rows, _BLOCK):
            size, conditions = min(_BLOCK, rows - begin), 0
            for row in range(size):
                own[row] = rival[row] = _ZERO
            for rule in tables[index]:
                length = _fire(rule, degrees, offsets, begin, firing[:size]) if rule[WEIGHT] else 0
                if length:
                    conditions += length
                    weight = np.float32(rule[WEIGHT] / WEIGHT_STEPS)
                    member = members[rule[CLASS], begin : begin + size]
                    for row in range(size):
                        strength = weight * firing[row]
                        own[row] = max(own[row], strength * member[row])
                        rival[row] = max(rival[row], strength * (_ONE - member[row]))

            earned = covered = left = _ZERO
            block, member = weights[begin : begin + size], members[fallback, begin : begin + size]
            for row in range(size):
                total = own[row] + rival[row]
                counted = block[row] * np.float32(total > _ZERO)
                miss = (rival[row] + _FAINT) / (total + _FAINT + _FAINT)
                right, brier = np.float32(own[row] > rival[row]), _ONE - miss * miss
                earned += counted * (brier + _QUARTER * (right - brier))
                covered += counted
                left += (block[row] - counted) * member[row]
            credit += float(earned)
            coverage += float(covered)
            defaulted += float(left)
        out[index, 0], out[index, 1] = credit, coverage
        out[index, 2], out[index, 3] = conditions, defaulted


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _fire(rule: Genomes, degrees: Floats, offsets: Integers, begin: int, firing: Floats) -> int:
    """Fill `firing` for the rows from `begin`, and return the rule's number of conditions."""
    length = 0
    for feature in range(len(offsets)):
        if rule[feature] > 0:
            term = degrees[offsets[feature] + rule[feature] - 1, begin : begin + len(firing)]
            if length == 0:
                for row in range(len(firing)):
                    firing[row] = term[row]
            elif rule[OR]:
                for row in range(len(firing)):
                    firing[row] = max(firing[row], term[row])
            else:
                for row in range(len(firing)):
                    firing[row] = min(firing[row], term[row])
            length += 1
    return length
