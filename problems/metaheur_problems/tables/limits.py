"""How large a table may be."""

MAX_COLUMNS = 10_000
MAX_CLASSES = 100
LARGEST = 1e150
"""The largest number in a cell, whose square is still finite."""

# These hold for a table to learn from, which is kept in memory.
MAX_ROWS = 10_000_000
MAX_CELLS = 200_000_000
MAX_BYTES = 1_000_000_000
MAX_VALUES = 10_000
"""Different values in a column of categories."""

# A workbook cannot be read in parts, so these hold for prediction too.
MAX_SHEET_CELLS = 20_000_000
MAX_WORKBOOK_BYTES = 1_000_000_000

ALWAYS_SPANNED = 2_000_000
"""Cells that a sheet may span, however few of them are filled."""

ALWAYS_UNPACKED = 250_000_000
"""Bytes that a compressed file may hold, however small it is."""

MAX_RECORD = 10_000_000
"""Characters in one row of a text file."""

BLOCK_CELLS = 2_000_000
"""Cells that are read at a time."""


def unpacked_limit(packed: int) -> int:
    """The bytes that a compressed file may hold. Real tables pack about tenfold."""
    return max(ALWAYS_UNPACKED, 200 * packed)


def within(count: int, limit: float, what: str, holder: object) -> None:
    """Refuse a count that is past its limit. Counting may have stopped there."""
    if count > limit:
        raise ValueError(f"{holder} has more than {limit:,} {what}, which is the limit")
