"""What makes a run the one that a journal holds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from metaheur.encodings.interface import Encoding, example
from metaheur.errors import JournalError
from metaheur.interfaces.functions import VectorizedFunction
from metaheur.interfaces.optimizer import Optimizer
from metaheur.interfaces.problem import Direction, Problem
from metaheur.journal import changes, encodings
from metaheur.journal.digests import array_digest
from metaheur.journal.fingerprint import Fingerprint, name_of

if TYPE_CHECKING:
    from metaheur.engine.settings import Settings
    from metaheur.journal.stored import Stored


class Subject:
    """A run's problem (none, with ask and tell), encoding, directions and optimizer."""

    def __init__(
        self,
        problem: Problem | None,
        encoding: Encoding,
        directions: tuple[Direction, ...],
        optimizer: Optimizer | None,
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
            # The text of an object that is not built in may hold its address in memory.
            "encoding_text": name_of(encoding) if self._foreign else repr(encoding),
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
        """The values that the run itself has changed."""
        return changes.changed_by_running(self.about, self._prints())

    def check_run(self, stored: Stored, settings: Settings) -> None:
        """Refuse to resume another run's journal."""
        old, new = stored.about, self.about_run(settings)
        names = ["seed", "batch", "cache", "optimizer"]
        if not (old["start"] == "a journal" and "start" not in settings.given):
            names.append("start")
        found = [*self._other_problem(old), *changes.changes(old, new, names)]
        if old["optimizer"] == new["optimizer"]:
            options = changes.steady(old, "options", new, both=True)
            found += changes.changes(old["options"], new["options"], options)
        if found:
            raise JournalError(
                f"{stored.name} holds another run: {changes.listed(found)}. Resume it as it was "
                "begun, or name another file"
            )
        if stored.count() or stored.inherited():
            self.check_scores(old, stored.name, settings.trust)

    def check_scores(
        self, old: Mapping[str, Any], file: str, trust: frozenset[str], name: str = ""
    ) -> None:
        """Refuse a file whose scores may not be this problem's."""
        if found := list(self._other_problem(old)):
            other = "another problem" + f" than {name}" * bool(name)
            raise JournalError(f"{file} holds {other}: {changes.listed(found)}")
        changes.check_unchanged(old, self.about, file, trust, name)

    def _other_problem(self, old: Mapping[str, Any]) -> Iterator[str]:
        yield from changes.changes(old, self.about, ["problem", "directions", "constraints"])
        if any(old[name] != self.about[name] for name in ("encoding", "genes", "dtype")):
            before, now = old["encoding_text"], self.about["encoding_text"]
            yield f"the encoding was {before}, and is {'another' if now == before else now}"

    def _prints(self) -> changes.Prints:
        options = Fingerprint(reads_code=False)
        options.add("optimizer", self._optimizer)
        own = changes.prints_of("problem", self.problem, self._foreign)
        return own | {"options": options.values}
