"""The `metaheur` command. Its subcommands are plugins."""

import argparse
import os
import re
import shlex
import sys
import warnings
from collections.abc import Sequence

from metaheur import __version__, checks
from metaheur.errors import (
    EvaluationError,
    IdleWorkersWarning,
    JournalWarning,
    PluginError,
    PluginWarning,
    Terminated,
)
from metaheur.registry import registry
from metaheur.reports.terminal import complain

USAGE_ERROR, RUN_ERROR, INTERRUPTED = 2, 1, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    with warnings.catch_warnings():
        for kind in (PluginWarning, JournalWarning, IdleWorkersWarning):
            warnings.simplefilter("default", kind)
        warnings.showwarning = lambda message, *_, **__: complain(f"warning: {message}")
        try:
            status = _dispatch(sys.argv[1:] if argv is None else argv)
            sys.stdout.flush()
        except BrokenPipeError:
            # The reader has gone, as `head` does. Python would complain again when it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return RUN_ERROR
        except Terminated:
            complain("terminated")
            return Terminated.code
        except KeyboardInterrupt:
            complain("interrupted")
            return INTERRUPTED
        except (ValueError, TypeError, OSError, MemoryError, EvaluationError) as error:
            complain(f"error: {error}")
            return RUN_ERROR if isinstance(error, EvaluationError) else USAGE_ERROR
    return status


def _dispatch(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="metaheur", description="Metaheuristic optimization.")
    parser.add_argument("--version", action="version", version=f"metaheur {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in registry().offers("command"):
        try:
            command = registry().load("command", name)()
            summary = (command.__doc__ or "").partition("\n")[0]
            own = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
            own.add_argument("--json", action="store_true", help="print JSON instead of text")
            command.configure(own)
            own.set_defaults(command=command)
        except PluginError as error:
            complain(f"warning: {error}")
        except Exception as error:
            registry().report(registry().offer("command", name).package, error)
    if argv and not argv[0].startswith("-"):
        checks.choice("command", argv[0], subparsers.choices)
    arguments = parser.parse_args(_with_negatives_joined(argv))
    if "command" not in arguments:
        parser.print_help()
        return USAGE_ERROR
    arguments.command_line = shlex.join(["metaheur", *argv])
    return int(arguments.command.run(arguments))


def _with_negatives_joined(argv: Sequence[str]) -> list[str]:
    """argparse would take a value such as -1e-3 or -1,-1 for an option."""
    words: list[str] = []
    for word in argv:
        if words and re.match(r"-\.?\d", word) and re.fullmatch(r"--[\w-]+", words[-1]):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words
