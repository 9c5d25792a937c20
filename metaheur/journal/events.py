"""What happens in a run, as a journal holds it. `AskedRows` and `Estimate` are events too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from metaheur.arrays import Genomes
from metaheur.results.result import StopReason
from metaheur.results.rows import AskedRows, EvaluatedRows
from metaheur.results.totals import Estimate


class Started(NamedTuple):
    """A program has begun or resumed the run. `about` replaces what was said under those names."""

    about: dict[str, Any]


class Inherited(NamedTuple):
    """Points that came from another run, best first. They are not counted."""

    rows: EvaluatedRows


class Call(NamedTuple):
    """One call that evaluated so many rows. `began` is in seconds since 1970."""

    rows: int
    began: float
    seconds: float
    worker: str


class Told(NamedTuple):
    """Results that have arrived, when the run had taken `elapsed` seconds."""

    rows: EvaluatedRows
    elapsed: float
    calls: Sequence[Call]


class Restarted(NamedTuple):
    """A new search begins from the best points so far, after so many `earlier` ones."""

    earlier: int


class Repeating(NamedTuple):
    """Noisy candidates are to be measured again: to choose one, or to check a `target`."""

    candidates: Genomes
    evaluations: int
    target: float | None = None


class Ended(NamedTuple):
    """The program has let go of the run."""

    reason: StopReason | None
    evaluations: int
    seconds: float
    error: str | None
    notes: Sequence[str] = ()


Event: TypeAlias = Started | Inherited | AskedRows | Told | Restarted | Repeating | Estimate | Ended
