"""`metaheur fit` and `metaheur predict`, and the page of a model, offered through the hooks.

Every command line imports this module and each command's, so they import little until they run.
"""

from metaheur.hooks import Offers, hookimpl


@hookimpl
def metaheur_commands() -> Offers:
    return {
        "fit": "metaheur_problems.commands.fitting:FitCommand",
        "predict": "metaheur_problems.commands.predicting:PredictCommand",
    }


@hookimpl
def metaheur_pages() -> Offers:
    return {"model": "metaheur_problems.commands.model_page:saved_page"}
