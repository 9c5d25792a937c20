"""Pictures of how well any classifier ranks rows."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len, set_cell_size

from metaheur.reports.escapes import for_plot, visible
from metaheur.reports.plots import new_axes
from metaheur_problems.classifiers.curves import Curve

GREY = "0.6"
_LINES_INSIDE = 3


def plot_roc(curves: Sequence[Curve]) -> Figure:
    """A ROC curve for each class."""
    figure, axes = panel("False alarms (1 - specificity)", "Found (sensitivity)")
    for each in curves:
        label = f"class {short(each['name'])}, AUC {each['area']:.3f}"
        axes.plot(each["across"], each["up"], label=label)
    axes.plot([0, 1], [0, 1], ":", color=GREY, label="chance")
    _legend(figure, axes, len(curves) + 1, "lower right")
    return figure


def plot_precision_recall(curves: Sequence[Curve]) -> Figure:
    """A precision-recall curve for each class, above a dotted line at its rate."""
    figure, axes = panel("Found (recall)", "Alarms that are right (precision)")
    for each in curves:
        label = f"class {short(each['name'])}, average precision {each['area']:.3f}"
        (line,) = axes.step(each["across"], each["up"], where="post", label=label)
        axes.axhline(each["rate"], linestyle=":", color=line.get_color())
    axes.plot([], [], ":", color=GREY, label="chance")
    axes.set_ylim(bottom=0)
    _legend(
        figure, axes, len(curves) + 1, "best" if len(curves[0]["up"]) < 10_000 else "upper right"
    )
    return figure


def panel(across: str, up: str, size: tuple[float, float] = (4.8, 4.4)) -> tuple[Figure, Axes]:
    """A figure with one pair of labelled axes."""
    figure, axes = new_axes(size)
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def short(name: str, width: int = 22) -> str:
    """A name for a plot, without its middle if it would crowd the axes out."""
    name = visible(" ".join(name.split()))
    if cell_len(name) > width:
        start, end = (set_cell_size(each, width // 2 - 1).rstrip() for each in (name, name[::-1]))
        name = f"{start}…{end[::-1]}"
    return for_plot(name)


def _legend(figure: Figure, axes: Axes, lines: int, place: Any) -> None:
    if lines <= _LINES_INSIDE:
        axes.legend(loc=place, fontsize="small")
        return
    figure.set_figheight(figure.get_figheight() + 0.18 * lines)
    axes.legend(loc="upper left", bbox_to_anchor=(0, -0.15), fontsize="small", frameon=False)
