"""The Problem interface: what is evaluated, and what an evaluation returns."""

from __future__ import annotations

import enum
import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import attrs

from metaheur.arrays import genome_keys

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from metaheur.arrays import Genomes
    from metaheur.encodings import Encoding


class Direction(enum.StrEnum):
    """Which way an objective improves."""

    MINIMIZE = "minimize"
    MAXIMIZE = "maximize"


@attrs.define(eq=False)
class Evaluation:
    """What a problem returns for `n` candidates. A NaN marks a candidate as failed.

    Attributes:
        objectives: shape `(n, m)`, or `(n,)` for one objective, in the problem's own directions.
        constraints: shape `(n, k)` or `(n,)`, each met when <= 0.
        artifacts: one object for each row. The best row's is kept as `Result.artifact`.
    """

    objectives: ArrayLike
    constraints: ArrayLike | None = None
    artifacts: Sequence[Any] | None = None


class Context(NamedTuple):
    """What a problem may know of the run that calls it."""

    seed: int
    genomes: Genomes
    """The candidates before decoding; read-only."""
    deadline: float = math.inf
    """The `time.perf_counter()` reading at which the run's time is up."""
    target: float | None = None
    first: int = 0
    """The number of the first row among the run's evaluations, counted from 0."""
    on_row: Callable[..., None] | None = None
    """For the engine's own use: stores each row of a plain function as it finishes."""

    @property
    def seeds(self) -> list[int]:
        """A seed below 2**31 for each row's noise, from the run's seed and the row's number.

        A genome that is evaluated twice gets two, and no seed depends on which worker has the row.
        """
        import hashlib

        numbers = range(self.first, self.first + len(self.genomes))
        digests = (hashlib.blake2b(b"%d#%d" % (self.seed, each), digest_size=4) for each in numbers)
        return [int.from_bytes(each.digest()) >> 1 for each in digests]

    def seed_for(self, row: int) -> int:
        """A seed for a nested search: a function of the run's seed and that row's genome alone."""
        import hashlib

        (key,) = genome_keys(self.genomes[row : row + 1])
        return int.from_bytes(hashlib.blake2b(b"%d:" % self.seed + key, digest_size=8).digest())


class Report(NamedTuple):
    """A result in its problem's own words: `text` for people, JSON-ready `facts` for programs."""

    text: str
    facts: Mapping[str, Any]


class Problem(Protocol):
    """An encoding, a direction for each objective, and a way to score candidates.

    A problem may also have any of these, which the engine reads if they are there:

    - `budget`: the evaluations to spend when the user sets no budget or time limit.
    - `start`: starting points to use when the user gives none.
    - `constraints`: how many constraints it returns.
    - `deterministic`: true if a genome always scores the same, which turns the cache on.
    - `instance_from_seed`: true if `context.seed` chooses the instance that a run solves. A study
      then compares only runs that have the same seed.
    - `batch_size`: the most rows to evaluate in one call. A slow problem sets it low, so that
      the engine can stop on time and keep what has finished.
    - `original`: the object of another library that it adapts, which becomes `Task.original`.
    - `describe(result)`: a `Report`, which the command line prints.
    - `noisy`: true if one candidate can score differently twice. The best is then measured again.
    - `journal_identity`: a dict of the data and options that decide its scores. A journal refuses
      to go on if they change.
    - `version`: likewise, a value that changes whenever its scores do. A journal then does not
      mind edits to `evaluate`.
    - `artifact_to_data(artifact)` and `artifact_from_data(data)`: how a journal holds artifacts
      that are not plain data.
    """

    @property
    def encoding(self) -> Encoding: ...

    @property
    def directions(self) -> Sequence[Direction]: ...

    def evaluate(self, candidates: Any, context: Context) -> Evaluation:
        """Score `candidates`, a fresh `encoding.decode(genomes)` that may be edited freely."""
