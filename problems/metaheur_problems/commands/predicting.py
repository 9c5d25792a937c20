"""The options of `metaheur predict`."""

from argparse import ArgumentParser, Namespace

from metaheur_problems.commands import file_options


class PredictCommand:
    """Add a saved model's labels and probabilities to the rows of a table."""

    def configure(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("model", help="a file from `metaheur fit`, or from a classifier's `save`")
        add("data", help="a file with a table, or - for standard input")
        add("--out", metavar="FILE", help="where to write the CSV; by default, standard output")
        add("--rule", "--explain", action="store_true", help="add the rule that decided each row")
        file_options.configure(parser)

    def run(self, arguments: Namespace) -> int:
        from metaheur_problems.commands.answers import predict

        predict(arguments)
        return 0
