"""Plots of a study."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from metaheur.arrays import Floats
from metaheur.comparison.indicators import Trials, quartiles
from metaheur.comparison.statistics import Ranking
from metaheur.reports.figures import new_figure
from metaheur.reports.plots import PANEL, draw_fronts, finish, label, new_axes, scale_values

_POINTS = 120
_DASHES = "-", "--", "-.", ":"


def panels(draw: Callable[[Axes, Trials], list[Artist]], problems: Sequence[Trials]) -> Figure:
    """One panel for each problem, above one legend."""
    columns = min(len(problems), 3)
    rows = math.ceil(len(problems) / columns)
    figure = new_figure((PANEL[0] * columns, PANEL[1] * rows))
    for place, trials in enumerate(problems, 1):
        axes = figure.add_subplot(rows, columns, place)
        handles = draw(axes, trials)
        axes.set_title(label(trials.problem, 45), fontsize="medium")
    _legend(figure, handles, problems[0].optimizers, columns)
    return figure


def convergence(axes: Axes, trials: Trials) -> list[Artist]:
    evaluations = _evaluations([trials])
    values = quartiles(trials.curves(evaluations)) * trials.sign
    handles: list[Artist] = []
    for index, (first, median, third) in enumerate(values.swapaxes(0, 1)):
        axes.fill_between(evaluations, first, third, color=f"C{index}", alpha=0.15, linewidth=0)
        handles += axes.plot(evaluations, median, **_style(index))
    axes.set_xlim(min(evaluations[0], evaluations[-1] / 2), evaluations[-1])
    axes.set_xscale("log" if evaluations[-1] > 200 else "linear")
    if np.isnan(values[1]).all():
        axes.text(
            0.5,
            0.5,
            "Most runs have no feasible, finite value.",
            ha="center",
            transform=axes.transAxes,
        )
    if trials.sign > 0:
        scale_values(axes, values)
    better = "lower" if trials.sign > 0 else "higher"
    finish(axes, xlabel="evaluations", ylabel=f"{trials.measure} ({better} is better)")
    return handles


def fronts(axes: Axes, trials: Trials) -> list[Artist]:
    middle = trials.losses.argsort(axis=0, kind="stable")[(len(trials.records) - 1) // 2]
    records = [trials.records[row][column] for column, row in enumerate(middle)]
    none = np.empty((0, len(trials.signs)))
    return draw_fronts(
        axes, [record.bests[-1] if len(record.bests) else none for record in records]
    )


def targets(problems: Sequence[Trials]) -> Figure:
    figure, axes = new_axes()
    evaluations = _evaluations(problems)
    shares = [
        (trials.curves(evaluations)[..., None] <= trials.targets()).mean(axis=(0, 3))
        for trials in problems
    ]
    lines = enumerate(np.mean(shares, axis=0))
    handles = [axes.plot(evaluations, share, **_style(index))[0] for index, share in lines]
    axes.set(xscale="log", ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    finish(axes, xlabel="evaluations", ylabel="targets reached")
    _legend(figure, handles, problems[0].optimizers, 1)
    return figure


def critical_difference(ranking: Ranking) -> Figure:
    """The ranks along an axis, each with a line to its name, and the bars across the lines."""
    if not ranking.trials:
        raise ValueError("no run has succeeded, so there is no ranking to draw")
    groups, count = ranking.groups(), len(ranking.ranks)
    names = [label(f"{name} ({rank:.2f})", 22) for name, rank in ranking.ranks.items()]
    step = 0.4 + 0.7 * max(name.count("\n") + 1 for name in names)
    top, left = 0.8 + 0.6 * len(groups), math.ceil(count / 2)
    depth = top + step * left
    figure, axes = new_axes((PANEL[0], 0.8 + 0.22 * depth))
    for place, (name, rank) in enumerate(zip(names, ranking.ranks.values(), strict=True)):
        better = place < left
        height = top + step * (place if better else count - 1 - place)
        edge = 0.9 if better else count + 0.1
        axes.plot([rank, rank, edge], [0, height, height], color="0.35", linewidth=1, clip_on=False)
        axes.annotate(
            name,
            (edge, height),
            (-3 if better else 3, 0),
            textcoords="offset points",
            ha="right" if better else "left",
            va="center",
            annotation_clip=False,
        )
    for place, group in enumerate(groups):
        ends = [ranking.ranks[group[0]] - 0.03, ranking.ranks[group[-1]] + 0.03]
        axes.plot(ends, [0.6 * (place + 1)] * 2, color="C0", linewidth=4, clip_on=False)
    axes.set(xlim=(1, count), ylim=(depth, 0), yticks=[], xlabel="mean rank (1 is best)")
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.spines[["left", "right", "bottom"]].set_visible(False)
    return figure


def _evaluations(problems: Sequence[Trials]) -> Floats:
    """From the first improvement of any run to the largest budget."""
    last = max(each.setup.budget for each in problems)
    records = (record for each in problems for row in each.records for record in row)
    first = min((record.steps[0] for record in records if len(record.steps)), default=1)
    return np.unique(np.geomspace(max(first, 1), last, _POINTS).round())


def _style(index: int) -> dict[str, Any]:
    return {"color": f"C{index}", "linestyle": _DASHES[(index + index // 20) % 4], "linewidth": 1.5}


def _legend(figure: Figure, handles: Sequence[Artist], names: Sequence[str], width: int) -> None:
    texts = [label(name) for name in names]
    longest = max(len(line) for text in texts for line in text.splitlines())
    columns = min(max(62 * width // (longest + 8), 1), len(texts))
    rows = math.ceil(len(texts) / columns)
    columns = math.ceil(len(texts) / rows)
    lines = rows * max(text.count("\n") + 1 for text in texts)
    figure.set_figheight(figure.get_figheight() + 0.2 * lines)
    legend = figure.legend(
        handles, ["name"] * len(texts), loc="outside lower center", ncols=columns, frameon=False
    )
    # Given directly, a name that begins with an underscore would be left out.
    for entry, text in zip(legend.get_texts(), texts, strict=True):
        entry.set_text(text)
