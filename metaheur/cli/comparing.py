"""`metaheur compare`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from metaheur import checks
from metaheur.cli import loading, long_runs
from metaheur.comparison import compare
from metaheur.errors import EvaluationError, Interrupted
from metaheur.files import check_writable
from metaheur.reports.page import check_page_path
from metaheur.reports.terminal import complain, say, say_json

if TYPE_CHECKING:
    from metaheur.comparison.study import Study


class CompareCommand:
    """Compare optimizers on problems, over several seeds at equal budgets."""

    def configure(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        named = (
            "names from `metaheur list` or FILE.py:NAME, each with any options: 'ga[population=30]'"
        )
        add("named", nargs="*", metavar="PROBLEM", help=named)
        add("--problems", nargs="+", action="extend", default=[], metavar="NAME", help="the same")
        add(
            "--optimizers",
            nargs="+",
            action="extend",
            required=True,
            metavar="NAME",
            help="two or more, likewise",
        )
        add("--seeds", type=int, default=15, metavar="N", help="how many; default: %(default)s")
        add("--seed", type=int, default=0, metavar="S", help="the first; default: %(default)s")
        add(
            "--budget",
            type=checks.literal,
            metavar="N",
            help="evaluations; by default each problem's",
        )
        add("--alpha", type=float, default=0.05, help="the tests' level; default: %(default)s")
        add("--reference", metavar="A,B", help="the point from which hypervolume is measured")
        add("--report", metavar="PAGE", help="write the study as an HTML page")
        add(
            "--export",
            metavar="FOLDER",
            help="write its tables (CSV, Markdown, LaTeX) and plots (PDF)",
        )
        loading.configure(parser, "each {} that takes it")
        long_runs.configure(parser, "run")

    def run(self, arguments: Namespace) -> int:
        if not (names := loading.split_names(arguments.named + arguments.problems)):
            raise ValueError("name the problems before --optimizers, or after --problems")
        if arguments.report is not None:
            check_page_path(arguments.report, arguments.data, arguments.journal)
        if arguments.export is not None:
            _check_export(arguments)
        count = checks.integer("--seeds", arguments.seeds, 1)
        optimizers = loading.build(
            "optimizer", loading.split_names(arguments.optimizers), arguments
        )
        problems = loading.build("problem", names, arguments)
        try:
            with long_runs.options(arguments) as options:
                study = compare(
                    problems,
                    optimizers,
                    seeds=range(arguments.seed, arguments.seed + count),
                    budget=arguments.budget,
                    reference=_references(arguments.reference, problems),
                    alpha=arguments.alpha,
                    progress=True,
                    command=arguments.command_line,
                    **options,
                )
        except (EvaluationError, Interrupted) as error:
            if error.result.records:
                _show(arguments, error.result)
            long_runs.say_how_to_resume(arguments)
            raise
        _show(arguments, study)
        return int(all(record.error is not None for record in study.records.values()))


def _check_export(arguments: Namespace) -> None:
    from metaheur.comparison.study import TABLE_FILES

    folder = Path(arguments.export).expanduser()
    if folder.is_file():
        raise ValueError(f"--export takes a folder, and {folder} is a file")
    for path in [folder / name for name in TABLE_FILES] if folder.exists() else [folder]:
        check_writable(path, arguments.data, arguments.journal)


def _references(given: str | None, problems: dict[str, Any]) -> dict[str, Any] | None:
    """The point, for each problem that has so many objectives."""
    if given is None:
        return None
    point = [checks.literal(each.strip()) for each in given.split(",")]
    found = {name: point for name, each in problems.items() if len(each.directions) == len(point)}
    if not found:
        raise ValueError(f"--reference has {len(point)} values, and no problem as many objectives")
    return found


def _show(arguments: Namespace, study: Study) -> None:
    from metaheur.comparison.study import RESULT_TABLES
    from metaheur.comparison.verdict import failures

    if arguments.json:
        tables = {"runs": study.frame()}
        tables |= {name: getattr(study, name)() for name in RESULT_TABLES}
        records = {name: table.to_dict("records") for name, table in tables.items()}
        say_json({"winner": study.winner, "verdict": study.verdict, **records})
    else:
        say(str(study))
    for line in failures(study.plan, study.records):
        complain(line)
    if arguments.export is not None:
        study.export(arguments.export)
    if arguments.report is not None:
        study.report(arguments.report)
