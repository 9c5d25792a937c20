"""The optimizers on each encoding, and each way of calling them: microseconds for an evaluation."""

import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import metaheur as mh
from speed import peers
from speed.objectives import Objective, TimeUpError
from speed.timing import OURS, Row

PEER_SECONDS = 0.5


class Size(NamedTuple):
    variables: int = 20
    population: int = 60
    budget: int = 6000


SIZES = {
    "Small": Size(4, 30, 600),
    "Usual": Size(),
    "10x variables": Size(variables=200),
    "10x population": Size(population=600),
    "10x budget": Size(budget=60_000),
}
REAL = ("real", "constrained")
KINDS = (*REAL, "integer", "binary", "categorical", "permutation", "space")
OPTIMIZERS = "auto ga bso ebso egbso adaptive-bso de pso cmaes local annealing random"


def peers_of(name, kind):
    """The Python libraries that have this method for this encoding."""
    found = {}
    if name in ("ga", "nsga2") or (name in ("de", "pso", "random") and kind in REAL):
        found["pymoo"] = partial(peers.by_pymoo, name)
    if name == "ga" and kind not in ("space", "constrained"):
        found["DEAP"] = peers.by_deap
    if name == "de" and kind in (*REAL, "integer"):
        found["SciPy"] = peers.scipy_de
    if name == "annealing" and kind == "real":
        found["SciPy"] = peers.scipy_annealing
    if name == "cmaes" and kind == "real":
        found |= {"pycma": peers.by_pycma, "cmaes": peers.by_cmaes}
    theirs = "bso" if name.endswith("bso") else name
    if theirs in ("bso", "de", "pso", "local") and kind not in ("space", "constrained"):
        found["mealpy"] = partial(peers.by_mealpy, theirs)
    return found


def minimize(name, f, population, budget, seed, vectorized=True, **options):
    mh.minimize(
        f.of_names if f.kind == "space" else f,
        f.encoding(),
        mh.optimizer(name, **({"population": population} if population else {})),
        objectives=f.objectives,
        constraints=f.constraint if f.constrained else None,
        budget=budget,
        seed=seed,
        vectorized=vectorized,
        **options,
    )


def ask_and_tell(name, f, population, budget, seed):
    optimizer = mh.optimizer(name, population=population)
    run = mh.Run(f.encoding(), optimizer, budget=budget, seed=seed, vectorized=True)
    while not run.done:
        run.tell(f(run.ask()))


def journalled(*arguments, **options):
    with tempfile.TemporaryDirectory() as folder:
        minimize(*arguments, journal=Path(folder, "run.db"), **options)


def row(feature, name, kind, ours, others):
    def sides(size):
        if name in ("auto", "local", "annealing"):  # These choose their own batches.
            if size.population > Size().population:
                return None
            size = size._replace(population=None)

        def side(run, seconds):
            f = Objective(kind, size.variables, seconds, 3 * (size.population or 100))
            with suppress(TimeUpError):
                run(f, size.population, size.budget, 0)
            return f.count

        theirs = {title: partial(side, run, PEER_SECONDS) for title, run in others.items()}
        return {OURS: partial(side, partial(ours, name), float("inf")), **theirs}

    return Row(feature, sides, per_unit=True)


def on_each_encoding():
    pairs = [(name, kind) for name in OPTIMIZERS.split() for kind in KINDS]
    pairs += [("auto", "two objectives"), ("nsga2", "two objectives"), ("egfnm-ga", "binary")]
    for name, kind in pairs:
        yield row(f"`{name}`, {kind}", name, kind, minimize, peers_of(name, kind))
    yield row("`exhaustive`, categorical", "exhaustive", "categorical", minimize, {})
    yield row("`pymoo:ga`, real", "pymoo:ga", "real", minimize, {})
    yield row("`deap:ga`, real", "deap:ga", "real", minimize, {})


def through_each_interface():
    plain = partial(minimize, vectorized=False)
    kinds = {"nsga2": "two objectives"}
    for name in ("auto", "ga", "de", "pso", "cmaes", "nsga2"):
        others = {
            title: run if title in ("DEAP", "mealpy") else partial(run, vectorized=False)
            for title, run in peers_of(name, kinds.get(name, "real")).items()
        }
        yield row(f"`{name}`, plain function", name, kinds.get(name, "real"), plain, others)
    theirs = {"pymoo": partial(peers.by_pymoo, "ga", vectorized=False)}
    yield row("`ga`, plain function of a space", "ga", "space", plain, theirs)
    yield row("`ga`, plain function and constraint", "ga", "constrained", plain, theirs)
    theirs = {"pymoo": partial(peers.pymoo_ask_and_tell, "ga")}
    yield row("`ga`, ask and tell", "ga", "real", ask_and_tell, theirs)
    yield row("`cmaes`, ask and tell", "cmaes", "real", ask_and_tell, peers_of("cmaes", "real"))
    yield row("`ga`, with the cache", "ga", "binary", partial(minimize, cache=True), {})
    yield row("`ga`, with a journal", "ga", "real", journalled, {})
    yield row(
        "`ga`, plain function, journal", "ga", "real", partial(journalled, vectorized=False), {}
    )


def against_compiled_peers():
    yield row("`de`", "de", "real", minimize, {"minionpy (C++)": peers.by_minionpy})
    for name in ("ga", "de", "pso", "nsga2"):
        kind = "two objectives" if name == "nsga2" else "real"
        theirs = {"pygmo (C++)": partial(peers.by_pygmo, name)}
        yield row(
            f"`{name}`, plain function", name, kind, partial(minimize, vectorized=False), theirs
        )


TABLES = {
    "Vectorized `minimize`, µs": (SIZES, on_each_encoding),
    "Other interfaces, µs": (SIZES, through_each_interface),
    "Compiled peers, µs": (SIZES, against_compiled_peers),
}
