"""The kernel that measures many Mamdani rule bases at once."""

import numpy as np

from metaheur.arrays import Floats, Genomes, Integers
from metaheur_problems.compiling import kernel
from metaheur_problems.fuzzy.bgfs.rule_encoding import CLASS, OR, WEIGHT, WEIGHT_STEPS

_BLOCK = 1024
_OWN, _RIVAL, _FIRING = range(3)
_ZERO, _ONE = np.float32(0), np.float32(1)
_QUARTER, _FAINT = np.float32(0.25), np.float32(0.01)


@kernel(fastmath=True)
def measure(
    tables: Genomes,
    degrees: Floats,
    offsets: Integers,
    bounds: Integers,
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
        bounds: the rows are sorted by class, and class c has those from `bounds[c]` to the next.
        fallback: the class of rows that fire no rule. Its share is of the rows that it gets right.
    """
    count, width = tables.shape[1], len(offsets)
    terms, lengths = np.empty((count, width), dtype=np.int64), np.empty(count, dtype=np.int64)
    scratch = np.empty((3, _BLOCK), dtype=np.float32)
    for index in range(len(tables)):
        table, conditions = tables[index], 0
        for rule in range(count):
            lengths[rule] = 0
            for feature in range(width if table[rule, WEIGHT] else 0):
                if table[rule, feature] > 0:
                    terms[rule, lengths[rule]] = offsets[feature] + table[rule, feature] - 1
                    lengths[rule] += 1
            conditions += lengths[rule]

        credit = coverage = defaulted = 0.0
        for code in range(len(bounds) - 1):
            for begin in range(bounds[code], bounds[code + 1], _BLOCK):
                end = min(begin + _BLOCK, bounds[code + 1])
                _strengths(table, terms, lengths, code, degrees, begin, end, scratch)
                earned, covered, left = _credit(scratch[_OWN], scratch[_RIVAL], weights[begin:end])
                credit += earned
                coverage += covered
                defaulted += left * (code == fallback)
        out[index, 0], out[index, 1] = credit, coverage
        out[index, 2], out[index, 3] = conditions, defaulted


@kernel(fastmath=True)
def _strengths(
    table: Genomes,
    terms: Integers,
    lengths: Integers,
    code: int,
    degrees: Floats,
    begin: int,
    end: int,
    scratch: Floats,
) -> None:
    """For some rows of one class, fill in the strongest of its own rules and of the others."""
    # Unsigned indices need no check for counting from the end, which would bar vector instructions.
    size, first = np.uint64(end - begin), np.uint64(begin)
    for row in range(size):
        scratch[_OWN, row] = scratch[_RIVAL, row] = _ZERO
    for rule in range(len(table)):
        length, weight = lengths[rule], np.float32(table[rule, WEIGHT] / WEIGHT_STEPS)
        side = _OWN if table[rule, CLASS] == code else _RIVAL
        if table[rule, OR] or length < 2:  # An OR is as strong as its conditions taken one by one.
            for place in range(length):
                term = terms[rule, place]
                for row in range(size):
                    scratch[side, row] = max(
                        scratch[side, row], weight * degrees[term, first + row]
                    )
            continue
        one, other = terms[rule, 0], terms[rule, 1]
        for row in range(size):
            scratch[_FIRING, row] = min(degrees[one, first + row], degrees[other, first + row])
        for place in range(2, length):
            term = terms[rule, place]
            for row in range(size):
                scratch[_FIRING, row] = min(scratch[_FIRING, row], degrees[term, first + row])
        for row in range(size):
            scratch[side, row] = max(scratch[side, row], weight * scratch[_FIRING, row])


@kernel(fastmath=True)
def _credit(own: Floats, rival: Floats, weights: Floats) -> tuple[float, float, float]:
    """The weighted credit of some rows, the weight of those covered, and that of the rest."""
    earned = covered = left = _ZERO
    for row in range(len(weights)):
        total = own[row] + rival[row]
        counted = weights[row] if total > _ZERO else _ZERO
        miss = (rival[row] + _FAINT) / (total + _FAINT + _FAINT)
        right, brier = _ONE if own[row] > rival[row] else _ZERO, _ONE - miss * miss
        earned += counted * (brier + _QUARTER * (right - brier))
        covered += counted
        left += weights[row] - counted
    return float(earned), float(covered), float(left)
