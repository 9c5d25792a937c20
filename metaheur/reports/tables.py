"""Formatting a DataFrame as text, HTML, Markdown, LaTeX or CSV."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from html import escape
from numbers import Integral, Real
from typing import TYPE_CHECKING, TypeAlias

from metaheur.reports.escapes import for_latex, for_markdown, for_spreadsheet, visible

if TYPE_CHECKING:
    import pandas as pd

Digits: TypeAlias = int | Mapping[str, int]
"""The significant digits of every column, or of some by name."""

# tabulate's name for each style, and how to escape a cell for it.
_STYLES: dict[str, tuple[str, Callable[[str], str]]] = {
    "text": ("simple", visible),
    "html": ("unsafehtml", lambda text: escape(visible(text))),
    "markdown": ("pipe", for_markdown),
    "latex": ("latex_raw", for_latex),
}
STYLES = (*_STYLES, "csv")


def spelled(value: object, digits: int = 4) -> str:
    """A cell for people: a number to so many significant digits, and nothing for a missing one."""
    if value is None or (isinstance(value, Real) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        whole = 10**digits <= abs(float(value)) < 1e9
        return f"{value:,.0f}" if whole else f"{value:.{digits}g}"
    return str(value)


def tabulated(frame: pd.DataFrame, style: str = "text", digits: Digits = 4) -> str:
    """The frame without its index, in one of `STYLES`. CSV keeps every digit."""
    if style == "csv":
        safe = frame.rename(columns=_escaped_for_csv).map(_escaped_for_csv)
        return safe.to_csv(index=False, lineterminator="\n")

    from tabulate import tabulate

    name, escaped = _STYLES[style]
    each = [digits if isinstance(digits, int) else digits.get(n, 4) for n in frame.columns]
    rows = [list(map(escaped, map(spelled, row, each))) for row in frame.astype(object).values]
    aligned = ["right" if each.kind in "iuf" else "left" for each in frame.dtypes]
    return tabulate(
        rows,
        [escaped(str(each)) for each in frame.columns],
        name,
        disable_numparse=True,
        colalign=aligned if rows else None,
    )


def _escaped_for_csv(cell: object) -> object:
    return for_spreadsheet(cell) if isinstance(cell, str) else cell
