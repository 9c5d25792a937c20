"""What a file's column holds: numbers, categories, or nothing that a model should learn from."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from metaheur.arrays import Floats
from metaheur_problems.tables.cells import holds_numbers
from metaheur_problems.tables.files.grid import Cells, mask, matches
from metaheur_problems.tables.numerals import readings

_FEWEST_ROWS = 10
_MANY = 50

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d|\d{4})"
    rf"|\d\d?[-. ]*{_MONTH}[-, ]*\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
)
_TIME = r"-?\d+:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m|z|utc|[-+]\d\d:?\d*)?"
_DATE = rf"(?i)^(?:(?:[a-z]+,? )?(?:{_DAY})(?:(?:T|,? +){_TIME})?|{_TIME})$"

# These are matched against a name's words, in lower case and with single spaces.
_THING = "customer|client|patient|passenger|user|subject|record|row|case|sample|order|account"
_THING += "|employee|member|student|ticket|invoice|transaction"
_NAMED_ID = re.compile(
    rf"^id |(^| )(id|uuid|guid|identifier|mrn|ssn)$|^({_THING}) ?(id|no|nr|num|number)$"
)
_NAMED_SERIAL = re.compile(
    rf"(^| )(no|nr|number|code|key|serial|ref|#)$|^({_THING}|index|obs|seqn?|pk)( level \d)?$"
    r"|^unnamed|(?<![ao])id$(?<!acid)(?<!bid)(?<!lipid)(?<!fluid)(?<!liquid)(?<!solid)(?<!valid)"
)
_WITH_UNIT = re.compile(r"0 [^\W\d].{0,15}|(SEK|NOK|DKK|PLN|CZK|INR|JPY|CNY|AUD|CAD|Rs\.?|R) ?0")
_NAMED_DATE = re.compile(r"(^| )(date|datum|datetime|timestamp|dob)$|^date( |$)")


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def is_numeric(cells: Cells) -> bool:
    """Whether the column is meant as numbers, even if some of its cells are not."""
    if cells.plain_numbers is not None:
        return bool(cells.text.null_count < len(cells.text))
    if _are_dates(cells):
        return False
    sample = cells.sample
    legible = readings(sample, np.zeros(len(sample), bool)).legible
    if legible.mean() >= 0.5 or holds_numbers(pd.Series(sample.to_pylist(), dtype=object)):
        return True
    shapes = pc.replace_substring_regex(sample.unique(), r"-?\d[\d.,]*", "0", max_replacements=1)
    shape, count = Counter(shapes.to_pylist()).most_common(1)[0]
    return count >= max(20, 0.8 * len(shapes)) and _WITH_UNIT.fullmatch(shape) is not None


def _are_dates(cells: Cells) -> bool:
    return cells.plain_numbers is None and bool(matches(cells.sample, _DATE).mean() >= 0.8)


def why_not_cells(cells: Cells) -> str | None:
    """Why a column is left out whatever its kind, if it is."""
    text, rows = cells.text, len(cells.text) - cells.text.null_count
    if not rows:
        return "empty"
    # One value among empty cells is a tick box.
    if rows == len(text) and text[0] == text[-1] and len(text.unique()) == 1:
        return "the same in every row"
    if _are_dates(cells):
        return "dates or times"
    # A customer may have several rows, but a region's ID with few values is a category.
    if _NAMED_ID.search(_words(cells.name)) and (
        pc.count_distinct(text).as_py() > min(_MANY, rows / 2)
    ):
        return "an identifier"
    return None


def why_not_text(cells: Cells) -> str | None:
    """Why a column of text is left out, if it is."""
    rows, distinct = len(cells.text) - cells.text.null_count, pc.count_distinct(cells.text).as_py()
    if rows >= _FEWEST_ROWS and distinct >= (0.5 if distinct > _MANY else 0.9) * rows:
        prose = mask(pc.greater(pc.count_substring(cells.sample, " "), 3)).mean() > 0.5
        return "free text" if prose else "an identifier"
    return None


def why_not_numbers(cells: Cells, values: Floats) -> str | None:
    """Why a column of numbers is left out, if it is. Being whole and unique is not enough."""
    known, name = values[~np.isnan(values)], _words(cells.name)
    if len(known) < _FEWEST_ROWS:
        return None
    if _NAMED_DATE.search(name) and known.min() > 10_000:  # A spreadsheet's days, or 20240131.
        return "dates or times"
    if (known != np.rint(known)).any() or known.min() < 0:
        return None
    distinct, span = len(pd.unique(known)), np.ptp(known) + 1
    if distinct < 0.9 * len(known):
        return None
    counted = known.min() <= 1 and span == distinct >= len(known) - 1
    # Measurements that fell so close together would often have been equal. The middle nine
    # tenths are judged, and a few repeats allowed, since a row may be mistyped or pasted twice.
    middle = np.ptp(np.quantile(known, [0.05, 0.95]))
    crowded = distinct >= max(0.96 * len(known), _MANY) and middle <= 1.8 * distinct
    sample = cells.sample
    lengths = pc.utf8_length(sample).unique().to_pylist()
    coded = len(lengths) == 1 and (lengths[0] >= 12 or matches(sample, r"^0\d+$").any())
    return "an identifier" if counted or crowded or coded or _NAMED_SERIAL.search(name) else None


def always_rises(values: Floats) -> bool:
    """Whether whole numbers rise down the table: row numbers with gaps, or what it is sorted by."""
    return len(values) >= _MANY and bool(
        (values[1:] > values[:-1]).all() and (values % 1 == 0).all()
    )
