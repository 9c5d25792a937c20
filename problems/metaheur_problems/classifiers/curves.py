"""ROC and precision-recall curves, as plain numbers that can be stored and drawn later."""

from collections.abc import Mapping
from typing import TypeAlias, TypedDict

import numpy as np
from scipy.stats import rankdata
from sklearn import metrics

from metaheur.arrays import Floats, Mask

Outcomes: TypeAlias = Mapping[str, tuple[Mask, Floats]]
"""For each class's name, which rows are in it and each row's probability of that."""

MOST_CURVES = 10
_STEPS = 200


class Curve(TypedDict):
    """One class against the rest. `area` is the AUC or the average precision, `rate` its share."""

    name: str
    across: list[float]
    up: list[float]
    area: float
    rate: float


def roc(outcomes: Outcomes) -> list[Curve]:
    """Sensitivity against the share of false alarms."""
    curves = []
    for name, (truth, probabilities) in outcomes.items():
        false, true, _ = metrics.roc_curve(truth, probabilities)
        curves.append(_curve(name, false, true, metrics.auc(false, true), truth))
    return curves


def precision_recall(outcomes: Outcomes) -> list[Curve]:
    """Precision against recall, from the most alarms to the fewest."""
    curves = []
    for name, (truth, probabilities) in outcomes.items():
        precision, recall, _ = metrics.precision_recall_curve(
            truth, probabilities, drop_intermediate=True
        )
        average = metrics.average_precision_score(truth, probabilities)
        # The last point, a precision of 1 with no alarms, is only a convention.
        heights = np.append(precision[:-1], precision[-2])
        curves.append(_curve(name, recall, heights, average, truth))
    return curves


def thinned(curve: Curve) -> Curve:
    """The points on either side of even steps along the curve. The area stays the exact one."""
    points = np.array([curve["across"], curve["up"]])
    along = np.append(0, np.abs(np.diff(points)).sum(axis=0).cumsum())
    after = along.searchsorted(np.linspace(0, along[-1], _STEPS))
    across, up = points[:, np.union1d(after, np.maximum(after - 1, 0))].round(5).tolist()
    return {**curve, "across": across, "up": up}


def _curve(name: str, across: Floats, up: Floats, area: float, truth: Mask) -> Curve:
    return Curve(
        name=name,
        across=across.tolist(),
        up=up.tolist(),
        area=float(area),
        rate=float(truth.mean()),
    )


def shares_won(scores: Floats, truth: Mask) -> Floats:
    """For each row, the share of its pairs with the other class that are in the right order."""
    below: Floats = rankdata(scores)
    for side in (truth, ~truth):
        below[side] = (below[side] - rankdata(scores[side])) / (~side).sum()
    return np.where(truth, below, 1 - below)
