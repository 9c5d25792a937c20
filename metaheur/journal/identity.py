"""What makes a run the one that a journal holds, and whether its objective is still the same."""

from __future__ import annotations

import dis
import functools
import hashlib
import inspect
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import CodeType
from typing import Any

import attrs
import numpy as np

from metaheur import checks
from metaheur.arrays import Floats
from metaheur.encodings.interface import Encoding, example
from metaheur.errors import JournalError
from metaheur.interfaces.functions import VectorizedFunction
from metaheur.interfaces.problem import Direction, Problem
from metaheur.journal import encodings
from metaheur.results.rows import EvaluatedRows
from metaheur.scores import Scores

_PYTHON = "{}.{}".format(*sys.version_info)
_MOST_NAMED, _MOST_REPEATS, _DEPTH = 5, 6, 8
_TRUST = "Name another file or, if its scores still hold, pass trust='all' (--trust all)"


class RunIdentity:
    """A run's problem (none, with ask and tell), encoding, directions and optimizer, as data."""

    def __init__(
        self,
        problem: Problem | None,
        encoding: Encoding,
        directions: tuple[Direction, ...],
        optimizer: object = None,
    ) -> None:
        genome, foreign = example(encoding), list[Any]()
        if genome.dtype.kind not in "biuf":
            raise JournalError(f"a journal holds genomes of numbers, not of {genome.dtype}")
        kind, functions = encodings.name_of(problem), {}
        if isinstance(problem, VectorizedFunction):
            kind, functions = "a function", problem.functions
        elif problem is not None and not hasattr(problem, "version"):
            functions = {"evaluate": problem.evaluate}
        data = getattr(problem, "journal_identity", {})
        self.about: dict[str, Any] = {
            "problem": "ask and tell" if problem is None else kind,
            "directions": [each.value for each in directions],
            "constraints": getattr(problem, "constraints", 0),
            "encoding": encodings.describe(encoding, foreign),
            # The text of an object that is not built in may hold its address in memory.
            "encoding_text": encodings.name_of(encoding) if foreign else repr(encoding),
            "genes": genome.shape[1],
            "dtype": genome.dtype.newbyteorder("<").str,
            "optimizer": type(optimizer).__qualname__,
            "options": summaries(_attributes(optimizer)),
            "python": _PYTHON,
            "code": {name: code_digest(each) for name, each in functions.items()},
            "data": summaries(data if isinstance(data, Mapping) else {"journal_identity": data}),
        }
        if hasattr(problem, "version"):
            self.about["data"] |= summaries({"the problem's version": problem.version})  # type: ignore[union-attr]

    def other_problem(self, old: Mapping[str, Any]) -> list[str]:
        """How the problem differs from the stored one, in more than the bounds of its variables."""
        new = self.about
        found = differences(old, new, ["problem", "directions", "constraints"])
        layouts = (
            (encodings.without_bounds(each["encoding"]), each["genes"], each["dtype"])
            for each in (old, new)
        )
        if next(layouts) != next(layouts):
            before, now = old["encoding_text"], new["encoding_text"]
            found.append(f"the encoding was {before}, and is {'another' if now == before else now}")
        return found

    def check_unchanged(self, old: Mapping[str, Any], file: str, trust: str | None = None) -> None:
        """Refuse a file that was written for other declared data, or other code."""
        if trust != "all" and (found := differences(old.get("data", {}), self.about["data"])):
            raise JournalError(
                f"{file} was written with other data or options: {listed(found)}. {_TRUST}"
            )
        # Another Python compiles the same source otherwise, so only behaviour can tell.
        code = old.get("code", {}) if old.get("python") == _PYTHON and not trust else {}
        if edited := [
            name for name, now in self.about["code"].items() if code.get(name, now) != now
        ]:
            raise JournalError(
                f"the code has changed since {file} was written (in {listed(edited)}), so its "
                f"scores may be stale. {_TRUST}"
            )


class Witness:
    """Chooses the stored evaluation to make again, among those numbered `first` or later.

    That is the best whose value is not so near to 0 that rounding decides it, or hides its scale.
    """

    def __init__(self, first: int = 0) -> None:
        self._first, self._negligible = first, 0.0
        self._best: tuple[tuple[bool, float, float], EvaluatedRows, int] | None = None

    def consider(self, rows: EvaluatedRows, bounds: Encoding | None = None) -> None:
        """Rows outside `bounds` are passed over. Each keeps its number, which decides its seed."""
        if rows.first < self._first or not len(rows.genomes):
            return
        values, best = rows.scores.values, self._best and self._best[0]
        if best and not (best[0] or best[1]) and not (values < best[2]).any():
            return  # As for most rows of a long run.
        violations = rows.scores.violation
        if bounds is not None:
            violations = np.where(bounds.valid(rows.genomes), violations, np.nan)
        sizes = np.abs(values)
        if not self._negligible:
            self._negligible = 1e-6 * min(sizes.max(where=np.isfinite(sizes), initial=0), 1)
        unfit = ~((sizes > self._negligible) & np.isfinite(sizes + violations))
        row = int(np.lexsort((values, violations, unfit))[0])
        key = unfit.item(row), violations.item(row), values.item(row)
        if not math.isnan(key[1]) and (self._best is None or key < self._best[0]):
            self._best = key, rows, row

    @property
    def row(self) -> EvaluatedRows | None:
        return None if self._best is None else self._best[1].only([self._best[2]])


