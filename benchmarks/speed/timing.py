"""Timing two or more sides of one job in turn, and writing the tables."""

import gc
import statistics
import time
import warnings
from collections.abc import Callable
from typing import NamedTuple

_MOST_ROUNDS = 7
_ENOUGH_SECONDS = 0.4

OURS = "metaheur"


class Row(NamedTuple):
    """A feature. `sides(size)` gives a call for us and one for each peer, or None to skip the size.

    A call returns how many units of work it did, or None for one. With `per_unit`, the figure is
    microseconds for each unit, and otherwise the time of the whole call.
    """

    feature: str
    sides: Callable[[object], dict[str, Callable[[], int | None]] | None]
    per_unit: bool = False


class Figure(NamedTuple):
    feature: str
    size: str
    seconds: float
    peer: str | None
    ratio: float | None


def timed(call):
    begun = time.perf_counter()
    units = call()
    return (time.perf_counter() - begun) / (units if type(units) in (int, float) else 1)


def medians(sides):
    """Each side's median. They take turns, until each has had enough time or rounds."""
    times, spent = {name: [] for name in sides}, dict.fromkeys(sides, 0.0)
    gc.collect()
    for _ in range(_MOST_ROUNDS):
        for name, call in sides.items():
            if spent[name] < _ENOUGH_SECONDS:
                begun = time.perf_counter()
                times[name].append(timed(call))
                spent[name] += time.perf_counter() - begun
    return {name: statistics.median(each) for name, each in times.items()}


def table(title, sizes, rows, wanted):
    """Print one table as it is measured, and return its figures."""
    rows = [row for row in rows if wanted(f"{title} {row.feature}")]
    if rows:
        print(f"\n| {title} | {' | '.join(sizes)} | Peer |\n|{'---|' * (len(sizes) + 2)}")
    figures = []
    for row in rows:
        with warnings.catch_warnings(action="ignore"):
            found = list(_measured(row, sizes))
        cells = {each.size: _cell(each, row.per_unit) for each in found}
        peers = ", ".join(dict.fromkeys(each.peer for each in found if each.peer))
        line = " | ".join([row.feature, *(cells.get(size, "") for size in sizes), peers])
        print(f"| {line} |", flush=True)
        figures += found
    return figures


def _measured(row, sizes):
    warmed = False
    for name, size in sizes.items():
        if (sides := row.sides(size)) is None:
            continue
        for call in () if warmed else sides.values():
            call()  # Imports and compiling have their own rows.
        warmed, times = True, medians(sides)
        ours = times.pop(OURS)
        peer = min(times, key=times.get, default=None)
        yield Figure(row.feature, name, ours, peer, peer and times[peer] / ours)


def _cell(figure, per_unit):
    seconds = figure.seconds
    text = f"{_three(seconds)} s" if seconds >= 1 else f"{_three(seconds * 1e3)} ms"
    text = _three(seconds * 1e6) if per_unit else text
    if figure.ratio is None:
        return text
    ratio = f"{figure.ratio:.0f}" if figure.ratio >= 10 else f"{figure.ratio:.2g}"
    return f"{text} ({ratio}x)" if figure.ratio >= 2 else f"{text} (**{ratio}x**)"


def _three(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2g}"
