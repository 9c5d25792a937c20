"""Remembering which genomes have been seen."""

import functools

import numpy as np

from metaheur.arrays import Genomes, Integers, Mask, canonical


class Seen:
    """A fixed-size memory of genomes, for an optimizer that wants to avoid repeats.

    Each genome's 64-bit hash has one slot, so a later genome may push out an earlier one. Up to
    `capacity` genomes (at most 8,192), about one in a hundred is forgotten; beyond it, older ones.
    """

    def __init__(self, capacity: int = 8192) -> None:
        bits = min(max(capacity - 1, 63).bit_length(), 13) + 5
        self._shift = np.uint64(64 - bits)
        self._hashes = np.full(2**bits, 1, dtype=np.uint64)
        self._rows = np.empty(2**bits, dtype=np.int32)

    def add(self, genomes: Genomes) -> Mask:
        """Remember `genomes`, and mark those that were new: of equal rows, only one."""
        hashes, rows = _hashes(genomes), np.arange(len(genomes), dtype=np.int32)
        slots = (hashes >> self._shift).view(np.int64)
        new: Mask = self._hashes[slots] != hashes
        self._hashes[slots], self._rows[slots] = hashes, rows
        new &= (self._rows[slots] == rows) | (self._hashes[slots] != hashes)
        return new


def _hashes(genomes: Genomes) -> Integers:
    words = canonical(genomes)
    words = words.view(f"u{words.itemsize}").astype(np.uint64, copy=False)
    # Round floats differ only in their top bits, which a product alone would push out of the word.
    hashes: Integers = (words ^ (words >> 32)) @ _multipliers(words.shape[1])
    return hashes


@functools.lru_cache(maxsize=8)
def _multipliers(width: int) -> Integers:
    return np.random.SeedSequence(0).generate_state(width, np.uint64) | np.uint64(1)
