"""Reading new rows in the way that a model's training rows were read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from metaheur.checks import suggestion
from metaheur_problems.classifiers.features import Feature
from metaheur_problems.tables.categories import categorical, spellings
from metaheur_problems.tables.files.grid import Block, Cells, Grid
from metaheur_problems.tables.names import Header
from metaheur_problems.tables.numerals import Numerals
from metaheur_problems.tables.options import Layout, ReadOptions


class NewRows:
    """Turns a file's blocks into a model's columns, and counts what was amiss in them."""

    def __init__(
        self,
        grid: Grid,
        reading: ReadOptions,
        features: Sequence[Feature],
        layout: Layout,
        target: str | None,
    ) -> None:
        self._grid, self._features, self._missing = grid, features, reading.missing
        self._places = _places(grid, reading, features, layout, target)
        usual = layout.decimal if grid.separator == layout.separator else None
        self._numerals = Numerals(reading.decimal, grid.separator, reading.missing, usual)
        self._empty, self._unseen, self._outside = Counter[str](), Counter[str](), Counter[str]()
        self._examples: dict[str, str] = {}
        self.count = 0

    def read(self, block: Block) -> pd.DataFrame:
        """A column for each feature, of floats or categorical."""
        self.count += len(block)
        columns: dict[str, Any] = {}
        numeric = {}
        for feature, place in zip(self._features, self._places, strict=True):
            cells = self._grid.cells(block, place, self._missing, feature.categories or ())
            if feature.categories is None:
                numeric[feature] = cells
            else:
                columns[feature.name] = self._categories(feature, cells)
        for feature, values in zip(numeric, self._numerals.read([*numeric.values()]), strict=True):
            columns[feature.name], (low, high) = values, feature.span
            self._empty[feature.name] += int(np.isnan(values).sum())
            self._outside[feature.name] += int(((values < low) | (values > high)).sum())
        return pd.DataFrame({each.name: columns[each.name] for each in self._features}, copy=False)

    def _categories(self, feature: Feature, cells: Cells) -> "pd.Categorical[Any]":
        written, places = spellings(cells)
        unseen = np.append(feature.codes(written) < 0, False)[places]
        self._empty[feature.name] += cells.text.null_count
        if unseen.any():
            self._unseen[feature.name] += int(unseen.sum())
            self._examples.setdefault(feature.name, cells.at(int(unseen.argmax())))
        return categorical(written, places)

    def facts(self) -> dict[str, dict[str, int]]:
        """Counts of cells by column."""
        return {"empty": +self._empty, "unseen": +self._unseen, "outside": +self._outside}

    def notes(self) -> Iterator[str]:
        """Sentences about all the blocks that have been read."""
        yield from self._grid.notes
        yield from self._numerals.notes()
        if empty := +self._empty:
            counts = ", ".join(f"{count:,} in {name!r}" for name, count in empty.most_common(10))
            yield f"Treated {empty.total():,} empty cell(s) as in training: {counts}."
        for name, count in self._unseen.items():
            yield (
                f"In {name!r}, {count:,} cell(s) hold categories that were unseen or rare in "
                f"training, and count as none of the known ones: {self._examples[name]}."
            )
        for feature in self._features:
            if 2 * (count := self._outside[feature.name]) > self.count:
                yield (
                    f"In {feature.name!r}, {count:,} of {self.count:,} cell(s) are outside the "
                    f"training range, {feature.span[0]:g} to {feature.span[1]:g}; check the unit."
                )


def _places(
    grid: Grid,
    reading: ReadOptions,
    features: Sequence[Feature],
    layout: Layout,
    target: str | None,
) -> list[int]:
    """Where each feature is: by name if both files have names, and otherwise by position."""
    names, header = [each.name for each in features], Header(grid.names)
    places = [header.place(name) for name in names]
    if None not in places:
        return [place for place in places if place is not None]
    if grid.headed and layout.headed:
        absent = [name for name, place in zip(names, places, strict=True) if place is None]
        spare = [name for place, name in enumerate(grid.names) if name and place not in places]
        fault = f"{grid.source} lacks the model's column {', '.join(map(repr, absent[:10]))}"
        raise ValueError(f"{fault}; {suggestion(absent[0], spare)}" if spare else fault)
    # Names may be in another order than the model's, and text alone cannot show that it is names.
    if grid.headed and reading.header is None:
        raise ValueError(
            f"the model's columns have no names, but {grid.source} seems to begin with some; if "
            "its columns are in the same order give --header, or if that row is data, --no-header"
        )
    orders = layout.columns, [name for name in layout.columns if name != target], names
    for order in orders:
        if len(order) == len(grid.names) and set(names) <= set(order):
            if layout.headed:
                grid.notes.append("Took the columns, which have no names, in the training order.")
            return [order.index(name) for name in names]
    widths = " or ".join(map(str, sorted({len(order) for order in orders})))
    raise ValueError(
        f"columns with no names are matched by position, but {grid.source} has "
        f"{len(grid.names)} and the model needs {widths}"
    )
