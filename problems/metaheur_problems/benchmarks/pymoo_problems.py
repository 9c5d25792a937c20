"""pymoo's problems, by name or as objects."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from pymoo.core import variable
from pymoo.problems import get_problem

import metaheur as mh
from metaheur.checks import brief, number, suggestion

# Classes whose declared bounds and type do not say what their variables are.
_MISDECLARED: dict[str, Callable[[int], mh.Encoding]] = {
    "pymoo.problems.multi.zdt.ZDT5": mh.Binary,
    "pymoo.problems.single.flowshop_scheduling.FlowshopScheduling": mh.Permutation,
    "pymoo.problems.single.traveling_salesman.TravelingSalesman": mh.Permutation,
}
_PYMOOS_TOLERANCE = 1e-4


class PymooProblem:
    """A pymoo problem. Its constraints are its inequalities, and then its equalities.

    Args:
        encoding: its variables, where their bounds and type do not say, as for a permutation.
        tolerance: how far from zero an equality may be and still be met.
    """

    version = 1
    budget = 20_000

    def __init__(
        self,
        original: Any,
        /,
        encoding: mh.Encoding | None = None,
        tolerance: float = _PYMOOS_TOLERANCE,
    ) -> None:
        self.original = original
        self.encoding = _encoding(original) if encoding is None else encoding
        self.directions = (mh.Direction.MINIMIZE,) * original.n_obj
        self.constraints = int(original.n_constr)
        self._tolerance = number("tolerance", tolerance, 0)

    def evaluate(self, candidates: Any, context: mh.Context) -> mh.Evaluation:
        if isinstance(candidates, Mapping):
            rows = zip(*(values.tolist() for values in candidates.values()), strict=True)
            candidates = np.array([dict(zip(candidates, row, strict=True)) for row in rows])
        else:
            candidates = candidates.reshape(len(candidates), -1)
        found = self.original.evaluate(candidates, return_as_dictionary=True)
        constraints = [found["G"]] if self.original.n_ieq_constr else []
        if self.original.n_eq_constr:
            constraints.append(np.abs(found["H"]) - self._tolerance)
        return mh.Evaluation(found["F"], np.hstack(constraints) if constraints else None)


def named(name: str, /, tolerance: float = _PYMOOS_TOLERANCE, **options: Any) -> PymooProblem:
    """One of pymoo's test problems, such as pymoo:zdt1, pymoo:dtlz2 or pymoo:g1.

    Args:
        tolerance: how far from zero an equality may be and still be met.
        options: those of pymoo's class, such as `n_var` and `n_obj`.
    """
    owner = f"'pymoo:{name}'"
    try:
        original = get_problem(name, **options)
    except Exception as error:  # pymoo raises no narrower class.
        if str(error) != "Problem not found.":
            raise ValueError(f"pymoo cannot build {owner} from {options}: {error}") from error
        # The table of names is a local variable of that function.
        names = re.findall(r'"([^"]+)": [A-Z]', inspect.getsource(get_problem))
        raise ValueError(f"unknown problem {owner}; {suggestion(name, names)}") from None
    accepted = {
        option: None
        for base in type(original).__mro__[:-1]
        for option in inspect.signature(base).parameters
        if option not in ("args", "kwargs")
    }
    for option, value in options.items():
        if option not in accepted:
            raise TypeError(
                f"unknown option {option!r} for {owner}; {suggestion(option, accepted)}"
            )
        if option in ("n_var", "n_obj") and (actual := getattr(original, option)) != value:
            raise ValueError(f"{owner} ignores {option}={value!r}, and has {actual}")
    return PymooProblem(original, tolerance=tolerance)


def _encoding(original: Any) -> mh.Encoding:
    for base in type(original).__mro__:
        if kind := _MISDECLARED.get(f"{base.__module__}.{base.__qualname__}"):
            return kind(original.n_var)
    if getattr(original, "vars", None):
        return mh.Space({name: _variable(name, each) for name, each in original.vars.items()})
    declared = np.dtype(original.vtype).kind if isinstance(original.vtype, type) else "f"
    if original.n_var > 0 and declared == "b":
        return mh.Binary(original.n_var)
    if original.n_var < 1 or not original.has_bounds() or declared not in "iuf":
        raise ValueError(
            f"{original.name()} declares no bounded numbers; say what its variables are with "
            "metaheur.problem(the_problem, encoding=...)"
        )
    low, high = (np.broadcast_to(bound, original.n_var) for bound in original.bounds())
    return mh.Real(low, high) if declared == "f" else mh.Integer(np.ceil(low), np.floor(high))


def _variable(name: str, declared: Any) -> mh.Encoding:
    if isinstance(declared, variable.Binary):
        return mh.Binary()
    if isinstance(declared, variable.Choice):
        return mh.Categorical(declared.options)
    if isinstance(declared, variable.Real | variable.Integer) and None not in declared.bounds:
        kind = mh.Real if isinstance(declared, variable.Real) else mh.Integer
        return kind(*declared.bounds)
    raise ValueError(
        f"variable {name!r} must be Binary, Choice, or a Real or Integer with bounds, "
        f"not {brief(declared)}"
    )
