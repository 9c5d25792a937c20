"""The core's own hook implementations, registered through an entry point like any other."""

from metaheur.hooks import Observer, Offers, RunStatus, hookimpl


@hookimpl
def metaheur_commands() -> Offers:
    return {"list": "metaheur.cli.listing:ListCommand", "run": "metaheur.cli.running:RunCommand"}


@hookimpl
def metaheur_observer(run: RunStatus, progress: bool) -> Observer | None:
    if not progress:
        return None
    from metaheur.progress import ProgressBar

    return ProgressBar(run)
