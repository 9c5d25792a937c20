"""Metaheuristic optimization: any optimizer, on any encoding, through one engine."""

from metaheur import operators
from metaheur.comparison import compare, read_study
from metaheur.encodings import Binary, Categorical, Encoding, Integer, Permutation, Real, Space
from metaheur.engine.optimize import maximize, minimize, optimize
from metaheur.engine.run import Run
from metaheur.errors import (
    EvaluationError,
    IdleWorkersWarning,
    Interrupted,
    JournalError,
    JournalWarning,
    PluginError,
    PluginWarning,
    Terminated,
    WorkerError,
)
from metaheur.hooks import hookimpl
from metaheur.interfaces.optimizer import (
    Optimizer,
    Relay,
    Search,
    Suggester,
    Task,
    advance,
    drive,
    search_of,
)
from metaheur.interfaces.problem import Context, Direction, Evaluation, Problem, Report
from metaheur.journal import read_journal
from metaheur.registry import optimizer, optimizers, problem, problems
from metaheur.repeats import Seen
from metaheur.results.result import Front, Improvement, Result
from metaheur.scores import Scores, survivors
from metaheur.version import __version__

__all__ = [
    "Binary",
    "Categorical",
    "Context",
    "Direction",
    "Encoding",
    "Evaluation",
    "EvaluationError",
    "Front",
    "IdleWorkersWarning",
    "Improvement",
    "Integer",
    "Interrupted",
    "JournalError",
    "JournalWarning",
    "Optimizer",
    "Permutation",
    "PluginError",
    "PluginWarning",
    "Problem",
    "Real",
    "Relay",
    "Report",
    "Result",
    "Run",
    "Scores",
    "Search",
    "Seen",
    "Space",
    "Suggester",
    "Task",
    "Terminated",
    "WorkerError",
    "__version__",
    "advance",
    "compare",
    "drive",
    "hookimpl",
    "maximize",
    "minimize",
    "operators",
    "optimize",
    "optimizer",
    "optimizers",
    "problem",
    "problems",
    "read_journal",
    "read_study",
    "search_of",
    "survivors",
]
