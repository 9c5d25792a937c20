"""`metaheur run`."""

from argparse import ArgumentParser, Namespace

from metaheur import checks
from metaheur.arrays import draw_seed
from metaheur.cli import loading, long_runs
from metaheur.engine.optimize import optimize
from metaheur.engine.settings import DEFAULT_OPTIMIZER
from metaheur.errors import EvaluationError, Interrupted
from metaheur.interfaces.problem import Problem, Report
from metaheur.journal import read_journal
from metaheur.reports import runs
from metaheur.reports.page import check_page_path, versions
from metaheur.reports.terminal import say, say_json
from metaheur.results.result import Result
from metaheur.signals import catching_signals


class RunCommand:
    """Run an optimizer on a problem."""

    def configure(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("problem", help="a name from `metaheur list`, or your own as FILE.py:NAME")
        add("--optimizer", default=DEFAULT_OPTIMIZER, metavar="NAME", help="default: %(default)s")
        add(
            "--budget",
            type=checks.literal,
            metavar="N",
            help="evaluations; by default the problem's, or none with --time-limit",
        )
        add("--seed", type=int, metavar="S", help="by default one is drawn, and shown")
        add("--time-limit", type=float, metavar="SECONDS", help="stop searching after this long")
        add("--stop-at", type=float, metavar="VALUE", help="stop at a value this good")
        add("--patience", type=int, metavar="N", help="stop after N evaluations with no gain")
        add("--report", metavar="PAGE", help="write the result as an HTML page")
        loading.configure(parser, "the {}")
        group = long_runs.configure(parser, "evaluation")
        group.add_argument(
            "--start", metavar="JOURNAL", help="begin from another run's best points"
        )

    def run(self, arguments: Namespace) -> int:
        if arguments.report is not None:
            check_page_path(arguments.report, arguments.data, arguments.journal, arguments.start)
        seed = long_runs.stored_seed(arguments) if arguments.seed is None else arguments.seed
        seed = draw_seed() if seed is None else checks.integer("seed", seed, 0)
        (optimizer,) = loading.build("optimizer", [arguments.optimizer], arguments).values()
        (problem,) = loading.build(
            "problem", [arguments.problem], arguments, {"seed": seed}
        ).values()
        try:
            with (
                catching_signals(arguments.workers is None),
                long_runs.options(arguments) as options,
            ):
                result = optimize(
                    problem,
                    optimizer,
                    budget=arguments.budget,
                    time_limit=arguments.time_limit,
                    target=arguments.stop_at,
                    patience=arguments.patience,
                    seed=seed,
                    start=arguments.start and read_journal(arguments.start),
                    progress=True,
                    **options,
                )
        except (EvaluationError, Interrupted) as error:
            if error.result.x is not None:
                _show(arguments, problem, error.result)
            long_runs.say_how_to_resume(arguments)
            raise
        _show(arguments, problem, result)
        return 0


def _show(arguments: Namespace, problem: Problem, result: Result) -> None:
    report = Report("", {})
    try:
        report = problem.describe(result) if hasattr(problem, "describe") else report
    except Exception:
        # A resumed run remakes some artifacts only at its end.
        if result.stop_reason not in ("error", "interrupted"):
            raise
    text, facts = report
    if arguments.json:
        names = "x value feasible violation evaluations failures stop_reason seed seconds".split()  # noqa: SIM905
        names += ["standard_error", "first_error", "notes"]
        front = result.front and {"x": result.front.x, "values": result.front.values}
        history = [each._asdict() for each in result.history]
        say_json(
            {"problem": arguments.problem, "optimizer": arguments.optimizer}
            | {name: getattr(result, name) for name in names}
            | {"front": front, "history": history, "report": facts}
        )
    else:
        summary = f"{arguments.optimizer}, seed {result.seed}: " + "\n".join(runs.summary(result))
        say("\n\n".join([text or runs.best(result), *runs.caveats(result), summary]))
    if arguments.report is not None:
        command = arguments.command_line
        if arguments.seed is None:
            command += f" --seed {result.seed}"
        title = f"{arguments.optimizer} on {arguments.problem}"
        runs.run_page(title, result, versions(), text, command).save(arguments.report)
