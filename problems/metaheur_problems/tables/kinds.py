"""What a column holds: numbers, categories, or nothing that a model should learn from."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from metaheur.arrays import Integers
from metaheur_problems.tables.files.grid import Cells, mask, matches
from metaheur_problems.tables.numerals import are_numbers
from metaheur_problems.tables.series import Column

IDENTIFIER = "an identifier"

_FEWEST_ROWS = 10
_MANY = 50

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d|\d{4})"
    rf"|\d\d?[-. ]*{_MONTH}[-, ]*\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
)
_TIME = r"-?\d+:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m|z|utc|[-+]\d\d:?\d*)?"
_DATE = rf"(?i)^(?:(?:[a-z]+,? )?(?:{_DAY})(?:(?:T|,? +){_TIME})?|{_TIME})$"
_PAIR = r"^\d{1,4}([.,]\d+)? ?[/x\x{d7}] ?\d{1,4}([.,]\d+)?( ?\pL+)?$"
_SPREADSHEET_DAYS = 25_569, 54_789  # From 1970 to 2050.

# These are matched against a name's words, in lower case and with single spaces.
_PERSON = "patient|subject|subj|participant|person|individual|respondent|donor|animal"
_PERSON += "|customer|client|passenger|user|employee|member|student"
_THING = f"{_PERSON}|record|row|case|sample|order|account|ticket|invoice|transaction"
_NAMED_PERSON = re.compile(
    rf"(^| )(u?({_PERSON}|pat|pt) ?(id|no|nr|num|number|code|key|name|#)|mrn|ssn)$"
    rf"|^({_PERSON}|p?id)$|^id ({_PERSON})e?$|^(medical record|nhs) (no|number)$"
)
_NAMED_ID = re.compile(rf"^id |(^| )(id|uuid|guid|identifier)$|^({_THING}) ?(id|no|nr|num|number)$")
_NAMED_SERIAL = re.compile(
    rf"(^| )(no|nr|number|code|key|serial|ref|#)$|^({_THING}|index|obs|seqn?|pk)( level \d)?$"
    r"|^unnamed|(?<![ao])id$(?<!acid)(?<!bid)(?<!lipid)(?<!fluid)(?<!liquid)(?<!solid)(?<!valid)"
)
_NAMED_DATE = re.compile(r"(^| )(date|datum|datetime|timestamp|dob)$|^date( |$)")
_WITH_UNIT = re.compile(
    r"0 ?[^\W\d]\D{0,15}2?|(SEK|NOK|DKK|PLN|CZK|INR|JPY|CNY|AUD|CAD|Rs\.?) ?0|R 0"
)


def words(name: str) -> str:
    """A name such as PatientID or patient_id as "patient id"."""
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def names_people(name: str) -> bool:
    """Whether a column's name says that it tells people, or animals, apart."""
    return _NAMED_PERSON.search(words(name)) is not None


def names_identifiers(name: str) -> bool:
    """Whether a column's name says that it holds identifiers of any kind."""
    return names_people(name) or _NAMED_ID.search(words(name)) is not None


def is_numeric(cells: Cells) -> bool:
    """Whether the column is meant as numbers, even if some of its cells are not."""
    if cells.plain_numbers is not None:
        return bool(cells.text.null_count < len(cells.text))
    if _are_dates(cells):
        return False
    if are_numbers(cells.sample).mean() >= 0.5:
        return True
    # Many different numbers are measurements, even with a unit or among many placeholders.
    shapes = _shapes(cells)
    measured = sum(
        count for shape, count in shapes.items() if shape == "0" or _WITH_UNIT.fullmatch(shape)
    )
    return measured >= max(10, 0.8 * shapes.total())


def value_codes(column: Column) -> Integers:
    """A number from 0 for each different value, whatever its letter case, and -1 where empty."""
    if isinstance(column, Cells):
        return np.asarray(pc.utf8_lower(column.text).dictionary_encode().indices.fill_null(-1))
    return pd.factorize(column)[0]


def why_not_text(cells: Cells, labels: Integers) -> str | None:
    """Why a column of text is left out, if it is. `labels` are the rows' classes."""
    codes = value_codes(cells)
    rows, distinct = np.count_nonzero(codes >= 0), codes.max() + 1
    if not rows:
        return "empty"
    if len(cells.text.unique()) == 1:  # One value among empty cells is a tick box.
        return "the same in every row"
    if _identifies(cells.name, codes, labels, matches(cells.sample, r"\d").mean() >= 0.8):
        return IDENTIFIER
    if _are_dates(cells):
        return "dates or times"
    if distinct > min(_MANY, rows / 2) and matches(cells.sample, _PAIR).mean() >= 0.8:
        return f"two numbers in each cell, as in {cells.sample[0]}; give each a column of its own"
    if _are_serial_codes(cells) and (distinct > _MANY or _one_class_each(codes, labels)):
        return IDENTIFIER
    if rows >= _FEWEST_ROWS and distinct >= (0.5 if distinct > _MANY else 0.9) * rows:
        prose = mask(pc.greater(pc.count_substring(cells.sample, " "), 3)).mean() > 0.5
        return "free text" if prose else IDENTIFIER
    return None


