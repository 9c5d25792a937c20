"""Pictures of a rare-event ensemble."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.stats import binomtest

from metaheur_problems.classifiers.curve_plots import GREY, panel, short
from metaheur_problems.classifiers.curves import Outcomes
from metaheur_problems.ensemble.model import SubsetSearch


def plot_calibration(outcomes: Outcomes) -> Figure:
    """Observed rates, with 95% intervals, in groups of rows that each expect as many events."""
    figure, axes = panel("Predicted probability", "Observed rate, with its 95% interval")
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
            means["predicted"], means["event"], errors, fmt="o-", label=f"class {short(name)}"
        )
    top = max(axes.get_xlim()[1], axes.get_ylim()[1])
    axes.plot([0, top], [0, top], ":", color=GREY, label="perfect")
    axes.set(xlim=(0, top), ylim=(0, top))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="upper left")
    return figure


def plot_search(searches: Sequence[SubsetSearch]) -> Figure:
    """Each search's best AUC so far. The last search is drawn in black."""
    figure, axes = panel("Subsets tried", "Best held-out AUC so far", (6.4, 4))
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
    figure, axes = panel("Held-out AUC alone", "", (4.8, 1.2 + 0.3 * len(labels)))
    for chosen, label, colour in ((False, "left out", "white"), (True, "chosen", "C0")):
        rows = members["chosen"].to_numpy() == chosen
        axes.scatter(members["auc"][rows], lines[rows], c=colour, edgecolors="C0", label=label)
    axes.set_yticks(range(len(labels)), [short(each) for each in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="y", color="0.9")
    axes.set_axisbelow(True)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure
