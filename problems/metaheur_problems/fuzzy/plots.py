"""Pictures of a rule model."""

import math
import textwrap
from collections.abc import Sequence

import attrs
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from metaheur.arrays import Floats
from metaheur.reports.escapes import for_plot
from metaheur.reports.figures import new_figure
from metaheur_problems.classifiers.curve_plots import panel, short
from metaheur_problems.fuzzy.histograms import Histogram, histogram, view
from metaheur_problems.fuzzy.rules import RuleModel
from metaheur_problems.fuzzy.sets import FuzzySet, degrees

_GREY = "0.85"
_WIDTH, _HEIGHT = 3.8, 2.6


def plot_sets(model: RuleModel, values: Floats) -> Figure:
    """One panel for each feature that a rule uses."""
    if not values.size:
        raise ValueError("X has no rows to draw histograms of")
    used = [place for place in range(len(model.features)) if model.sets_of(place)]
    columns = min(max(len(used), 1), 3)
    rows = max(math.ceil(len(used) / columns), 1)
    figure = new_figure((_WIDTH * columns, _HEIGHT * rows))
    for cell, place in enumerate(used, 1):
        axes = figure.add_subplot(rows, columns, cell)
        _draw(axes, model, place, histogram(model, place, values[place]))
        axes.set_xlabel(short(model.features[place].name, 44))
    if not used:
        figure.text(0.5, 0.5, "No rule uses a column's values.", ha="center")
    return figure


def plot_feature(model: RuleModel, place: int, bins: Histogram | None) -> Figure:
    """One feature's sets, over its histogram if there is one. A categorical feature needs one."""
    figure, axes = panel("", "", (_WIDTH, _HEIGHT))
    _draw(axes, model, place, bins)
    return figure


def _draw(axes: Axes, model: RuleModel, place: int, bins: Histogram | None) -> None:
    feature, sets = model.features[place], model.sets_of(place)
    axes.spines[["top", "right"]].set_visible(False)
    if bins is None:
        _draw_sets(axes, sets, *view(model, place, *feature.span))
    elif feature.categories is None:
        counts, edges = np.array(bins["counts"]), bins["edges"]
        axes.stairs(counts / max(counts.max(), 1), edges, fill=True, color=_GREY)
        _draw_sets(axes, sets, edges[0], edges[-1])
    else:
        _draw_categories(axes, feature.categories, sets, bins["counts"])


def _draw_sets(axes: Axes, sets: list[FuzzySet], low: float, high: float) -> None:
    grid = np.linspace(low, high, 600)
    curves = degrees([attrs.evolve(each, feature=0) for each in sets], grid[None])
    lines = [
        axes.plot(grid, curve, color=f"C{s.rank}")[0] for s, curve in zip(sets, curves, strict=True)
    ]
    names = [short(each.name) for each in sets]
    axes.legend(
        lines,
        names,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=3 if max(map(len, names)) <= 10 else 2,
        columnspacing=1,
        handlelength=1,
        frameon=False,
        fontsize="small",
    )
    axes.set(xlim=(low, high), ylim=(0, 1.04), yticks=[0, 0.5, 1], ylabel="degree")
    axes.locator_params(axis="x", nbins=5)


def _draw_categories(
    axes: Axes, categories: Sequence[str], sets: list[FuzzySet], counts: list[int]
) -> None:
    named = {each.rank for each in sets}
    codes = sorted(named | set(range(min(len(categories), 6))))
    colours = ["C0" if code in named else _GREY for code in codes]
    axes.barh(range(len(codes)), [counts[code] for code in codes], color=colours)
    names = [short(categories[code]) for code in codes]
    axes.set_yticks(range(len(codes)), names, fontsize=min(8.5, 120 / len(codes)))
    axes.invert_yaxis()
    axes.locator_params(axis="x", nbins=4, integer=True)
    axes.set_title("rows (blue: used in a rule)", fontsize="small")


def plot_rules(model: RuleModel) -> Figure:
    """One line for each rule, coloured by its class."""
    texts = [textwrap.fill(f"{number}. {rule}", 64) for number, rule in enumerate(model.rules, 1)]
    heights = np.array([text.count("\n") + 2 for text in texts], dtype=float)
    places = heights.cumsum() - heights / 2
    figure = new_figure((11, 0.9 + 0.18 * max(heights.sum(), 3)))
    grid = figure.add_gridspec(1, 3, width_ratios=[2, 1, 1])
    for place, measure in enumerate(("weight", "support", "confidence")):
        axes = figure.add_subplot(grid[place])
        amounts = [getattr(rule, measure) for rule in model.rules]
        bars = axes.barh(places, amounts, 1.2, color=[f"C{code}" for code in model.codes])
        axes.bar_label(bars, fmt="{:.0%}" if place else "{:g}", padding=2, fontsize="small")
        axes.set(title=measure, ylim=(max(heights.sum(), 1), 0), yticks=[])
        axes.spines[["top", "right"]].set_visible(False)
        if place:
            axes.set(xlim=(0, 1.25), xticks=[0, 0.5, 1])
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        else:
            axes.margins(x=0.15)
            axes.set_yticks(places, [for_plot(text) for text in texts], fontsize="small")
    figure.supxlabel(for_plot(textwrap.fill(model.method(), 150)), fontsize="small")
    return figure
