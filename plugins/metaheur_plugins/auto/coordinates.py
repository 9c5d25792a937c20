"""A global search along every axis at once, which solves a sum of one-variable terms outright.

Each axis is probed from the same centre, by Baudiš and Pošík's Brent-STEP (2015). Now and then
the best places on all the axes are tried together, and the search goes on only while that pays.
"""

import numpy as np

from metaheur.arrays import Floats
from metaheur_plugins.components.cube import PointSearch, along_each_axis

_FIRST_CHECK = 3


def sweep(centre: Floats, value: float, rounds: int) -> PointSearch:
    """Search from `centre`, whose `value` is given. A round has one probe for each axis."""
    axes = np.arange(len(centre))
    # Each axis's probes in order, and how much higher than the centre they were.
    places, rises = centre[:, None], np.zeros((len(centre), 1))
    check, promised, fruitless = _FIRST_CHECK, 0.0, 0
    for done in range(1, rounds + 1):
        new = (centre + done / 3) % 1 if done < _FIRST_CHECK else _next(places, rises, done)
        found = (yield along_each_axis(centre, new)).values
        if not (np.abs(found) < 1e300).all():
            return
        places, rises = np.column_stack((places, new)), np.column_stack((rises, found - value))
        order = axes[:, None], places.argsort(axis=1)
        places, rises = places[order], rises[order]
        if done < min(check, rounds):
            continue

        check += max(check // 2, 3)
        lowest = axes, rises.argmin(axis=1)
        expected = float(rises[lowest].sum())
        gained = (yield places[lowest][None]).values.item() - value
        # The axes interact if together they miss much of what they have promised since last time.
        rounding = 1e-9 * abs(expected) + 1e-14 * len(axes) * abs(value)
        if not gained - expected <= 0.3 * (promised - expected) + rounding:
            return
        fruitless = fruitless + 1 if promised - expected <= 1e-12 * np.ptp(rises) else 0
        if fruitless >= 3 or not rises.any():
            return
        promised = expected


def _next(places: Floats, rises: Floats, done: int) -> Floats:
    """For each axis: the vertex of a parabola that promises a new best, or else an open gap."""
    span = np.ptp(rises, axis=1, keepdims=True)
    heights = (rises - rises.min(axis=1, keepdims=True)) / np.where(span > 0, span, 1)
    middle = _open_gap(places, heights)
    if done % 3 == 1:
        return middle
    with np.errstate(all="ignore"):
        widths = np.diff(places, axis=1)
        slopes = np.diff(heights, axis=1) / widths
        bend = np.diff(slopes, axis=1) / (widths[:, :-1] + widths[:, 1:])
        slope = slopes[:, :-1] + bend * widths[:, :-1]
        shift = -slope / (2 * bend)
        vertex, depth = places[:, 1:-1] + shift, heights[:, 1:-1] + slope * shift / 2
        dips = (slopes[:, :-1] < 0) & (slopes[:, 1:] > 0) & (np.abs(shift) > 1e-13)
        if done == _FIRST_CHECK:  # The only parabola so far may also have its vertex outside.
            dips = (bend > 0) & (vertex > 0) & (vertex < 1)
    depth = np.where(dips, depth, np.inf)
    deepest = np.arange(len(places)), depth.argmin(axis=1)
    return np.where(depth[deepest] < -1e-15, vertex[deepest], middle)


def _open_gap(places: Floats, heights: Floats) -> Floats:
    """The middle of the gap that needs the least curvature to hide a clearly better place.

    Probes are mirrored in the bounds, so that the middle of an end gap is the bound itself.
    """
    quartile = heights.shape[1] // 4
    margin = 0.1 * np.partition(heights, quartile, axis=1)[:, quartile, None] + 1e-9
    roots = np.sqrt(np.column_stack((heights[:, 0], heights, heights[:, -1])) + margin)
    edges = np.column_stack((-places[:, 0], places, 2 - places[:, -1]))
    axes, gap = np.arange(len(places)), (np.diff(edges) / (roots[:, :-1] + roots[:, 1:])).argmax(1)
    return np.asarray((edges[axes, gap] + edges[axes, gap + 1]) / 2)
