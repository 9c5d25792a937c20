"""Pictures of a rare-event ensemble."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.stats import binomtest
from sklearn import metrics

from metaheur.arrays import Floats, Mask
from metaheur.reports.escapes import for_plot
from metaheur_problems.ensemble.model import SubsetSearch

Outcomes: TypeAlias = Mapping[str, tuple[Mask, Floats]]
"""For each class's name, which rows are in it and each row's probability of that."""

_GREY = "0.6"


def plot_roc(outcomes: Outcomes) -> Figure:
    """A ROC curve for each class."""
    figure, axes = _panel("False alarms (1 - specificity)", "Found (sensitivity)")
    for name, (truth, probabilities) in outcomes.items():
        false, true, _ = metrics.roc_curve(truth, probabilities)
        axes.plot(false, true, label=f"class {for_plot(name)}, AUC {metrics.auc(false, true):.3f}")
    axes.plot([0, 1], [0, 1], ":", color=_GREY, label="chance")
    axes.legend(loc="lower right")
    return figure


def plot_precision_recall(outcomes: Outcomes) -> Figure:
    """A precision-recall curve for each class, above a dotted line at its rate."""
    figure, axes = _panel("Found (recall)", "Alarms that are right (precision)")
    for name, (truth, probabilities) in outcomes.items():
        precision, recall, _ = metrics.precision_recall_curve(
            truth, probabilities, drop_intermediate=True
        )
        average = metrics.average_precision_score(truth, probabilities)
        label = f"class {for_plot(name)}, average precision {average:.3f}"
        # The last point, a precision of 1 with no alarms, is only a convention.
        heights = np.append(precision[:-1], precision[-2])
        (line,) = axes.step(recall, heights, where="post", label=label)
        axes.axhline(truth.mean(), linestyle=":", color=line.get_color())
    axes.plot([], [], ":", color=_GREY, label="chance")
    axes.set_ylim(bottom=0)
    axes.legend(loc="best" if len(recall) < 10_000 else "upper right")
    return figure


def plot_calibration(outcomes: Outcomes) -> Figure:
    """Observed rates, with 95% intervals, in groups of rows that each expect as many events."""
    figure, axes = _panel("Predicted probability", "Observed rate, with its 95% interval")
    for name, (truth, probabilities) in outcomes.items():
        rows = pd.DataFrame({"event": truth, "predicted": probabilities})
        order, bins = np.sort(probabilities), int(np.clip(truth.sum() // 10, 2, 10))
        cuts = order[order.cumsum().searchsorted(order.sum() * np.arange(1, bins) / bins)]
        groups = rows.groupby(cuts.searchsorted(probabilities))
        means, events = groups.mean(), groups["event"]
        counts = zip(events.sum(), events.size(), strict=True)
        bounds = np.array([binomtest(*each).proportion_ci() for each in counts]).T
        errors = np.abs(bounds - means["event"].to_numpy())
        axes.errorbar(
            means["predicted"], means["event"], errors, fmt="o-", label=f"class {for_plot(name)}"
        )
    top = max(axes.get_xlim()[1], axes.get_ylim()[1])
    axes.plot([0, top], [0, top], ":", color=_GREY, label="perfect")
    axes.set(xlim=(0, top), ylim=(0, top))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="upper left")
    return figure


def plot_search(searches: Sequence[SubsetSearch]) -> Figure:
    """Each search's best AUC so far. The last search is drawn in black."""
    figure, axes = _panel("Subsets tried", "Best held-out AUC so far", (6.4, 4))
    for each in searches:
        last = {"color": "black", "linewidth": 2} if each is searches[-1] else {}
        axes.step(*zip(*each.history, strict=True), where="post", label=each.name, **last)  # type: ignore[arg-type]
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.ticklabel_format(axis="y", useOffset=False)
    if len(searches) > 1:
        figure.legend(loc="outside right upper", fontsize="small")
    return figure


def plot_members(members: pd.DataFrame) -> Figure:
    """A dot for each member. Nets from one number of clusters share a line."""
    names = members.index.to_series()
    if "clusters" in members:
        names = members["clusters"].astype(str) + " clusters"
    lines, labels = pd.factorize(names)
    figure, axes = _panel("Held-out AUC alone", "", (6.4, 1.2 + 0.3 * len(labels)))
    for chosen, label, colour in ((False, "left out", "white"), (True, "chosen", "C0")):
        rows = members["chosen"].to_numpy() == chosen
        axes.scatter(members["auc"][rows], lines[rows], c=colour, edgecolors="C0", label=label)
    axes.set_yticks(range(len(labels)), [for_plot(each) for each in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.grid(axis="y", color="0.9")
    axes.set_axisbelow(True)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure


def _panel(across: str, up: str, size: tuple[float, float] = (4.8, 4.4)) -> tuple[Figure, Axes]:
    figure, axes = pyplot.subplots(figsize=size, layout="constrained")
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes
