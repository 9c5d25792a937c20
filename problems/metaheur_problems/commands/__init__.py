"""`metaheur fit` and `metaheur predict`, and the page of a model, offered through the hooks.

Every command line imports this module and each command's, so they import little until they run.
"""
