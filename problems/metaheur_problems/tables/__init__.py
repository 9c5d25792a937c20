"""Reading a user's table, and deciding what each of its columns holds."""

from typing import TYPE_CHECKING

from metaheur_problems.deferring import deferred

if TYPE_CHECKING:
    from metaheur_problems.tables.reader import Table, read_table

__all__ = ["Table", "read_table"]

__getattr__, __dir__ = deferred(__name__, dict.fromkeys(__all__, "reader"))
