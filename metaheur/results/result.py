"""What a run found."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import attrs

from metaheur.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

StopReason: TypeAlias = Literal[
    "budget",
    "target",
    "time_limit",
    "patience",
    "callback",
    "converged",
    "exhausted",
    "error",
    "interrupted",
]


class Improvement(NamedTuple):
    """The best value after so many evaluations. With several objectives, the best of each."""

    evaluations: int
    value: float | tuple[float, ...]
    violation: float


@attrs.frozen(eq=False)
class Front:
    """The best trade-offs between several objectives, sorted by the first.

    Attributes:
        x: the candidates: an array with one to a row, or a list of dicts for a `Space`.
        values: their objectives, of shape `(n, m)`.
        artifacts: what the problem attached to each.
    """

    x: Any
    values: Floats
    artifacts: tuple[Any, ...] = attrs.field(repr=False)


@attrs.frozen(eq=False, kw_only=True)
class Result:
    """The best that a run has seen. Reading it evaluates nothing.

    Attributes:
        x: the best candidate, as the objective received it; None if no evaluation has succeeded.
            With several objectives, the member of the front nearest to the best of each.
        value: its objective value: a float, or an array for several objectives. Under noise, the
            mean of evaluations that were made after `x` was chosen.
        standard_error: that mean's; otherwise None.
        feasible: whether it meets every constraint. If not, it is the least infeasible.
        violation: the sum of its unmet constraints.
        evaluations: how many candidates were evaluated, failures included.
        failures: how many of them scored NaN or were skipped.
        stop_reason: why the run ended, or None while it goes on.
        seed: the seed that repeats the run.
        seconds: the time that it has taken.
        history: the improvements, at most one for each batch and each 2% more evaluations.
        front: the trade-offs, with several objectives; otherwise None.
        artifact: what the problem attached to the best candidate.
        first_error: the traceback of the first evaluation that `on_error` skipped, if any.
        notes: what the optimizer has said about its search, such as the methods that `auto` chose.
    """

    x: Any
    value: Any
    standard_error: float | None = attrs.field(default=None, repr=False)
    feasible: bool
    violation: float = attrs.field(repr=False)
    evaluations: int
    failures: int
    stop_reason: StopReason | None
    seed: int
    seconds: float = attrs.field(repr=False)
    history: tuple[Improvement, ...] = attrs.field(repr=False)
    front: Front | None = attrs.field(repr=False)
    artifact: Any = attrs.field(repr=False)
    first_error: str | None = attrs.field(default=None, repr=False)
    notes: tuple[str, ...] = attrs.field(default=(), repr=False)

    def plot(self) -> Figure:
        """Draw the best value against evaluations or, with several objectives, the front."""
        figure: Figure = resolve_name("metaheur.reports.plots:plot_result")(self)
        return figure

    def _repr_html_(self) -> str:
        return str(resolve_name("metaheur.reports.runs:for_notebook")(self))
