"""The default optimizer, which chooses and combines the others."""

from metaheur_plugins.auto.choice import Auto

__all__ = ["Auto"]
