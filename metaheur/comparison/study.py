"""The results of `compare`, as tables, tests, plots and a page."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from metaheur import checks
from metaheur.comparison import verdict
from metaheur.comparison.cells import Cell, Key, Plan
from metaheur.comparison.indicators import Trials, quartiles
from metaheur.comparison.statistics import Pair, Ranking, across_problems, within_problem
from metaheur.files import FilePath, write_atomically
from metaheur.reports.tables import STYLES, spelled, tabulated

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TABLES = ("overview", "ranks", "summary", "pairs", "friedman", "frame")
_SUFFIXES = {"csv": "csv", "markdown": "md", "latex": "tex"}
_COLUMNS = "measure", "value", "feasible", "violation", "evaluations", "failures", "seconds"


class Study:
    """Optimizers by problems by seeds. Printing it gives the answer and the main tables.

    A run's value is its best objective value or, with several objectives, its front's hypervolume.
    Runs that stay infeasible rank behind the others, and runs that fail rank last.

    Where a method takes a `problem`, leaving it out means all of them together.
    """

    def __init__(self, plan: Plan, cells: Mapping[Key, Cell]) -> None:
        self.plan = plan
        self.cells = {key: cells[key] for key in plan.runs() if key in cells}

    @property
    def winner(self) -> str | None:
        """The optimizer that is shown to beat every other, or None."""
        return verdict.winner(self._rankings, self.ranking())

    @property
    def verdict(self) -> str:
        """The answer in a few sentences."""
        return " ".join(verdict.verdict(self.plan, self.cells, self._rankings, self.ranking()))

    def frame(self) -> pd.DataFrame:
        """One row for each run that has finished or failed."""
        rows = []
        for key, cell in self.cells.items():
            trials = self.trials[key.problem]
            value = -trials.loss(cell) if trials.several and len(cell.bests) else cell.value
            own = {"value": value, "feasible": cell.violation == 0, "failed": bool(cell.error)}
            rows.append({**key._asdict(), "measure": trials.measure, **cell._asdict(), **own})
        return pd.DataFrame(
            rows, columns=[*Key._fields, *_COLUMNS, "stop_reason", "failed", "error", "x"]
        )

    def summary(self) -> pd.DataFrame:
        """One row for each problem and optimizer: quartiles, mean rank and failures.

        `leads` is true if no other optimizer is shown to beat it on that problem.
        """
        rows = []
        for problem, trials in self.trials.items():
            ranking = self._rankings.get(problem)
            values = (quartiles(trials.losses) * trials.sign)[:: int(trials.sign)] + 0.0
            for column, name in enumerate(trials.optimizers):
                cells = [row[column] for row in trials.cells]
                rows.append(
                    {"problem": problem, "optimizer": name, "runs": len(cells)}
                    | dict(zip(("q1", "median", "q3"), values[:, column], strict=True))
                    | {
                        "mean_rank": ranking.ranks[name] if ranking else math.nan,
                        "leads": bool(ranking and name in ranking.leaders),
                        "failed": sum(cell.error is not None for cell in cells),
                        "infeasible": sum(cell.violation > 0 for cell in cells),
                        "seconds": pd.Series([c.seconds for c in cells], dtype=float).mean(),
                    }
                )
        return pd.DataFrame(rows)

    def overview(self) -> pd.DataFrame:
        """Problems by optimizers: each median, starred if no other is shown to beat it there."""
        table = {problem: [problem] for problem in self.trials}
        for row in self.summary().to_dict("records"):
            text = spelled(row["median"], self.trials[row["problem"]].digits)
            if not text and row["runs"]:
                text = (
                    "failed" if row["failed"] else "infeasible" if row["infeasible"] else "infinite"
                )
            table[row["problem"]].append(text + "*" * (row["leads"] and text != "failed"))
        return pd.DataFrame(list(table.values()), columns=["problem", *self.plan.optimizers])

    def ranks(self, problem: str | None = None) -> pd.DataFrame:
        """The optimizers by mean rank, with those that each is shown to beat."""
        ranking = self.ranking(problem)
        rows = [
            (
                name,
                rank,
                ", ".join(p.second for p in ranking.pairs if p.significant and p[0] == name),
            )
            for name, rank in ranking.ranks.items()
        ]
        return pd.DataFrame(rows, columns=["optimizer", "mean_rank", "beats"])

    def friedman(self) -> pd.DataFrame:
        """Friedman's test on each problem's seeds and, with several, on `all` the problems."""
        rows = [(name, each.trials, each.statistic, each.p) for name, each in self._tested()]
        return pd.DataFrame(rows, columns=["problem", "trials", "statistic", "p"])

    def pairs(self) -> pd.DataFrame:
        """Wilcoxon's signed-rank test for each pair, on each problem and on `all` of them.

        `first` is the one that is ahead, and `effect` the matched-pairs rank-biserial correlation.
        A pair is `significant` if `p_holm`, and Friedman's p if there is one, are within alpha.
        """
        rows = [(name, *pair) for name, each in self._tested() for pair in each.pairs]
        return pd.DataFrame(rows, columns=["problem", *Pair._fields])

    def table(self, name: str = "overview", style: str = "markdown") -> str:
        """The table that the method of this name returns, as text, markdown, latex, html or csv."""
        frame = getattr(self, checks.choice("table", name, {each: each for each in _TABLES}))()
        frame = frame.drop(columns="x") if name == "frame" else frame
        most = max(each.digits for each in self.trials.values())
        digits = dict.fromkeys(("value", "q1", "median", "q3"), most)
        return tabulated(frame, checks.choice("style", style, {s: s for s in STYLES}), digits)

    def plot_convergence(self, problem: str | None = None) -> Figure:
        """The median against evaluations, with a band between the quartiles."""
        from metaheur.comparison import plots

        return plots.panels(plots.convergence, self._chosen(problem))

    def plot_targets(self, problem: str | None = None) -> Figure:
        """The share of targets reached against evaluations."""
        from metaheur.comparison import plots

        return plots.targets(self._chosen(problem))

    def plot_ranks(self, problem: str | None = None) -> Figure:
        """The critical-difference diagram: a bar joins those that are not shown to differ."""
        from metaheur.comparison import plots

        return plots.critical_difference(self.ranking(problem))

    def plot_fronts(self, problem: str | None = None) -> Figure:
        """Each optimizer's front, from its run of median hypervolume."""
        from metaheur.comparison import plots

        if not (chosen := [each for each in self._chosen(problem) if each.several]):
            raise ValueError("only a problem with several objectives has fronts to draw")
        return plots.panels(plots.fronts, chosen)

    def report(self, path: FilePath) -> None:
        """Write one HTML page, which needs no other file."""
        from metaheur.comparison.page import study_page

        study_page(self).save(path)

    def export(self, folder: FilePath) -> None:
        """Write each table as CSV, Markdown and LaTeX, and each plot as PDF."""
        from metaheur.reports.plots import rendered

        (target := Path(folder).expanduser()).mkdir(exist_ok=True)
        for name in _TABLES:
            for style in ("csv",) if name == "frame" else _SUFFIXES:
                file = f"{'runs' if name == 'frame' else name}.{_SUFFIXES[style]}"
                write_atomically(target / file, self.table(name, style).rstrip("\n") + "\n")
        plots = ["convergence", "targets", "ranks"] * bool(self._rankings)
        for name in plots + ["fronts"] * any(self.trials[each].several for each in self._rankings):
            figure = getattr(self, f"plot_{name}")()
            write_atomically(target / f"{name}.pdf", rendered(figure, "pdf"))

    def ranking(self, problem: str | None = None) -> Ranking:
        """The ranks and tests over a problem's seeds or, with several problems, over those."""
        if problem is not None:
            return self._rankings[self._chosen(problem)[0].problem]
        return next(iter(self._rankings.values())) if len(self._rankings) == 1 else self._overall

    @functools.cached_property
    def trials(self) -> dict[str, Trials]:
        return {name: Trials(self.plan, name, self.cells) for name in self.plan.problems}

    def __repr__(self) -> str:
        return "\n\n".join([self.verdict, *self._main_tables("text")])

    def _repr_html_(self) -> str:
        from html import escape

        return "\n".join([f"<p>{escape(self.verdict)}</p>", *self._main_tables("html")])

    def _main_tables(self, style: str) -> list[str]:
        if len(self.trials) == 1:
            return [self.table("ranks", style), self.table("summary", style)]
        key = "Medians. A star: no other optimizer is shown to beat it on that problem."
        return [self.table("ranks", style), self.table("overview", style), key]

    @functools.cached_property
    def _rankings(self) -> dict[str, Ranking]:
        """For each problem on which any run has succeeded."""
        return {
            name: within_problem(trials.optimizers, trials.standings(), self.plan.alpha)
            for name, trials in self.trials.items()
            if any(cell.error is None for row in trials.cells for cell in row)
        }

    @functools.cached_property
    def _overall(self) -> Ranking:
        standings = [self.trials[name].standings() for name in self._rankings]
        return across_problems(list(self.plan.optimizers), standings, self.plan.alpha)

    def _tested(self) -> list[tuple[str, Ranking]]:
        return [("all", self._overall)] * (len(self._rankings) > 1) + [*self._rankings.items()]

    def _chosen(self, problem: Any) -> list[Trials]:
        named = (
            self.trials.values()
            if problem is None
            else [checks.choice("problem", problem, self.trials)]
        )
        if not (chosen := [each for each in named if each.problem in self._rankings]):
            raise ValueError(f"no run has succeeded{f' on {problem!r}' * (problem is not None)}")
        return chosen
