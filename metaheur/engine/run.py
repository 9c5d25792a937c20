"""A run whose evaluations are the caller's to make."""

from __future__ import annotations

import math
import weakref
from bisect import bisect
from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence
from time import time
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np

from metaheur import checks, registry
from metaheur.arrays import Genomes, genome_keys
from metaheur.encodings.interface import Encoding, check_encoding, example
from metaheur.encodings.interface import candidates as split
from metaheur.engine.engine import Engine, point_keys
from metaheur.engine.opening import open_run
from metaheur.engine.settings import (
    DEFAULT_OPTIMIZER,
    MAX_BATCH,
    Options,
    read_directions,
    read_settings,
)
from metaheur.errors import OutOfBoundsError
from metaheur.interfaces.optimizer import AnyOptimizer
from metaheur.interfaces.problem import Direction, Evaluation
from metaheur.journal.events import Call
from metaheur.results.result import Result
from metaheur.results.rows import AskedRows, EvaluatedRows, Source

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
        noisy: one candidate can score differently twice, so the best is measured again.
        options: as for `optimize`; `budget` or `time_limit` is required. With a `journal`,
            each `ask` and `tell` is stored before it returns.
    """

    def __init__(
        self,
        encoding: Encoding,
        optimizer: str | AnyOptimizer = DEFAULT_OPTIMIZER,
        *,
        direction: str | Sequence[str] = Direction.MINIMIZE,
        objectives: int = 1,
        constraints: int = 0,
        vectorized: bool = False,
        noisy: bool = False,
        **options: Unpack[Options],
    ) -> None:
        if isinstance(direction, str):
            direction = [direction] * checks.integer("objectives", objectives, 1)
        elif objectives not in (1, len(direction)):
            raise ValueError(f"there are {objectives} objectives but {len(direction)} directions")
        self._encoding = check_encoding("encoding", encoding)
        self._nothing = example(self._encoding)[:0]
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
            checks.flag("noisy", noisy),
            registry.optimizer(optimizer),
            read_settings(options, encoding),
        )
        self._constraints = constraints
        self._asked: list[AskedRows] = []
        self._ask_times: list[tuple[int, float]] = []
        if self._engine.journal is not None:
            weakref.finalize(self, _close, self._engine)
        with self._engine.keeping_the_run():
            if self._engine.pending.end or self._engine.totals.archive.lead:
                self._engine.review()
            self._look_ahead()  # An optimizer that refuses the task does so here.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the run early, so that another can resume its journal."""
        _close(self._engine)

    @property
    def done(self) -> bool:
        """Whether the run has stopped."""
        with self._engine.keeping_the_run():
            self._look_ahead()
        return self._engine.stop_reason is not None

    @property
    def result(self) -> Result:
        """The run so far. Raises `EvaluationError` if it has ended with nothing but failures."""
        closed = self._engine.stop_reason == "interrupted"
        return self._engine.result if closed else self._engine.outcome()

    @property
    def pending(self) -> dict[int, Any]:
        """The candidates that await values, by their numbers, which count from 1."""
        genomes = self._pending()
        return dict(
            zip(
                genomes,
                split(self._encoding.decode(self._stacked([*genomes.values()]))),
                strict=True,
            )
        )

    def ask(self, n: int | None = None) -> Any:
        """`n` new candidates, whatever is pending; fewer only where the run's limits say so.

        Without `n`: those that are pending or, if none are, the optimizer's next batch.
        """
        engine, missing = self._engine, 1 if n is None else checks.integer("n", n, 1, MAX_BATCH)
        asked = list(engine.pending) if n is None and not engine.stop_reason else []
        if not engine.pending.count:
            self._ask_times.clear()
        self._ask_times.append((engine.pending.end, time()))
        with engine.keeping_the_run():
            while missing > 0 and not (n is None and asked) and (new := engine.ask(n and missing)):
                asked.append(new)
                missing -= len(new.genomes)
            self._look_ahead()
        self._asked = asked
        batch = self._encoding.decode(self._joined(asked))
        return batch if self._vectorized else split(batch)

    def tell(
        self,
        values: ArrayLike,
        constraints: ArrayLike | None = None,
        *,
        numbers: Sequence[int] | None = None,
        candidates: Any = None,
    ) -> None:
        """Give one row of values for each candidate of the last `ask`; NaN for one that failed.

        If anything is refused, nothing is recorded, and it can be told again.

        Args:
            numbers: the `pending` candidates that the rows are for instead, in any order.
            candidates: or the candidates themselves, as a list or a DataFrame, whether or not they
                were asked for. Those outside the bounds are set aside, with a note.
        """
        if numbers is not None and candidates is not None:
            raise TypeError("give numbers or candidates, not both")
        if candidates is None:
            self._refuse_if_ended()
        several = candidates.values() if isinstance(candidates, Mapping) else [numbers, candidates]
        if any(np.isscalar(each) for each in several):
            raise TypeError("give numbers or candidates as a list, even if there is only one")
        if constraints is None and self._constraints:
            raise ValueError(f"this run has {self._constraints} constraints; tell their values too")
        engine = self._engine
        if candidates is None:
            chosen = self._last_asked() if numbers is None else self._numbered(numbers)
            genomes, inside = self._joined(chosen), None
        else:
            genomes, inside = self._encoded(candidates)
        rows = engine.read(Evaluation(values, constraints), 0, genomes)
        if (told := rows.scores.constraints.shape[1]) != self._constraints:
            raise ValueError(
                f"got {told} constraint values for each candidate, but the run was made with "
                f"constraints={self._constraints}"
            )
        if inside is not None:
            rows = rows.only(inside)
            answers, new = self._sorted_out(rows, self._pending())
            if engine.stop_reason and not new:
                return
            self._refuse_if_ended()
        with engine.keeping_the_run():
            if inside is None:
                self._tell_pending(rows, chosen)
            else:
                engine.totals.set_aside += len(genomes) - len(inside)
                self._tell_pending(rows.only(list(answers)), self._numbered([*answers.values()]))
                self._tell_unasked(rows.only(new))
            if engine.journal is not None:
                engine.journal.flush()
            engine.review()
            self._look_ahead()  # So that `result` knows at once if the search has ended.
        self._asked = []

    def _refuse_if_ended(self) -> None:
        if reason := self._engine.stop_reason:
            raise ValueError(f"no candidates await values, since the run has ended ({reason})")

    def _look_ahead(self) -> None:
        engine = self._engine
        if not engine.pending.count:
            engine.prepare()
            if engine.late:
                engine.finish()

    def _pending(self) -> dict[int, Genomes]:
        stretches = () if self._engine.stop_reason else self._engine.pending
        return {
            n: each for rows in stretches for n, each in enumerate(rows.genomes, rows.first + 1)
        }

    def _last_asked(self) -> list[AskedRows]:
        if not self._asked:
            raise ValueError("no candidates await values; call ask() before each tell()")
        if sum(len(each.genomes) for each in self._asked) != self._engine.pending.count:
            raise ValueError(
                "candidates of several asks are pending; say which these values are for, as in "
                f"numbers={checks.brief(list(self._pending()))}"
            )
        return self._asked

    def _numbered(self, numbers: Sequence[int]) -> list[AskedRows]:
        chosen: dict[int, AskedRows] = {}
        for number in (checks.integer("a number", each, 0) for each in numbers):
            asked = self._engine.pending.find(number - 1)
            if asked is None or number in chosen:
                fault = "is given twice" if asked else "was told before, or never asked for"
                pending = checks.brief(list(self._pending()))
                raise ValueError(f"number {number} {fault}; pending are {pending}")
            chosen[number] = asked.part(number - 1 - asked.first, number - asked.first)
        return list(chosen.values())

    def _tell_pending(self, rows: EvaluatedRows, chosen: list[AskedRows]) -> None:
        start, now = 0, time()
        for asked in chosen:
            count = len(asked.genomes)
            own = rows if len(chosen) == 1 else rows.only(range(start, start + count))
            place = bisect(self._ask_times, (asked.first, math.inf))
            began = self._ask_times[place - 1][1] if place else math.nan
            call = Call(count, began, (now - began) * count, "")
            self._engine.tell(own._replace(first=asked.first), call)
            start += count

    def _sorted_out(
        self, rows: EvaluatedRows, pending: Mapping[int, Genomes]
    ) -> tuple[dict[int, int], list[int]]:
        """The rows that answer pending numbers, and the new ones. The rest were told before."""
        waiting: defaultdict[bytes, deque[int]] = defaultdict(deque)
        for key, number in zip(
            genome_keys(self._stacked([*pending.values()])), pending, strict=True
        ):
            waiting[key].append(number)
        genomes, points = genome_keys(rows.genomes), point_keys(rows)
        unasked = Counter(genomes) - Counter({key: len(each) for key, each in waiting.items()})
        earlier = self._engine.told() if unasked else Counter()
        # In a table that is told again, an old row is no answer to a pending repeat of its point.
        again = any(unasked[g] and earlier[p] for g, p in zip(genomes, points, strict=True))
        answers, new = {}, []
        for row, (genome, point) in enumerate(zip(genomes, points, strict=True)):
            if again and earlier[point]:
                earlier[point] -= 1
                self._engine.task.note(
                    "results that had been told before, with equal values, count once"
                )
            elif waiting[genome]:
                answers[row] = waiting[genome].popleft()
            else:
                new.append(row)
        return answers, new

    def _tell_unasked(self, rows: EvaluatedRows) -> None:
        if count := len(rows.genomes):
            engine, first = self._engine, self._engine.pending.end
            engine.issue(AskedRows(first, rows.genomes, Source.USER, 0))
            engine.tell(rows._replace(first=first), Call(count, math.nan, math.nan, ""))

    def _encoded(self, given: Any) -> tuple[Genomes, list[int]]:
        """A genome for each candidate, and the rows of those that lie within the bounds."""
        any_genome = example(self._encoding)
        if hasattr(given, "columns"):
            given = _from_columns("x", self._encoding.decode(any_genome), given)
        genomes, inside = [], []
        for row, candidate in enumerate(split(given) if isinstance(given, Mapping) else given):
            try:
                genomes.append(self._encoding.encode(candidate))
                inside.append(row)
            except OutOfBoundsError:
                genomes.append(any_genome[0])
            except ValueError as error:
                raise ValueError(f"candidates[{row}]: {error}") from None
        return self._stacked(genomes), inside

    def _stacked(self, genomes: list[Genomes]) -> Genomes:
        return np.array(genomes, self._nothing.dtype) if genomes else self._nothing

    def _joined(self, asked: list[AskedRows]) -> Genomes:
        return np.concatenate([self._nothing, *(each.genomes for each in asked)])


def _from_columns(name: str, like: Any, table: Any) -> Any:
    """A batch in the form of the one `like`, from columns named as in a journal's frame."""
    if isinstance(like, Mapping):
        return {key: _from_columns(f"{name}.{key}", each, table) for key, each in like.items()}
    several = isinstance(like, np.ndarray) and like.ndim == 2
    names = [f"{name}[{index}]" for index in range(like.shape[1])] if several else [name]
    if name == "x" and len(names) == len(table.columns) and names[0] not in table.columns:
        names = list(table.columns)  # Variables with no names go by position.
    known = {str(each): each for each in table.columns}
    short = [each if str(each) in known else each.removeprefix("x.") for each in names]
    cells = (table[checks.choice("column", str(each), known)] for each in short)
    # A table holds the choice None as NaN.
    columns = [[None if isinstance(v, float) and v != v else v for v in each] for each in cells]
    return [list(row) for row in zip(*columns, strict=True)] if several else columns[0]


def _close(engine: Engine) -> None:
    if not engine.stop_reason:
        engine.stop("interrupted")
