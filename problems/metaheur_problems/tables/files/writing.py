"""Writing columns of text as CSV, in which no cell is a formula."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from metaheur.reports.escapes import FORMULA, HARMLESS
from metaheur_problems.tables.files.grid import Text, content

# A formula holds one of these bytes. The last begins the full-width signs in UTF-8.
_SIGNS = b"=+-@\t\r\xef"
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
    if _plain_numbers(text, held):
        return _around('"', text, '"') if b"," in held else text
    if any(sign in held for sign in _SIGNS):
        risky = pc.match_substring_regex(text, FORMULA)
        if risky.true_count:
            risky = pc.and_not(risky, pc.match_substring_regex(text, HARMLESS))
            text = pc.if_else(risky, _around("'", text, ""), text)
    if any(mark in held for mark in _QUOTED.encode()):
        quoted = _around('"', pc.replace_substring(text, '"', '""'), '"')
        return pc.if_else(pc.match_substring_regex(text, f"[{_QUOTED}]"), quoted, text)
    return text


def _plain_numbers(text: Text, held: bytes) -> bool:
    """Whether there are only digits, marks and leading minus signs. Patterns are much slower."""
    signs = held.translate(None, b"0123456789.,")
    return not signs or signs == b"-" * pc.starts_with(text, "-").true_count


def _around(before: str, text: Text, after: str) -> Text:
    return pc.binary_join_element_wise(before, text, after, "")
