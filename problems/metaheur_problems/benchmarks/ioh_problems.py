"""IOHexperimenter's problems: the BBOB and PBO suites by name, and any as an object."""

from typing import Any

import numpy as np

import metaheur as mh
from metaheur.arrays import Genomes
from metaheur.checks import choice, integer, missing_extra

_LARGEST_INSTANCE = 2**31 - 1


class IohProblem:
    """An ioh problem. `original` counts the evaluations, and feeds any logger attached to it."""

    version = 1
    budget = 20_000

    def __init__(self, original: Any, /) -> None:
        self.original = original
        low, high = original.bounds.lb, original.bounds.ub
        self.encoding: mh.Encoding
        if low.dtype.kind == "f":
            self.encoding = mh.Real(low, high)
        elif (low == 0).all() and (high == 1).all():
            self.encoding = mh.Binary(len(low))
        else:
            self.encoding = mh.Integer(low, high)
        maximized = original.meta_data.optimization_type.name == "MAX"
        self.directions = (mh.Direction.MAXIMIZE if maximized else mh.Direction.MINIMIZE,)
        about = original.meta_data
        self.journal_identity = {"function": about.name, "instance": about.instance}

    def evaluate(self, candidates: Genomes, context: mh.Context) -> mh.Evaluation:
        numbers = candidates if candidates.dtype.kind == "f" else candidates.astype(np.int32)
        return mh.Evaluation(np.atleast_1d(self.original(numbers)))


class _SuiteMember(IohProblem):
    def __init__(self, suite: str, function: str, size: int, instance: int) -> None:
        try:
            import ioh
        except ImportError as error:
            raise mh.PluginError(missing_extra(f"the {suite} suite", "ioh")) from error
        self._arguments = suite, function, size, instance
        kind = ioh.ProblemClass[suite]
        titles = getattr(ioh.problem, suite).problems
        numbers = {f"f{number}": number for number in titles}
        numbers |= {title.casefold(): number for number, title in titles.items()}
        key = f"f{function}" if function.isdigit() else function.casefold()
        number = choice(f"{suite} function", key, numbers)
        integer("instance", instance, 1, _LARGEST_INSTANCE)
        super().__init__(ioh.get_problem(number, instance, size, kind))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments  # ioh's own objects cannot be pickled.


def bbob(function: str, /, size: int = 10, instance: int = 1) -> IohProblem:
    """A BBOB function of reals to minimize: bbob:f1 to bbob:f24, or by title, as bbob:rastrigin.

    Args:
        size: the number of variables.
        instance: which shift and rotation to use, from 1.
    """
    return _SuiteMember("BBOB", function, integer("size", size, 2, 1000), instance)


def pbo(function: str, /, size: int = 100, instance: int = 1) -> IohProblem:
    """A PBO function of bits to maximize: pbo:f1 to pbo:f25, or by title, as pbo:leadingones.

    Args:
        size: the number of bits; a square for f21 and f23.
        instance: which transformation to use, from 1, which is none.
    """
    return _SuiteMember("PBO", function, integer("size", size, 1, 10**6), instance)
