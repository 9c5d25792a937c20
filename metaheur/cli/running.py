"""`metaheur run`."""

import inspect
from argparse import ArgumentParser, Namespace
from typing import Any

import numpy as np

from metaheur import checks, registry
from metaheur.cli import long_runs
from metaheur.engine.loop import optimize
from metaheur.engine.settings import DEFAULT_OPTIMIZER, draw_seed
from metaheur.engine.signals import catching_signals
from metaheur.errors import EvaluationError, Interrupted
from metaheur.evaluation import Problem, Report
from metaheur.reports.terminal import complain, plain, say, say_json
from metaheur.result import Result

_STOPS = {
    "budget": "the budget was spent",
    "target": "the target was reached",
    "time_limit": "time ran out",
    "patience": "it had stopped improving",
    "converged": "the search was complete",
    "exhausted": "nothing new was being proposed",
    "error": "of an error",
    "interrupted": "it was interrupted",
}
_SHOWN_TRADE_OFFS = 20


class RunCommand:
    """Run an optimizer on a problem."""

    def configure(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("problem", help="a name from `metaheur list`")
        add("--optimizer", default=DEFAULT_OPTIMIZER, metavar="NAME", help="default: %(default)s")
        add(
            "--budget",
            type=checks.literal,
            metavar="N",
            help="evaluations; by default the problem's",
        )
        add("--seed", type=int, metavar="S", help="by default one is drawn, and shown")
        add("--data", help="a CSV file, or breast_cancer, digits, iris or wine")
        add("--target", metavar="COLUMN", help="the data's label column")
        add("--time-limit", type=float, metavar="SECONDS", help="stop searching after this long")
        add("--stop-at", type=float, metavar="VALUE", help="stop at a value this good")
        add("--patience", type=int, metavar="N", help="stop after N evaluations with no gain")
        for short, owner in (("-o", "optimizer"), ("-p", "problem")):
            add(
                short,
                f"--{owner}-option",
                action="append",
                default=[],
                metavar="NAME=VALUE",
                help=f"an option for the {owner}; `metaheur list NAME` shows them",
            )
        long_runs.configure(parser)

    def run(self, arguments: Namespace) -> int:
        seed = long_runs.stored_seed(arguments) if arguments.seed is None else arguments.seed
        seed = draw_seed() if seed is None else checks.integer("seed", seed, 0)
        optimizer = registry.optimizer(
            arguments.optimizer, **checks.options(arguments.optimizer_option)
        )
        problem = _problem(arguments, seed)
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
                    progress=True,
                    **options,
                )
        except (EvaluationError, Interrupted) as error:
            if error.result.x is not None:
                _show(arguments, problem, error.result)
            if arguments.journal is not None:
                complain(f"to go on from {arguments.journal}, repeat the command with --resume")
            raise
        _show(arguments, problem, result)
        return 0


def _problem(arguments: Namespace, seed: int) -> Problem:
    options = checks.options(arguments.problem_option)
    accepted = inspect.signature(registry.registry().load("problem", arguments.problem)).parameters
    for name in ("data", "target"):
        if getattr(arguments, name) is not None:
            if name not in accepted:
                raise ValueError(
                    f"{arguments.problem!r} reads no table, so it takes no --{name}"
                    + "; to stop at a value, use --stop-at" * (name == "target")
                )
            options[name] = getattr(arguments, name)
    if "seed" in accepted:
        options.setdefault("seed", seed)
    return registry.problem(arguments.problem, **options)


def _show(arguments: Namespace, problem: Problem, result: Result) -> None:
    describe = getattr(problem, "describe", _describe)
    try:
        text, facts = describe(result)
    except Exception:
        if result.stop_reason not in ("error", "interrupted"):
            raise
        text, facts = _describe(result)  # A resumed run remakes some artifacts only at its end.
    if arguments.json:
        names = "x value feasible violation evaluations failures stop_reason seed seconds".split()  # noqa: SIM905
        names += ["first_error", "notes"]
        front = result.front and {"x": result.front.x, "values": result.front.values}
        history = [each._asdict() for each in result.history]
        say_json(
            {"problem": arguments.problem, "optimizer": arguments.optimizer}
            | {name: getattr(result, name) for name in names}
            | {"front": front, "history": history, "report": facts}
        )
        return
    say(text)
    if not result.feasible:
        say(f"\nNo feasible point was found. This one's violation is {result.violation:.6g}.")
    if result.first_error is not None:
        say(f"\nThe first evaluation to be skipped: {result.first_error.splitlines()[-1]}")
    failed = f" ({result.failures:,} failed)" if result.failures else ""
    say(
        f"\n{arguments.optimizer}, seed {result.seed}: {result.evaluations:,} evaluations{failed} "
        f"in {result.seconds:.2f} s; stopped because {_STOPS[str(result.stop_reason)]}."
    )
    for note in result.notes:
        say(f"{note}.")


def _describe(result: Result) -> Report:
    """The report of a problem that has no words of its own."""
    if result.front is None:
        return Report(f"Best value {result.value:.6g}, at\n{_spelled(result.x)}", {})
    count = len(result.front.values)
    rows = np.unique(np.linspace(0, count - 1, _SHOWN_TRADE_OFFS).round().astype(int))
    lines = [f"{_spelled(result.front.values[i])} at {_spelled(result.front.x[i])}" for i in rows]
    return Report("\n".join([f"{len(rows)} of the {count} best trade-offs:", *lines]), {})


def _spelled(x: Any) -> str:
    return np.array2string(x, precision=6) if isinstance(x, np.ndarray) else str(plain(x))
