"""What makes a run the one that a journal holds."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from metaheur import checks
from metaheur.encodings.interface import Encoding, example
from metaheur.engine.functions import VectorizedFunction
from metaheur.errors import JournalError
from metaheur.evaluation import Direction, Problem
from metaheur.journal import encodings
from metaheur.journal.digests import array_digest
from metaheur.journal.fingerprint import Fingerprint, name_of
from metaheur.search import Optimizer

if TYPE_CHECKING:
    from metaheur.engine.settings import Settings
    from metaheur.journal.stored import Stored

_PRINTS = "code", "values", "options"
_NO_BEARING_ON_SCORES = ".encoding", ".budget", ".start", ".batch_size", ".deterministic"
_MOST_NAMED = 5


class Subject:
    """A run's problem (none, with ask and tell), encoding, directions and optimizer."""

    def __init__(
        self,
        problem: Problem | None,
        encoding: Encoding,
        directions: tuple[Direction, ...],
        optimizer: Optimizer,
    ) -> None:
        self.problem, self.encoding, self.directions = problem, encoding, directions
        self._optimizer = optimizer
        self._foreign: list[Any] = []
        genome = example(encoding)
        if genome.dtype.kind not in "biuf":
            raise JournalError(f"a journal holds genomes of numbers, not of {genome.dtype}")
        kind = "a function" if isinstance(problem, VectorizedFunction) else name_of(problem)
        self.about: dict[str, Any] = {
            "problem": "ask and tell" if problem is None else kind,
            "directions": [each.value for each in directions],
            "constraints": getattr(problem, "constraints", 0),
            "encoding": encodings.describe(encoding, self._foreign),
            "encoding_text": self._encoding_text(),
            "genes": genome.shape[1],
            "dtype": genome.dtype.newbyteorder("<").str,
            "optimizer": type(optimizer).__qualname__,
        } | self._prints()

    def about_run(self, settings: Settings) -> dict[str, Any]:
        """Everything that a journal keeps to recognise the run."""
        start = None if settings.starts is None else "#" + array_digest(settings.starts)
        return self.about | {
            "seed": settings.seed,
            "batch": settings.batch,
            "cache": settings.cache,
            "start": "a journal" if settings.source else start,
        }

    def changing(self) -> set[str]:
        """The values that the run itself has changed, such as a count of calls or a cache."""
        now = self._prints()
        return {
            path
            for kind in _PRINTS
            for path, _ in self.about[kind].items() ^ now[kind].items()
            # Code counts if it is newly within reach, through an object that the run has made.
            if kind != "code" or path not in self.about[kind]
        }

    def check_run(self, stored: Stored, settings: Settings) -> None:
        """Refuse to resume another run's journal."""
        old, new = stored.about, self.about_run(settings)
        names = ["seed", "batch", "cache", "optimizer"]
        if not (old["start"] == "a journal" and "start" not in settings.given):
            names.append("start")
        found = [*self._other_problem(old), *_changes(old, new, names)]
        if old["optimizer"] == new["optimizer"]:
            found += _changes(
                old["options"], new["options"], _steady(old, "options", new, both=True)
            )
        if found:
            raise JournalError(
                f"{stored.name} holds another run: {_listed(found)}. Resume it as it was begun, "
                "or name another file"
            )
        if stored.count() or stored.inherited():
            self.check_scores(stored, settings.trust)

    def check_scores(self, stored: Stored, trust: frozenset[str]) -> None:
        """Refuse a journal whose scores may not be this problem's."""
        old, new = stored.about, self.about
        if found := list(self._other_problem(old)):
            raise JournalError(f"{stored.name} holds another problem: {_listed(found)}")
        if "all" in trust:
            return
        edited = {name for name, _ in old["code"].items() ^ new["code"].items()}
        edited -= set(old["changing"])
        # Edited code may well read other names, which is then part of that edit.
        paths = _steady(old, "values", new, both=bool(edited))
        paths = [path for path in paths if not any(_lies_in(path, name) for name in trust)]
        if values := list(_changes(old["values"], new["values"], paths)):
            first = values[0].partition(" ")[0]
            raise JournalError(
                f"{stored.name} was written with other data or options: {_listed(values)}. Name "
                f"another file or, if its scores still hold, pass trust=[{first!r}] to ignore a "
                "value, or trust='all' (--trust all)"
            )
        if edited and "code" not in trust:
            raise JournalError(
                f"the objective's code has changed since {stored.name} was written (in "
                f"{_listed(sorted(edited))}), so its scores may be stale. Name another file or, "
                "if they still hold, pass trust='code' (--trust code)"
            )

    def _other_problem(self, old: Mapping[str, Any]) -> Iterator[str]:
        yield from _changes(old, self.about, ["problem", "directions", "constraints"])
        if any(old[name] != self.about[name] for name in ("encoding", "genes", "dtype")):
            before, now = old["encoding_text"], self.about["encoding_text"]
            yield f"the encoding was {before}, and is {'another' if now == before else now}"

    def _encoding_text(self) -> str:
        # The text of an object that is not built in may hold its address in memory.
        return name_of(self.encoding) if self._foreign else repr(self.encoding)

    def _prints(self) -> dict[str, dict[str, str]]:
        problem, options = self.problem, Fingerprint(reads_code=False)
        options.add("optimizer", self._optimizer)
        declared = getattr(problem, "journal_identity", None)
        owner = (
            declared["objective"]
            if isinstance(problem, VectorizedFunction) and declared
            else problem
        )
        while isinstance(owner, functools.partial):
            owner = owner.func
        module = getattr(owner, "__module__", None) or ""
        found = Fingerprint(module.partition(".")[0])
        if isinstance(problem, VectorizedFunction):
            for name, part in problem.journal_identity.items():
                found.add(name, part)
        elif declared is not None:
            found.add("problem", declared)
            found.add("code", type(problem))
        elif problem is not None:
            found.pass_over(problem)
            for name, part in found.attributes(problem).items():
                if name not in _NO_BEARING_ON_SCORES:
                    found.add(f"problem{name}", part)
        if declared is None or isinstance(problem, VectorizedFunction):
            found.add("encoding", self._foreign)
        found.add_modules()
        if declared is not None and not isinstance(problem, VectorizedFunction):
            found.values = {k: v for k, v in found.values.items() if k.startswith("problem")}
        return dict(zip(_PRINTS, (found.code, found.values, options.values), strict=True))


