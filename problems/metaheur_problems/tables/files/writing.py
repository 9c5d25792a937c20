"""Writing columns of text as CSV, in which no cell is a formula."""

from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from metaheur.reports.escapes import FORMULA, HARMLESS
from metaheur_problems.tables.files.grid import Text, content

# A formula holds one of these bytes. The last begins the full-width signs in UTF-8.
_SIGNS = b"=+-@\t\r\xef"


def csv_lines(columns: Sequence[Text]) -> bytes:
    """The rows in UTF-8. Arrow's own writer would quote every cell, numbers too."""
    *others, last = map(_cells, columns)
    lines = pc.binary_join_element_wise(*others, _around("", last, "\n"), ",")
    return content(lines)[: pc.sum(pc.binary_length(lines)).as_py()]


def _cells(text: Text) -> Text:
    if pa.types.is_dictionary(text.type):
        return _cells(text.dictionary).take(text.indices)
    held = content(text)
    if any(sign in held for sign in _SIGNS) and not _plain_numbers(text, held):
        risky = pc.match_substring_regex(text, FORMULA)
        if risky.true_count:
            risky = pc.and_not(risky, pc.match_substring_regex(text, HARMLESS))
            text = pc.if_else(risky, _around("'", text, ""), text)
    if b'"' in held:
        text = pc.replace_substring(text, '"', '""')
    if any(mark in held for mark in b'",\r\n;\t'):
        # A spreadsheet that splits at semicolons or tabs would find a formula after one.
        return pc.if_else(
            pc.match_substring_regex(text, '[",\r\n;\t]'), _around('"', text, '"'), text
        )
    return text


def _plain_numbers(text: Text, held: bytes) -> bool:
    """Much quicker than the patterns, for the commonest kind of column."""
    if not held.translate(None, b"0123456789.-+eE"):
        with suppress(pa.ArrowInvalid):
            pc.if_else(pc.equal(text, ""), None, text).cast(pa.float64())
            return True
    return False


def _around(before: str, text: Text, after: str) -> Text:
    return pc.binary_join_element_wise(before, text, after, "")
