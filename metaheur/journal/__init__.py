"""A run's evaluations in a file that only grows. The manual gives the format."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from metaheur.encodings import Encoding
    from metaheur.interfaces.problem import Problem
    from metaheur.journal.reader import Journal


def read_journal(
    path: str | os.PathLike[str],
    problem: Problem | Encoding | None = None,
    *,
    salvage: bool = False,
) -> Journal:
    """Open a journal for reading, even while its run goes on. No code in it is ever run.

    Args:
        problem: the run's problem or encoding. It is needed only to get back candidates and
            artifacts that are not plain data.
        salvage: read a damaged journal as far as it is sound.
    """
    from metaheur.journal.reader import Journal

    return Journal(path, problem, salvage)
