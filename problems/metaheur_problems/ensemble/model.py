"""A fitted ensemble, and how it scores rows."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any, NamedTuple

import attrs
import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from metaheur import Result
from metaheur.arrays import Floats
from metaheur.checks import number
from metaheur_problems.classifiers.distinct_rows import distinct_rows
from metaheur_problems.classifiers.features import Feature, named_frame
from metaheur_problems.ensemble.calibration import Calibration
from metaheur_problems.ensemble.inputs import Inputs
from metaheur_problems.ensemble.members import Member, one_thread


class SubsetSearch(NamedTuple):
    """The best subset that a search found, and each step as (evaluations, held-out AUC)."""

    name: str
    members: list[int]
    history: list[tuple[int, float]]

    @classmethod
    def of(cls, name: str, candidates: Sequence[int], result: Result) -> "SubsetSearch":
        """From a run that had one bit for each of the `candidates`."""
        steps = [(each.evaluations, np.ravel(each.value).item()) for each in result.history]
        members = list(compress(candidates, result.x))
        return cls(name, members, [*steps, (result.evaluations, result.value)])

    @property
    def auc(self) -> float:
        return self.history[-1][1]


@attrs.frozen(eq=False, kw_only=True)
class Ensemble:
    """Members, of which the `chosen` are averaged and then calibrated.

    Attributes:
        priors: each class's share of the training rows.
        details: columns that describe the members, such as their held-out `auc`.
        verdict: how the members were chosen, in words.
    """

    inputs: Inputs
    classes: NDArray[Any]
    priors: Floats
    members: list[Member]
    details: dict[str, list[Any]]
    searches: list[SubsetSearch]
    chosen: list[int]
    verdict: str
    calibration: Calibration

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.inputs.features

    @property
    def rare(self) -> int:
        """The place of the rarest class; the last of equals."""
        return rarest(self.priors)

    def probabilities(self, inputs: Floats) -> Floats:
        """Each row's calibrated probability of each class."""
        mean = np.mean([self.members[place].scores(inputs) for place in self.chosen], axis=0)
        return self.calibration.probabilities(mean)

    def decide(self, probabilities: Floats, threshold: float | None) -> NDArray[Any]:
        """Each row's class: the likeliest relative to its prior, or the rare from a `threshold`."""
        if (least := checked_threshold(threshold, len(self.classes))) is None:
            return np.asarray((probabilities / self.priors).argmax(axis=1))
        return np.where(probabilities[:, self.rare] >= least, self.rare, 1 - self.rare)

    def apply(
        self, compute: Callable[[Floats], NDArray[Any]], table: Any, n_jobs: int | None
    ) -> NDArray[Any]:
        """`compute` on the table's inputs, a chunk at a time and once for each distinct row."""
        frame = named_frame(self.features, table)

        def on_chunk(rows: slice) -> NDArray[Any]:
            values = self.inputs.read(frame.iloc[rows])
            examples, places = distinct_rows(values.T)
            if not len(examples):  # scikit-learn's estimators refuse an empty table.
                values, examples = np.zeros((len(values), 1)), np.array([0])
            with one_thread("openmp"):
                return compute(self.inputs.of(values[:, examples]))[places]

        chunks = self.inputs.chunks(len(frame))
        with one_thread("blas"):
            threads = Parallel(n_jobs if len(chunks) > 1 else 1, require="sharedmem")
            return np.concatenate(threads(map(delayed(on_chunk), chunks)))


def checked_threshold(threshold: float | None, classes: int) -> float | None:
    """The option `threshold`, if it suits so many classes."""
    if threshold is None:
        return None
    if classes > 2:
        raise ValueError(f"a threshold needs two classes, but there are {classes}")
    return number("threshold", threshold, 0, 1)


def rarest(counts: NDArray[Any]) -> int:
    """The place of the least count; the last of equals."""
    return len(counts) - 1 - int(counts[::-1].argmin())
