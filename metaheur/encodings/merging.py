"""Many variables of one kind as one encoding, so that a space need not visit each."""

from collections.abc import Hashable, Sequence

import numpy as np

from metaheur.encodings.choices import Binary, Categorical
from metaheur.encodings.interface import Encoding
from metaheur.encodings.intervals import Integer, Real


def kind_of(encoding: Encoding) -> Hashable:
    """Equal for encodings that `merged` can join. A subclass may differ in anything."""
    if type(encoding) is Real or type(encoding) is Integer:
        return type(encoding), encoding.log
    if type(encoding) is Categorical:
        return Categorical, len(encoding.choices)
    return Binary if type(encoding) is Binary else object()


def merged(encodings: Sequence[Encoding], genes: int) -> Encoding:
    """One with the valid genomes and the unit cube of them all, side by side."""
    first = encodings[0]
    if len(encodings) == 1:
        return first
    if isinstance(first, Categorical):
        return Categorical(range(len(first.choices)), genes)
    if isinstance(first, Real | Integer):
        low, high = (np.concatenate([vars(e)[end] for e in encodings]) for end in ("low", "high"))
        return type(first)(low, high, log=first.log)
    return Binary(genes)
