"""A run whose evaluations are the caller's to make."""

from __future__ import annotations

from collections.abc import Sequence
from time import perf_counter
from typing import TYPE_CHECKING, Any, Unpack

from metaheur import checks
from metaheur.arrays import Genomes
from metaheur.encodings.interface import Encoding, candidates, check_encoding
from metaheur.engine.settings import (
    DEFAULT_OPTIMIZER,
    Options,
    read_directions,
    read_optimizer,
    read_settings,
)
from metaheur.engine.state import Engine
from metaheur.evaluation import Direction, Evaluation
from metaheur.result import Result
from metaheur.search import Optimizer

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Run:
    """Ask for candidates, evaluate them in any way, and tell their values.

        run = Run(Real(-5, 5, size=3), budget=500)
        while not run.done:
            run.tell([objective(x) for x in run.ask()])

    Args:
        direction: "minimize" or "maximize", or one of them for each objective.
        objectives: how many values each candidate has, if all go in one direction.
        constraints: how many constraint values each candidate has.
        vectorized: `ask` returns one batch, as a vectorized objective receives, not a list.
        options: as for `optimize`; `budget` or `time_limit` is required.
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
        self._engine = Engine(
            encoding,
            read_directions(direction),
            checks.integer("constraints", constraints, 0),
            read_optimizer(optimizer),
            read_settings(options, encoding),
        )
        self._constraints = constraints
        self._asked = 0
        self._pending()  # An optimizer that refuses the task does so here.

    @property
    def done(self) -> bool:
        """Whether the run has stopped."""
        return not len(self._pending())

    @property
    def result(self) -> Result:
        """The run so far. Raises `EvaluationError` if it has ended with nothing but failures."""
        return self._engine.outcome()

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
        scores = self._engine.read(Evaluation(values, constraints), self._asked)
        if (told := scores.constraints.shape[1]) != self._constraints:
            raise ValueError(
                f"got {told} constraint values for each candidate, but the run was made with "
                f"constraints={self._constraints}"
            )
        self._asked = 0
        with self._engine.keeping_the_run():
            self._engine.record(scores)
        self._pending()  # So that `result` knows at once if the search has ended.

    def _pending(self) -> Genomes:
        engine = self._engine
        if engine.evaluations and not self._asked and perf_counter() >= engine.deadline:
            engine.stop(engine.stop_reason or "time_limit")
        with engine.keeping_the_run():
            return engine.ask()
