"""The built-in problems. Build them by name, with `metaheur.problem`."""