def _steady(old: Mapping[str, Any], kind: str, new: Mapping[str, Any], both: bool) -> list[str]:
    """The values of either run, or only of `both`, that evaluating does not change."""
    paths = old[kind].keys() & new[kind].keys() if both else old[kind].keys() | new[kind].keys()
    changing = set(old["changing"])
    # A log or a cache that the run adds to may have grown between runs. A text key is an option.
    grown = {path for path in paths if re.sub(r"\[[^'\"].*", "", path) in changing}
    return sorted(paths - changing - (grown - (old[kind].keys() & new[kind].keys())))


def _lies_in(path: str, name: str) -> bool:
    """Whether `name`, such as `T0` or `args.budget`, is this value or holds it."""
    return name != "code" and re.search(rf"(^|\.){re.escape(name)}($|[.\[])", path) is not None


def _changes(old: Mapping[str, Any], new: Mapping[str, Any], names: list[str]) -> Iterator[str]:
    for name in names:
        if name not in old or name not in new:
            yield f"{name} is {'new' if name in new else 'gone'}"
        elif old[name] != new[name]:
            before, now = (checks.brief(each[name]).strip("'") for each in (old, new))
            digested = "#" in (before[:1], now[:1])
            yield f"{name} differs" if digested else f"{name} was {before}, and is {now}"


def _listed(items: list[str]) -> str:
    more = len(items) - _MOST_NAMED
    return "; ".join(items[:_MOST_NAMED]) + f"; and {more} more" * (more > 0)
