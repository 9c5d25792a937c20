"""Comparing optimizers: running every one on every problem and seed, and judging the results."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from metaheur.comparison.study import Study
    from metaheur.files import FilePath


def compare(
    problems: Iterable[Any] | Mapping[str, Any],
    optimizers: Iterable[Any] | Mapping[str, Any],
    *,
    seeds: int | Iterable[int] = 15,
    budget: int | Mapping[str, int] | None = None,
    reference: Mapping[str, Sequence[float]] | None = None,
    alpha: float = 0.05,
    workers: Any = None,
    journal: FilePath | None = None,
    resume: bool = False,
    trust: bool | str | Sequence[str] | None = None,
    progress: bool = False,
    on_error: Literal["raise", "skip"] | int = "raise",
    timeout: float | None = None,
    batch: int | None = None,
    cache: bool | None = None,
    command: str | None = None,
) -> Study:
    """Run each optimizer on each problem with each seed, as `optimize` would.

    A run that raises is recorded as failed, and the others go on.

    Args:
        problems: names or objects, as for `optimize`; or a dict of them, by label.
        optimizers: likewise, and at least two.
        seeds: how many, counted from 0, or the seeds themselves.
        budget: the evaluations for each run, or a dict of them by problem. By default, each
            problem's own.
        reference: for problems with several objectives, the point from which hypervolume is
            measured. By default, it lies a tenth beyond the worst point of any run's front.
        alpha: the level of the tests.
        workers: where whole runs are made at once: a number of processes (-1 for every core), an
            `Executor` or a Dask `Client`. The results do not depend on it.
        journal: a file in which to store each run as it finishes. Runs under way store their
            evaluations in a folder beside it.
        resume: make only the runs that the journal lacks or holds as failed. There may be other
            seeds, optimizers and problems than before.
        trust: as for `optimize`, and covering the optimizers' code too.
        progress: show a progress bar, if standard error is a terminal.
        on_error: for each run, as for `optimize`.
        timeout: for each evaluation, as for `optimize`.
        batch: for each run, as for `optimize`.
        cache: for each run, as for `optimize`.
        command: how to repeat the study, to be shown on its page.

    Raises:
        ValueError: for a bad argument, before anything is run.
        Interrupted: on Ctrl-C or SIGTERM, with the study so far as `.result`.
    """
    from metaheur.comparison.planning import read_plan
    from metaheur.comparison.running import run_study

    shared = {"on_error": on_error, "timeout": timeout, "batch": batch, "cache": cache}
    plan, by_problem, by_optimizer = read_plan(
        problems, optimizers, seeds, budget, reference, alpha, shared
    )
    options = {"workers": workers, "journal": journal, "resume": resume, "trust": trust}
    options["progress"] = progress
    return run_study(plan._replace(command=command), by_problem, by_optimizer, options)


def read_study(path: FilePath) -> Study:
    """Open a study's journal, even while it goes on. No code in it is ever run."""
    from metaheur.comparison.store import read
    from metaheur.comparison.study import Study

    return Study(*read(path))
