"""The progress bar."""

import math
from time import perf_counter

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from metaheur.hooks import RunStatus

_REDRAW_SECONDS = 0.1


class Bar:
    """A share and a few words on standard error, if that is a terminal; cleared at the end."""

    def __init__(self, wanted: bool = True) -> None:
        console = Console(stderr=True)
        self._bar = Progress(
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}"),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not (wanted and (console.is_terminal or console.is_jupyter)),
        )
        self._task = self._bar.add_task("starting", total=1)
        self._bar.start()

    def show(self, share: float, text: str) -> None:
        self._bar.update(self._task, completed=share, description=text)

    def close(self) -> None:
        if not self._bar.disable:
            self._bar.stop()


class ProgressBar(Bar):
    """The observer that shows a run's progress and best value."""

    def __init__(self, run: RunStatus) -> None:
        super().__init__()
        self._run = run
        self._drawn = -math.inf

    def update(self) -> None:
        if perf_counter() - self._drawn < _REDRAW_SECONDS:
            return
        self._drawn = perf_counter()
        result = self._run.result
        front = result.front
        best = f"best {result.value:.6g}" if front is None else f"{len(front.values)} trade-offs"
        self.show(self._run.progress, f"{result.evaluations:,} evaluations, {best}")
