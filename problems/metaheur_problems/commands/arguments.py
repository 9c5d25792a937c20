"""The options of `metaheur fit` and `metaheur predict`, which import little until they run."""

import shlex
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

import attrs

from metaheur.arrays import draw_seed
from metaheur_problems.commands.kinds import KINDS
from metaheur_problems.tables.options import ReadOptions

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
        _add_column_options(parser)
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
        _add_file_options(parser)

    def run(self, arguments: Namespace) -> int:
        from metaheur_problems.commands.fit import fit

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


class PredictCommand:
    """Add a saved model's labels and probabilities to the rows of a table."""

    def configure(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("model", help="a file from `metaheur fit`, or from a classifier's `save`")
        add("data", help="a file with a table, or - for standard input")
        add("--out", metavar="FILE", help="where to write the CSV; by default, standard output")
        add("--rule", "--explain", action="store_true", help="add the rule that decided each row")
        _add_file_options(parser)

    def run(self, arguments: Namespace) -> int:
        from metaheur_problems.commands.predict import predict

        predict(arguments)
        return 0


def _add_file_options(parser: ArgumentParser) -> None:
    """Add the options that settle a file."""
    add = parser.add_argument_group("reading the file (seldom needed)").add_argument
    add("--separator", metavar="MARK", help="what is between cells: a character, tab or space")
    add("--decimal", metavar="MARK", help="the decimal mark: point or comma")
    add("--encoding", metavar="NAME", help="such as utf-8, cp1252 or cp1250")
    add("--sheet", metavar="NAME", help="a workbook's sheet, by name or position")
    add("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    add("--skip", type=int, metavar="N", help="lines above the table")
    add("--footer", type=int, metavar="N", help="rows under the table, such as totals")
    add("--missing", action="append", metavar="WORDS", help="more words for an empty cell")


def _add_column_options(parser: ArgumentParser) -> None:
    """Add the options that say what each column is for."""
    add = parser.add_argument
    add("--target", metavar="COLUMN", help="the label column, by name or position (1 is the first)")
    for option, meaning in (
        ("--ignore", "columns not to learn from"),
        ("--categories", "columns that are categories although they look like numbers"),
        ("--keep", "columns to learn from although they look like identifiers or dates"),
    ):
        add(option, action="append", default=[], metavar="A,B", help=meaning)
    add(
        "--group",
        metavar="COLUMN",
        help="the column that marks related rows, such as one patient's visits, or none; "
        "by default an identifier that repeats",
    )


def read_options(arguments: Namespace) -> ReadOptions:
    """What the command line says of the file."""
    given = {name: getattr(arguments, name) for name in attrs.fields_dict(ReadOptions)}
    return ReadOptions(**{name: value for name, value in given.items() if value is not None})
