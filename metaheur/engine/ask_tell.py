"""A run whose evaluations are the caller's to make."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from time import perf_counter
from typing import TYPE_CHECKING, Any, Self, Unpack

from metaheur import checks, registry
from metaheur.arrays import Genomes
from metaheur.encodings.interface import Encoding, candidates, check_encoding
from metaheur.engine.engine import Engine
from metaheur.engine.opening import open_run
from metaheur.engine.settings import (
    DEFAULT_OPTIMIZER,
    Options,
    read_directions,
    read_settings,
)
from metaheur.interfaces.optimizer import Optimizer
from metaheur.interfaces.problem import Direction, Evaluation
from metaheur.results.result import Result

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Run:
    """Ask for candidates, evaluate them in any way, and tell their values::

        run = Run(Real(-5, 5, size=3), budget=500)
        while not run.done:
            run.tell([objective(x) for x in run.ask()])

    Args:
        direction: "minimize" or "maximize", or one of them for each objective.
        objectives: how many values each candidate has, if all go in one direction.
        constraints: how many constraint values each candidate has.
        vectorized: `ask` returns one batch, as a vectorized objective receives, not a list.
        options: as for `optimize`; `budget` or `time_limit` is required. With a `journal`,
            each `tell` is stored before it returns.
    """

    def __init__(
        self,
        encoding: Encoding,
        optimizer: str | Optimizer = DEFAULT_OPTIMIZER,
        *,
        direction: str | Sequence[str] = Direction.MINIMIZE,
        objectives: int = 1,
        constraints: int = 0,
        vectorized: bool = False,
        **options: Unpack[Options],
    ) -> None:
        if isinstance(direction, str):
            direction = [direction] * checks.integer("objectives", objectives, 1)
        elif objectives not in (1, len(direction)):
            raise ValueError(f"there are {objectives} objectives but {len(direction)} directions")
        self._encoding = check_encoding("encoding", encoding)
        self._vectorized = checks.flag("vectorized", vectorized)
        for name in ("workers", "timeout", "on_error"):
            if options.get(name) is not None:
                raise TypeError(
                    f"Run takes no {name}, since its evaluations are yours to make; tell NaN for "
                    "one that fails, or call minimize"
                )
        self._engine = open_run(
            encoding,
            read_directions(direction),
            checks.integer("constraints", constraints, 0),
            registry.optimizer(optimizer),
            read_settings(options, encoding),
        )
        self._constraints = constraints
        self._asked = 0
        if self._engine.journal is not None:
            weakref.finalize(self, _close, self._engine)
        self._pending()  # An optimizer that refuses the task does so here.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the run early, so that another can resume its journal."""
        self._asked = 0
        _close(self._engine)

    @property
    def done(self) -> bool:
        """Whether the run has stopped."""
        return not len(self._pending())

    @property
    def result(self) -> Result:
        """The run so far. Raises `EvaluationError` if it has ended with nothing but failures."""
        closed = self._engine.stop_reason == "interrupted"
        return self._engine.result if closed else self._engine.outcome()

    def ask(self) -> Any:
        """The candidates to evaluate: the same ones until they are told, and none once done."""
        genomes = self._pending()
        self._asked = len(genomes)
        batch = self._encoding.decode(genomes)
        return batch if self._vectorized else candidates(batch)

    def tell(self, values: ArrayLike, constraints: ArrayLike | None = None) -> None:
        """Give one row of values for each candidate, in order; NaN for one that failed.

        If the values are refused, nothing is recorded and they can be told again.
        """
        if not self._asked:
            raise ValueError("no candidates await values; call ask() before each tell()")
        if constraints is None and self._constraints:
            raise ValueError(f"this run has {self._constraints} constraints; tell their values too")
        engine = self._engine
        genomes = engine.proposer.pending[: self._asked]
        piece = engine.read(Evaluation(values, constraints), engine.evaluations, genomes)
        if (told := piece.scores.constraints.shape[1]) != self._constraints:
            raise ValueError(
                f"got {told} constraint values for each candidate, but the run was made with "
                f"constraints={self._constraints}"
            )
        self._asked = 0
        with engine.keeping_the_run():
            engine.store(piece)
        self._pending()  # So that `result` knows at once if the search has ended.

    def _pending(self) -> Genomes:
        engine = self._engine
        with engine.keeping_the_run():
            while (told := engine.waiting.ready(engine.evaluations)) and len(asked := engine.ask()):
                engine.record(engine.waiting.take(engine.evaluations, min(told, len(asked))))
            if engine.evaluations and not self._asked and perf_counter() >= engine.deadline:
                engine.stop(engine.stop_reason or "time_limit")
            genomes = engine.ask()
            if engine.journal is not None:
                engine.journal.commit()  # So that a resumed run asks for these same candidates.
            return genomes


def _close(engine: Engine) -> None:
    if not engine.stop_reason:
        engine.stop("interrupted")
