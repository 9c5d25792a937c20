"""Other libraries' optimizers. Each takes an `Objective`, a population, a budget and a seed.

Where a library has no default operators for an encoding, it gets those that its manual uses.
"""

import random

import numpy as np


def pymoo_problem(f, vectorized=True):
    from pymoo.core.problem import Problem
    from pymoo.core.variable import Choice, Integer, Real

    class Wrapped(Problem):
        def _evaluate(self, x, out, *args, **kwargs):
            if f.kind == "space":
                x = np.array([[row[name] for name in self.vars] for row in x], dtype=float)
            out["F"] = f(x) if vectorized else np.array([f(row) for row in x])
            if f.constrained:
                out["G"] = f.constraint(x)

    if f.kind == "space":
        kinds = Real(bounds=(-5, 5)), Integer(bounds=(-5, 5)), Choice(options=list(range(-2, 3)))
        return Wrapped(vars={f"v{index}": kinds[index % 3] for index in range(f.size)})
    shape = {"n_var": f.size, "n_obj": f.objectives, "n_ieq_constr": int(f.constrained)}
    return Wrapped(xl=f.low, xu=f.high, **shape)


def pymoo_operators(kind):
    from pymoo.operators.crossover import ox, pntx, sbx
    from pymoo.operators.mutation import bitflip, inversion, pm
    from pymoo.operators.repair.rounding import RoundingRepair
    from pymoo.operators.sampling import rnd

    if kind == "binary":
        chosen = rnd.BinaryRandomSampling(), pntx.TwoPointCrossover(), bitflip.BitflipMutation()
    elif kind == "permutation":
        chosen = rnd.PermutationRandomSampling(), ox.OrderCrossover(), inversion.InversionMutation()
    elif kind in ("integer", "categorical"):
        rounded = {"vtype": float, "repair": RoundingRepair()}
        chosen = rnd.IntegerRandomSampling(), sbx.SBX(**rounded), pm.PM(**rounded)
    else:
        return {}
    return dict(zip(("sampling", "crossover", "mutation"), chosen, strict=True))


def pymoo_algorithm(name, f, population):
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.algorithms.soo.nonconvex import de, ga, pso, random_search
    from pymoo.core.mixed import MixedVariableGA

    if name == "random":
        return random_search.RandomSearch(population)
    kind = {"ga": ga.GA, "de": de.DE, "pso": pso.PSO, "nsga2": NSGA2}[name]
    kind = MixedVariableGA if f.kind == "space" else kind
    return kind(pop_size=population, **pymoo_operators(f.kind))


def by_pymoo(name, f, population, budget, seed, vectorized=True):
    from pymoo.optimize import minimize

    algorithm = pymoo_algorithm(name, f, population)
    minimize(pymoo_problem(f, vectorized), algorithm, ("n_eval", budget), seed=seed)


def pymoo_ask_and_tell(name, f, population, budget, seed):
    from pymoo.problems.static import StaticProblem

    problem = pymoo_problem(f)
    algorithm = pymoo_algorithm(name, f, population)
    algorithm.setup(problem, termination=("n_eval", budget), seed=seed)
    while algorithm.has_next():
        asked = algorithm.ask()
        algorithm.evaluator.eval(StaticProblem(problem, F=f(asked.get("X"))[:, None]), asked)
        algorithm.tell(infills=asked)


