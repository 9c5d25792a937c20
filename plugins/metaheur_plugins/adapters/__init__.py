"""Other libraries' algorithms as optimizers, evaluated by metaheur's engine."""
