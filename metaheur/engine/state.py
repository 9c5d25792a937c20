"""The state of a run: what to evaluate next, what has been seen, and when to stop."""

from __future__ import annotations

import math
from collections.abc import Generator as Coroutine
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import Any

import numpy as np

from metaheur import checks
from metaheur.arrays import Genomes
from metaheur.encodings.interface import Encoding, candidates, example
from metaheur.engine.archive import Archive
from metaheur.engine.cache import Cache
from metaheur.engine.observers import Observers
from metaheur.engine.returns import BadReturnError, read_table
from metaheur.engine.settings import Settings
from metaheur.errors import EvaluationError, Interrupted
from metaheur.evaluation import Direction, Evaluation
from metaheur.registry import describe_error
from metaheur.result import Front, Result, StopReason
from metaheur.scores import Scores
from metaheur.search import Optimizer, Search, Task, advance

# Cache hits spend no budget, so a search that only repeats itself needs another end.
MAX_REPEATS = 10_000


class Engine:
    """Stands between one search and whoever evaluates for it.

    `ask` gives the genomes to evaluate; `record` takes the scores of the first few or all of them.
    """

    def __init__(
        self,
        encoding: Encoding,
        directions: tuple[Direction, ...],
        constraints: int,
        optimizer: Optimizer,
        settings: Settings,
    ) -> None:
        if settings.target is not None and len(directions) > 1:
            raise ValueError("target needs a single objective; stop on several with a callback")
        self.settings = settings
        self.budget = settings.budget
        self.evaluations = 0
        self.failures = 0
        self.stop_reason: StopReason | None = None
        self._signs = np.array([1.0 if each is Direction.MINIMIZE else -1.0 for each in directions])
        self._archive = Archive(self._signs)
        self._cache = Cache(len(directions)) if settings.cache else None
        self._task = Task(encoding, len(directions), constraints, settings.budget)
        self._example = example(encoding)
        self._pending = self._example[:0]
        self._scored: list[Scores] | None = None
        self._repeats = 0

        search = optimizer.search(self._task, np.random.default_rng(settings.seed))
        if not isinstance(search, Coroutine):
            raise TypeError(f"{type(optimizer).__name__}.search must be a generator; use yield")
        self._search = search if settings.starts is None else self._after(settings.starts, search)
        self._observers = Observers(self, settings.progress)
        self._begun = perf_counter()
        self._ended = math.inf
        self.deadline = self._begun + (settings.time_limit or math.inf)

    def ask(self) -> Genomes:
        """The genomes that await scores, cut to the budget and patience; none once stopped."""
        while not self.stop_reason and not len(self._pending):
            self._next_batch()
        if self.stop_reason:
            return self._pending[:0]
        room = len(self._pending)
        if self.budget is not None:
            room = min(room, self.budget - self.evaluations)
        if self.settings.patience is not None:
            room = min(room, self.settings.patience - self._since_improvement)
        return self._pending[:room]

    def read(self, evaluation: Evaluation, rows: int) -> Scores:
        """Check an evaluation of `rows` candidates, and turn it so that lower is better."""
        objectives = read_table(evaluation.objectives, rows, len(self._signs), "the evaluation")
        objectives *= self._signs
        if evaluation.artifacts is not None and len(evaluation.artifacts) != rows:
            raise BadReturnError(f"got {len(evaluation.artifacts)} artifacts; expected {rows}")
        if evaluation.constraints is None and not self._task.constraints:
            return Scores(objectives)
        width = self._task.constraints if self.evaluations else None
        return Scores(
            objectives, read_table(evaluation.constraints, rows, width, "the constraints")
        )

    def record(self, scores: Scores, artifacts: Sequence[Any] | None = None) -> None:
        """Take the scores of the first genomes that `ask` gave, and stop if a limit is reached."""
        assert self._scored is not None
        self._archive.add(self._pending, scores, artifacts, self.evaluations)
        self.evaluations += len(scores)
        self.failures += int(np.count_nonzero(scores.failed))
        self._task.constraints = scores.constraints.shape[1]
        self._pending = self._pending[len(scores) :]
        self._scored.append(scores)
        self._observers.update()

        self.stop_reason = self._limit_reached()
        if self.stop_reason or not len(self._pending):
            self._archive.end_batch()
            callback = self.settings.callback
            answer = None if callback is None else callback(self.result)
            if answer is True or answer is np.True_:
                self.stop_reason = self.stop_reason or "callback"
        if self.stop_reason:
            self.stop(self.stop_reason)

    def stop(self, reason: StopReason) -> None:
        """End the run."""
        self.stop_reason = reason
        self._ended = min(self._ended, perf_counter())
        self._observers.close()
        self._search.close()

    @contextmanager
    def keeping_the_run(self) -> Iterator[None]:
        """End the run on any exception, and let it carry the run so far."""
        try:
            yield
        except KeyboardInterrupt as error:
            self.stop("interrupted")
            message = f"interrupted after {self.evaluations:,} evaluations"
            raise Interrupted(message, self.result) from error
        except Exception as error:
            self.stop("error")
            if self._scored is None:
                raise  # The optimizer has refused the task, and there is no run to attach.
            cause = str(error) if isinstance(error, BadReturnError) else describe_error(error)
            message = f"the run ended after {self.evaluations:,} evaluations: {cause}"
            raise EvaluationError(message, self.result) from error
        except BaseException as error:  # Such as SystemExit, which must still end the program.
            self.stop("interrupted")
            vars(error)["result"] = self.result
            raise

    @property
    def progress(self) -> float:
        # The budget comes first, so that a seeded run does not depend on the clock.
        if self.budget is not None:
            return self.evaluations / self.budget
        return min((perf_counter() - self._begun) / (self.deadline - self._begun), 1.0)

    @property
    def result(self) -> Result:
        """The run so far."""
        best = self._archive.best
        x = front = artifact = None
        values = np.full(len(self._signs), np.nan)
        if best is not None:
            decode = self._task.encoding.decode
            row = best.compromise()
            (x,) = candidates(decode(best.genomes[row : row + 1]))
            values, artifact = best.objectives[row] * self._signs, best.artifacts[row]
            if len(values) > 1:
                order = np.lexsort((best.objectives * self._signs).T[::-1])
                batch = decode(best.genomes[order])
                front = Front(
                    batch if isinstance(batch, np.ndarray) else candidates(batch),
                    best.objectives[order] * self._signs,
                    tuple(best.artifacts[each] for each in order),
                )
        return Result(
            x=x,
            value=values if len(values) > 1 else float(values[0]),
            feasible=best is not None and best.violation == 0,
            violation=math.nan if best is None else best.violation,
            evaluations=self.evaluations,
            failures=self.failures,
            stop_reason=self.stop_reason,
            seed=self.settings.seed,
            seconds=min(self._ended, perf_counter()) - self._begun,
            history=self._archive.history(),
            front=front,
            artifact=artifact,
        )

    def outcome(self) -> Result:
        """The result, unless the run has ended without a single score."""
        if self.stop_reason and self._archive.best is None:
            failed = f"all {self.evaluations:,} evaluations failed: each gave a NaN"
            raise EvaluationError(
                failed if self.evaluations else "the optimizer proposed nothing", self.result
            )
        return self.result

    @property
    def _since_improvement(self) -> int:
        best = self._archive.best
        return self.evaluations - (0 if best is None else best.found)

    def _limit_reached(self) -> StopReason | None:
        best, target = self._archive.best, self.settings.target
        if target is not None and best is not None and best.violation == 0:  # noqa: SIM102
            if best.ideal[0] <= target * self._signs[0]:
                return "target"
        if self.evaluations == self.budget:
            return "budget"
        if self._since_improvement == self.settings.patience:
            return "patience"
        return "time_limit" if perf_counter() >= self.deadline else None

    def _next_batch(self) -> None:
        """Send the search the scores of its last batch, and take its next."""
        self._task.progress = self.progress
        if self._scored is None:
            genomes = next(self._search, None)
        else:
            genomes = advance(self._search, self._batch_scores(self._scored))
        self._scored = []
        if genomes is None:
            return self.stop("converged")
        genomes = self._checked(genomes)
        self._pending = genomes if self._cache is None else self._cache.missing(genomes)
        self._pending.flags.writeable = False
        self._repeats = 0 if len(self._pending) else self._repeats + max(len(genomes), 1)
        if self._repeats >= MAX_REPEATS:
            self.stop("exhausted")
        elif self._repeats and perf_counter() >= self.deadline:
            self.stop("time_limit")
        return None

    def _batch_scores(self, pieces: list[Scores]) -> Scores:
        if not pieces:
            pieces = [
                Scores(np.empty((0, len(self._signs))), np.empty((0, self._task.constraints)))
            ]
        scores = pieces[0] if len(pieces) == 1 else Scores.concatenate(pieces)
        return scores if self._cache is None else self._cache.complete(scores)

    def _checked(self, genomes: Genomes) -> Genomes:
        """The engine's own copy of a batch, in the encoding's dtype."""
        genes = self._example.shape[1]
        if not isinstance(genomes, np.ndarray) or genomes.shape[1:] != (genes,):
            raise ValueError(
                f"the optimizer yielded {checks.brief(genomes)}; expected shape (n, {genes})"
            )
        copy = genomes.astype(self._example.dtype)
        valid = self._task.encoding.valid(copy)
        if genomes.dtype != copy.dtype:
            valid &= (genomes == copy).all(axis=1)
        if np.count_nonzero(valid) < len(copy):
            raise ValueError(
                f"the optimizer yielded {checks.brief(genomes[valid.argmin()].tolist())}, which is "
                f"not a genome of {self._task.encoding!r}"
            )
        return copy

    def _after(self, starts: Genomes, search: Search) -> Search:
        """Score every starting point, then run `search`, whose first batch gets them for free."""
        chosen = self._cache
        self._cache = chosen or Cache(len(self._signs))
        scores = yield starts
        self._task.starts = starts[scores.order()]
        try:
            genomes = next(search, None)
            while genomes is not None:
                scores = yield genomes
                self._cache = chosen
                genomes = advance(search, scores)
        finally:
            search.close()