def why_not_numbers(
    name: str, values: NDArray[Any], written: Column, labels: Integers
) -> str | None:
    """Why a column of numbers is left out, if it is. Being whole and unique is not enough."""
    known = values[~np.isnan(values)]
    if not len(known):
        return "empty"
    if len(known) == len(values) and known.min() == known.max():
        return "the same in every row"
    if _NAMED_DATE.search(words(name)) and known.min() > 10_000:  # Days, or such as 20240131.
        return "dates or times"
    whole = (known == np.rint(known)).all()
    # With fractions, `ID` may be an inner diameter, but `patient_id` is still an identifier.
    if not (whole or (names_people(name) and " " in words(name))):
        return None
    codes = value_codes(written)
    if _identifies(name, codes, labels, numbered=True):
        return IDENTIFIER
    distinct = codes.max() + 1
    if known.min() < 0 or len(known) < _FEWEST_ROWS or distinct < 0.9 * len(known):
        return None
    counted = known.min() <= 1 and np.ptp(known) + 1 == distinct >= len(known) - 1
    # Measurements that fell so close together would often have been equal. The middle nine
    # tenths are judged, and a few repeats allowed, since a row may be mistyped or pasted twice.
    middle = np.ptp(np.quantile(known, [0.05, 0.95]))
    crowded = distinct >= max(0.96 * len(known), _MANY) and middle <= 1.8 * distinct
    long = len(f"{known.min():.0f}") == len(f"{known.max():.0f}") >= 12
    padded = isinstance(written, Cells) and matches(written.sample, r"^0\d+$").any()
    serial = _NAMED_SERIAL.search(words(name))
    return IDENTIFIER if counted or crowded or long or padded or serial else None


def doubt_about_numbers(values: NDArray[Any]) -> str | None:
    """What numbers that are learnt from may really be, as the end of a sentence about them."""
    low, high = np.nanmin(values), np.nanmax(values)
    if _SPREADSHEET_DAYS[0] <= low < high <= _SPREADSHEET_DAYS[1]:
        first, last = np.datetime64("1899-12-30") + np.array([low, high], dtype=int)
        return f"may be a spreadsheet's dates, from {first} to {last}"
    if len(values) >= _MANY and (values[1:] > values[:-1]).all() and (values % 1 == 0).all():
        return "rises with every row, and may be an identifier"
    return None


def _identifies(name: str, codes: Integers, labels: Integers, numbered: bool) -> bool:
    """A customer may have several rows, but a region's ID with few values is a category."""
    distinct = codes.max() + 1
    # Without numbers, a column such as `subject` may hold mathematics and history.
    if names_people(name) and numbered and distinct > 4:
        return True
    if names_identifiers(name) and distinct > min(_MANY, np.count_nonzero(codes >= 0) / 2):
        return True
    hinted = names_identifiers(name) or re.search(r"(name|number|\bno|\bnr)$", words(name))
    return bool(hinted) and _one_class_each(codes, labels)


def _one_class_each(codes: Integers, labels: Integers) -> bool:
    """Whether there are many values, and rows that share one nearly always share their class."""
    codes, labels = codes[codes >= 0], labels[codes >= 0]
    sizes, classes = np.bincount(codes), np.bincount(labels)
    if len(sizes) < max(_FEWEST_ROWS, 3 * len(classes)):
        return False
    together = np.unique(codes.astype(np.int64) * len(classes) + labels, return_counts=True)[1]
    pairs, agreeing = sizes @ (sizes - 1), together @ (together - 1)
    by_chance = 1 - np.square(classes / len(labels)).sum()
    return bool(pairs >= 2 * _FEWEST_ROWS and pairs - agreeing < 0.1 * by_chance * pairs)


def _are_dates(cells: Cells) -> bool:
    return cells.plain_numbers is None and bool(matches(cells.sample, _DATE).mean() >= 0.8)


def _are_serial_codes(cells: Cells) -> bool:
    """Whether the cells differ only in a number of fixed width, as P001 and P002 do."""
    widths = pc.utf8_length(cells.sample).unique()
    return len(widths) == len(_shapes(cells)) == 1 and bool(matches(cells.sample, r"\d{3}").all())


def _shapes(cells: Cells) -> Counter[str]:
    """The different cells, each with 0 in the place of its first number."""
    distinct = cells.sample.unique()
    shapes = pc.replace_substring_regex(distinct, r"-?\d[\d.,]*", "0", max_replacements=1)
    return Counter(shapes.to_pylist())
