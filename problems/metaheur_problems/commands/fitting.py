"""The options of `metaheur fit`."""

import shlex
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

from metaheur.arrays import draw_seed
from metaheur_problems.commands import file_options
from metaheur_problems.commands.kinds import KINDS

_SAME_MODEL = ("help", "json", "out", "report", "workers")


class FitCommand:
    """Learn a classifier from a table, test it on held-out rows, and save it."""

    def configure(self, parser: ArgumentParser) -> None:
        self._parser, add = parser, parser.add_argument
        add(
            "kind",
            choices=KINDS,
            help="rules to read, an ensemble for a rare class, or a paper's method: bgfs or egfnm",
        )
        add("data", help="a file with a table, or breast_cancer, digits, iris or wine")
        file_options.configure_columns(parser)
        add("--out", metavar="MODEL", help="where to save the model; without it, it is only shown")
        add("--report", metavar="PAGE", help="write an HTML page about the model")
        add("--seed", type=int, metavar="S", help="by default one is drawn, and shown")
        add("--positive", metavar="LABEL", help="the class to find; by default the rarer of two")
        add(
            "--held-out",
            type=float,
            default=0.25,
            metavar="SHARE",
            help="the share of rows to test on, or 0 for no test; default: %(default)s",
        )
        add("--optimizer", metavar="NAME", help="a name from `metaheur list`")
        add("--workers", type=int, metavar="N", help="processes; they do not change the model")
        add(
            "-o",
            "--option",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="an option for the classifier, such as max_rules=5",
        )
        file_options.configure(parser)

    def run(self, arguments: Namespace) -> int:
        from metaheur_problems.commands.learning import fit

        if arguments.seed is None:
            arguments.seed = draw_seed()
        fit(arguments, self._command(arguments))
        return 0

    def _command(self, arguments: Namespace) -> str:
        """The command line that gives the same model, wherever that is written."""
        words = ["metaheur", "fit"]
        for action in self._parser._actions:
            value: Any = getattr(arguments, action.dest, None)
            if action.dest in _SAME_MODEL or value == action.default:
                continue
            if not action.option_strings:
                words.append(f"./{value}" if value.startswith("-") else value)
            elif isinstance(action, BooleanOptionalAction):
                words.append(action.option_strings[not value])
            elif action.nargs == 0:
                words.append(action.option_strings[0])
            else:
                short, long = action.option_strings[0], action.option_strings[-1]
                for each in map(str, value if isinstance(value, list) else [value]):
                    words += [f"{long}={each}"] if each.startswith("-") else [short, each]
        return shlex.join(words)
