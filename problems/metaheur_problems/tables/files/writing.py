"""Writing columns of text as CSV, in which no cell is a formula."""

import string
from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from metaheur.reports.escapes import FORMULA, HARMLESS
from metaheur_problems.tables.files.grid import Text, content

# A formula holds one of these bytes. The last begins the full-width signs in UTF-8.
_SIGNS = b"=+-@\t\r\xef"
_PLAIN = f"{string.ascii_letters}{string.digits}.,?/#+-".encode()
# Some spreadsheets split at semicolons or tabs, and would find a formula after one.
_QUOTED = '",\r\n;\t'


def csv_lines(columns: Sequence[Text]) -> bytes:
    """The rows in UTF-8. Arrow's own writer would quote every cell, numbers too."""
    *others, last = map(_cells, columns)
    return content(pc.binary_join_element_wise(*others, _around("", last, "\n"), ","))


def _cells(text: Text) -> Text:
    if pa.types.is_dictionary(text.type):
        return _cells(text.dictionary).take(text.indices)
    held = content(text)
    if _may_hold_formula(text, held):
        risky = pc.match_substring_regex(text, FORMULA)
        if risky.true_count:
            risky = pc.and_not(risky, pc.match_substring_regex(text, HARMLESS))
            text = pc.if_else(risky, _around("'", text, ""), text)
    if b"," in held and not held.translate(None, b"0123456789.,-"):
        return _around('"', text, '"')  # Decimal commas, in nearly every cell.
    if any(mark in held for mark in _QUOTED.encode()):
        quoted = _around('"', pc.replace_substring(text, '"', '""'), '"')
        return pc.if_else(pc.match_substring_regex(text, f"[{_QUOTED}]"), quoted, text)
    return text


def _may_hold_formula(text: Text, held: bytes) -> bool:
    """Rules out most columns, and those of negative numbers, far sooner than the patterns do."""
    if not any(sign in held for sign in _SIGNS):
        return False
    if held.translate(None, _PLAIN) or pc.starts_with(text, "+").true_count:
        return True
    negative = text.filter(pc.starts_with(text, "-"))
    rest = content(negative).translate(None, b"0123456789.,")
    if rest == b"-" * len(negative):
        return False
    if not rest.translate(None, b"eE+-"):
        with suppress(pa.ArrowInvalid):
            negative.cast(pa.float64())
            return False
    return True


def _around(before: str, text: Text, after: str) -> Text:
    return pc.binary_join_element_wise(before, text, after, "")
