"""Choosing the variables that a pymoo algorithm sees, and pymoo's operators for them."""

import inspect
import itertools
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from pymoo.core import variable
from pymoo.core.mating import Mating
from pymoo.core.mixed import MixedVariableMating
from pymoo.core.repair import NoRepair
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.crossover.sbx import SBX, SimulatedBinaryCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.mutation.gauss import GaussianMutation
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.mutation.pm import PM, PolynomialMutation
from pymoo.operators.repair.rounding import RoundingRepair
from pymoo.operators.sampling import rnd
from pymoo.operators.sampling.lhs import LatinHypercubeSampling

from metaheur import Binary, Categorical, Encoding, Integer, Permutation, Real, Space
from metaheur.arrays import Genomes
from metaheur_plugins.adapters.views import Cube, Native

_TRIES_IN_A_SMALL_SPACE = 10
_FOR_REALS = (
    SimulatedBinaryCrossover,
    PolynomialMutation,
    GaussianMutation,
    LatinHypercubeSampling,
)


class Mixed:
    """Each gene as a named pymoo variable, for `MixedVariableGA`. A choice is its index."""

    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        self.declared = dict(_declare(encoding, ""))
        self._dtype = encoding.sample(1, np.random.default_rng(0)).dtype

    def variables(self, genomes: Genomes) -> Genomes:
        kinds = [int if each.vtype is object else each.vtype for each in self.declared.values()]
        rows = ((kind(gene) for kind, gene in zip(kinds, row, strict=True)) for row in genomes)
        return np.array([dict(zip(self.declared, row, strict=True)) for row in rows])

    def genomes(self, variables: Any) -> Genomes:
        return np.array([[row[name] for name in self.declared] for row in variables], self._dtype)


class MixedWithChoices(Mixed):
    """For a pymoo problem's own variables, whose operators expect each choice as itself."""

    def __init__(self, encoding: Space) -> None:
        self.encoding, self._numbered = encoding, Mixed(encoding)
        self._choices = {
            name: each for name, each in encoding.variables.items() if isinstance(each, Categorical)
        }
        # From a list, NumPy would draw 1 beside "a" as "1".
        self.declared = self._numbered.declared | {
            name: variable.Choice(options=np.fromiter(each.choices, object))
            for name, each in self._choices.items()
        }

    def variables(self, genomes: Genomes) -> Genomes:
        rows = self._numbered.variables(genomes)
        for row, (name, choice) in itertools.product(rows, self._choices.items()):
            row[name] = choice.choices[row[name]]
        return rows

    def genomes(self, variables: Any) -> Genomes:
        rows = [dict(row) for row in variables]
        for row, (name, choice) in itertools.product(rows, self._choices.items()):
            (row[name],) = choice.encode(row[name])
        return self._numbered.genomes(rows)


View: TypeAlias = Cube | Native | Mixed


