"""Numbers as people write them: 1,234.5 or 1.234,5, 15%, $20, and (7) for -7."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import attrs
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metaheur.arrays import Floats, Mask
from metaheur_problems.tables.files.grid import Cells, Text, content, mask, matches
from metaheur_problems.tables.limits import LARGEST
from metaheur_problems.tables.options import option

_OTHER = {".": ",", ",": "."}
_POWER = "(?:[eE][-+]?[0-9]+)?"
_UNIT = r"%|[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫₱฿]|USD|EUR|GBP|CHF|kr|zł|Kč"
# What may stand around the digits, which are shown as 0. ="0" is how exports protect a cell.
_DRESS = re.compile(rf"""\+?(?:{_UNIT})?\+?0|\+?0(?:{_UNIT})|="0"|'0""")
_MINUS = re.compile(r"-[^-()]*|[^-()0]*-0|[^-()]*0[^-()]*-|[^-()0]*\([^-()]*0[^-()]*\)[^-()]*")


class StrayCellError(ValueError):
    """A cell among numbers that is none."""


class Readings(NamedTuple):
    """Cells as numbers under each decimal mark, with NaN where they are none; and their units."""

    under: dict[str, Floats]
    units: set[str]

    @property
    def legible(self) -> Mask:
        """Which cells are numbers."""
        return ~(np.isnan(self.under["."]) & np.isnan(self.under[","]))

    @property
    def doubtful(self) -> Mask:
        """Which are two different numbers, as 1,234 is."""
        return np.abs(self.under["."] - self.under[","]) > 0

    @property
    def marks(self) -> set[str]:
        """The decimal marks that some cell leaves no doubt of."""
        valid = {mark: ~np.isnan(values) for mark, values in self.under.items()}
        return {mark for mark in valid if (valid[mark] & ~valid[_OTHER[mark]]).any()}


def readings(text: Text, typed: Mask) -> Readings:
    """Read cells both ways. Arrow rounds correctly, so equal digits always give equal floats."""
    if not content(text).isascii():
        text = pc.utf8_normalize(text, "NFKC")
        for odd, plain in ("\u2212-", "\u2013-", "\u2019'"):
            text = pc.replace_substring(text, odd, plain)
    shapes = pc.replace_substring_regex(
        text, f"[.,]?[0-9](?:[0-9.,' ]*[0-9.,])?{_POWER}", "0", max_replacements=1
    )
    shapes = shapes.fill_null("").dictionary_encode()
    dresses, worn = shapes.dictionary.to_pylist(), np.asarray(shapes.indices)
    signs, units = zip(*map(_dress, dresses), strict=True)
    sign, unit = np.array(signs)[worn], np.array(units)[worn]
    around = {each for dress, valid in zip(dresses, signs, strict=True) if valid for each in dress}
    digits = pc.utf8_trim(text, "".join(around - {"0"}))
    if "%" in units:
        digits = pc.if_else(unit == "%", pc.binary_join_element_wise(digits, "e-2", ""), digits)
    under = {mark: np.where(sign == 0, np.nan, sign * _unsigned(digits, mark)) for mark in _OTHER}
    under[","] = np.where(typed, under["."], under[","])
    # Zero is the same in any unit.
    return Readings(under, set(np.unique(unit[np.abs(np.fmax(*under.values())) > 0]).tolist()))


def are_numbers(text: Text) -> Mask:
    """Which cells are numbers, under either decimal mark. The plain ones are quick to tell."""
    numbers = matches(text, r"^-?\d+(\.\d+)?$").copy()
    if (others := ~numbers & matches(text, r"\pN")).any():
        numbers[others] = readings(text.filter(others), np.zeros(others.sum(), bool)).legible
    return numbers


def _dress(shape: str) -> tuple[int, str]:
    """The sign, which is 0 if the cell is no number, and the unit."""
    shape = unicodedata.normalize("NFC", shape).replace(" ", "")
    negative = _MINUS.fullmatch(shape)
    if not _DRESS.fullmatch(re.sub("[-()]", "", shape) if negative else shape):
        return 0, ""
    return -1 if negative else 1, "".join(re.findall(_UNIT, shape))


def _unsigned(digits: Text, mark: str) -> Floats:
    group = _OTHER[mark]
    thousands = (
        rf"[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"  # The last in India.
    )
    if mark == ",":
        thousands = thousands.partition("|")[0]
    valid = matches(digits, rf"^(?:(?:\d+|{thousands})(?:[{mark}]\d*)?|[{mark}]\d+){_POWER}$")
    digits = pc.if_else(valid, digits, None)
    for each in group, "'", " ":
        if each.encode() in content(digits):
            digits = pc.replace_substring(digits, each, "")
    return _floats(digits, mark)


def _evident_mark(text: Text) -> str:
    """A mark in the first cells that cannot be one of thousands, which have three digits."""
    found = re.search(r"[.,](?=\d)(?!\d{3}(?!\d))", " ".join(filter(None, text[:32].tolist())))
    return found[0] if found else ""


def _floats(text: Text, mark: str) -> Floats:
    text = text if mark == "." else pc.replace_substring(text, ",", ".")
    return _bounded(np.asarray(text.cast(pa.float64()).to_numpy(zero_copy_only=False)))