def check_behaviour(
    stored: EvaluatedRows,
    evaluate: Callable[[], Scores | str],
    signs: Floats,
    file: str,
    noisy: bool = False,
) -> None:
    """Refuse a file whose `stored` row scores otherwise now, by more than the objective's noise.

    `evaluate` scores that row again, or says why it cannot.
    """
    before, found = _numbers(stored.scores), list[Floats]()
    for _ in range(_MOST_REPEATS):
        if isinstance(scores := evaluate(), str):
            change = f"now fails: {scores}"
            break
        if (now := _numbers(scores)).shape != before.shape:
            change = "now has another number of constraints"
            break
        old, new = (
            checks.brief(np.squeeze(_numbers(s, signs)).tolist()) for s in (stored.scores, scores)
        )
        change = f"scored {old}, and now scores {new}"
        if np.isnan(now).any() and not np.isnan(before).any():
            continue
        found.append(now)
        with np.errstate(invalid="ignore"):
            # A stored best is a lucky draw, and a few repeats can agree by chance.
            noise = 10 * np.ptp(found, axis=0) / math.sqrt(len(found))
            same = np.isclose(
                before, found, 1e-7, 1e-9 * np.abs(before[np.isfinite(before)]).max(initial=0), True
            ).any(axis=0)
            if (same | (np.abs(before - np.mean(found, axis=0)) <= noise)).all():
                return
        # Equal repeats rule out noise, unless they are counts or readings with few decimals.
        coarse = (now.round(3) == now)[~same].all()
        if len(found) > 1 and not (noise.any() or noisy or coarse):
            break
    raise JournalError(
        f"the objective has changed since {file} was written: evaluation {stored.first + 1:,} "
        f"{change}. Look for other code, data, files or settings. {_TRUST}"
    )


def differences(
    old: Mapping[str, Any], new: Mapping[str, Any], names: Iterable[str] | None = None
) -> list[str]:
    """A phrase for each name with another value; by default, of the names that both have."""
    found = []
    for name in (each for each in new if each in old) if names is None else names:
        if old[name] != new[name]:
            before, now = (checks.brief(each[name]).strip("'") for each in (old, new))
            digested = "#" in (before[:1], now[:1])
            found.append(f"{name} differs" if digested else f"{name} was {before}, and is {now}")
    return found


def listed(items: list[str]) -> str:
    """The first few, and how many more there are."""
    more = len(items) - _MOST_NAMED
    return "; ".join([*items[:_MOST_NAMED], f"and {more} more"] if more > 0 else items)


def summaries(values: Mapping[Any, Any]) -> dict[str, str]:
    """Each value as short text, or as a digest, that is the same in every process."""
    texts = {str(name): _text(value, _DEPTH) for name, value in values.items()}
    return {name: text if len(text) <= 40 else _digest(text) for name, text in texts.items()}


def code_digest(function: Any) -> str:
    """The instructions of a function, and of those in its module that it names.

    Its file, layout and docstring do not count.
    """
    while isinstance(function := inspect.unwrap(function), functools.partial):
        function = function.func
    functions = [function if hasattr(function, "__code__") else function.__call__]
    found = []
    for each in functions:
        if isinstance(code := getattr(each, "__code__", None), CodeType):
            found.append(list(_instructions(code)))
            module = getattr(each, "__globals__", {})
            named = (module.get(name) for name in code.co_names)
            own = (f for f in named if inspect.isfunction(f) and f.__globals__ is module)
            functions += [helper for helper in own if helper not in functions]
    return _digest(repr(found))


def _instructions(code: CodeType) -> Iterator[Any]:
    for each in dis.get_instructions(code):
        if isinstance(each.argval, CodeType):
            yield list(_instructions(each.argval))
        elif each.opname not in ("NOP", "EXTENDED_ARG"):
            yield each.opname, None if each.opcode in dis.hasjrel else _text(each.argval, _DEPTH)


def _text(value: Any, depth: int) -> str:
    """Data counts in full, and code and other objects by their names."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | complex | str | bytes | os.PathLike):
        return str(value)
    if isinstance(value, functools.partial):
        value = value.func, value.args, value.keywords
    elif attrs.has(type(value)):
        value = type(value), _attributes(value)
    elif hasattr(value, "__array__") and not isinstance(value, type):
        array = np.asarray(value)
        if array.dtype != object:
            return _digest(f"{array.shape}{hashlib.sha256(array.tobytes()).hexdigest()}")
        value = array.tolist()
    if not (depth and isinstance(value, Mapping | list | tuple | set | frozenset)):
        return encodings.name_of(value)
    parts = [_text(e, depth - 1) for e in (value.items() if isinstance(value, Mapping) else value)]
    return f"({', '.join(parts if isinstance(value, list | tuple) else sorted(parts))})"


def _attributes(value: Any) -> dict[str, Any]:
    if attrs.has(type(value)):
        return attrs.asdict(value, recurse=False)
    return {k: v for k, v in getattr(value, "__dict__", {}).items() if not k.startswith("_")}


def _numbers(scores: Scores, signs: Floats | int = 1) -> Floats:
    return np.append(scores.objectives * signs, scores.constraints)


def _digest(text: str) -> str:
    return "#" + hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()
