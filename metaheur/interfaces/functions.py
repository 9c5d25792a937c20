"""The user's functions as a Problem."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import numpy as np

from metaheur import checks
from metaheur.arrays import Floats
from metaheur.encodings.interface import Encoding, candidates
from metaheur.interfaces.problem import Context, Direction, Evaluation
from metaheur.interfaces.returns import read_returned_table, read_row

Function = Callable[..., Any]

# How long a plain function is called before the engine hears of the results.
_PAUSE_SECONDS = 0.1


def function_problem(
    objective: Function,
    /,
    encoding: Encoding,
    *,
    maximize: bool = False,
    objectives: int = 1,
    constraints: Function | Sequence[Function] | None = None,
    vectorized: bool = False,
    noisy: bool = False,
    budget: int | None = None,
) -> VectorizedFunction:
    """The problem that `minimize` or `maximize` would solve."""
    direction = Direction.MAXIMIZE if checks.flag("maximize", maximize) else Direction.MINIMIZE
    directions = (direction,) * checks.integer("objectives", objectives, 1)
    kind = VectorizedFunction if checks.flag("vectorized", vectorized) else PlainFunction
    problem = kind(objective, encoding, directions, constraints, noisy)
    problem.budget = budget
    return problem


class Partial(Evaluation):
    """The first rows of a batch, and the error, if any, that the next row raised."""

    __slots__ = ("error", "rows")
    rows: int
    error: BaseException | None


class VectorizedFunction:
    """An objective, and any constraints, that each take a whole batch."""

    budget: int | None = None

    def __init__(
        self,
        objective: Function,
        encoding: Encoding,
        directions: tuple[Direction, ...],
        constraints: Function | Sequence[Function] | None,
        noisy: bool = False,
    ) -> None:
        functions = [constraints] if callable(constraints) else constraints or []
        if not isinstance(functions, list | tuple) or not all(map(callable, functions)):
            raise TypeError(
                f"constraints must be a function or a list of them, not {checks.brief(constraints)}"
            )
        if not callable(objective):
            raise TypeError(f"the objective must be a function, not {checks.brief(objective)}")
        self.encoding = encoding
        self.directions = directions
        self.constraints = len(functions)
        self._objective = objective
        self.noisy = checks.flag("noisy", noisy)
        self._constraints = {f"constraint {index}": each for index, each in enumerate(functions)}
        self.functions = {"the objective": objective, **self._constraints}
        self._widths: dict[str, int] = {}

    def evaluate(self, batch: Any, context: Context) -> Evaluation:
        rows = len(context.genomes)
        returned = self._call(self._objective, batch, context)
        objectives = read_returned_table(returned, rows, len(self.directions), "the objective")
        if not self._constraints:
            return Evaluation(objectives)
        # Each function gets its own copy, in case another edits its argument.
        constraints = []
        for name, function in self._constraints.items():
            returned = self._call(function, self.encoding.decode(context.genomes), context)
            constraints.append(read_returned_table(returned, rows, None, name))
        return Evaluation(objectives, np.hstack(constraints))

    def _call(self, function: Function, batch: Any, context: Context) -> Any:
        return function(batch, np.array(context.seeds)) if self.noisy else function(batch)


class PlainFunction(VectorizedFunction):
    """An objective, and any constraints, that each take one candidate.

    It hands back the rows that it has finished as soon as one meets the target, an error is raised
    or time is up, so a slow function never runs on to the end of a batch and loses nothing.
    """

    def evaluate(self, batch: Any, context: Context) -> Partial:
        objective, width, target = self._objective, len(self.directions), context.target
        numbers = (float, int, np.floating, np.integer) if width == 1 else ()
        sign = -1 if self.directions[0] is Direction.MAXIMIZE else 1
        copies = [candidates(self.encoding.decode(context.genomes)) for _ in self._constraints]
        pause = min(context.deadline, perf_counter() + _PAUSE_SECONDS)
        values: list[Any] = []
        constraints: list[Floats] = []
        error = None
        seeds = context.seeds if self.noisy else None
        on_row, now = context.on_row, perf_counter()
        try:
            for row, candidate in enumerate(candidates(batch)):
                value = objective(candidate) if seeds is None else objective(candidate, seeds[row])
                if isinstance(value, numbers):
                    value = float(value)
                else:
                    value = read_row(value, width, "the objective")
                    value = value[0] if width == 1 else value
                if copies:
                    seed = [] if seeds is None else [seeds[row]]
                    constraints.append(self._constrain([copy[row] for copy in copies], seed))
                if on_row is not None:
                    on_row(context.first + row, value, constraints[-1] if copies else None, now)
                values.append(value)
                if (now := perf_counter()) > pause or (
                    target is not None and sign * value <= sign * target
                ):
                    break
        except BaseException as raised:
            error = raised
        partial = Partial(values, constraints[: len(values)] or None)
        partial.rows, partial.error = len(values), error
        return partial

    def _constrain(self, copies: Sequence[Any], seed: list[int]) -> Floats:
        values = []
        for (name, function), candidate in zip(self._constraints.items(), copies, strict=True):
            values.append(read_row(function(candidate, *seed), self._widths.get(name), name))
            self._widths[name] = len(values[-1])
        return np.concatenate(values)
