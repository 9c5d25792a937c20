"""From the bytes of a text file to its lines."""

import codecs
import io
import re
from collections.abc import Generator
from typing import BinaryIO

from metaheur_problems.tables.limits import MAX_RECORD, unpacked_limit, within
from metaheur_problems.tables.reading import option

_PIECE = 6_000_000
_SAMPLE = 1 << 16
_PAGES = ["utf-8", "gb18030", "big5", "cp874", "cp932", "cp949"]
_PAGES += [f"cp{number}" for number in range(1250, 1258)]
_WORD = re.compile(rb"(?<![\x40-\xff])[\x40-\x7f]*+[\x80-\xff][\x40-\xff]*")
# A few accented letters fit many code pages about equally, so the likeliest has a head start.
_WESTERN_START, _KNOWN_START = 0.015, 0.2


def foreign_words(file: BinaryIO, packed: int, limit: float, source: str) -> bytes:
    """The first words that are not ASCII, wherever they are. Checks the size on the way."""
    words: dict[bytes, None] = {}
    size = sampled = 0
    while piece := file.read(_SAMPLE) + file.readline(MAX_RECORD):
        size += len(piece)
        within(size, min(limit, unpacked_limit(packed)), "bytes when unpacked", source)
        if sampled < 2 * _SAMPLE and not piece.isascii():
            words |= dict.fromkeys(_WORD.findall(piece))
            sampled += len(piece)
    file.seek(0)
    return b" ".join(words)


def encoding_of(
    head: bytes, words: bytes, likely: str | None, source: str
) -> tuple[str, list[str]]:
    """The file's encoding, and a note if it is a guess."""
    if not words and b"\0" not in head:
        return "utf-8", []

    import chardet

    if b"\0" in head:
        found = (chardet.detect(head)["encoding"] or "binary").lower()
        if found.startswith(("utf-16", "utf-32")):
            return found, []
        if found == "binary":
            raise ValueError(f"{source} is neither text, a workbook nor Parquet")
    if not words or head.startswith(codecs.BOM_UTF8):
        return "utf-8", []
    guesses = chardet.detect_all(words, ignore_threshold=True, include_encodings=_PAGES)
    odds = {codecs.lookup(g["encoding"]).name: g["confidence"] for g in guesses if g["encoding"]}
    favourite, start = (likely, _KNOWN_START) if likely else ("cp1252", _WESTERN_START)
    odds[favourite] = odds.get(favourite, 0) + start
    found = max(odds, key=odds.__getitem__)
    shown = b" ".join(words.split()[:3]).decode(found, "replace")[:60]
    note = f"Read the text as {found}, as in {shown!r}; if that is garbled, give "
    return found, [f"{note}{option('encoding', 'NAME')}."] * (found != "utf-8")


def pieces(file: BinaryIO, encoding: str, source: str) -> Generator[str, None, None]:
    """The text, many whole lines at a time. Every line end becomes a line feed."""
    text = io.TextIOWrapper(file, encoding)
    try:
        piece = text.read(_PIECE).removeprefix("\ufeff")
        while piece:
            rest = text.readline(MAX_RECORD + 1)
            within(len(rest), MAX_RECORD, "characters on a line", source)
            yield piece + rest
            piece = text.read(_PIECE)
    except UnicodeError as error:
        start = getattr(error, "start", 0)
        near = getattr(error, "object", b"")[max(start - 20, 0) : start + 20]
        raise ValueError(
            f"{source} is not {encoding} throughout, near {near.decode(encoding, 'replace')!r}; "
            f"give {option('encoding', 'NAME')}"
        ) from None
    finally:
        if not file.closed:
            text.detach()  # Whoever opened the file closes it.
