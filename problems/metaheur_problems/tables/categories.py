"""A file's categories and labels, each with one spelling."""

import re
from shlex import quote
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metaheur.arrays import Integers
from metaheur_problems.tables.files.grid import Cells
from metaheur_problems.tables.kinds import is_numeric, words
from metaheur_problems.tables.limits import MAX_CLASSES, MAX_VALUES
from metaheur_problems.tables.names import folded, tidy
from metaheur_problems.tables.options import option

_FEW = 10
_GENOTYPE = re.compile(r"(([a-z])\2)+", re.IGNORECASE)  # AA, Aa and aa differ by letter case alone.
_NAMED_CLASSES = re.compile(r"(^| )(class|label|category|type|kind|species|code|cluster|id)$")


def spellings(cells: Cells) -> tuple[list[str], Integers]:
    """The different cells as written, and each row's place among them: -1 if it is empty."""
    coded = cells.text.dictionary_encode()
    names = [normalize("NFC", each) for each in coded.dictionary.to_pylist()]
    return names, np.asarray(coded.indices.fill_null(-1))


def categorical(names: list[str], places: Integers) -> "pd.Categorical[Any]":
    """The rows' categories, where `names` may repeat."""
    merged, distinct = pd.factorize(np.array(names, dtype=object), sort=True)
    return pd.Categorical.from_codes(
        np.append(merged, -1)[places], pd.Index(distinct, dtype=object)
    )


def category_key(text: str) -> str | float:
    """What a category still has in common with itself after a change of type or letter case."""
    plain = folded(text).replace(",", ".")
    try:
        number = float({"true": "1", "false": "0"}.get(plain, plain))
    except ValueError:
        return plain
    return number if number.is_integer() else float(f"{number:.7g}")


def as_categories(cells: Cells, exact: bool, notes: list[str]) -> "pd.Categorical[Any]":
    """Unless `exact`, categories that are typed alike take their commonest spelling."""
    if len(cells.text.unique()) - bool(cells.text.null_count) > MAX_VALUES:
        raise ValueError(
            f"column {cells.name!r} has more than {MAX_VALUES:,} categories, which is the limit; "
            f"leave it out with {option('ignore', 'NAME')}"
        )
    names, places = spellings(cells)
    if exact:
        return categorical(names, places)
    names = list(map(tidy, names))
    commonest: dict[str, str] = {}
    keys = [name if _GENOTYPE.fullmatch(name) else folded(name) for name in names]
    for place in np.argsort(-np.bincount(places[places >= 0]), kind="stable"):
        commonest.setdefault(keys[place], names[place])
    merged = [commonest[key] for key in keys]
    if changes := [
        f"{old!r} as {new!r}" for old, new in zip(names, merged, strict=True) if old != new
    ]:
        read = ", ".join(changes[:3]) + (" and so on" if changes[3:] else "")
        notes.append(
            f"In {cells.name!r}, read {read}; to keep them apart, give {option('keep', 'NAME')}."
        )
    return categorical(merged, places)


def as_labels(cells: Cells, exact: bool, stated: bool, notes: list[str]) -> NDArray[Any]:
    """Integers if all the labels are whole numbers, and otherwise text.

    More than a few numbers are a quantity, unless they are `stated` to be classes, or named so.
    """
    rows, classes = len(cells.text), len(cells.text.unique())
    if classes > MAX_VALUES:
        raise _not_classes(cells, classes)
    column = as_categories(cells, exact, notes)
    names = np.array(column.categories, dtype=str)
    spelled = np.array([re.sub(r",(?!\d{3}$)", ".", name) for name in names], dtype=object)
    numbers = np.asarray(pd.to_numeric(spelled, errors="coerce"), dtype=float)
    whole = ((np.abs(numbers) < 2**53) & (numbers == np.rint(numbers))).all()
    # Codes such as 01 and 1, or 1E1 and 10, are different labels.
    whole = whole and len(set(numbers)) == len(numbers) and not re.search("[eE]", "".join(names))
    labels: NDArray[Any] = (numbers.astype(np.int64) if whole else names)[column.codes]
    classes = len(set(names))
    if classes == 1:
        raise ValueError(f"every row has the same {cells.name!r}, so there is nothing to learn")
    if classes > (MAX_CLASSES if stated else min(MAX_CLASSES, max(_FEW, rows / 3))):
        raise _not_classes(cells, classes)
    stated = stated or (whole and bool(_NAMED_CLASSES.search(words(cells.name))))
    if classes > _FEW and not stated and is_numeric(cells):
        raise _not_classes(cells, classes)
    lone = np.flatnonzero(np.bincount(column.codes)[column.codes] == 1)
    if len(lone):
        notes.append(f"Only {cells.at(int(lone[0]))} as its label; it may be mistyped.")
    return labels


def _not_classes(cells: Cells, classes: int) -> ValueError:
    message = (
        f"the target {cells.name!r} has {classes:,} different values in {len(cells.text):,} rows; "
        f"it must hold class labels (at most {MAX_CLASSES}), not a quantity such as a count or a "
        "measurement. Cut a quantity into a few ranges"
    )
    if classes <= MAX_CLASSES:
        message += f", or if these are classes, give {option('categories', quote(cells.name))}"
    return ValueError(message)
