"""Weka's ARFF and KEEL's .dat: declarations, and then delimited rows."""

import re
from collections.abc import Iterator
from itertools import chain

import attrs

from metaheur_problems.tables.files.delimited import delimited_grid
from metaheur_problems.tables.files.grid import Grid
from metaheur_problems.tables.names import tidy
from metaheur_problems.tables.reading import Reading

_FLAGS = re.IGNORECASE | re.MULTILINE
_ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute\s+(?:(['"])((?:\\.|[^\\\n])*?)\1|([^\s{]+))[ \t]*(.*)""", _FLAGS
)
_TWO_NUMBERS = re.compile(r"""\{[\s'"]*-?[\d.]+[\s'"]*,[\s'"]*-?[\d.]+[\s'"]*\}""")


def is_arff(text: str) -> bool:
    """Whether text begins as such a file does."""
    return bool(re.match(r"(?:\s|%.*)*+@(?:relation|attribute)\s", text, re.IGNORECASE))


def arff_grid(pieces: Iterator[str], source: str, reading: Reading) -> Grid:
    """The rows, under their declared names. The label is KEEL's output, or else the last."""
    first = next(pieces)
    data = re.search(r"^[ \t]*@data\b.*", first, _FLAGS)
    declared = _ATTRIBUTE.findall(first[: data.start()]) if data else []
    if not data or not declared:
        raise ValueError(f"{source} needs @attribute lines, and then an @data line")
    header, body = first[: data.end()], first[data.end() :]
    kinds = [
        (tidy(re.sub(r"\\(.)", r"\1", quoted or bare)), kind) for _, quoted, bare, kind in declared
    ]
    if re.search(r"^\s*\{", body, _FLAGS) or any(
        k.lower().startswith("relational") for _, k in kinds
    ):
        raise ValueError(f"{source} is sparse or relational ARFF; save it as plain ARFF or CSV")
    quote = '"' if re.search(r'(?:^|,) *"', body, _FLAGS) else "'"
    rows = (
        re.sub(r"^[ \t]*%.*", "", piece, flags=_FLAGS).replace(f"\\{quote}", quote * 2)
        for piece in chain(["\n" * header.count("\n") + body], pieces)
    )
    output = re.search(r"^[ \t]*@outputs?[ \t]+([^,\n]+)", header, _FLAGS)
    return attrs.evolve(
        delimited_grid(rows, source, attrs.evolve(reading, skip=None), quote),
        names=[name for name, _ in kinds],
        # Two numbers say the same as two categories, and are what a CSV file would give.
        categorical={n for n, kind in kinds if kind[:1] == "{" and not _TWO_NUMBERS.match(kind)},
        declared={name: _values(kind) for name, kind in kinds if kind[:1] == "{"},
        target=tidy(output[1]) if output else kinds[-1][0],
    )


def _values(kind: str) -> list[str]:
    """The words of `{low, 'high'}`, less the formats' own for an empty cell."""
    words = (each.strip(" \t'\"") for each in kind[1:].partition("}")[0].split(","))
    return [each for each in words if each not in ("", "?", "<null>")]
