"""Names and categories that differ only in how they were typed."""

import re
import unicodedata
from collections.abc import Sequence

from metaheur.checks import suggestion

_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))


def tidy(text: str) -> str:
    """Text with single spaces, and accents joined to their letters."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


def folded(text: str) -> str:
    """What is left without letter case, letter width, a final period, or the 0 of 1.0."""
    plain = tidy(unicodedata.normalize("NFKC", text)).casefold()
    return re.sub(r"^(-?\d+)[.,]00?$|(?<=\w)\.$", r"\1", plain)


def name_key(name: str) -> str:
    """What a column's name keeps when it is typed again, or passes through another program."""
    return re.sub(r"^'|^# (?=.)|[\s_]", "", folded(name))


class Header:
    """Finds columns by name: those spelled the same or, failing that, those spelled alike."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._alike: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            self._alike.setdefault(name_key(name), []).append(place)

    def place(self, name: str) -> int | None:
        """Where the column is, if it is there."""
        alike = self._alike.get(name_key(name), [])
        places = [place for place in alike if self.names[place] == tidy(name)] or alike
        if len(places) > 1:
            raise ValueError(f"two columns are named {name!r}; rename one")
        return places[0] if places else None

    def find(self, name: str) -> str:
        """The column of that name or else position: 1 or first, 2, and so on to -1 or last."""
        place, width = self.place(name), len(self.names)
        position = {"first": "1", "last": "-1"}.get(name, name)
        if place is None and re.fullmatch(r"-?[0-9]+", position):
            if not 1 <= abs(number := int(position)) <= width:
                raise ValueError(f"there is no column {name}; positions run from 1 to {width}")
            place = number - (number > 0)
        if place is None:
            raise ValueError(f"unknown column {name!r}; {suggestion(name, self.names)}")
        return self.names[place]
