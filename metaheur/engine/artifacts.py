"""Making again the artifacts that a journal could not hold."""

import warnings

import numpy as np

from metaheur.engine.engine import Engine
from metaheur.errors import JournalWarning
from metaheur.interfaces.attempt import attempt
from metaheur.interfaces.problem import Context, Problem
from metaheur.results.rows import Unstored


def remake_artifacts(engine: Engine, problem: Problem) -> None:
    """Evaluate once more, with its own seeds, each best row whose artifact was not stored."""
    if (best := engine.tally.archive.settle()) is None:
        return
    for row, lost in enumerate(best.artifacts):
        if not isinstance(lost, Unstored):
            continue
        genomes = best.genomes[row : row + 1]
        outcome = attempt(problem, Context(lost.seed, genomes, first=lost.number))
        if outcome.error is not None:
            raise outcome.error
        assert outcome.evaluation is not None
        piece = engine.read(outcome.evaluation, lost.number, genomes)
        same = np.allclose(piece.scores.objectives, best.objectives[row], rtol=1e-9, atol=0)
        if same and piece.artifacts is not None:
            best.artifacts[row] = piece.artifacts[0]
        else:
            warnings.warn(
                "the best candidate's artifact is left out: it is not plain data, and evaluating "
                "the candidate again gave another value. Give the problem artifact_to_data and "
                "artifact_from_data, so that its journal can hold artifacts",
                JournalWarning,
                stacklevel=2,
            )
