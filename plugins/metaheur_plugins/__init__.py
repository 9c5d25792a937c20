"""The built-in optimizers. Build them by name, with `metaheur.optimizer`."""
