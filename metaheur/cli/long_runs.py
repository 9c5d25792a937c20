"""The command line's options for journals, workers and failures."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from metaheur import checks
from metaheur.errors import JournalError
from metaheur.journal import read_journal
from metaheur.reports.terminal import complain

_MAX_THREADS = 1024


def configure(parser: ArgumentParser, unit: str) -> Any:
    """Add the options, and return their group. `unit` is what is stored and shared out."""
    group = parser.add_argument_group("long runs")
    add = group.add_argument
    add("--journal", metavar="FILE", help=f"store each {unit} as it finishes")
    add("--resume", action="store_true", help="go on from the journal, or start it")
    add("--trust", choices=["code", "all"], help="keep its scores although the problem has changed")
    where = group.add_mutually_exclusive_group().add_argument
    where(
        "--workers", metavar="N", help="processes (-1: every core), or a Dask scheduler's address"
    )
    where("--threads", type=int, metavar="N", help="threads, for a problem that releases the GIL")
    add("--batch", type=int, metavar="N", help="propose enough candidates for N workers")
    add("--on-error", default="raise", metavar="WHAT", help="raise, skip, or a number of retries")
    add("--timeout", type=float, metavar="SECONDS", help="end an evaluation that takes longer")
    return group


def say_how_to_resume(arguments: Namespace) -> None:
    if arguments.journal is not None:
        complain(f"to go on from {arguments.journal}, repeat the command with --resume")


def stored_seed(arguments: Namespace) -> int | None:
    """The seed of the journal that the run resumes or starts from. It also splits the table."""
    for path in (arguments.resume and arguments.journal, arguments.start):
        if path:
            try:
                return int(read_journal(path).about["seed"])
            except JournalError:
                continue  # The run starts the file, or says what is wrong with it.
    return None


@contextmanager
def options(arguments: Namespace) -> Iterator[dict[str, Any]]:
    """The run's keywords, with any threads or client open meanwhile."""
    names = "journal", "resume", "trust", "batch", "timeout"
    given = {name: getattr(arguments, name) for name in names}
    given["on_error"] = _number_or_text(arguments.on_error)
    with _workers(arguments) as workers:
        yield given | {"workers": workers}


def _workers(arguments: Namespace) -> AbstractContextManager[Any]:
    if arguments.threads is not None:
        from concurrent.futures import ThreadPoolExecutor

        return ThreadPoolExecutor(checks.integer("--threads", arguments.threads, 1, _MAX_THREADS))
    workers = arguments.workers and _number_or_text(arguments.workers)
    if not isinstance(workers, str):
        return nullcontext(workers)
    if ":" not in workers:
        raise ValueError(
            f"--workers takes a number, or an address such as tcp://host:8786, not {workers!r}"
        )
    try:
        import distributed
    except ImportError:
        raise ValueError(checks.missing_extra("a scheduler's address", "dask")) from None
    connect: Callable[..., AbstractContextManager[Any]] = distributed.Client
    return connect(workers, set_as_default=False)


def _number_or_text(text: str) -> int | str:
    try:
        return int(text)
    except ValueError:
        return text
