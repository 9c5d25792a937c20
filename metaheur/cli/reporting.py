"""`metaheur report`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from metaheur.registry import registry
from metaheur.reports.page import check_page_path
from metaheur.reports.terminal import say, say_json


class ReportCommand:
    """Write a journal, a study or a model as one HTML page."""

    def configure(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", help="written by --journal or by `metaheur fit`")
        add("--out", "--report", metavar="PAGE", help="default: the file's name, with .html")

    def run(self, arguments: Namespace) -> int:
        path = Path(arguments.file).expanduser()
        if not path.is_file():
            raise ValueError(f"there is no file {arguments.file!r}")
        out = arguments.out or path.with_suffix(".html")
        check_page_path(out, path)
        kinds = list(registry().offers("page"))
        for kind in kinds:
            if (page := registry().load("page", kind)(path)) is not None:
                page.save(out)
                if arguments.json:
                    say_json({"kind": kind, "title": page.title, "page": str(out)})
                else:
                    say(f"Wrote {out}: {page.title}")
                return 0
        raise ValueError(
            f"{arguments.file} is not a {' or a '.join(kinds)} that metaheur has written"
        )
