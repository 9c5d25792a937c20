"""The page of a study."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from metaheur.comparison import read_study
from metaheur.comparison.indicators import TARGETS, Trials
from metaheur.comparison.statistics import Ranking
from metaheur.comparison.study import Study
from metaheur.comparison.verdict import failures
from metaheur.journal.file import STUDY
from metaheur.reports.page import Page
from metaheur.reports.tables import spelled

_MOST_DRAWN = 60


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
            _pairs(page, pairs[pairs.index < len(study.ranking().pairs)])
    if failed := failures(plan, study.cells):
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
                drawn.append((study.plot_ranks(problem), "Mean ranks over the seeds."))
            page.figures(drawn)
        own = summary[summary["problem"] == problem].sort_values("mean_rank", kind="stable")
        own["seconds"] = [float(f"{each:.2g}") for each in own["seconds"]]
        columns = ["optimizer", "median", "q1", "q3", "mean_rank", "seconds"]
        page.table(
            _titled(own[columns + [n for n in ("failed", "infeasible") if own[n].any()]]),
            dict.fromkeys(("median", "Q1", "Q3"), trials.digits),
        )
        _pairs(page, pairs[pairs["problem"] == problem].tail(len(ranking.pairs)))
    _reproducing(page, study)
    return page


def _ranking(page: Page, study: Study, problems: int) -> None:
    ranking, over = study.ranking(), "problems" if problems > 1 else "seeds"
    page.heading("Ranking")
    page.table(_titled(study.ranks().replace({"beats": {"": "none"}})), 3)
    page.note(
        f"Mean ranks over {ranking.trials} {over}. {_friedman(ranking)} One beats another "
        f"if Wilcoxon's signed-rank test, with Holm's correction, gives p ≤ {study.plan.alpha:g}."
    )
    bars = "A bar joins optimizers that are not shown to differ."
    reached = (
        f"{TARGETS} targets for each problem, from a typical start to the best that any run found."
    )
    page.figures([(study.plot_ranks(), bars), (study.plot_targets(), reached)])
    if problems > 1:
        page.table(study.overview())
        page.note("Medians. A star: no other optimizer is shown to beat it on that problem.")


def _pairs(page: Page, pairs: pd.DataFrame) -> None:
    with page.folded("The test of each pair"):
        page.table(_titled(pairs.drop(columns="problem")), 3)
        page.note("The effect is the rank-biserial correlation: 0 for level, 1 for always ahead.")


def _finding(trials: Trials, ranking: Ranking) -> str:
    found = f"No other is shown to beat {', '.join(ranking.leaders)}."
    if ranking.winner:
        found = f"{ranking.winner} is ahead of every other."
    elif len(ranking.leaders) == len(ranking.ranks):
        found = "No two optimizers are shown to differ."
    terms = f"{ranking.trials} seeds of {trials.terms.budget:,} evaluations."
    if trials.several:
        point = ", ".join(spelled(float(each)) for each in trials.reference)
        share = ", as a share of the box between it and the best of each objective"
        terms += f" Hypervolume is measured from ({point}){share * (not trials.terms.reference)}."
    return f"{found} {terms} {_friedman(ranking)}"


def _friedman(ranking: Ranking) -> str:
    if not ranking.p >= 0:
        return ""
    return f"Friedman's test gives χ²={ranking.statistic:.3g} and p={ranking.p:.2g}."


def _reproducing(page: Page, study: Study) -> None:
    plan, (first, *_, last) = study.plan, study.plan.seeds * 2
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
