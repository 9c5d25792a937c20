"""Whether a study's labels still stand for the problems and optimizers that made its runs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from metaheur.arrays import Floats, Genomes
from metaheur.comparison.records import Plan, RunKey, RunRecord
from metaheur.encodings import Binary
from metaheur.encodings.interface import candidates
from metaheur.engine.settings import read_directions, read_settings
from metaheur.errors import JournalError, WorkerError
from metaheur.interfaces.optimizer import AnyOptimizer
from metaheur.interfaces.problem import Context, Problem
from metaheur.interfaces.returns import BadReturnError, read_table
from metaheur.journal.events import Told
from metaheur.journal.identity import (
    RunIdentity,
    Witness,
    check_behaviour,
    code_digest,
    differences,
    listed,
    summaries,
)
from metaheur.journal.stored import StoredRun
from metaheur.registry import describe_error
from metaheur.reports.terminal import plain
from metaheur.results.rows import EvaluatedRows
from metaheur.results.totals import signs_of
from metaheur.scores import Scores
from metaheur.workers.calls import NumberedCalls, completed_calls
from metaheur.workers.choice import open_pool
from metaheur.workers.scheduler import as_completed

_RETRIES = 2


class Sample(NamedTuple):
    """One evaluation of a problem, which is made again when the study is resumed.

    Attributes:
        seed, number: the seed of its run, and its number there.
        objectives: what it scored, with lower being better. Any one of the rows may be its own.
        constraints: one row, or None if they are not known.
    """

    seed: int
    number: int
    genomes: Genomes
    objectives: Floats
    constraints: Floats | None


def problem_name(label: str) -> str:
    return f"the problem {label!r}"


def optimizer_name(label: str) -> str:
    return f"the optimizer {label!r}"


class StudyIdentity:
    """A study's problems and optimizers.

    Attributes:
        about: each as data, under its `problem_name` or `optimizer_name`.
    """

    def __init__(
        self, plan: Plan, problems: Mapping[str, Problem], optimizers: Mapping[str, AnyOptimizer]
    ) -> None:
        self._plan, self._problems = plan, problems
        self._identities: dict[str, RunIdentity] = {}
        for label, problem in problems.items():
            given: Any = {**plan.options, "budget": plan.problems[label].budget}
            settings = read_settings(given, problem.encoding, problem)
            identity = RunIdentity(problem, problem.encoding, read_directions(problem.directions))
            fixed = {name: getattr(settings, name) for name in ("budget", "batch", "cache")}
            # A run may go on within other bounds, but runs within different ones do not compare.
            shape = {"start": settings.starts, "the encoding": identity.about["encoding"]}
            identity.about["terms"] = fixed | summaries(shape)
            self._identities[problem_name(label)] = identity
        for label, optimizer in optimizers.items():
            identity, name = RunIdentity(None, Binary(), (), optimizer), optimizer_name(label)
            methods = [getattr(optimizer, each, None) for each in ("search", "suggest")]
            identity.about["code"] = {name: "".join(code_digest(m) for m in methods if m)}
            identity.about["terms"] = identity.about["options"] | {
                "class": identity.about["optimizer"],
                "the optimizer": plan.optimizers[label],
            }
            self._identities[name] = identity
        self.about = {name: each.about for name, each in self._identities.items()}

    def check_declared(
        self, stored: Mapping[str, Any], runs: Iterable[RunKey], file: str, trust: str | None
    ) -> None:
        """Refuse if a label of these runs has other options or, unless trusted, code or data."""
        names = {n for k in runs for n in (problem_name(k.problem), optimizer_name(k.optimizer))}
        for name in sorted(names & self.about.keys() & stored.keys()):
            old, identity = stored[name], self._identities[name]
            found = identity.other_problem(old) if "encoding" in old else []
            if found := found or differences(old["terms"], identity.about["terms"]):
                raise JournalError(
                    f"{file} holds other runs of {name}: {listed(found)}. Resume it as it was "
                    "begun, or name another file"
                )
            identity.check_unchanged(old, f"{file} (for {name})", trust)

    def check_samples(self, samples: Mapping[str, Sample], file: str, workers: Any) -> None:
        """Refuse if a problem's sample scores otherwise now, on the workers that will make runs."""
        timeout = self._plan.options["timeout"]
        checks = [
            (self._problems[label], sample, timeout, f"{file} (for {problem_name(label)})")
            for label, sample in samples.items()
        ]
        calls = NumberedCalls(lambda number: _check_sample(*checks[number]), len(checks))
        try:
            with (
                closing(open_pool(calls, workers)) as pool,
                closing(completed_calls(pool, range(len(checks)))) as finished,
            ):
                for _, _, outcome in finished:
                    if outcome.error is not None:
                        raise outcome.error
        except WorkerError as error:
            raise JournalError(f"the objectives of {file} cannot be checked: {error}") from error

    def is_noisy(self, label: str) -> bool:
        return bool(getattr(self._problems[label], "noisy", False))

    def sample_of_records(self, label: str, records: Mapping[RunKey, RunRecord]) -> Sample | None:
        """The best point of one of a problem's runs, for a file that has no evaluation of it.

        It takes the value farthest from 0, where a change of scale would not show.
        """
        problem = self._problems[label]
        if self.is_noisy(label):  # The seed of that draw is not known.
            return None
        found = []
        for key, record in records.items():
            if key.problem == label and len(record.bests):
                genomes = _genomes_of(problem, record.x)
                objectives = np.atleast_2d(record.bests[-1]) * signs_of(problem.directions)
                if genomes is not None and np.isfinite(objectives).all():
                    found.append(Sample(key.seed, 0, genomes, objectives, None))
        return max(found, key=lambda each: np.abs(each.objectives).max(), default=None)


