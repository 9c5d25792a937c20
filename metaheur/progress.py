"""The progress bar."""

import math
from time import perf_counter

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from metaheur.hooks import RunStatus

_REDRAW_SECONDS = 0.1


class ProgressBar:
    """Shows a run's progress and best value on standard error, and clears them at the end."""

    def __init__(self, run: RunStatus) -> None:
        self._run = run
        self._drawn = -math.inf
        console = Console(stderr=True)
        self._bar = Progress(
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}"),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not (console.is_terminal or console.is_jupyter),
        )
        self._task = self._bar.add_task("starting", total=1)
        self._bar.start()

    def update(self) -> None:
        if perf_counter() - self._drawn < _REDRAW_SECONDS:
            return
        self._drawn = perf_counter()
        result = self._run.result
        front = result.front
        best = f"best {result.value:.6g}" if front is None else f"{len(front.values)} trade-offs"
        text = f"{result.evaluations:,} evaluations, {best}"
        self._bar.update(self._task, completed=self._run.progress, description=text)

    def close(self) -> None:
        if not self._bar.disable:
            self._bar.stop()
