"""A run's keywords, checked before anything is evaluated."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict

import numpy as np

from metaheur import checks, registry
from metaheur.arrays import Genomes, draw_seed
from metaheur.encodings.interface import Encoding, candidates, example
from metaheur.interfaces.problem import Direction, Problem
from metaheur.pareto import MAX_OBJECTIVES
from metaheur.results.result import Result

if TYPE_CHECKING:
    from metaheur.journal.reader import Journal

DEFAULT_OPTIMIZER = "auto"
MAX_BATCH = 100_000
MAX_RETRIES = 1000


class Options(TypedDict, total=False):
    """The keywords that every kind of run takes. `optimize` describes them."""

    budget: int | None
    time_limit: float | None
    target: float | None
    patience: int | None
    seed: int | None
    start: Any
    cache: bool | None
    callback: Callable[[Result], object] | None
    progress: bool
    batch: int | None
    workers: Any
    on_error: Literal["raise", "skip"] | int
    timeout: float | None
    journal: str | os.PathLike[str] | None
    resume: bool
    trust: bool | str | Sequence[str] | None


class Settings(NamedTuple):
    """`Options` after checking, with the problem's defaults filled in."""

    budget: int | None
    time_limit: float | None
    target: float | None
    patience: int | None
    seed: int
    starts: Genomes | None
    cache: bool
    callback: Callable[[Result], object] | None
    progress: bool
    batch: int
    workers: Any
    retries: int | None
    """How often to try again before skipping a candidate; None to raise."""
    timeout: float | None
    journal: str | os.PathLike[str] | None
    resume: bool
    trust: str | None
    """With "all" the objective is not checked, and with "code" only its declared data is."""
    source: Journal | None
    """The journal that was given as `start`."""
    given: frozenset[str]
    """The options that were given. A journal that is resumed supplies some of the others."""
    in_order: bool = True
    """Whether the run is the same whatever the order in which results arrive."""


def read_settings(options: Options, encoding: Encoding, problem: object = None) -> Settings:
    """Check `options`. Where one is absent or None, `problem` may supply a default."""
    for name in options:
        if name not in Options.__annotations__:
            known = {
                *Options.__annotations__,
                "optimizer",
                "objectives",
                "constraints",
                "vectorized",
                "noisy",
            }
            hint = checks.suggestion(name, sorted(known))
            if name in known:
                hint = "it is for functions, and a problem has its own"
            if name == "population":
                hint = f"give it to the optimizer: optimizer=metaheur.optimizer('ga', {name}=...)"
            raise TypeError(f"unknown option {name!r}; {hint}")
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if "budget" not in given and "time_limit" not in given:
        given["budget"] = getattr(problem, "budget", None)
        if given["budget"] is None:
            raise ValueError("give a budget (evaluations) or a time_limit (seconds)")

    def checked(name: str, check: Callable[..., Any], *limits: float) -> Any:
        return check(name, given[name], *limits) if name in given else None

    callback = given.get("callback")
    if not (callback is None or callable(callback)):
        raise TypeError(f"callback must be a function of the result so far, not {callback!r}")
    journal, resume = given.get("journal"), checks.flag("resume", given.get("resume", False))
    if not isinstance(journal, str | os.PathLike | None):
        raise TypeError(f"journal must be the path of a file, not {checks.brief(journal)}")
    if resume and journal is None:
        raise ValueError("resume needs the journal to go on with: journal='run.db' (--journal)")
    start = given.get("start", getattr(problem, "start", None))
    source = start if hasattr(start, "best_points") else None
    return Settings(
        budget=checked("budget", _count),
        time_limit=checked("time_limit", checks.number, 1e-9, 1e9),
        target=checked("target", checks.number),
        patience=checked("patience", _count),
        seed=checked("seed", checks.integer, 0) if "seed" in given else draw_seed(),
        starts=None if source else _read_starts(start, encoding),
        cache=checks.flag("cache", given.get("cache", getattr(problem, "deterministic", False))),
        callback=callback,
        progress=checks.flag("progress", given.get("progress", False)),
        batch=checked("batch", checks.integer, 1, MAX_BATCH) or 1,
        workers=given.get("workers"),
        retries=_read_retries(given.get("on_error", "raise")),
        timeout=checked("timeout", checks.number, 0.001, 1e9),
        journal=journal,
        resume=resume,
        trust=_read_trust(given.get("trust", ())),
        source=source,
        given=frozenset(given),
    )


def read_problem(problem: str | Problem) -> Problem:
    """The problem itself, given it, its name or another library's object."""
    members = "encoding", "directions", "evaluate"
    if isinstance(problem, str) or (
        not all(hasattr(problem, name) for name in members) and registry.registry().adapter(problem)
    ):
        problem = registry.problem(problem)
    if not all(hasattr(problem, name) for name in members):
        raise TypeError(
            f"a problem needs encoding, directions and evaluate, unlike {checks.brief(problem)}; "
            "for a function, call minimize or maximize, or problem(function, encoding=...)"
        )
    return problem


def read_directions(directions: Iterable[str]) -> tuple[Direction, ...]:
    """One `Direction` for each objective, given them or their names."""
    known = {each.value: each for each in Direction}
    if isinstance(directions, str) or not (names := tuple(directions)):
        raise ValueError(f"directions must be a tuple, one for each objective, not {directions!r}")
    checks.integer("the number of objectives", len(names), 1, MAX_OBJECTIVES)
    return tuple(checks.choice("direction", name, known) for name in names)


def _read_trust(trust: object) -> str | None:
    if isinstance(trust, str):
        return checks.choice("kind of trust", trust, {"code": "code", "all": "all"})
    if not isinstance(trust, bool | list | tuple):
        raise TypeError(f"trust must be True, 'all' or 'code', not {trust!r}")
    return "all" if trust is True else None  # Values that decide no score need not be listed.


def _count(name: str, value: object) -> int:
    whole = isinstance(value, float) and value.is_integer()  # as in budget=1e4
    return checks.integer(name, int(value) if whole else value, 1)  # type: ignore[call-overload]


def _read_retries(on_error: object) -> int | None:
    if isinstance(on_error, str):
        return checks.choice("on_error", on_error, {"raise": None, "skip": 0})
    return checks.integer("on_error, unless it is 'raise' or 'skip',", on_error, 0, MAX_RETRIES)


def _read_starts(start: Any, encoding: Encoding) -> Genomes | None:
    """The genomes of `start`, which is one candidate or a sequence of them."""
    if start is None:
        return None
    try:
        return encoding.encode(start)[None]
    except ValueError as error:
        if not _holds_several(start, encoding):
            path = isinstance(start, str | os.PathLike)
            hint = "; for a journal, give read_journal(path)" if path else ""
            raise ValueError(f"start: {error}{hint}") from None
    rows = []
    for index, candidate in enumerate(start):
        try:
            rows.append(encoding.encode(candidate))
        except ValueError as error:
            raise ValueError(f"start[{index}]: {error}") from None
    return np.array(rows) if rows else None


def _holds_several(start: Any, encoding: Encoding) -> bool:
    if isinstance(start, str | Mapping) or not isinstance(start, list | tuple | np.ndarray):
        return False
    (candidate,) = candidates(encoding.decode(example(encoding)))
    if isinstance(candidate, np.ndarray) and len(start):
        return isinstance(start[0], Iterable) and not isinstance(start[0], str)
    return True
