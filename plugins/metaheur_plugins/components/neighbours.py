"""The moves of the searches that follow a single genome."""

import math

from numpy.random import Generator

from metaheur import Task
from metaheur.arrays import Genomes
from metaheur_plugins.components.cube import Axes


class Neighbours:
    """Proposes an encoding's own small moves, and adapts how many and how long they are.

    Only one move of a batch can be taken, so batches are small while moves often succeed, and
    grow as success gets rare. On real variables, half of the moves step in all of them at once.
    """

    def __init__(self, task: Task, population: int | None, rng: Generator) -> None:
        self._task, self._rng, self._fixed = task, rng, population
        axes = Axes.of(task.encoding)
        self.genes = len(axes.grain)
        self._stepping = bool((axes.ordered & (axes.grain < 0.05)).any())
        self._least = max(math.sqrt(task.budget or 10_000) / 50, 2)
        self._stepped = False
        self._size, self._scale = self._least, 0.3 / math.sqrt(self.genes)

    def around(self, genome: Genomes) -> Genomes:
        """A batch of neighbours of one genome."""
        encoding, n = self._task.encoding, self._fixed or self._task.filled(round(self._size))
        copies = genome.repeat(n, axis=0)
        self._stepped = self._stepping and self._rng.random() < 0.5
        if self._stepped:
            return encoding.perturb(copies, self._scale, self._rng)
        return encoding.mutate(copies, self._rng)

    def learn(self, succeeded: list[bool]) -> None:
        """Note which moves of the last batch could have been taken."""
        successes = succeeded.count(True)
        self._size = min(max(self._size * (0.7 if successes else 1.15), self._least), 128)
        if self._stepped:  # Rechenberg's rule: one step in five should succeed.
            change = (successes - 0.2 * len(succeeded)) / (1 + math.sqrt(self.genes) / 2)
            self._scale *= math.exp(min(max(change, -0.5), 0.5))
            self._scale = min(self._scale, 0.5) if self._scale > 1e-13 else 0.1
