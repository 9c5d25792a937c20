"""A study's arguments, checked before anything is run."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeVar

import attrs

from metaheur import checks, registry
from metaheur.comparison.records import Plan, ProblemSetup
from metaheur.encodings.interface import check_encoding
from metaheur.engine.settings import read_directions, read_problem, read_settings
from metaheur.interfaces.functions import VectorizedFunction
from metaheur.interfaces.optimizer import AnyOptimizer
from metaheur.interfaces.problem import Problem
from metaheur.pareto import MAX_HYPERVOLUME_OBJECTIVES
from metaheur.reports.page import versions
from metaheur.reports.terminal import plain

T = TypeVar("T")

MAX_RUNS = 1_000_000
MAX_OPTIMIZERS = 100


def read_plan(
    problems: Any,
    optimizers: Any,
    seeds: int | Iterable[int],
    budget: int | Mapping[str, int] | None,
    reference: Mapping[str, Sequence[float]] | None,
    alpha: float,
    options: Mapping[str, Any],
) -> tuple[Plan, Mapping[str, Problem], Mapping[str, AnyOptimizer]]:
    """The plan, and the objects that its labels stand for. The arguments are `compare`'s."""
    methods = _labelled("optimizer", optimizers, registry.optimizer)
    checks.integer("the number of optimizers", len(methods), 2, MAX_OPTIMIZERS)
    tasks = _labelled("problem", problems, read_problem)
    checks.integer("the number of problems", len(tasks), 1)
    if "all" in tasks:
        raise ValueError("no problem can be labelled 'all', which stands for all of them together")
    budgets = budget if isinstance(budget, Mapping) else dict.fromkeys(tasks, budget)
    if not isinstance(reference, Mapping | None):
        raise TypeError("reference must be a dict of points, by the label of their problem")
    references = reference or {}
    for label in (*budgets, *references):
        checks.choice("problem", label, tasks)
    plan = Plan(
        {
            label: _setup(label, problem, budgets.get(label), references.get(label), options)
            for label, problem in tasks.items()
        },
        {label: _description(each) for label, each in methods.items()},
        _read_seeds(seeds, MAX_RUNS // (len(tasks) * len(methods))),
        checks.number("alpha", alpha, 1e-12, 0.5),
        {name: plain(value) for name, value in options.items()},
        versions("scipy", "statsmodels", "moocore", "pymoo", "deap"),
    )
    return plan, tasks, methods


def _labelled(kind: str, given: Any, read: Callable[[Any], T]) -> dict[str, T]:
    if isinstance(given, Mapping):
        for label in given:
            if not isinstance(label, str) or not label.strip():
                raise TypeError(f"the label of each {kind} must be text, not {label!r}")
        return {label: read(each) for label, each in given.items()}
    found: dict[str, T] = {}
    for each in [given] if isinstance(given, str) or not isinstance(given, Iterable) else given:
        built = read(each)
        label = each if isinstance(each, str) else _label(kind, each)
        if isinstance(each, str) and label in found:
            raise ValueError(f"the {kind} {label!r} is given twice")
        numbered = (f"{label} #{number}" for number in itertools.count(2))
        free = next(name for name in itertools.chain([label], numbered) if name not in found)
        found[free] = built
    return found


def _label(kind: str, given: Any) -> str:
    if isinstance(given, VectorizedFunction):
        return str(getattr(given.functions["the objective"], "__name__", "function")).strip("<>")
    return _description(given) if kind == "optimizer" else type(given).__name__


def _description(optimizer: Any) -> str:
    """The optimizer's class, with those of its plain options that are not the defaults."""
    kind = type(optimizer)
    options = [
        f"{field.alias}={value}"
        for field in (attrs.fields(kind) if attrs.has(kind) else ())
        if isinstance(value := getattr(optimizer, field.name), int | float | str)
        and value != field.default
    ]
    return f"{kind.__name__}({', '.join(options)})" if options else kind.__name__


def _setup(
    label: str,
    problem: Problem,
    budget: int | None,
    reference: Sequence[float] | None,
    options: Mapping[str, Any],
) -> ProblemSetup:
    if budget is None and getattr(problem, "budget", None) is None:
        raise ValueError(f"give a budget (evaluations), since {label!r} has none of its own")
    given: Any = {**options, "budget": budget}
    settings = read_settings(given, check_encoding("encoding", problem.encoding), problem)
    directions = tuple(each.value for each in read_directions(problem.directions))
    if len(directions) > MAX_HYPERVOLUME_OBJECTIVES:
        raise ValueError(
            f"{label!r} has {len(directions)} objectives, but a study judges fronts by their "
            f"hypervolume, which can be measured for at most {MAX_HYPERVOLUME_OBJECTIVES}"
        )
    point = None
    if reference is not None:
        point = tuple(checks.number("a reference value", each, -1e300, 1e300) for each in reference)
        if len(point) != len(directions) or len(point) == 1:
            raise ValueError(
                f"a reference has one value for each of several objectives, but {label!r} has "
                f"{len(directions)} and its reference {len(point)}"
            )
    paired = checks.flag("instance_from_seed", getattr(problem, "instance_from_seed", False))
    return ProblemSetup(directions, settings.budget or 0, point, paired)


def _read_seeds(seeds: int | Iterable[int], most: int) -> tuple[int, ...]:
    name = f"the number of seeds (a study has at most {MAX_RUNS:,} runs)"
    if isinstance(seeds, Integral | str) or not isinstance(seeds, Iterable):
        return tuple(range(checks.integer(name, seeds, 1, most)))
    found = [checks.integer("a seed", each, 0) for each in itertools.islice(seeds, most + 1)]
    checks.integer(name, len(found), 1, most)
    for seed, count in Counter(found).items():
        if count > 1:
            raise ValueError(f"the seed {seed} is given twice, and would count as two trials")
    return tuple(found)
