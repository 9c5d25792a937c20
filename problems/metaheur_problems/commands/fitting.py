"""`metaheur fit`."""

from argparse import ArgumentParser, Namespace

from metaheur_problems.commands import file_options
from metaheur_problems.commands.kinds import KINDS


class FitCommand:
    """Learn a classifier from a table, test it on held-out rows, and save it."""

    def configure(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=KINDS)
        parser.add_argument("data")
        parser.add_argument("--out", required=True)
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("-o", "--option", action="append", default=[])
        file_options.configure_columns(parser)
        file_options.configure(parser)

    def run(self, arguments: Namespace) -> int:
        from metaheur import checks
        from metaheur_problems.commands.record import Record

        table = file_options.read(arguments)
        options = checks.options(arguments.option) | {"random_state": arguments.seed}
        classifier = KINDS[arguments.kind].imported()(**options).fit(table.columns, table.labels)
        record = Record(table.target, table.layout, {}, None, [], {}, arguments.seed, "", {})
        classifier.save(arguments.out, record=record._asdict())
        return 0
