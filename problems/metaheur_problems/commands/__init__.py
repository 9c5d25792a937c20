"""`metaheur fit` and `metaheur predict`, and the page of a model, offered through the hooks.

Every command line imports this module and each command's, so they import little until they run.
"""

from metaheur import hookimpl


@hookimpl
def metaheur_commands() -> dict[str, str]:
    return {
        "fit": "metaheur_problems.commands.arguments:FitCommand",
        "predict": "metaheur_problems.commands.arguments:PredictCommand",
    }


@hookimpl
def metaheur_pages() -> dict[str, str]:
    return {"model": "metaheur_problems.commands.model_page:saved_page"}
