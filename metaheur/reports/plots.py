"""The parts that plots of runs and of studies share, and the plot of one run."""

from __future__ import annotations

import io
import textwrap
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import pyplot, rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from metaheur.arrays import Floats
from metaheur.reports.escapes import for_plot
from metaheur.reports.figures import new_figure

if TYPE_CHECKING:
    from metaheur.results.result import Result

PANEL = 5.0, 3.5
_MOST_LINES = 100
_MOST_DECADES = 10  # With more, one curve that reaches zero would flatten all the others.


def new_axes(size: tuple[float, float] = PANEL) -> tuple[Figure, Axes]:
    figure = new_figure(size)
    return figure, figure.add_subplot()


def label(text: str, width: int = 28) -> str:
    """A user's name, short enough to leave room for the plot."""
    return for_plot(textwrap.fill(text, width, max_lines=3, placeholder="…"))


def finish(axes: Axes, **labels: str) -> None:
    axes.set(**labels)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)


def scale_values(axes: Axes, values: Floats) -> None:
    """A logarithmic scale for values that span orders of magnitude, with room for an exact zero."""
    values = values[np.isfinite(values)]
    positive = values[values > 0]
    if not positive.size or values.min() < 0 or positive.max() < 100 * positive.min():
        return
    if values.min() > positive.max() * 10.0**-_MOST_DECADES:
        axes.set_yscale("log")
        return
    least, most = np.floor(np.log10([positive.min(), positive.max()]))
    least = max(least, most - _MOST_DECADES)
    step = np.ceil((most - least) / 5)
    axes.set_yscale("symlog", linthresh=10**least, linscale=step * 0.9)
    axes.set_yticks([0, *10 ** np.arange(least, most + 1, step)])
    axes.set_ylim(-0.2 * 10**least, positive.max() * 10 ** (step / 5))


def draw_fronts(axes: Axes, fronts: Sequence[Floats]) -> list[Artist]:
    """Two objectives as points; more as one line for each trade-off across parallel axes."""
    count = fronts[0].shape[1]
    if count == 2:
        finish(axes, xlabel="objective 1", ylabel="objective 2")
        return [
            axes.plot(*front.T, "osv^D"[i % 5], color=f"C{i}", markersize=3, alpha=0.7)[0]
            for i, front in enumerate(fronts)
        ]
    points = np.vstack(fronts)
    points = points[np.isfinite(points).all(axis=1)]
    low, high = points.min(axis=0, initial=np.inf), points.max(axis=0, initial=-np.inf)
    handles: list[Artist] = []
    for index, front in enumerate(fronts):
        shown = front[:: len(front) * len(fronts) // _MOST_LINES + 1]
        with np.errstate(invalid="ignore"):
            scaled = (shown - low) / np.where(high > low, high - low, 1)
        axes.plot(scaled.T, color=f"C{index}", alpha=0.5, linewidth=0.8)
        handles += axes.plot([], [], color=f"C{index}")
    ranges = [
        f"\n{a:.3g} to\n{b:.3g}" if count <= 6 else "" for a, b in zip(low, high, strict=True)
    ]
    axes.set_xticks(range(count), [f"{i}{text}" for i, text in enumerate(ranges, 1)])
    axes.set_yticks([0, 1], ["least", "most"])
    finish(axes, xlabel="objective")
    return handles


def plot_result(result: Result) -> Figure:
    """The best value against evaluations or, with several objectives, the front."""
    if result.x is None:
        raise ValueError("no evaluation has succeeded, so there is nothing to draw")
    figure, axes = new_axes()
    if result.front is not None:
        draw_fronts(axes, [result.front.values])
        return figure
    # Until a feasible point is found, it is the violation that improves.
    shown = [each for each in result.history if not (each.violation and result.feasible)]
    values = np.array([each.value if result.feasible else each.violation for each in shown])
    steps = [*(each.evaluations for each in shown), result.evaluations]
    axes.plot(steps, np.append(values, values[-1]), ".-", drawstyle="steps-post", markersize=4)
    scale_values(axes, values)
    finish(
        axes, xlabel="evaluations", ylabel="best value" if result.feasible else "least violation"
    )
    return figure


def rendered(figure: Figure, kind: str) -> bytes:
    """The figure as an SVG or PDF file, the same each time. It is then closed."""
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "metaheur", "pdf.fonttype": 42}
    undated = {"Date" if kind == "svg" else "CreationDate": None, "Creator": None}
    with rc_context(settings), warnings.catch_warnings():
        if kind == "svg":  # The browser's fonts draw the text.
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file := io.BytesIO(), format=kind, metadata=undated)
    pyplot.close(figure)
    return file.getvalue()