def by_deap(f, population, budget, seed):
    from deap import algorithms, base, tools

    class Fitness(base.Fitness):
        weights = (-1.0,)

    class Individual(list):
        def __init__(self, genes):
            super().__init__(genes)
            self.fitness = Fitness()

    random.seed(seed)
    rng, rate, box = np.random.default_rng(seed), 1 / f.size, {"low": f.low, "up": f.high}
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda genes: (f(np.array(genes)),))
    toolbox.register("select", tools.selTournament, tournsize=3)
    if f.kind == "permutation":
        first = [rng.permutation(f.size) for _ in range(population)]
        toolbox.register("mate", tools.cxOrdered)
        toolbox.register("mutate", tools.mutShuffleIndexes, indpb=rate)
    elif f.whole:
        first = rng.integers(f.low, f.high + 1, (population, f.size))
        toolbox.register("mate", tools.cxTwoPoint)
        toolbox.register("mutate", tools.mutUniformInt, indpb=rate, **box)
    else:
        first = rng.uniform(f.low, f.high, (population, f.size))
        toolbox.register("mate", tools.cxSimulatedBinaryBounded, eta=20, **box)
        toolbox.register("mutate", tools.mutPolynomialBounded, eta=20, indpb=rate, **box)
    individuals = [Individual(each.tolist()) for each in first]
    algorithms.eaSimple(individuals, toolbox, 0.9, 1, budget // population - 1, verbose=False)


def by_mealpy(name, f, population, budget, seed):
    import mealpy

    kind = {
        "de": mealpy.DE.OriginalDE,
        "pso": mealpy.PSO.OriginalPSO,
        "bso": mealpy.BSO.OriginalBSO,
        "local": mealpy.HC.OriginalHC,
    }[name]
    bounds = mealpy.FloatVar([f.low] * f.size, [f.high] * f.size)
    if f.kind == "permutation":
        bounds = mealpy.PermutationVar(list(range(f.size)))
    elif f.whole:
        bounds = mealpy.IntegerVar([f.low] * f.size, [f.high] * f.size)
    problem = {"bounds": bounds, "minmax": "min", "log_to": None}
    problem["obj_func"] = (lambda x: f(x.astype(int))) if f.kind == "permutation" else f
    options = {} if name == "local" else {"pop_size": population}
    kind(epoch=min(budget, 100_000), **options).solve(
        problem, termination={"max_fe": budget}, seed=seed
    )


def scipy_de(f, population, budget, seed, vectorized=True):
    from scipy.optimize import NonlinearConstraint, differential_evolution

    constraint = NonlinearConstraint(lambda x: np.atleast_1d(f.constraint(x.T))[None], -np.inf, 0)
    differential_evolution(
        lambda columns: f(columns.T),
        [(f.low, f.high)] * f.size,
        init=np.random.default_rng(seed).uniform(f.low, f.high, (population, f.size)),
        maxiter=budget // population - 1,
        tol=0,
        polish=False,
        updating="deferred",
        vectorized=vectorized,
        integrality=[f.whole] * f.size,
        constraints=[constraint] * f.constrained,
        rng=seed,
    )


def scipy_annealing(f, population, budget, seed):
    from scipy.optimize import dual_annealing

    dual_annealing(f, [(f.low, f.high)] * f.size, maxfun=budget, no_local_search=True, rng=seed)


def by_pycma(f, population, budget, seed, vectorized=True):
    import cma

    options = {"seed": seed + 1, "verbose": -9, "bounds": [f.low, f.high]}
    options |= {"popsize": population} if population else {}
    search = cma.CMAEvolutionStrategy(np.ones(f.size), (f.high - f.low) / 5, options)
    while f.count < budget and not search.stop():
        points = search.ask()
        search.tell(points, f(np.array(points)).tolist() if vectorized else list(map(f, points)))


def by_cmaes(f, population, budget, seed, vectorized=True):
    from cmaes import CMA

    bounds = np.array([(f.low, f.high)] * f.size, dtype=float)
    options = {"bounds": bounds, "seed": seed, "population_size": population}
    search = CMA(np.ones(f.size), (f.high - f.low) / 5, **options)
    while f.count < budget and not search.should_stop():
        points = [search.ask() for _ in range(search.population_size)]
        values = f(np.array(points)) if vectorized else map(f, points)
        search.tell(list(zip(points, values, strict=True)))


def by_minionpy(f, population, budget, seed):
    import minionpy

    options = {} if population is None else {"population_size": population}
    bounds = [(f.low, f.high)] * f.size
    batch = lambda rows: f(np.array(rows)).tolist()  # noqa: E731
    minionpy.LSHADE(batch, bounds, maxevals=budget, seed=seed, options=options).optimize()


def by_pygmo(name, f, population, budget, seed):
    import pygmo

    class Wrapped:
        def fitness(self, x):
            return (f(x),) if f.objectives == 1 else f(x)

        def get_bounds(self):
            return [f.low] * f.size, [f.high] * f.size

        def get_nobj(self):
            return f.objectives

    kind = {"ga": pygmo.sga, "de": pygmo.de, "pso": pygmo.pso, "nsga2": pygmo.nsga2}[name]
    options = {"ftol": 0, "xtol": 0} if name == "de" else {}
    algorithm = pygmo.algorithm(kind(gen=budget // population - 1, seed=seed, **options))
    algorithm.evolve(pygmo.population(Wrapped(), population, seed=seed))
