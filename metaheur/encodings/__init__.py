"""Encodings: what a genome is, and the moves that keep it valid."""

from metaheur.encodings.choices import Binary, Categorical
from metaheur.encodings.interface import Encoding
from metaheur.encodings.intervals import Integer, Real
from metaheur.encodings.permutation import Permutation
from metaheur.encodings.space import Space

__all__ = ["Binary", "Categorical", "Encoding", "Integer", "Permutation", "Real", "Space"]
