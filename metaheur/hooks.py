"""The hooks that a module in the `metaheur` entry-point group may implement."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import pluggy

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from metaheur.results.result import Result

hookspec = pluggy.HookspecMarker("metaheur")
hookimpl = pluggy.HookimplMarker("metaheur")

Offers: TypeAlias = Mapping[str, Callable[..., Any] | str]
"""Names and their factories. A factory given as `"module:name"` is imported on first use.

The name `"family:*"` stands for every `"family:member"`. Its factory takes the member first.
"""


class Command(Protocol):
    """A subcommand of `metaheur`. The first line of its docstring is its help."""

    def configure(self, parser: ArgumentParser) -> None:
        """Add the command's arguments. `--json` is there already."""

    def run(self, arguments: Namespace) -> int:
        """Do the work and return the exit status. `arguments.command_line` is what was typed."""


class RunStatus(Protocol):
    """A live view of a run."""

    @property
    def budget(self) -> int | None: ...

    @property
    def evaluations(self) -> int: ...

    @property
    def progress(self) -> float: ...

    @property
    def result(self) -> Result: ...


class Observer(Protocol):
    """Watches one run. One that raises is reported and dropped, and the run goes on."""

    def update(self) -> None:
        """Called whenever evaluations have been recorded."""

    def close(self) -> None:
        """Called once, however the run ends."""


@hookspec
def metaheur_optimizers() -> Offers | None:
    """Offer optimizers. Each factory takes its options as keywords."""


@hookspec
def metaheur_problems() -> Offers | None:
    """Offer problems. Each factory takes its options as keywords."""


@hookspec
def metaheur_adapters() -> Offers | None:
    """Offer to make optimizers or problems of another library's objects.

    Each name is a class's, as `"module.Class"`, and covers its subclasses. Each factory takes the
    object, and then its options as keywords.
    """


@hookspec
def metaheur_commands() -> Offers | None:
    """Offer subcommands. Each factory takes no arguments and returns a `Command`."""


@hookspec
def metaheur_pages() -> Offers | None:
    """Offer to show a kind of file for `metaheur report`, under a name such as `"model"`.

    Each factory takes a `Path`. It returns a `metaheur.reports.page.Page`, or None if the file is
    of another kind.
    """


@hookspec
def metaheur_observer(run: RunStatus, progress: bool) -> Observer | None:
    """Offer to watch a run that is starting. `progress` is the user's keyword of that name.

    Not called for a run inside another run's evaluation.
    """
