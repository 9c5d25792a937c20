"""The core's own hook implementations, registered through an entry point like any other."""

from metaheur.hooks import Observer, Offers, RunStatus, hookimpl


@hookimpl
def metaheur_commands() -> Offers:
    return {
        "list": "metaheur.cli.listing:ListCommand",
        "run": "metaheur.cli.running:RunCommand",
        "compare": "metaheur.cli.comparing:CompareCommand",
        "report": "metaheur.cli.reporting:ReportCommand",
    }


@hookimpl
def metaheur_pages() -> Offers:
    return {
        "journal": "metaheur.reports.runs:journal_page",
        "study": "metaheur.comparison.page:stored_page",
    }


@hookimpl
def metaheur_observer(run: RunStatus, progress: bool) -> Observer | None:
    if not progress:
        return None
    from metaheur.progress import ProgressBar

    return ProgressBar(run)