def sample_of_journal(path: Path, problem: Problem) -> Sample | None:
    """The evaluation that resuming this run would make again."""
    stored = StoredRun(path)
    witness = Witness(stored.about.get("trusted", 0))
    for event in stored.events(problem):
        if isinstance(event, Told):
            witness.consider(event.rows)
    if (row := witness.row) is None:
        return None
    seed, scores = stored.about["seed"], row.scores
    return Sample(seed, int(row.first), row.genomes, scores.objectives, scores.constraints)


def _genomes_of(problem: Problem, x: Any) -> Genomes | None:
    """The genome that decodes to exactly this candidate, if it can be found."""
    try:
        genomes = problem.encoding.encode(x)[None]
    except (ValueError, TypeError):
        return None
    decoded: Sequence[Any] = candidates(problem.encoding.decode(genomes))
    return genomes if plain(decoded[0]) == plain(x) else None


def _check_sample(problem: Problem, sample: Sample, timeout: float | None, file: str) -> None:
    signs = signs_of(problem.directions)
    genomes = sample.genomes.astype(sample.genomes.dtype.newbyteorder("="))
    genomes.flags.writeable = False
    context = Context(sample.seed, genomes, first=sample.number)

    def evaluate() -> Scores | str:
        ((_, outcome),) = as_completed(pool, iter([context]), _RETRIES)
        if (evaluation := outcome.evaluation) is None:
            assert outcome.error is not None
            return describe_error(outcome.error)
        try:
            objectives = read_table(evaluation.objectives, 1, len(signs), "the evaluation") * signs
            if sample.constraints is None or evaluation.constraints is None:
                return Scores(objectives)
            return Scores(objectives, read_table(evaluation.constraints, 1, None, "constraints"))
        except BadReturnError as error:
            return str(error)

    with closing(open_pool(problem, None, timeout)) as pool:
        row = 0
        if len(sample.objectives) > 1 and isinstance(now := evaluate(), Scores):
            row = int(np.abs(sample.objectives - now.objectives).sum(axis=1).argmin())
        scores = Scores(sample.objectives[row : row + 1], sample.constraints)
        check_behaviour(EvaluatedRows(sample.number, genomes, scores), evaluate, signs, file)
