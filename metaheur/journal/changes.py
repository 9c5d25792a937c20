"""Whether the code and the values behind stored scores are still what they were."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from metaheur import checks
from metaheur.errors import JournalError
from metaheur.interfaces.functions import VectorizedFunction
from metaheur.journal.fingerprint import Fingerprint

Prints: TypeAlias = dict[str, dict[str, str]]
"""Digests by name, under `code` and `values`."""

_NO_BEARING_ON_SCORES = ".encoding", ".budget", ".start", ".batch_size", ".deterministic"
_MOST_NAMED = 5


def prints_of(root: str, owner: Any, foreign: Sequence[Any] = ()) -> Prints:
    """All that a problem or an optimizer can reach, with the `foreign` parts of its encoding."""
    declared = getattr(owner, "journal_identity", None)
    if isinstance(owner, VectorizedFunction):
        found = _found(owner.journal_identity["objective"])
        parts = {**owner.journal_identity, "encoding": foreign}
    elif declared is not None:
        found, parts = _found(owner), {root: declared, "code": type(owner)}
    else:
        found, parts = _found(owner), {}
        if owner is not None:
            found.pass_over(owner)
            own = found.attributes(owner).items()
            parts = {root + name: part for name, part in own if name not in _NO_BEARING_ON_SCORES}
        parts["encoding"] = foreign
    for name, part in parts.items():
        found.add(name, part)
    found.add_modules()
    # What declares its identity answers for the values that its code reads.
    prefix = root if "code" in parts else ""
    values = {path: value for path, value in found.values.items() if path.startswith(prefix)}
    return {"code": found.code, "values": values}


def changed_by_running(before: Mapping[str, Any], after: Prints) -> set[str]:
    """The values that a run itself has changed, such as a count of calls or a cache."""
    return {
        path
        for kind in after
        for path, _ in before[kind].items() ^ after[kind].items()
        # Code counts if it is newly within reach, through an object that the run has made.
        if kind != "code" or path not in before[kind]
    }


def check_unchanged(
    old: Mapping[str, Any], new: Mapping[str, Any], file: str, trust: frozenset[str], name: str = ""
) -> None:
    """Refuse a file whose scores may be stale. `old` also lists what is `changing`."""
    written = f"{file} was written" + f" for {name}" * bool(name)
    if "all" in trust:
        return
    edited = {name for name, _ in old["code"].items() ^ new["code"].items()}
    edited -= set(old["changing"])
    # Edited code may well read other names, which is then part of that edit.
    paths = steady(old, "values", new, both=bool(edited))
    paths = [path for path in paths if not any(_lies_in(path, name) for name in trust)]
    if values := list(changes(old["values"], new["values"], paths)):
        first = next(path for path in paths if old["values"].get(path) != new["values"].get(path))
        raise JournalError(
            f"{written} with other data or options: {listed(values)}. Name "
            f"another file or, if its scores still hold, pass trust=[{first!r}] to ignore a "
            "value, or trust='all' (--trust all)"
        )
    if edited and "code" not in trust:
        raise JournalError(
            f"the code has changed since {written} (in "
            f"{listed(sorted(edited))}), so its scores may be stale. Name another file or, "
            "if they still hold, pass trust='code' (--trust code)"
        )


def steady(old: Mapping[str, Any], kind: str, new: Mapping[str, Any], both: bool) -> list[str]:
    """The values of either run, or only of `both`, that evaluating does not change."""
    paths = old[kind].keys() & new[kind].keys() if both else old[kind].keys() | new[kind].keys()
    changing = set(old["changing"])
    # A log or a cache that the run adds to may have grown between runs. A text key is an option.
    grown = {path for path in paths if re.sub(r"\[[^'\"].*", "", path) in changing}
    return sorted(paths - changing - (grown - (old[kind].keys() & new[kind].keys())))


def changes(old: Mapping[str, Any], new: Mapping[str, Any], names: list[str]) -> Iterator[str]:
    """A phrase for each of the names that has another value."""
    for name in names:
        if name not in old or name not in new:
            yield f"{name} is {'new' if name in new else 'gone'}"
        elif old[name] != new[name]:
            before, now = (checks.brief(each[name]).strip("'") for each in (old, new))
            digested = "#" in (before[:1], now[:1])
            yield f"{name} differs" if digested else f"{name} was {before}, and is {now}"


def listed(items: list[str]) -> str:
    """The first few, and how many more there are."""
    more = len(items) - _MOST_NAMED
    return "; ".join(items[:_MOST_NAMED]) + f"; and {more} more" * (more > 0)


def _found(owner: object) -> Fingerprint:
    """An empty fingerprint that follows the code of the package that `owner` comes from."""
    while isinstance(owner, functools.partial):
        owner = owner.func
    return Fingerprint((getattr(owner, "__module__", None) or "").partition(".")[0])


def _lies_in(path: str, name: str) -> bool:
    """Whether `name`, such as `T0` or `args.budget`, is this value or holds it."""
    return name != "code" and re.search(rf"(^|\.){re.escape(name)}($|[.\[])", path) is not None
