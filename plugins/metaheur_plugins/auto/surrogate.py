"""`auto`'s suggestions: steps from the best results, guided by a model of the results nearby."""

import math

import numpy as np
from numpy.random import Generator

from metaheur import Scores, Task
from metaheur.arrays import Floats, Genomes, draw_below
from metaheur_plugins.auto.model import LocalModel
from metaheur_plugins.components.cube import Axes
from metaheur_plugins.components.steady_state import (
    Population,
    leaders,
    new_rows,
    without_repeats,
)

_LEADERS, _LATEST, _CANDIDATES = 120, 120, 40
_ROUGHNESS = 0.02
_MOST_MODELLED, _MOST_NEWTON = 200, 30  # Axes. Beyond these a model costs more, and tells less.


def suggest(task: Task, done: Population, pending: Genomes, n: int, rng: Generator) -> Genomes:
    """`n` new genomes: random ones at first, and then the best of many candidates."""
    axes, best = Axes.of(task.encoding), leaders(done, _LEADERS)
    if len(best[0]) < min(6 + len(axes.grain), 20):
        children = task.encoding.sample(n, rng)
    else:
        moves = _Moves(task, axes, best, done, rng)
        # A long run has cheap evaluations, so one model must serve for several of them.
        each, children = 1 + len(done[0]) // 500, pending[:0]
        while len(children) < n:
            children = np.concatenate((children, moves.children()[:each]))
    return without_repeats(children, (done[0], pending), n, task.encoding, rng)


class _Moves:
    """Makes children from the best and the latest results. The first `_elite` rows are parents."""

    def __init__(
        self, task: Task, axes: Axes, best: Population, done: Population, rng: Generator
    ) -> None:
        self._task, self._encoding, self._rng = task, task.encoding, rng
        self._numbers, self._grain = axes.ordered & (axes.grain < 0.2), axes.grain
        self._has_one_best = task.objectives == 1 and not task.noisy
        latest = np.arange(len(done[0]))[-_LATEST:][~done[1][-_LATEST:].failed]
        genomes = np.concatenate((best[0], done[0][latest]))
        self._known: set[bytes] = set()
        rows = new_rows(genomes, self._known)
        self._genomes = genomes[rows]
        self._scores = Scores.concatenate((best[1], done[1][latest]))[rows]
        self._points = self._encoding.to_unit(self._genomes)
        size = 4 + round(0.8 * min(len(axes.grain), 30))
        self._elite = min(size if self._has_one_best else 3 * size, len(best[0]))

    def children(self) -> Genomes:
        """At least one genome, by a random kind of move, the most promising first."""
        rng, numbers = self._rng, self._numbers
        # The encoding's own moves are the more frequent, the fewer variables are numbers.
        if rng.random() < max(0.3, 1 - 1.5 * numbers.mean()):
            parent = self._parent(greed=12)
            children = self._mutants(parent)
            # A model that is fitted near the parent would reject every long step.
            if numbers.any() and rng.random() < 0.4:
                return children
            return self._ranked(parent, children)
        parent = self._parent(greed=4)
        plain = self._has_one_best and not self._scores.constrained
        if plain and len(numbers) <= _MOST_NEWTON and rng.random() < 0.35:
            return self._newton_step(parent)
        return self._ranked(parent, self._gaussian_steps(parent))

    def _parent(self, greed: float) -> int:
        """A row of the elite. The higher the `greed`, the more often it is the best."""
        draw = self._rng.random() ** (greed if self._has_one_best else 1)
        return int(draw * self._elite)

    def _mutants(self, parent: int) -> Genomes:
        """By the encoding's own moves."""
        children = self._genomes[parent : parent + 1].repeat(_CANDIDATES, axis=0)
        if self._rng.random() < 0.5:
            mates = self._genomes[draw_below(self._elite, _CANDIDATES, self._rng)]
            children = self._encoding.recombine(children, mates, self._rng)
        return self._encoding.mutate(children, self._rng)

    def _gaussian_steps(self, parent: int) -> Genomes:
        """Steps of many lengths in the numbers, with the covariance of the elite."""
        rng, elite = self._rng, self._points[: self._elite]
        offsets = elite - elite.mean(axis=0)
        steps = rng.standard_normal((_CANDIDATES, len(elite))) @ offsets / math.sqrt(len(elite))
        steps += 0.3 * rng.standard_normal(steps.shape) * (offsets.std(axis=0) + self._grain)
        steps *= 10 ** rng.uniform(-0.8, 0.5, (_CANDIDATES, 1))
        return self._encoding.from_unit(self._points[parent] + steps * self._numbers)

    def _newton_step(self, parent: int) -> Genomes:
        """Towards the minimum of the model, within a trust region of a random size."""
        offsets = self._points - self._points[parent]
        units = self._units(offsets)
        # Half of the steps take the objective for a quadratic, which they then solve outright.
        exact = self._rng.random() < 0.5
        roughness = 1e-7 if exact else _ROUGHNESS
        model = LocalModel(offsets / units, self._values(exact), 1e-12, roughness)
        step = model.newton_step(10 ** self._rng.uniform(-1, 0.7)) * units
        return self._encoding.from_unit(self._points[parent : parent + 1] + step * self._numbers)

    def _ranked(self, parent: int, children: Genomes) -> Genomes:
        """The new children, in the order of their predicted scores."""
        new = children[new_rows(children, self._known.copy())]
        if not len(new) or len(self._numbers) > _MOST_MODELLED:
            return children
        points = self._encoding.embed(np.concatenate((self._genomes, new))).astype(float)
        offsets = points - points[parent]
        if self._numbers.any():
            offsets /= self._units(offsets)
        known, objectives = len(self._genomes), self._task.objectives
        ridge = 0.003 if self._task.noisy else 1e-9
        model = LocalModel(offsets[:known], self._values(raw=objectives > 1), ridge, _ROUGHNESS)
        predicted = Scores(*np.hsplit(model.predict(offsets[known:]), [objectives]))
        if objectives > 1:  # A child's worth depends on the gap in the front that it would fill.
            predicted = Scores.concatenate((predicted, self._scores[: self._elite]))
        order = predicted.order()
        return new[order[order < len(new)]]

    def _units(self, offsets: Floats) -> Floats:
        """How widely the better results spread along each axis."""
        spread, widest = offsets[: 3 * self._elite].std(axis=0), np.abs(offsets).max(axis=0)
        return np.asarray(np.where(spread > 1e-15, spread, widest + 1e-15))

    def _values(self, raw: bool) -> Floats:
        """Objectives and constraints. Unless `raw`, bad objectives are compressed."""
        table: Floats = np.hstack((self._scores.objectives, self._scores.constraints))
        table = table.clip(-1e100, 1e100)
        if not raw:
            rises = table[:, 0] - table[:, 0].min()
            typical = np.median(rises[: 4 * self._elite])
            table[:, 0] = np.log1p(rises / (7 * typical + 1e-100))
        return table
