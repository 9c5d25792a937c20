"""Describing one run, for a terminal, a notebook or a page."""

from __future__ import annotations

from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from metaheur.journal import read_journal
from metaheur.reports.escapes import visible
from metaheur.reports.page import Page
from metaheur.reports.terminal import plain
from metaheur.results.result import Front, Result

_STOPS = {
    "budget": "the budget was spent",
    "target": "the target was reached",
    "time_limit": "time ran out",
    "patience": "it had stopped improving",
    "callback": "the callback asked it to",
    "converged": "the search was complete",
    "exhausted": "nothing new was being proposed",
    "error": "of an error",
    "interrupted": "it was interrupted",
}
_SHOWN_TRADE_OFFS = 20


def best(result: Result) -> str:
    """The best point, or some of the best trade-offs."""
    if result.x is None:
        return "No evaluation has succeeded."
    if result.front is None:
        value = f"{result.value:.6g}"
        if result.standard_error is not None:
            value += f" (standard error {result.standard_error:.2g})"
        return f"Best value {value}, at\n{_formatted(result.x)}"
    count = len(result.front.values)
    rows = _shown_rows(count)
    lines = [
        f"{_formatted(result.front.values[i])} at {_formatted(result.front.x[i])}" for i in rows
    ]
    return "\n".join([f"{len(rows)} of the {count} best trade-offs:", *lines])


def caveats(result: Result) -> list[str]:
    """Warnings to show with the best point: infeasibility, and failed evaluations."""
    lines = []
    if result.x is not None and not result.feasible:
        lines.append(
            f"No feasible point was found. This one's violation is {result.violation:.6g}."
        )
    if result.first_error is not None:
        lines.append(f"The first evaluation to be skipped: {result.first_error.splitlines()[-1]}")
    return lines


def summary(result: Result) -> list[str]:
    """What the run spent, why it stopped, and its notes."""
    failed = f" ({result.failures:,} failed)" if result.failures else ""
    ending = "it goes on, or was killed"
    if result.stop_reason is not None:
        ending = f"stopped because {_STOPS.get(result.stop_reason, result.stop_reason)}"
    spent = f"{result.evaluations:,} evaluations{failed} in {result.seconds:.2f} s; {ending}."
    return [spent, *(f"{note}." for note in result.notes)]


def for_notebook(result: Result) -> str:
    """The result as a fragment of HTML."""
    title, _, point = best(result).partition("\n")
    lines = [*caveats(result), f"Seed {result.seed}: {' '.join(summary(result))}"]
    said = "".join(f"<p>{escape(visible(line))}</p>" for line in lines)
    return f"<p><b>{escape(title)}</b></p><pre>{escape(visible(point))}</pre>{said}"


def run_page(
    title: str, result: Result, facts: Mapping[str, Any], description: str = "", command: str = ""
) -> Page:
    """The page of a run, with its problem's own `description` of the result if it has any."""
    page = Page(title)
    answer, _, point = best(result).partition("\n")
    if result.front is not None:
        answer = f"Found {len(result.front.values):,} best trade-offs between the objectives"
    page.answer(" ".join([answer.removesuffix(", at").rstrip(".") + ".", *caveats(result)]))
    if description:
        page.verbatim(description)
    if result.front is not None:
        _front(page, result, result.front)
    elif result.x is not None:
        if isinstance(result.x, Mapping) and not description:
            page.facts({str(name): _formatted(value) for name, value in result.x.items()})
        elif not description:
            page.verbatim(point)
        with page.folded("The best point, with every digit"):
            page.verbatim(str(plain(result.x)))
    page.heading("The search")
    page.paragraph(" ".join(summary(result)))
    if result.x is not None and result.front is None:
        page.figures([(result.plot(), "The best so far, against evaluations.")])
    page.heading("To reproduce it")
    if command:
        page.verbatim(command)
    page.facts({"seed": str(result.seed)} | {k: v for k, v in facts.items() if v is not None})
    return page


def _front(page: Page, result: Result, front: Front) -> None:
    import pandas as pd

    page.figures([(result.plot(), "No trade-off is better than another in every objective.")])
    names = [f"objective {number + 1}" for number in range(front.values.shape[1])]
    table = pd.DataFrame(front.values, columns=names)
    table.insert(0, "number", range(1, len(table) + 1))
    shown = _shown_rows(len(table))
    page.table(table.iloc[shown], 5)
    with page.folded("The points of those trade-offs, with every digit"):
        page.verbatim("\n".join(f"{i + 1}: {plain(front.x[i])}" for i in shown))


def _shown_rows(count: int) -> list[int]:
    """A few rows from one end of a front to the other."""
    return sorted({round(each) for each in np.linspace(0, count - 1, _SHOWN_TRADE_OFFS)})


def journal_page(path: Path) -> Page | None:
    """The page of a run's journal."""
    from metaheur.journal.sqlite import reading
    from metaheur.journal.stored import is_journal

    if not is_journal(path):
        return None
    journal = read_journal(path)
    with reading(f"the journal {str(path)!r}"):
        about = journal.about
        options = {
            name.removeprefix("optimizer."): value
            for name, value in about["options"].items()
            if name.startswith("optimizer.") and not value.startswith("#") and value != "None"
        }
        listed = ", ".join(f"{name}={value}" for name, value in options.items())
        facts = {
            "optimizer": f"{about['optimizer']}({listed})" if listed else about["optimizer"],
            "encoding": about["encoding_text"],
            "directions": ", ".join(about["directions"]),
            **{name: about.get(name) for name in ("budget", "time_limit", "batch", "metaheur")},
            **about.get("versions", {}),
        }
        title = f"{about['optimizer']} on {about['problem']}"
    page = run_page(title, journal.result, facts)
    if error := journal.error:
        page.heading("What ended it")
        page.verbatim(error)
    return page


def _formatted(x: Any) -> str:
    if isinstance(x, np.ndarray):
        return np.array2string(x, precision=6)
    return f"{x:.6g}" if isinstance(x, float) else str(plain(x))
