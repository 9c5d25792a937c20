"""pymoo's standard algorithms by name, with pymoo's defaults and only the options that it reads."""

import copy
import functools
import inspect
from typing import Any

from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.util import reference_direction
from pymoo.util.ref_dirs import get_reference_directions

from metaheur import Task
from metaheur.arrays import Floats
from metaheur.checks import integer
from metaheur_plugins.adapters.pymoo_search import PymooOptimizer

_DIRECTIONS = 100
_MATING = "repair", "eliminate_duplicates", "n_offsprings"


class _Factory:
    """Builds one algorithm. Its signature is what the registry checks options against.

    pymoo's constructors accept any keyword, so `passed_on` lists those that a base class reads.
    """

    def __init__(
        self, name: str, kind: type, title: str, passed_on: tuple[str, ...], smallest: int = 2
    ) -> None:
        self._name, self._kind, self._smallest = f"pymoo:{name}", kind, smallest
        self.__doc__ = (
            f"pymoo's {title}.\n\n`population` is its size. The other options are those of "
            f"{kind.__module__}.{kind.__name__},\nand None leaves pymoo's default."
        )
        own = [*inspect.signature(kind).parameters, *passed_on]
        names = [each for each in own if each not in ("pop_size", "output", "kwargs")]
        self.__signature__ = inspect.Signature(
            [
                inspect.Parameter(each, inspect.Parameter.KEYWORD_ONLY, default=None)
                for each in dict.fromkeys(["population", *names])
            ]
        )

    def __call__(self, **options: Any) -> PymooOptimizer:
        self.__signature__.bind(**options)
        given = {name: value for name, value in options.items() if value is not None}
        population = given.pop("population", None)
        if population is not None:
            population = integer("population", population, self._smallest, 10**6)
        build = functools.partial(_build, self._kind, population, given)
        return PymooOptimizer(repr(self._name), build, customized=bool(given))


ga = _Factory("ga", GA, "genetic algorithm, for one objective", _MATING)
de = _Factory(
    "de", DE, "differential evolution, for one objective", ("F", "CR", "jitter", "repair"), 4
)
pso = _Factory("pso", PSO, "adaptive particle swarm, for one objective", ())
nsga2 = _Factory("nsga2", NSGA2, "NSGA-II", _MATING)
nsga3 = _Factory("nsga3", NSGA3, "NSGA-III, for several objectives", _MATING)
moead = _Factory("moead", MOEAD, "MOEA/D, for several objectives and no constraints", ("repair",))
sms_emoa = _Factory("sms-emoa", SMSEMOA, "SMS-EMOA, for several objectives", _MATING)


def _build(kind: type, population: int | None, given: dict[str, Any], task: Task) -> Any:
    options, objectives = dict(given), task.objectives
    if kind in (NSGA3, MOEAD, SMSEMOA) and objectives == 1:
        raise ValueError("it needs several objectives; try 'pymoo:ga'")
    # MOEA/D proposes one candidate at a time, whatever its size.
    if population is None and task.batch > 1 and kind is not MOEAD and "ref_dirs" not in options:
        usual = inspect.signature(kind).parameters["pop_size"].default
        population = task.filled(usual or max(_DIRECTIONS, objectives))
    if kind in (NSGA3, MOEAD) and "ref_dirs" not in options:
        options["ref_dirs"] = _directions(objectives, population, exact=kind is MOEAD)
    if population is not None and kind is not MOEAD:
        options["pop_size"] = population
    elif population not in (None, len(options.get("ref_dirs", ()))):
        raise ValueError(f"it keeps one member for each of ref_dirs, not {population}")
    # Default operators are shared between instances, and some keep state.
    return copy.deepcopy(kind(**options))


@functools.lru_cache(maxsize=16)
def _directions(objectives: int, population: int | None, exact: bool) -> Floats:
    """The finest even lattice that the population can cover or, if `exact`, one for each member."""
    most = population or max(_DIRECTIONS, objectives)
    integer(f"the population for {objectives} objectives", most, objectives)
    partitions = reference_direction.get_partition_closest_to_points(most, objectives)
    directions: Floats = get_reference_directions("uniform", objectives, n_partitions=partitions)
    if exact and population not in (None, len(directions)):
        directions = get_reference_directions("energy", objectives, population)
    return directions
