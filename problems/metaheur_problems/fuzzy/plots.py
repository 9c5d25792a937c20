"""Pictures of a rule model."""

import math
import textwrap

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from metaheur.arrays import Floats
from metaheur.reports.escapes import for_plot
from metaheur_problems.fuzzy.rules import RuleModel
from metaheur_problems.fuzzy.sets import FuzzySet, degrees
from metaheur_problems.tables.features import Feature

_GREY = "0.85"


def plot_sets(model: RuleModel, values: Floats) -> Figure:
    """One panel for each feature that a rule uses."""
    if not values.size:
        raise ValueError("X has no rows to draw histograms of")
    sets = model.sets
    used = sorted({each.feature for each in sets})
    columns = min(max(len(used), 1), 3)
    rows = max(math.ceil(len(used) / columns), 1)
    figure = pyplot.figure(figsize=(3.8 * columns, 2.6 * rows), layout="constrained")
    for place, index in enumerate(used):
        axes, feature = figure.add_subplot(rows, columns, place + 1), model.features[index]
        draw = _draw_numbers if feature.categories is None else _draw_categories
        draw(axes, feature, [each for each in sets if each.feature == index], values)
        axes.set_xlabel(for_plot(feature.name))
        axes.spines[["top", "right"]].set_visible(False)
    if not used:
        figure.text(0.5, 0.5, "The model has no rules.", ha="center")
    return figure


def _draw_numbers(axes: Axes, feature: Feature, sets: list[FuzzySet], values: Floats) -> None:
    column = values[sets[0].feature]
    # The view leaves out the furthest 1% at either end, unless a set changes there.
    low, high = np.quantile(column, [0.01, 0.99])
    knots = [
        k for s in sets if s.shape == "trapmf" for k in s.parameters if s.span[0] < k < s.span[1]
    ]
    low, high = min([low, *knots]), max([high, *knots])
    low, high = feature.span if low == high else (low, high)
    low, high = low - (high - low) * 0.06, high + (high - low) * 0.06
    distinct = np.unique(column)
    step = np.diff(distinct).min() if 1 < len(distinct) <= 200 else 0
    # Bins that are whole steps wide show no comb on a column of whole numbers.
    width = step * math.ceil((high - low) / 30 / step) if step else (high - low) / 30
    first = distinct[0] - step / 2 + width * math.floor((low - distinct[0]) / width)
    counts, edges = np.histogram(column, np.arange(first, high + width, width))
    axes.stairs(counts / max(counts.max(), 1), edges, fill=True, color=_GREY)

    grid = np.linspace(low, high, 600)
    curves = degrees(sets, np.broadcast_to(grid, (len(values), len(grid))))
    lines = [
        axes.plot(grid, curve, color=f"C{s.rank}")[0] for s, curve in zip(sets, curves, strict=True)
    ]
    axes.legend(
        lines,
        [for_plot(each.name) for each in sets],
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=min(len(sets), 3),
        frameon=False,
        fontsize="small",
    )
    axes.set(xlim=(low, high), ylim=(0, 1.04), yticks=[0, 0.5, 1], ylabel="degree")


def _draw_categories(axes: Axes, feature: Feature, sets: list[FuzzySet], values: Floats) -> None:
    named = {each.rank for each in sets}
    codes = sorted(named | set(range(min(len(feature.categories or ()), 6))))
    counts = [np.count_nonzero(values[sets[0].feature] == code) for code in codes]
    axes.barh(range(len(codes)), counts, color=["C0" if code in named else _GREY for code in codes])
    names = [(feature.categories or ())[code] for code in codes]
    axes.set_yticks(
        range(len(codes)), [for_plot(textwrap.fill(name, 18)) for name in names], fontsize="small"
    )
    axes.invert_yaxis()
    axes.set_title("rows (blue: used in a rule)", fontsize="small")


def plot_rules(model: RuleModel) -> Figure:
    """One line for each rule, coloured by its class."""
    texts = [textwrap.fill(f"{number}. {rule}", 64) for number, rule in enumerate(model.rules, 1)]
    heights = np.array([text.count("\n") + 2 for text in texts], dtype=float)
    places = heights.cumsum() - heights / 2
    figure = pyplot.figure(figsize=(11, 0.9 + 0.18 * max(heights.sum(), 3)), layout="constrained")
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
