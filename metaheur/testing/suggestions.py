"""Checks for an optimizer's `suggest`, called directly. An optimizer without one passes them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from metaheur.arrays import Genomes
from metaheur.checks import brief
from metaheur.interfaces.optimizer import Suggester, Task
from metaheur.testing import purity
from metaheur.testing.promises import Fault, for_all, may_refuse
from metaheur.testing.runs import TINY, AcceptedTasks, Distances, Landscape, RunCase

_LANDSCAPES: list[Landscape] = ["flat", "ties, infinities and NaN", "NaN at first"]
# How many are done, pending and asked for.
_STAGES = [(0, 0, 1), (0, 7, 3), (1, 2, 1), (40, 0, 1), (150, 7, 12)]


class _Call(NamedTuple):
    """One call of `suggest`, after random evaluations on the task of a run."""

    run: RunCase
    done: int
    pending: int
    n: int

    def __str__(self) -> str:
        return f"{self.done} done, {self.pending} pending, n={self.n}; {self.run}"

    def arguments(self) -> dict[str, Any]:
        """New and writable, and the same each time."""
        run, rng = self.run, np.random.default_rng([*b"done"])
        genomes = run.encoding.sample(max(self.done, 1), rng)
        scores = Distances(run).scores(genomes)
        progress = min(self.done / (run.budget or 1000), 0.9)
        task = Task(run.encoding, run.objectives, run.constraints, run.budget, progress=progress)
        task.workers = self.pending + self.n
        return {
            "task": task,
            "done": (genomes[: self.done], scores[: self.done]),
            "pending": run.encoding.sample(self.pending + 1, rng)[1:],
        }

    def answer(self, optimizer: Suggester, arguments: dict[str, Any] | None = None) -> Genomes:
        task, done, pending = (arguments or self.arguments()).values()
        with may_refuse():
            return optimizer.suggest(task, done, pending, self.n, np.random.default_rng(0))


def valid_suggestions(tasks: AcceptedTasks) -> None:
    """Return a 2-D array of at most n genomes; for none, pending[:0]. `done` may be empty, and any
    or all of its rows may have failed.
    """

    def test(optimizer: Suggester, call: _Call) -> None:
        arguments = call.arguments()
        genomes, genes = call.answer(optimizer, arguments), arguments["pending"].shape[1]
        if not isinstance(genomes, np.ndarray) or genomes.shape[1:] != (genes,):
            raise Fault(f"it gave {brief(genomes)}, which is not an array of shape (rows, {genes})")
        if len(genomes) > call.n:
            raise Fault(f"it gave {len(genomes)} genomes, but was asked for {call.n}")
        for row in genomes[~call.run.encoding.valid(genomes)][:1].tolist():
            raise Fault(f"it gave {brief(row)}, which is not a genome")

    first = tasks.accepted[0]
    runs = [*tasks.accepted, first._replace(budget=None)]
    runs += [run._replace(landscape=each) for run in tasks.each_shape for each in _LANDSCAPES]
    runs += [run._replace(landscape=_LANDSCAPES[1]) for run in tasks.each_encoding]
    if not tasks.own_encodings:
        runs += [first._replace(encoding=each) for each in TINY]
    _for_calls(tasks, test, runs)


def same_suggestions_from_same_rng(tasks: AcceptedTasks) -> None:
    """Work everything out from the arguments, keep nothing between calls, and draw only from the
    rng that is passed in.
    """

    def test(optimizer: Suggester, call: _Call) -> None:
        purity.ignores_global_generators(lambda: call.answer(optimizer))

    _for_calls(tasks, test, tasks.each_encoding)


def suggest_changes_nothing(tasks: AcceptedTasks) -> None:
    """Only read the task, `done`, `pending` and self. Copy rows before changing them."""

    def test(optimizer: Suggester, call: _Call) -> None:
        arguments = call.arguments()

        def state() -> dict[str, Any]:
            fields = purity.attributes("task", arguments["task"])
            del fields["task.notes"], fields["task._noise"]  # It may add a note, or find noise.
            arrays = {name: purity.snapshot(arguments[name]) for name in ("done", "pending")}
            return fields | arrays | {"its own attributes": purity.attributes("self", optimizer)}

        before = state()
        call.answer(optimizer, arguments)
        purity.unchanged(before, state())

    _for_calls(tasks, test, tasks.each_encoding)


PROMISES = valid_suggestions, same_suggestions_from_same_rng, suggest_changes_nothing


def _for_calls(
    tasks: AcceptedTasks, test: Callable[[Suggester, _Call], None], runs: list[RunCase]
) -> None:
    optimizer: Any = tasks.optimizer
    if hasattr(optimizer, "suggest"):
        calls = [_Call(run, *stage) for stage in _STAGES for run in runs]
        for_all(lambda call: test(optimizer, call), None, 0, calls)
