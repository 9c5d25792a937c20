"""Fuzzy sets: the terms that rules are written in."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from metaheur.arrays import Floats
from metaheur_problems.fuzzy.shapes import CODES, fuzzify, half_points


@attrs.frozen
class FuzzySet:
    """One term of one feature, such as "low", in the feature's own units.

    Attributes:
        feature: the feature's place among the columns.
        rank: the set's place among the feature's, from low to high.
        shape: one of `SHAPES`, "category" or "empty".
        parameters: the shape's, in MATLAB's order; for a category, its code.
        span: the feature's range. A value beyond it counts as its nearer end.
    """

    feature: int
    rank: int
    name: str
    shape: str
    parameters: tuple[float, ...]
    span: tuple[float, float] = (-math.inf, math.inf)

    def meaning(self) -> str:
        """A numeric term's breakpoints, from which its degree follows exactly."""
        (low, high), spelled = self.span, [f"{each + 0.0:.15g}" for each in self.parameters]
        if self.shape == "trimf":
            return "0 at {}, 1 at {}, 0 at {}".format(*spelled)
        if self.shape == "trapmf":
            a, b, c, d = spelled
            if self.parameters[1] <= low:
                return f"1 up to {c}, falling to 0 at {d}"
            if self.parameters[2] >= high:
                return f"0 up to {a}, rising to 1 at {b}"
            return f"0 at {a}, 1 {f'at {b}' if b == c else f'from {b} to {c}'}, 0 at {d}"
        rise, fall = half_points(self.shape, self.parameters)
        offset = max(abs(low), abs(high)) / (high - low or 1)  # A timestamp needs more digits.
        digits = 5 + int(math.log10(offset)) if offset > 1 else 5
        if rise <= low:
            where = "everywhere" if fall >= high else f"below {fall:.{digits}g}"
        else:
            where = (
                f"above {rise:.{digits}g}"
                if fall >= high
                else f"from {rise:.{digits}g} to {fall:.{digits}g}"
            )
        return f"over one half {where}; {self.shape}({', '.join(spelled)})"


def degrees(sets: Sequence[FuzzySet], values: Floats) -> Floats:
    """Each row's degree in each set, of shape `(sets, rows)`, from values `(features, rows)`."""
    out = np.empty((len(sets), values.shape[1]), dtype=np.float32)
    fuzzify(
        np.ascontiguousarray(values),
        np.array([each.feature for each in sets], dtype=np.int64),
        np.array([CODES[each.shape] for each in sets], dtype=np.int64),
        np.array(
            [(*(*each.parameters, 0, 0, 0, 0)[:4], *each.span) for each in sets], dtype=float
        ).reshape(-1, 6),
        out,
    )
    return out