def fit(algorithm: Any, encoding: Encoding, original: Any = None) -> View:
    """The view that suits `algorithm`, whose default operators give way to the encoding's."""
    mating = getattr(algorithm, "mating", None)
    if isinstance(mating, MixedVariableMating):
        mixed, declared = Mixed(encoding), getattr(original, "vars", None) or {}
        if isinstance(encoding, Space) and declared.keys() == mixed.declared.keys():
            return MixedWithChoices(encoding)
        return mixed
    if not isinstance(encoding, Native.KINDS):
        return Cube(encoding)

    if isinstance(mating, Mating) and _few_genomes(encoding, algorithm.pop_size):
        # pymoo would breed a hundred times in each generation, for offspring that do not exist.
        mating.n_max_iterations = min(mating.n_max_iterations, _TRIES_IN_A_SMALL_SPACE)

    initialization = getattr(algorithm, "initialization", None)
    holders = {"sampling": initialization, "crossover": mating, "mutation": mating}
    chosen = {role: getattr(holder, role, None) for role, holder in holders.items()}
    defaults = {role: _default(type(algorithm), role) for role in holders}
    if type(mating) is Mating and all(map(_for_reals, defaults.values())):
        left = [role for role in holders if _settings(chosen[role]) == _settings(defaults[role])]
        standard = _standard_operators(encoding)
        if standard and not any(_for_reals(chosen[role]) for role in holders if role not in left):
            for role in left:
                setattr(holders[role], role, standard[role])
            return Native(encoding)

    # A repair, and a first population or operator of the user's, speak of the variables themselves.
    repaired = type(getattr(algorithm, "repair", NoRepair())) is not NoRepair
    own = any(map(_users_own, (chosen["crossover"], chosen["mutation"])))
    if repaired or own or not (chosen["sampling"] is None or _for_reals(chosen["sampling"])):
        return Native(encoding)
    # PSO and others divide by each variable's range, and pymoo's tolerances are absolute.
    plain = (
        isinstance(encoding, Real) and not encoding.log and min(encoding.high - encoding.low) > 1e-6
    )
    return Native(encoding) if plain else Cube(encoding)


def _standard_operators(encoding: Encoding) -> dict[str, Any] | None:
    """The operators that pymoo's manual uses for discrete variables."""
    if isinstance(encoding, Binary):
        operators = rnd.BinaryRandomSampling(), TwoPointCrossover(), BitflipMutation()
    elif isinstance(encoding, Integer) and not encoding.log:
        rounded = {"prob": 1.0, "eta": 3.0, "vtype": float, "repair": RoundingRepair()}
        operators = rnd.IntegerRandomSampling(), SBX(**rounded), PM(**rounded)
    elif isinstance(encoding, Permutation) and encoding.size > 1:
        operators = rnd.PermutationRandomSampling(), OrderCrossover(), InversionMutation()
    else:
        return None
    return dict(zip(("sampling", "crossover", "mutation"), operators, strict=True))


def _few_genomes(encoding: Encoding, population: int | None) -> bool:
    levels = encoding.levels
    return levels is not None and np.log2(levels).sum() <= np.log2(2 * (population or 1))


def _for_reals(operator: Any) -> bool:
    # pymoo's integer sampling is a subclass of its float sampling.
    stock = isinstance(operator, _FOR_REALS) or type(operator) is rnd.FloatRandomSampling
    return stock and operator.repair is None


def _users_own(operator: Any) -> bool:
    if operator is None:
        return False
    repaired = getattr(operator, "repair", None) is not None
    return repaired or not type(operator).__module__.startswith("pymoo.")


def _default(kind: type, role: str) -> Any:
    for base in kind.__mro__[:-1]:
        if parameter := inspect.signature(base).parameters.get(role):
            return parameter.default
    return None


def _settings(operator: Any) -> tuple[type, str]:
    """What tells a default from a tuned operator, even in a copy of the algorithm."""
    values = {name: variable.get(each) for name, each in getattr(operator, "__dict__", {}).items()}
    return type(operator), repr(values)


def _declare(encoding: Encoding, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(encoding, Space):
        for part, inner in encoding.variables.items():
            yield from _declare(inner, f"{name}.{part}" if name else part)
        return
    if not isinstance(encoding, Real | Integer | Binary | Categorical):
        raise ValueError(f"pymoo's mixed variables cannot hold {encoding!r}")
    genes = Native(encoding)
    for index, (low, high) in enumerate(zip(genes.low.tolist(), genes.high.tolist(), strict=True)):
        if isinstance(encoding, Real):
            declared = variable.Real(bounds=(low, high))
        elif isinstance(encoding, Integer):
            declared = variable.Integer(bounds=(int(low), int(high)))
        elif isinstance(encoding, Binary):
            declared = variable.Binary()
        else:
            declared = variable.Choice(options=list(range(int(high) + 1)))
        yield (name if encoding.size is None else f"{name}[{index}]"), declared
