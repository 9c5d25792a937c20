"""Brain storm optimization's groups and options. Equation numbers are those of the BGFS paper."""

import math

import attrs
import numpy as np
from numpy.random import Generator

from metaheur import Encoding, Scores, Task
from metaheur.arrays import Floats, Genomes, Integers, Mask, draw_below
from metaheur.checks import number, validator
from metaheur_plugins.components.validation import population_of

PROBABILITY = validator(number, 0, 1)


class Storm:
    """The ideas of a run and their scores, in k-means groups of which none is empty.

    Attributes:
        labels: each idea's group.
        centres: the row of each group's best idea.
    """

    def __init__(self, ideas: Genomes, scores: Scores, encoding: Encoding, groups: int) -> None:
        self.ideas, self.scores, self.encoding = ideas.copy(), scores, encoding
        self.generation = 1
        self.labels: Integers = np.arange(len(ideas)) % min(groups, len(ideas))
        self._sizes: Integers = np.bincount(self.labels)
        for _ in range(5):
            self._regroup()

    def draw_groups(self, n: int, rng: Generator) -> Integers:
        """`n` random groups, each as likely as it is large."""
        return self.labels[draw_below(len(self.labels), n, rng)]

    def draw_members(self, groups: Integers, rng: Generator) -> Integers:
        """The row of a random idea from each of `groups`."""
        places = self._first[groups] + draw_below(self._sizes[groups], len(groups), rng)
        return np.asarray(self._members[places])

    def keep_better(self, new: Genomes, scores: Scores) -> Mask:
        """End a generation: each new idea takes its slot if it is better. Marks those that do."""
        taken = scores.beats(self.scores)
        self.ideas[taken] = new.compress(taken, axis=0)
        self.scores = self.scores.replaced(taken, scores)
        self.generation += 1
        self._regroup()
        return taken

    def _regroup(self) -> None:
        """One step of Lloyd's algorithm from the last groups, so the steps add up along the run."""
        points = self.encoding.embed(self.ideas)
        # Centring keeps distances exact once the ideas have gathered in a tiny part of the cube.
        points = points - points[0]
        labels, sizes = nearest_groups(points, group_means(points, self.labels, self._sizes))

        ranked = self.scores.order()
        self.labels, self._sizes = labels, sizes
        self._members = ranked[labels[ranked].argsort(kind="stable")]
        self._first = sizes.cumsum() - sizes
        self.centres = self._members[self._first]


def group_means(points: Floats, labels: Integers, sizes: Integers) -> Floats:
    """The mean point of each group."""
    shares = (np.arange(len(sizes))[:, None] == labels) / sizes[:, None]
    return np.asarray(shares.astype(points.dtype, copy=False) @ points)


def nearest_groups(points: Floats, means: Floats) -> tuple[Integers, Integers]:
    """Each point's group, and each group's size. The largest gives a point to any empty one."""
    labels = (np.vecdot(means, means) / 2 - points @ means.T).argmin(axis=1)
    sizes = np.bincount(labels, minlength=len(means))
    while np.count_nonzero(sizes) < len(sizes):
        labels[(labels == sizes.argmax()).argmax()] = sizes.argmin()
        sizes = np.bincount(labels, minlength=len(means))
    return labels, sizes


@attrs.frozen(kw_only=True)
class StormOptions:
    """The size of a storm, and its shrinking step."""

    population: int | None = attrs.field(default=None, validator=population_of(2))
    step: float = attrs.field(default=0.2, validator=validator(number, 0, 1))
    K: float | None = attrs.field(default=None, validator=validator(number, 1e-6, optional=True))

    def steps(self, storm: Storm, task: Task, rng: Generator) -> Floats:
        """Eq. 11 for each idea, as a share of each variable's range."""
        n = len(storm.ideas)
        generations = task.budget / n if task.budget else storm.generation / (task.progress or 1e-9)
        steepness = 24 if self.K is None else generations / self.K
        logsig = 1 / (1 + math.exp(min(steepness * (task.progress - 0.5), 700)))
        return self.step * logsig * rng.random(n)
