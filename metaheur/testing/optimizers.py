"""Checks for optimizers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from hypothesis import strategies as st

from metaheur.encodings import Encoding
from metaheur.interfaces.optimizer import AnyOptimizer, Task
from metaheur.testing import purity, suggestions
from metaheur.testing.promises import Check, Fault, for_all, label, named_checks, run_checks
from metaheur.testing.runs import TINY, AcceptedTasks, Distances, Landscape, RunCase

_RACE_BUDGET = 1500
_RANDOM_RIVALS = 10
_AWKWARD: list[Landscape] = ["flat", "ties, infinities and NaN", "NaN at first"]


def valid_genomes(tasks: AcceptedTasks) -> None:
    """Yield 2-D arrays of genomes, made with the moves of task.encoding or with its from_unit. To
    decline a task, raise ValueError before the first yield.
    """

    def test(case: RunCase) -> None:
        case.run(tasks.optimizer)

    tasks.for_all(test, tasks.each_encoding + tasks.each_shape[1:])


def same_run_from_same_seed(tasks: AcceptedTasks) -> None:
    """Draw only from the rng that is passed in, and keep a run's state in local variables."""

    def test(case: RunCase) -> None:
        purity.repeats(lambda: case.run(tasks.optimizer).batches)

    landscapes = st.sampled_from(["smooth", *_AWKWARD])
    tasks.for_all(test, tasks.each_shape[:1], landscape=landscapes)


def no_global_random_state(tasks: AcceptedTasks) -> None:
    """Use the rng that is passed in, in place of random and numpy.random. Hand it, or a seed drawn
    from it, to any library that you call.
    """

    def test(case: RunCase) -> None:
        purity.ignores_global_generators(
            lambda: case.run(tasks.optimizer, lambda _: purity.global_states()).batches
        )

    tasks.for_all(test, tasks.each_shape[:1], budget=st.integers(1, 40))


def arguments_left_unedited(tasks: AcceptedTasks) -> None:
    """Only read the task, its encoding and self. Copy task.starts before changing it."""

    def watch(task: Task) -> dict[str, Any]:
        fields = "objectives", "constraints", "budget", "starts", "progress"
        return (
            {f"task.{name}": purity.snapshot(getattr(task, name)) for name in fields}
            | purity.attributes("task.encoding", task.encoding)
            | {"its own attributes": purity.attributes("self", tasks.optimizer)}
        )

    def test(case: RunCase) -> None:
        case.run(tasks.optimizer, watch)

    tasks.for_all(test, [tasks.accepted[0]._replace(starts=2)], budget=st.integers(1, 40))


def ties_and_nan(tasks: AcceptedTasks) -> None:
    """Compare with scores.order(), .ranks(), .beats() or metaheur.survivors. Values may be equal,
    infinite or NaN, even in a whole batch, so guard any arithmetic on them.
    """

    def test(case: RunCase) -> None:
        case.run(tasks.optimizer)

    fixed = [t._replace(landscape=each) for t in tasks.each_shape[:2] for each in _AWKWARD]
    tasks.for_all(test, fixed, landscape=st.sampled_from(_AWKWARD))


def failures_come_last(tasks: AcceptedTasks) -> None:
    """A NaN marks a failed row, which is worse than any other. argmin picks it and `<` never
    replaces it, so use scores.best(), .order() or .beats().
    """

    def test(case: RunCase) -> None:
        # Only a search that learns from sound scores can be misled by failed ones.
        sound = case._replace(landscape="smooth")
        if not _race(tasks.optimizer, sound) and (loss := _race(tasks.optimizer, case, 3)):
            raise Fault(f"it beats chance until evaluations fail, and then {loss}")

    case = tasks.accepted[0]._replace(landscape="NaN now and then", budget=_RACE_BUDGET)
    for_all(test, None, 0, [case])


def tiny_spaces_and_budgets(tasks: AcceptedTasks) -> None:
    """Allow for one gene, one genome, a budget of one, and a budget of None when only time limits
    the run. Return when there is nothing left to try.
    """

    def test(case: RunCase) -> None:
        case.run(tasks.optimizer)

    first = tasks.accepted[0]
    small = [first._replace(budget=budget) for budget in (1, 2, 3, None)]
    if not tasks.own_encodings:
        small += [first._replace(encoding=each, budget=30) for each in TINY]
    tasks.for_all(test, small, budget=st.sampled_from([1, 2, 3, 5, None]))


def better_than_random(tasks: AcceptedTasks) -> None:
    """Search near the rows with the lowest scores: lower is always better, even when the user
    maximizes. A baseline that ignores its scores skips this check.
    """

    def test(case: RunCase) -> None:
        if loss := _race(tasks.optimizer, case):
            raise Fault(loss)

    several = [case for case in tasks.each_shape[1:] if not case.constraints]
    cases = [case._replace(budget=_RACE_BUDGET) for case in tasks.each_encoding + several]
    for_all(test, None, 0, cases)


def _race(optimizer: AnyOptimizer, case: RunCase, rivals: int = _RANDOM_RIVALS) -> str | None:
    """How the optimizer lost to the best of some random searches; None if it won twice in three.

    Against ten, random search itself wins about one such race in twenty-five.
    """
    problem, rng = Distances(case), np.random.default_rng([*b"rivals"])
    chance = problem.distances(case.encoding.sample(rivals * _RACE_BUDGET, rng)).sum(axis=1)
    rival = chance.min()
    if rival <= problem.floor:
        return "chance alone finds the optimum; pass a larger encoding, or skip this check"

    def loss(seed: int) -> str | None:
        run = case._replace(seed=seed).run(optimizer, good_enough=rival)
        if run.best >= rival:
            return f"it reached {run.best:.4g}, and {rivals} random searches reached {rival:.4g}"
        # The worst ordering is one reversal from the best, so a search for it can win by accident.
        typical = np.median(problem.distances(np.concatenate(run.batches)).sum(axis=1))
        if typical > np.quantile(chance, 0.9):
            return "most of what it proposed was far worse than random searches' proposals"
        return None

    first, second = loss(0), loss(1)
    return first if bool(first) == bool(second) else loss(2)


_PROMISES = (
    valid_genomes,
    same_run_from_same_seed,
    no_global_random_state,
    arguments_left_unedited,
    ties_and_nan,
    failures_come_last,
    tiny_spaces_and_budgets,
    better_than_random,
    *suggestions.PROMISES,
)


def optimizer_checks(
    optimizer: str | AnyOptimizer,
    encodings: Iterable[Encoding] | None = None,
    *,
    skip: Iterable[str] = (),
) -> list[Check]:
    """The checks of `check_optimizer`, one for each promise."""
    tasks = AcceptedTasks(optimizer, encodings)
    return named_checks(label(optimizer), _PROMISES, lambda promise: promise(tasks), skip)


def check_optimizer(
    optimizer: str | AnyOptimizer,
    encodings: Iterable[Encoding] | None = None,
    *,
    skip: Iterable[str] = (),
) -> None:
    """Raise `BrokenPromise` unless the optimizer keeps every promise on the tasks that it accepts.

    It may refuse any task with a `ValueError` before its first yield, but not all of them. One that
    has only `suggest` is run through it. Any `suggest` is also called directly.

    Args:
        optimizer: an object or a registered name.
        encodings: a list to search in place of the built-in kinds.
        skip: the names of checks to leave out, such as "better_than_random" for a baseline.
    """
    run_checks(optimizer_checks(optimizer, encodings, skip=skip))
