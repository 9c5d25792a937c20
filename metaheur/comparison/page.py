"""The HTML report of a study."""

from __future__ import annotations

import math
from pathlib import Path

import pandas as pd

from metaheur.comparison import read_study
from metaheur.comparison.indicators import TARGETS, Trials
from metaheur.comparison.statistics import Ranking
from metaheur.comparison.study import Study
from metaheur.comparison.verdict import failures, in_general
from metaheur.journal.sqlite import STUDY
from metaheur.reports.page import Page
from metaheur.reports.tables import spelled

_MOST_DRAWN = 60
_BARS = "A bar joins optimizers that are not shown to differ."
_OF_RUNS = "meetings of a run of the first with a run of the second"


def stored_page(path: Path) -> Page | None:
    """The page of a study's journal."""
    return study_page(read_study(path)) if STUDY.marks(path) else None


def study_page(study: Study) -> Page:
    plan, summary, pairs = study.plan, study.summary(), study.pairs()
    problems = (
        next(iter(plan.problems)) if len(plan.problems) == 1 else f"{len(plan.problems)} problems"
    )
    page = Page(f"{len(plan.optimizers)} optimizers on {problems}")
    page.answer(study.verdict)
    judged = list(summary.loc[summary["mean_rank"].notna(), "problem"].unique())
    if judged:
        _ranking(page, study, len(judged))
    if len(judged) > 1:
        _pairs(page, pairs[pairs["problem"] == "all"], _OF_RUNS)
        _in_general(page, study)
    if failed := failures(plan, study.records):
        page.heading("Failed runs")
        page.items(failed)
    for place, problem in enumerate(judged):
        trials, ranking = study.trials[problem], study.ranking(problem)
        page.heading(problem)
        page.paragraph(_finding(trials, ranking))
        if place < _MOST_DRAWN:
            drawn = [
                (study.plot_convergence(problem), "Medians, with bands between the quartiles.")
            ]
            if trials.several:
                drawn.append((study.plot_fronts(problem), "Each optimizer's median run."))
            elif len(judged) > 1:
                drawn.append((study.plot_ranks(problem), "Mean ranks of the runs."))
            page.figures(drawn)
        own = summary[summary["problem"] == problem].sort_values("mean_rank", kind="stable")
        own["seconds"] = [float(f"{each:.2g}") for each in own["seconds"]]
        columns = ["optimizer", "median", "q1", "q3", "mean_rank", "seconds"]
        page.table(
            _titled(own[columns + [n for n in ("failed", "infeasible") if own[n].any()]]),
            dict.fromkeys(("median", "Q1", "Q3"), trials.digits),
        )
        _pairs(page, pairs[pairs["problem"] == problem], _OF_RUNS)
    _how_to_reproduce(page, study)
    return page


def _ranking(page: Page, study: Study, problems: int) -> None:
    ranking = study.ranking()
    page.heading("Ranking on these problems" if problems > 1 else "Ranking")
    _ranks(page, study.ranks())
    page.note(
        f"Mean ranks of the runs of {ranking.trials} seeds, each ranked within its problem. One "
        f"beats another if the rank-sum test, with Holm's correction, gives p ≤ {ranking.level:g}."
    )
    reached = (
        f"{TARGETS} targets for each problem, from a typical start to the best that any run found."
    )
    page.figures([(study.plot_ranks(), _BARS), (study.plot_targets(), reached)])
    if problems > 1:
        page.table(study.overview())
        page.note("Medians. A star: no other optimizer is shown to beat it on that problem.")


def _in_general(page: Page, study: Study) -> None:
    ranking, (test,) = study.general_ranking, study.friedman().to_dict("records")
    page.heading("Problems in general")
    page.paragraph(in_general(ranking))
    _ranks(page, study.general_ranks())
    method = f"Mean ranks of the medians, with each of the {ranking.trials} problems as one trial."
    if not math.isnan(test["p"]):
        method += f" Friedman's test gives χ²={test['statistic']:.3g} and p={test['p']:.2g}."
    page.note(
        f"{method} One beats another only if it does so on these problems, and Wilcoxon's "
        f"signed-rank test, with Holm's correction, gives p ≤ {ranking.level:g}."
    )
    if ranking.differences:
        page.figures([(study.plot_general_ranks(), _BARS)])
    _pairs(page, study.general_pairs(), "problems")


def _ranks(page: Page, ranks: pd.DataFrame) -> None:
    page.table(_titled(ranks.replace({"beats": {"": "none"}})), 3)


def _pairs(page: Page, pairs: pd.DataFrame, counted: str) -> None:
    with page.folded("The test of each pair"):
        page.table(_titled(pairs.drop(columns=["problem", "level"], errors="ignore")), 3)
        page.note(
            f"Wins, ties and losses count {counted}. The effect is the rank-biserial correlation: "
            "0 for level, 1 for always ahead."
        )


def _finding(trials: Trials, ranking: Ranking) -> str:
    found = f"No other is shown to beat {', '.join(ranking.leaders)}."
    if ranking.winner:
        found = f"{ranking.winner} is ahead of every other."
    elif not ranking.differences:
        found = "No two optimizers are shown to differ."
    lines = [found, f"{ranking.trials} seeds of {trials.setup.budget:,} evaluations."]
    if trials.setup.paired:
        lines.append("The seed chooses the instance, so runs are compared seed by seed.")
    if trials.several:
        point = ", ".join(spelled(float(each)) for each in trials.reference)
        share = ", as a share of the box between it and the best of each objective"
        if trials.setup.reference:
            share = ""
        lines.append(f"Hypervolume is measured from ({point}){share}.")
    lines.append(f"A pair differs if p (Holm) ≤ {ranking.level:.2g}.")
    return " ".join(lines)


def _how_to_reproduce(page: Page, study: Study) -> None:
    plan, first, last = study.plan, study.plan.seeds[0], study.plan.seeds[-1]
    page.heading("To reproduce it")
    if plan.command:
        page.verbatim(plan.command)
    consecutive = last > first and last - first + 1 == len(plan.seeds)
    consecutive &= sorted(plan.seeds) == list(plan.seeds)
    given = {name: value for name, value in plan.options.items() if value not in (None, "raise")}
    page.facts(
        {"seeds": f"{first} to {last}" if consecutive else ", ".join(map(str, plan.seeds))}
        | {"optimizers": "; ".join(f"{name}: {kind}" for name, kind in plan.optimizers.items())}
        | given
        | {"versions": ", ".join(f"{name} {each}" for name, each in plan.versions.items())}
    )


def _titled(frame: pd.DataFrame) -> pd.DataFrame:
    names = {"p_holm": "p (Holm)", "mean_rank": "mean rank", "q1": "Q1", "q3": "Q3"}
    return frame.rename(columns=names)
