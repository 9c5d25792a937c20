"""BFGS within the cube, on gradients from finite differences."""

import math
from collections.abc import Generator as Coroutine
from typing import NamedTuple

import numpy as np

from metaheur import Scores
from metaheur.arrays import Floats
from metaheur_plugins.components.cube import PointSearch, along_each_axis

_TRIES = 8
_LAG = 4


class Scale(NamedTuple):
    """How far an objective's values spread over the cube, and their relative precision."""

    spread: float
    precision: float

    @classmethod
    def of(cls, values: Floats) -> "Scale":
        """From the values at random points. The spread is 0 if too few of them are usable."""
        usable = np.sort(values[np.abs(values) < 1e300])
        if len(usable) < 2:
            return cls(0.0, 0.0)
        single = np.abs(usable).max() < 1e38 and (usable.astype(np.float32) == usable).all()
        spread = usable[len(usable) // 2] - usable[0] or usable[-1] - usable[0]
        return cls(float(spread), float(np.finfo(np.float32 if single else float).eps))

    def width(self, value: float) -> float:
        """The step of a one-sided difference at which rounding and curvature do equal harm."""
        return min(max(math.sqrt(self.precision * abs(value) / self.spread), 1e-10), 1e-2)


def descend(point: Floats, value: float, scale: Scale, record: float) -> PointSearch:
    """Go downhill from `point`, whose `value` is given, until too slow to beat the `record`.

    Slopes are in units of the scale's spread.
    """
    values, central = [value], False
    inverse: Floats | None = None
    slope = yield from _gradient(point, value, scale, central)
    while np.isfinite(slope).all():
        free = ~((point <= 0) & (slope > 0) | (point >= 1) & (slope < 0))
        pull = slope * free
        if not pull @ pull:
            return
        if inverse is None:
            way = -0.15 * pull / math.sqrt(pull @ pull / len(pull))
        else:
            way = -(inverse @ pull) * free
        found, value = yield from _line_search(point, value, way, float(way @ slope) * scale.spread)
        if found is None:
            if central:
                return
            central = True  # Twice the cost, and without the bias that has stopped it.
            slope = yield from _gradient(point, value, scale, central)
            continue
        values.append(value)
        if len(values) > _LAG and values[-_LAG - 1] - value < 0.02 * (value - record):
            return
        step, point = found - point, found
        central = central or np.abs(step).max() < 10 * scale.width(value)
        before, slope = slope, (yield from _gradient(point, value, scale, central))
        inverse = _updated(inverse, step, (slope - before) * free)


def _gradient(
    point: Floats, value: float, scale: Scale, central: bool
) -> Coroutine[Floats, Scores, Floats]:
    """The slope along each axis; NaN where it is not a usable number."""
    size, width = len(point), scale.width(value)
    if central:
        one, other = np.minimum(point + 5 * width, 1), np.maximum(point - 5 * width, 0)
        scores = yield np.concatenate([along_each_axis(point, each) for each in (one, other)])
    else:
        one, other = np.where(point + width <= 1, point + width, point - width), point
        scores = yield along_each_axis(point, one)
    with np.errstate(all="ignore"):
        rises = scores.values[:size] - (scores.values[size:] if central else value)
        slope = rises / scale.spread / (one - other)
    return np.where(np.abs(slope) < 1e60, slope, np.nan)


def _line_search(
    point: Floats, value: float, way: Floats, rate: float
) -> Coroutine[Floats, Scores, tuple[Floats | None, float]]:
    """The best of a few points along `way`, each placed by a parabola. `rate` is the slope."""
    best, lowest, length = None, value, 1 / max(float(np.abs(way).max()), 1)
    for tries in range(_TRIES):
        trial = (point + length * way).clip(0, 1)
        if (trial == (point if best is None else best)).all():
            break
        found = (yield trial[None]).values.item()
        bend = found - value - rate * length
        factor = -rate * length / (2 * bend) if bend > 0 else math.inf if bend <= 0 else 0
        if found < lowest:
            best, lowest = trial, found
            if 0.7 < factor < 1.5:
                break
        elif best is not None:
            break
        elif tries > 1:  # Parabolas have failed three times, so the scale is far smaller.
            factor = 0
        length *= min(factor, 6) if factor > 0.05 else 0.05
    return best, lowest


def _updated(inverse: Floats | None, step: Floats, change: Floats) -> Floats | None:
    """The estimate of the curvature's inverse, once `step` has changed the slope by `change`."""
    curvature = float(step @ change)
    if not curvature > 1e-10 * np.linalg.norm(step) * np.linalg.norm(change) > 1e-100:
        return inverse
    if inverse is None:
        inverse = np.eye(len(step)) * (curvature / (change @ change))
    # Oren and Luenberger's scaling, but only upwards: BFGS is slow to mend too short a step.
    along = float(change @ inverse @ change)
    if not along > 1e-12 * curvature:
        return None
    inverse = inverse * max(curvature / along, 1)
    bent = inverse @ change
    half = np.outer(step, (1 + change @ bent / curvature) / 2 * step - bent) / curvature
    return np.asarray(inverse + half + half.T)