def _bounded(values: Floats) -> Floats:
    wrong = np.abs(values) > LARGEST
    return np.where(wrong, np.nan, values) if wrong.any() else values


class Numerals:
    """Reads the numeric columns of one file, whole or block after block.

    A cell such as 1,234 is read with the `stated` decimal mark, or else with the one that its
    column shows, or else the file's other columns, or else the `usual` one of such a file.

    Attributes:
        marks: the decimal marks that each column has shown.
        units: the percent or currency signs that it has.
    """

    def __init__(
        self,
        stated: str | None,
        separator: str | None,
        missing: Collection[str],
        usual: str | None = None,
    ) -> None:
        self._stated, self._separator, self._usual = stated, separator, usual
        self._codes = [float(word) for word in missing if re.fullmatch(r"-?\d+(\.\d+)?", word)]
        self._relied: dict[str, str] = {}
        self.marks: dict[str, set[str]] = {}
        self.units: dict[str, set[str]] = {}

    @property
    def mark(self) -> str | None:
        """The file's decimal mark, if it is known to have just one."""
        shown = set().union(*self.marks.values())
        return self._stated or (shown.pop() if len(shown) == 1 else None)

    def read(self, columns: Sequence[Cells]) -> list[Floats]:
        """Each column's numbers, with NaN for the missing. Any other cell is an error."""
        found = [self._look(cells) for cells in columns]
        numbers = []
        for cells, each in zip(columns, found, strict=True):
            values = self._settled(cells, each) if isinstance(each, Readings) else each
            if np.isnan(values).sum() > cells.text.null_count:
                row = int((np.isnan(values) & mask(cells.text.is_valid())).argmax())
                raise StrayCellError(
                    f"column {cells.name!r} holds numbers, but {cells.at(row)}; correct it, or if "
                    f"it means no value, give {option('missing', 'WORD')}"
                )
            if len(units := self.units[cells.name]) > 1 and ("%" in units or len(units - {""}) > 1):
                kinds = " and ".join(repr(unit) if unit else "none" for unit in sorted(units))
                raise ValueError(f"column {cells.name!r} mixes the units {kinds}; use one")
            numbers.append(
                np.where(np.isin(values, self._codes), np.nan, values) if self._codes else values
            )
        return numbers

    def likely(self, cells: Cells) -> Floats:
        """A column's numbers under the likelier decimal mark, with NaN for any other cell."""
        found = self._look(cells)
        return found.under[self.mark or "."] if isinstance(found, Readings) else found

    def notes(self) -> Iterator[str]:
        """Sentences about how the numbers were read."""
        if any("," in marks for marks in self.marks.values()):
            yield "Read commas as decimal marks, so 1,5 is 1.5."
        if any("%" in units for units in self.units.values()):
            yield "Read percentages as fractions, so 15% is 0.15."

    def _look(self, cells: Cells) -> Floats | Readings:
        """The numbers, if they are plain and their mark is known. This is much the quicker."""
        marks = self.marks.setdefault(cells.name, set())
        units = self.units.setdefault(cells.name, set())
        shown = self._relied.get(cells.name) or (min(marks) if len(marks) == 1 else "")
        known = "." if (cells.typed | mask(cells.text.is_null())).all() else self._stated or shown
        evident = not (known or marks or cells.typed.any()) and _evident_mark(cells.text)
        known = evident or known
        # Arrow may keep the bytes of a cell that has been made null.
        filled = cells.text.drop_null() if cells.text.null_count else cells.text
        if units <= {""} and not content(filled).translate(None, f"0123456789eE+-{known}".encode()):
            pointed = cells
            if known == ",":
                pointed = attrs.evolve(cells, text=pc.replace_substring(cells.text, ",", "."))
            if pointed.plain_numbers is not None:
                values = _bounded(pointed.plain_numbers)
                marks |= {evident} if evident else set()
                units |= {""} if (np.abs(values) > 0).any() else set()
                return values
        both = readings(cells.text, cells.typed)
        marks |= both.marks
        units |= both.units
        return both

    def _settled(self, cells: Cells, both: Readings) -> Floats:
        if self._stated:
            return both.under[self._stated]
        own, doubtful = self.marks[cells.name], both.doubtful
        if cells.name not in self._relied and doubtful.any():
            row = int(doubtful.argmax())
            if (mark := min(own, default=self.mark or self._usual or self._point(cells))) is None:
                raise _in_doubt(
                    cells.name, f"{cells.at(row)}, where the mark may be for decimals or thousands"
                )
            self._relied[cells.name] = mark
        mark = self._relied.get(cells.name, ".")
        first, second = both.under[mark], both.under[_OTHER[mark]]
        others = np.isnan(first) & ~np.isnan(second)
        if cells.name in self._relied and others.any():
            where = cells.at(int(others.argmax()))
            raise _in_doubt(
                cells.name, f"{where}, but other cells were read with a decimal {mark!r}"
            )
        return np.where(others, second, first)

    def _point(self, cells: Cells) -> str | None:
        """A point, unless the file's separator or a whole number suggests 850 beside 1.500."""
        if self._separator in (";", "\t", "|") or matches(cells.text, r"^\D*[\d,]+\D*$").any():
            return None
        return "."


def _in_doubt(name: str, why: str) -> ValueError:
    return ValueError(f"in column {name!r}, {why}; give {option('decimal', 'point')} or comma")
