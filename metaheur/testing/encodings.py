"""Checks for encodings."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from metaheur.arrays import Genomes
from metaheur.checks import brief
from metaheur.encodings import Encoding
from metaheur.encodings.interface import candidates
from metaheur.registry import describe_error
from metaheur.testing import operators, purity, strategies
from metaheur.testing.operators import Case, Move, require_genomes
from metaheur.testing.promises import Check, Fault, for_all, label, named_checks, run_checks
from metaheur.testing.strategies import Encodings

_EXAMPLES = 40
_MOST_COUNTED = 800

_MOVES: dict[str, Move] = {
    "sample": lambda first, _, encoding, rng: encoding.sample(len(first), rng),
    "perturb": lambda first, _, encoding, rng: encoding.perturb(first, 0.3, rng),
    "perturb with a scale for each row": lambda first, _, encoding, rng: encoding.perturb(
        first, rng.choice([0, 1e-9, 0.1, 5], len(first)), rng
    ),
    "mutate": lambda first, _, encoding, rng: encoding.mutate(first, rng),
    "recombine": lambda first, second, encoding, rng: encoding.recombine(first, second, rng),
    "blend": lambda first, second, encoding, rng: encoding.blend(
        first, second, rng.choice([0, 0.3, 1, 1.5, 100], len(first)), rng
    ),
    "from_unit": lambda first, _, encoding, rng: encoding.from_unit(
        rng.choice([-1, 0, 0.4, 1, 2], encoding.to_unit(first).shape)
    ),
}


def blend_ends_at_the_parents(case: Case) -> None:
    """Return exactly `start` at a weight of 0 and `end` at 1, and stay put if they are equal."""
    blend, start, end, rng = case.encoding.blend, case.first.copy(), case.second.copy(), case.rng()
    _require_equal(blend(start, end, 0, rng), case.first, "a weight of 0")
    _require_equal(blend(start, end, 1, rng), case.second, "a weight of 1")
    _require_equal(blend(end, end, 3 * rng.random(len(end)), rng), case.second, "equal parents")


def discrete_steps_change_a_gene(case: Case) -> None:
    """In a finite encoding, make perturb and mutate change at least one gene of every row."""
    encoding, rng = case.encoding, case.rng()
    if encoding.levels is not None and encoding.levels.max() > 1:
        genomes = case.first.repeat(6, axis=0)
        for name, moved in (
            ("perturb at a scale of 0", encoding.perturb(genomes.copy(), 0, rng)),
            ("perturb at a scale of 0.9", encoding.perturb(genomes.copy(), 0.9, rng)),
            ("mutate", encoding.mutate(genomes.copy(), rng)),
        ):
            for row in genomes[(moved == genomes).all(axis=1)][:1].tolist():
                raise Fault(f"{name} left {brief(row)} as it was")


def unit_cube_round_trip(case: Case) -> None:
    """Make to_unit give points from 0 to 1, which from_unit turns back into the same genomes."""
    points = case.encoding.to_unit(case.first.copy())
    if not (np.abs(points - 0.5) <= 0.5 + 1e-9).all():
        raise Fault(f"to_unit gave {brief(points.tolist())}")
    _require_equal(case.encoding.from_unit(points), case.first, "from_unit", exact=False)


def decoded_candidates_are_copies(case: Case) -> None:
    """Make decode give one candidate for each row, in arrays that the objective may edit."""
    genomes = case.first.copy()
    batch = case.encoding.decode(genomes)
    if (count := len(candidates(batch))) != len(genomes):
        raise Fault(f"decode gave {count} candidates for {len(genomes)} genomes")
    if _shares_memory(batch, genomes):
        raise Fault("decode gave a view of the genomes")
    _require_equal(genomes, case.first, "decode edited its argument, and")


def encode_inverts_decode(case: Case) -> None:
    """Make encode, if it is defined, give a genome that decodes to the same candidate."""
    encoding = case.encoding
    if type(encoding).encode is not Encoding.encode:
        for candidate in candidates(encoding.decode(case.first.copy())):
            (again,) = candidates(encoding.decode(encoding.encode(candidate)[None]))
            if purity.snapshot(again) != purity.snapshot(candidate):
                raise Fault(f"{brief(candidate)} came back as {brief(again)}")


def mean_and_embedding(case: Case) -> None:
    """Make mean give one valid genome, which for copies of a genome is that one, and make embed
    give a row of finite numbers for each genome.
    """
    encoding, genomes = case.encoding, case.first.copy()
    points = encoding.embed(genomes)
    if points.ndim != 2 or len(points) != len(genomes) or not np.isfinite(points).all():
        raise Fault(f"embed gave {brief(points.tolist())}")
    if len(genomes):
        require_genomes(encoding.mean(genomes), 1, case)
        _require_equal(encoding.mean(genomes[[0, 0, 0]]), case.first[:1], "mean", exact=False)


def digits_number_distinct_genomes(case: Case) -> None:
    """If levels is defined, make from_digits give a different valid genome for each row."""
    if (levels := case.encoding.levels) is not None:
        if math.prod(levels.tolist()) <= _MOST_COUNTED:
            digits = np.array(list(itertools.product(*map(range, levels))))
        else:
            digits = np.unique(case.rng().integers(levels, size=(50, len(levels))), axis=0)
        genomes = case.encoding.from_digits(digits)
        require_genomes(genomes, len(digits), case)
        if (distinct := len(np.unique(genomes, axis=0))) < len(digits):
            raise Fault(f"{len(digits)} rows of digits gave only {distinct} genomes")


_PROMISES = (
    blend_ends_at_the_parents,
    discrete_steps_change_a_gene,
    unit_cube_round_trip,
    decoded_candidates_are_copies,
    encode_inverts_decode,
    mean_and_embedding,
    digits_number_distinct_genomes,
)


def encoding_checks(encoding: Encodings, *, skip: Iterable[str] = ()) -> list[Check]:
    """The checks of `check_encoding`, one for each promise."""
    drawn = operators.cases(strategies.among(encoding))

    def attempt(promise: Callable[..., None]) -> None:
        test = partial(_of_every_move, promise) if promise in operators.PROMISES else promise
        for_all(test, drawn, _EXAMPLES)

    subject = "encodings" if isinstance(encoding, st.SearchStrategy | Iterable) else label(encoding)
    return named_checks(subject, (*operators.PROMISES, *_PROMISES), attempt, skip)


def check_encoding(encoding: Encodings, *, skip: Iterable[str] = ()) -> None:
    """Raise `BrokenPromise` unless the encoding keeps the contract of `metaheur.Encoding`.

    Args:
        encoding: one, a list, or a Hypothesis strategy for them, which lets a failure shrink.
        skip: the names of checks to leave out.
    """
    run_checks(encoding_checks(encoding, skip=skip))


def _of_every_move(promise: Callable[[Move, Case], None], case: Case) -> None:
    for name, move in _MOVES.items():
        try:
            promise(move, case)
        except Fault as fault:
            raise Fault(f"in {name}, {fault}") from None
        except Exception as error:
            raise Fault(f"in {name}, it raised {describe_error(error)}") from error


def _require_equal(found: Genomes, expected: Genomes, source: str, exact: bool = True) -> None:
    same = np.array_equal if exact else partial(np.allclose, rtol=1e-12, atol=1e-6)
    if found.shape != expected.shape or not same(found, expected):
        raise Fault(f"{source} gave {brief(found.tolist())}, not {brief(expected.tolist())}")


def _shares_memory(batch: Any, genomes: Genomes) -> bool:
    if isinstance(batch, Mapping | list | tuple):
        parts = batch.values() if isinstance(batch, Mapping) else batch
        return any(_shares_memory(part, genomes) for part in parts)
    return isinstance(batch, np.ndarray) and np.shares_memory(batch, genomes)
