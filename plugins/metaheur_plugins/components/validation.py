"""Checks of options and tasks."""

from metaheur import Task
from metaheur.checks import Validator, integer, validator


def population_of(least: int) -> Validator:
    """A check of the `population` option, which may be left to the optimizer."""
    return validator(integer, least, 10**6, optional=True)


def one_objective(name: str, task: Task) -> None:
    """Refuse a task that has several objectives."""
    if task.objectives > 1:
        raise ValueError(
            f"{name} takes one objective, but there are {task.objectives}; use 'auto' or 'nsga2'"
        )
