"""The results of `compare`, as tables, tests, plots and a page."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import pandas as pd

from metaheur import checks
from metaheur.comparison import statistics, verdict
from metaheur.comparison.indicators import Trials, quartiles
from metaheur.comparison.records import Plan, RunKey, RunRecord
from metaheur.comparison.statistics import Pair, Ranking, Runs
from metaheur.files import FilePath, write_atomically
from metaheur.reports.tables import STYLES, spelled, tabulated

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RESULT_TABLES = ("ranks", "summary", "pairs", "friedman", "general_ranks", "general_pairs")
_TABLES = ("overview", *RESULT_TABLES, "frame")
_SUFFIXES = {"csv": "csv", "markdown": "md", "latex": "tex"}
TABLE_FILES = {"runs.csv": ("frame", "csv")} | {
    f"{name}.{suffix}": (name, style)
    for name in ("overview", *RESULT_TABLES)
    for style, suffix in _SUFFIXES.items()
}
_COLUMNS = (
    *("measure", "value", "feasible", "violation", "evaluations", "failures", "seconds"),
    *("stop_reason", "failed", "error", "x", "standard_error"),
)


class Study:
    """Optimizers by problems by seeds. Printing it gives the answer and the main tables.

    A run's value is its best objective value or, with several objectives, its front's hypervolume.
    Under noise it is `Result.value`, an unbiased estimate, and not the luckiest draw.
    Runs that stay infeasible rank behind the others, and runs that fail rank last.

    Where a method takes a `problem`, leaving it out means all of them together. What holds for
    problems in general, of which these are a sample, is in `friedman` and the `general` methods.
    """

    def __init__(self, plan: Plan, records: Mapping[RunKey, RunRecord]) -> None:
        self.plan, self._names = plan, list(plan.optimizers)
        self.records = {key: records[key] for key in plan.runs() if key in records}

    @property
    def winner(self) -> str | None:
        """The optimizer that is shown to beat every other on these problems together, or None."""
        return self.ranking().winner

    @property
    def verdict(self) -> str:
        """The answer in a few sentences."""
        rankings = self._rankings, self.ranking(), self.general_ranking
        return " ".join(verdict.verdict(self.plan, self.records, *rankings))

    def frame(self) -> pd.DataFrame:
        """One row for each run that has finished or failed."""
        rows = []
        for key, record in self.records.items():
            trials = self.trials[key.problem]
            value = -trials.loss(record) if trials.several and len(record.bests) else record.value
            own = {"value": value, "feasible": record.violation == 0, "failed": bool(record.error)}
            rows.append({**key._asdict(), "measure": trials.measure, **record._asdict(), **own})
        return pd.DataFrame(rows, columns=[*RunKey._fields, *_COLUMNS])

    def summary(self) -> pd.DataFrame:
        """One row for each problem and optimizer: quartiles, mean rank and failures.

        `leads` is true if no other optimizer is shown to beat it on that problem.
        """
        rows = []
        for problem, trials in self.trials.items():
            ranking = self._rankings.get(problem)
            values = (quartiles(trials.losses) * trials.sign)[:: int(trials.sign)] + 0.0
            for column, name in enumerate(trials.optimizers):
                records = [row[column] for row in trials.records]
                rows.append(
                    {"problem": problem, "optimizer": name, "runs": len(records)}
                    | dict(zip(("q1", "median", "q3"), values[:, column], strict=True))
                    | {
                        "mean_rank": ranking.ranks[name] if ranking else math.nan,
                        "leads": bool(ranking and name in ranking.leaders),
                        "failed": sum(record.error is not None for record in records),
                        "infeasible": sum(record.violation > 0 for record in records),
                        "seconds": pd.Series([c.seconds for c in records], dtype=float).mean(),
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
            if row["leads"] and text != "failed":
                text += "*"
            table[row["problem"]].append(text)
        return pd.DataFrame(list(table.values()), columns=["problem", *self.plan.optimizers])

    def ranks(self, problem: str | None = None) -> pd.DataFrame:
        """The optimizers by mean rank, with those that each is shown to beat."""
        return _ranks_table(self.ranking(problem))

    def pairs(self) -> pd.DataFrame:
        """The rank-sum test for each pair, on `all` the problems together and on each of them.

        `first` is the one that is ahead. `wins`, `ties` and `losses` count the meetings of its runs
        with the other's, and `effect` is the share won less the share lost. A pair is `significant`
        if `p_holm` is within `level`: alpha, or less for one of several problems.
        """
        rankings = self._rankings
        if len(rankings) > 1:
            rankings = {"all": self._together} | rankings
        rows = [(name, *pair, each.level) for name, each in rankings.items() for pair in each.pairs]
        return pd.DataFrame(rows, columns=["problem", *Pair._fields, "level"])

    def friedman(self) -> pd.DataFrame:
        """Friedman's test over `all` the problems: one row, or none with only one problem."""
        runs = list(self._runs.values())
        rows = [("all", len(runs), *statistics.friedman(runs))] if len(runs) > 1 else []
        return pd.DataFrame(rows, columns=["problem", "trials", "statistic", "p"])

    def general_ranks(self) -> pd.DataFrame:
        """The mean ranks of the optimizers' medians, with those that each beats in general."""
        return _ranks_table(self.general_ranking)

    def general_pairs(self) -> pd.DataFrame:
        """Wilcoxon's signed-rank test for each pair, with each problem as one trial.

        A pair is `significant` if `p_holm` and any Friedman's p are within alpha, and it differs on
        these problems together.
        """
        return pd.DataFrame(self.general_ranking.pairs, columns=list(Pair._fields))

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

    def plot_general_ranks(self) -> Figure:
        """The critical-difference diagram for problems in general."""
        from metaheur.comparison import plots

        return plots.critical_difference(self.general_ranking)

    def plot_fronts(self, problem: str | None = None) -> Figure:
        """Each optimizer's front, from its run of median hypervolume."""
        from metaheur.comparison import plots

        if not (chosen := [each for each in self._chosen(problem) if each.several]):
            raise ValueError("only a problem with several objectives has fronts to draw")
        return plots.panels(plots.fronts, chosen)

    def report(self, path: FilePath) -> None:
        """Write one HTML page, which needs no other file."""
        resolve_name("metaheur.comparison.page:study_page")(self).save(path)

    def export(self, folder: FilePath) -> None:
        """Write each table as CSV, Markdown and LaTeX, and each plot as PDF."""
        from metaheur.reports.plots import rendered

        (target := Path(folder).expanduser()).mkdir(exist_ok=True)
        for file, (name, style) in TABLE_FILES.items():
            write_atomically(target / file, self.table(name, style).rstrip("\n") + "\n")
        plots = ["convergence", "targets", "ranks"] if self._runs else []
        if len(self._runs) > 1:
            plots.append("general_ranks")
        if any(self.trials[each].several for each in self._runs):
            plots.append("fronts")
        for name in plots:
            figure = getattr(self, f"plot_{name}")()
            write_atomically(target / f"{name}.pdf", rendered(figure, "pdf"))

    def ranking(self, problem: str | None = None) -> Ranking:
        """The ranks and tests of one problem's runs, or of all the runs."""
        if problem is not None:
            return self._rankings[self._chosen(problem)[0].problem]
        return self._together

    @functools.cached_property
    def general_ranking(self) -> Ranking:
        """The ranks and tests with each problem as one trial."""
        return statistics.in_general(self._names, list(self._runs.values()), self._together)

    @functools.cached_property
    def trials(self) -> dict[str, Trials]:
        return {name: Trials(self.plan, name, self.records) for name in self.plan.problems}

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
    def _runs(self) -> dict[str, Runs]:
        """For each problem on which any run has succeeded."""
        return {
            name: Runs(trials.seeds, trials.rank_values(), trials.setup.paired)
            for name, trials in self.trials.items()
            if any(record.error is None for row in trials.records for record in row)
        }

    @functools.cached_property
    def _rankings(self) -> dict[str, Ranking]:
        rankings = statistics.on_each(self._names, list(self._runs.values()), self.plan.alpha)
        return dict(zip(self._runs, rankings, strict=True))

    @functools.cached_property
    def _together(self) -> Ranking:
        return statistics.together(self._names, list(self._runs.values()), self.plan.alpha)

    def _chosen(self, problem: Any) -> list[Trials]:
        named = (
            self.trials.values()
            if problem is None
            else [checks.choice("problem", problem, self.trials)]
        )
        if not (chosen := [each for each in named if each.problem in self._rankings]):
            where = "" if problem is None else f" on {problem!r}"
            raise ValueError(f"no run has succeeded{where}")
        return chosen


def _ranks_table(ranking: Ranking) -> pd.DataFrame:
    shown = [pair for pair in ranking.pairs if pair.significant]
    rows = [
        (name, rank, ", ".join(pair.second for pair in shown if pair.first == name))
        for name, rank in ranking.ranks.items()
    ]
    return pd.DataFrame(rows, columns=["optimizer", "mean_rank", "beats"])
