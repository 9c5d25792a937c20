"""Weka's ARFF and KEEL's .dat, by the rules of Weka's `ArffLoader`.

Spaces and commas separate values, `%` starts a comment, and both quote marks take backslash
escapes. Neither liac-arff nor SciPy follows all of these.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metaheur.arrays import Integers
from metaheur_problems.tables.files.grid import Block, Grid, Text, filled, mask, matches
from metaheur_problems.tables.limits import BLOCK_CELLS
from metaheur_problems.tables.names import Header, tidy

# A quote mark inside a word, as in O'Brien, is a letter.
_QUOTED = "|".join(rf"{q}(?<![^\s,{{]{q})[^{q}\\\n]*+(?:\\.[^{q}\\\n]*+)*+{q}" for q in "'\"")
_SIMPLY_QUOTED = r"""^(?:[^'"]*[\s,{]'[^'"\\\n]*')*[^'"]*$"""
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "a": "\a", "b": "\b", "f": "\f", "v": "\v"}
_WEIGHT = r"[\s,]*\{\s*[-+.\deE]+\s*\}\s*$"


class _Attribute(NamedTuple):
    name: str
    kind: str
    values: list[str]

    @property
    def numeric(self) -> bool:
        return self.kind.startswith(("numeric", "real", "integer"))

    @property
    def omitted(self) -> str:
        """The value in a sparse row that does not give one."""
        return "0" if self.numeric else next(iter(self.values), "")


def is_arff(text: str) -> bool:
    """Whether text begins as such a file does."""
    return bool(re.match(r"(?:\s|%.*)*+@(?:relation|attribute)\s", text, re.IGNORECASE))


def arff_grid(pieces: Iterator[str], source: str) -> Grid:
    """The rows, under their declared names. The label is KEEL's output, or else the last."""
    first = next(pieces)
    data = re.search(r"^[ \t]*@data\b", first, re.IGNORECASE | re.MULTILINE)
    header = first[: data.start()].split("\n") if data else []
    attributes, roles = [], dict[str, list[str]](input=[], output=[])
    for line in header:
        tokens = re.findall(rf"%.*|({_QUOTED}|[{{}}]|[^\s,%{{}}]+)", line)
        keyword, *words = [_unquoted(each) for each in tokens if each] or [""]
        if keyword.lower() == "@attribute" and len(words) > 1:
            name, kind, *rest = words
            values = rest[: [*rest, "}"].index("}")] if kind == "{" else []
            attributes.append(_Attribute(tidy(name), kind.lower(), values))
        elif (role := keyword.lower().strip("@s")) in roles:
            roles[role] += words
    if not data or not attributes:
        raise ValueError(f"{source} needs @attribute lines, and then an @data line")
    if any(each.kind == "relational" for each in attributes):
        raise ValueError(f"{source} is relational ARFF; save it as plain ARFF or CSV")

    names = [each.name for each in attributes]
    inputs, outputs = (list(map(Header(names).find, listed)) for listed in roles.values())
    unused = [name for name in names if name not in inputs] if inputs else outputs
    grid = Grid(source, iter(()), "line", names, separator=",", unused=set(unused))
    grid.target = outputs[0] if outputs else (unused or names)[-1]
    for name, _, values in (each for each in attributes if each.values):
        grid.declared[name] = [each for each in values if each not in ("", "?", "<null>")]
        # Two numbers say the same as two categories, and are what a CSV file would give.
        if len(values) != 2 or not all(re.fullmatch(r"-?[\d.]+", each) for each in values):
            grid.categorical.add(name)
    grid.blocks = _blocks(chain([first[data.end() :]], pieces), len(header), attributes, grid)
    return grid


def _unquoted(token: str) -> str:
    def escaped(found: re.Match[str]) -> str:
        return chr(int(found[1], 8)) if found[1] else _ESCAPES.get(found[2], found[2])

    quoted = len(token) > 1 and token[0] == token[-1] and token[0] in "'\""
    return re.sub(r"\\(?:([0-3]?[0-7]{1,2})|(.))", escaped, token[1:-1]) if quoted else token


def _blocks(
    pieces: Iterator[str], line: int, attributes: list[_Attribute], grid: Grid
) -> Iterator[Block]:
    weighted, step = 0, BLOCK_CELLS // len(attributes)
    for piece in pieces:
        lines = piece.removesuffix("\n").split("\n")
        for start in range(0, len(lines), step):  # A short sparse line is a whole row.
            rows, quoted = _without_quotes("\n".join(lines[start : start + step]))
            used = matches(rows, r"[^\s,]")
            rows = rows.filter(used)
            if count := int(matches(rows, _WEIGHT).sum()):
                rows, weighted = pc.replace_substring_regex(rows, _WEIGHT, ""), weighted + count
            if len(rows):
                yield _block(rows, quoted, line + start + np.flatnonzero(used), attributes, grid)
        line += len(lines)
    if weighted:
        grid.notes.append(f"Ignored the weights of {weighted:,} row(s); every row counts once.")


def _without_quotes(text: str) -> tuple[Text, Text]:
    """The lines, with no comments and a NUL for each quoted value; and those values."""
    text = text.replace("\0", " ").replace("\x1a", " ")
    if "%" in text:
        text = "".join(filter(None, re.split(f"%.*|({_QUOTED})", text)))
    simple = matches(pa.array([f"\n{text}"]), _SIMPLY_QUOTED)[0]  # Most text is, and splits faster.
    parts = text.split("'") if simple else re.split(f"({_QUOTED})", text)
    quoted = pa.array(parts[1::2], pa.string()).dictionary_encode()
    values = pa.array(map(_unquoted, quoted.dictionary.to_pylist()), pa.string())
    return pa.array("\0".join(parts[::2]).split("\n")), values.take(quoted.indices)


def _block(
    rows: Text, quoted: Text, lines: Integers, attributes: list[_Attribute], grid: Grid
) -> Block:
    def refuse(wrong: Integers, fault: str) -> None:
        if len(wrong):
            raise ValueError(f"line {lines[wrong[0]]} of {grid.source} {fault}")

    width, sparse = len(attributes), matches(rows, r"^\s*\{")
    refuse(np.flatnonzero(sparse & ~matches(rows, r"\}[\s,]*$")), "has no closing brace")
    # Where commas alone give a whole row, a value may be empty or hold spaces, as in KEEL's files.
    split = pc.split_pattern(rows, ",")
    if (loose := sparse | (np.diff(split.offsets) != width)).any():
        spaced = pc.ascii_trim(pc.replace_substring(rows, ",", " "), " \t{}")
        split = pc.if_else(loose, pc.ascii_split_whitespace(spaced), split)
    tokens = pc.ascii_trim_whitespace(split.flatten())
    row = np.asarray(split.value_parent_indices())
    if (void := sparse[row] & mask(pc.equal(tokens, ""))).any():  # The row {} has no values.
        tokens, row = tokens.filter(~void), row[~void]
    marked = mask(pc.equal(tokens, "\0"))
    if marked.sum() < len(quoted) or matches(rows, "['\"]").any():
        stray = matches(tokens, r"""^['"]|\x00""") & ~marked
        refuse(row[stray], "has a quote that is never closed, or that has no comma beside it")
    if len(quoted):
        tokens = pc.replace_with_mask(tokens, marked, quoted)

    counts = np.bincount(row, minlength=len(rows))
    refuse(np.flatnonzero(~sparse & (counts != width)), f"does not have {width} values")
    refuse(np.flatnonzero(sparse & (counts % 2 == 1)), "needs an index before each value")
    # Each cell's place among the tokens, after which come the values that sparse rows omit.
    starts, columns = counts.cumsum() - counts, np.arange(width)[:, None]
    places = columns + np.where(sparse, len(tokens), starts)
    if sparse.any():
        keys = np.flatnonzero(sparse[row])[::2]
        indices = pc.index_in(tokens.take(keys), pa.array(map(str, range(width))))
        refuse(row[keys][mask(indices.is_null())], f"has an index that is not 0 to {width - 1}")
        places[np.asarray(indices), row[keys]] = keys + 1
        tokens = pa.concat_arrays([tokens, pa.array([each.omitted for each in attributes])])
        marked = np.append(marked, np.ones(width, bool))

    block = Block([], lines, np.full(len(rows), width), np.zeros(places.shape, bool))
    for attribute, own, typed in zip(attributes, places, block.typed, strict=True):
        cells = tokens.take(own)
        if attribute.numeric:  # The decimal mark is a point.
            typed[:] = mask(filled(cells, ()).is_valid())
        elif attribute.kind == "string" or "?" in attribute.values:  # In quotes, ? is a value.
            typed[:] = marked[own]
            cells = pc.if_else(mask(pc.equal(cells, "?")) & ~typed, "", cells)
        block.columns.append(cells)
    return block
