"""One row's score as a sort key: its violation, and then its value."""

import math
from typing import NamedTuple

from metaheur import Scores


class ScoreKey(NamedTuple):
    """Lower is better. The default is that of a failed row."""

    violation: float = math.inf
    value: float = math.inf

    @classmethod
    def of(cls, scores: Scores, row: int) -> "ScoreKey":
        value = scores.objectives.item(row, 0)
        violation = scores.violation.item(row) if scores.constrained else 0.0
        return cls() if math.isnan(value) or math.isnan(violation) else cls(violation, value)
