"""From a table's features to the numbers that members and clusters are given."""

from collections.abc import Mapping, Sequence
from typing import Self

import attrs
import numpy as np
import pandas as pd
from numpy.random import Generator

from metaheur.arrays import Floats, Mask
from metaheur.checks import integer
from metaheur_problems.classifiers.coded_table import CodedTable
from metaheur_problems.classifiers.features import Feature, read_with_blanks

MAX_COLUMNS, MAX_CATEGORIES = 100_000, 250
_SAMPLE_ROWS, _SAMPLE_CELLS = 50_000, 20_000_000


@attrs.frozen(eq=False)
class Inputs:
    """A column for each number and each category, on a scale that outliers cannot stretch.

    A column becomes `arcsinh((value - centre) / width) * gain - offset`, which keeps its order.

    Attributes:
        flagged: the features that had empty cells. Each has a further column that marks them.
        rotation: turns the columns into their leading principal components, which follow them.
            These let a member see a small difference between columns that mostly move together.
    """

    features: tuple[Feature, ...]
    flagged: tuple[int, ...]
    centres: Floats
    widths: Floats
    gains: Floats
    offsets: Floats
    rotation: Floats

    @classmethod
    def learn(cls, table: CodedTable, rng: Generator, components: int = 0) -> Self:
        """Learn from training rows."""
        features, rows = table.features, len(table.codes)
        flagged = tuple(place for place, empty in table.blanks.items() if 1 < empty.sum() < rows)
        count = width(features) + len(flagged)
        if not integer("the number of columns and categories", count, 0, MAX_COLUMNS):
            reasons = [f"{name!r}: {why}" for name, why in table.left_out.items()][:5]
            reasons = reasons or ["each is empty, or text that never repeats"]
            raise ValueError(f"no column is usable; {'; '.join(reasons)}")
        size = min(rows, _SAMPLE_ROWS, _SAMPLE_CELLS // count)
        sample = table.part(rng.choice(rows, size, replace=False))
        columns = _one_hot(features, _flagged(sample.values, sample.blanks, flagged))
        low, centres, high = np.quantile(columns, [0.1, 0.5, 0.9], axis=0)
        spans = np.ptp(_one_hot(features, np.array([each.span for each in features])), axis=0)
        spans = np.append(np.where(_numeric(features), spans, 1), np.ones(len(flagged)))
        least, most = columns.min(axis=0), columns.max(axis=0)
        switches = ((columns == least) | (columns == most)).all(axis=0)
        # The middle 80% of a normal distribution is 2.56 standard deviations wide.
        widths = np.where(high > low, (high - low) / 2.56, columns.std(axis=0))
        # A column that never changes is so wide that no later value moves it.
        widths = np.where(switches | (widths == 0), np.where(spans > 0, spans, 1e300), widths)
        squeezed = _squeezed(columns, centres, widths)
        # A two-valued column steps by 2, however rare one of its values is.
        spreads = np.where(switches, np.arcsinh(1) / 2, np.maximum(squeezed.std(axis=0), 0.01))
        scaled = squeezed / spreads
        offsets = scaled.mean(axis=0)
        rotation = _rotation(scaled - offsets, min(components, count, size), rng)
        return cls(features, flagged, centres, widths, 1 / spreads, offsets, rotation)

    @property
    def columns(self) -> int:
        """How many inputs come before the components."""
        return len(self.centres)

    def chunks(self, rows: int) -> list[slice]:
        """Runs of rows whose inputs take at most about 16 MB."""
        size = max(min(2_000_000 // sum(self.rotation.shape), 32_768), 1)
        return [slice(begin, begin + size) for begin in range(0, max(rows, 1), size)]

    def read(self, frame: pd.DataFrame) -> Floats:
        """A table's features and then its flags, of shape `(features + flagged, rows)`."""
        return _flagged(*read_with_blanks(self.features, frame), self.flagged)

    def of_table(self, table: CodedTable) -> Floats:
        """The inputs of training rows."""
        return self.of(_flagged(table.values, table.blanks, self.flagged))

    def of(self, values: Floats) -> Floats:
        """The inputs of what `read` gives, as float32 of shape `(rows, columns + components)`."""
        inputs: Floats = np.empty((values.shape[1], sum(self.rotation.shape)), np.float32)
        for rows in self.chunks(len(inputs)):
            columns = _one_hot(self.features, values[:, rows])
            scaled = _squeezed(columns, self.centres, self.widths) * self.gains - self.offsets
            inputs[rows, : self.columns] = scaled
            inputs[rows, self.columns :] = scaled @ self.rotation
        return inputs


def width(features: Sequence[Feature]) -> int:
    """How many columns the features take."""
    return sum(1 if each.categories is None else len(each.categories) for each in features)


def _one_hot(features: Sequence[Feature], values: Floats) -> Floats:
    columns = [
        row[None] if each.categories is None else row == np.arange(len(each.categories))[:, None]
        for each, row in zip(features, values, strict=False)
    ]
    return np.concatenate([*columns, values[len(features) :]], dtype=float).T


def _numeric(features: Sequence[Feature]) -> Mask:
    return np.repeat([each.categories is None for each in features], [width([f]) for f in features])


def _flagged(values: Floats, blanks: Mapping[int, Mask], flagged: Sequence[int]) -> Floats:
    none = np.zeros(values.shape[1], bool)
    return np.vstack([values, *(blanks.get(place, none) for place in flagged)])


def _squeezed(columns: Floats, centres: Floats, widths: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(np.arcsinh(((columns - centres) / widths).clip(-1e12, 1e12)))


def _rotation(centred: Floats, components: int, rng: Generator) -> Floats:
    if not components:
        return np.empty((centred.shape[1], 0))
    from sklearn.utils.extmath import randomized_svd

    seed = int(rng.integers(2**32))
    _, sizes, axes = randomized_svd(centred, components, n_iter=3, random_state=seed)
    # Components get equal spreads, a little below the columns'. The floor keeps noise small.
    return np.asarray(0.7 * axes.T / np.sqrt(sizes**2 / len(centred) + 0.01))
