"""Exponential genetic brain storm optimization. Equation numbers are those of the BGFS paper."""

import attrs
from numpy.random import Generator

from metaheur import Search, Task
from metaheur.checks import integer, number, validator
from metaheur_plugins.components.storm import PROBABILITY, Storm, StormOptions


@attrs.frozen(kw_only=True)
class EGBSO(StormOptions):
    """Brain storming with four updates: a group's mean, noise on its centre, mutation, and EBSO.

    Attributes:
        population: the number of ideas. By default it grows with the budget, from 8 to 100.
        step: the largest step, as a share of each variable's range.
        K: the generations over which the step falls (eq. 11). By default a 24th of the run.
        e: the weight of the newest ancestor in EBSO's moving average.
        groups: how many groups k-means makes.
        mean_rate: the chance, in each generation, that a group's mean is tried (eq. 5).
        centre_rate: the share of the ideas that are a centre plus noise (eq. 6).
        mutation_rate: the share that are a mutated centre. The rest take EBSO's step (eq. 10).
    """

    e: float = attrs.field(default=0.5, validator=validator(number, 0.01, 1))
    groups: int = attrs.field(default=2, validator=validator(integer, 1))
    mean_rate: float = attrs.field(default=0.2, validator=PROBABILITY)
    centre_rate: float = attrs.field(default=0.3, validator=PROBABILITY)
    mutation_rate: float = attrs.field(default=0.3, validator=PROBABILITY)

    def __attrs_post_init__(self) -> None:
        number("centre_rate + mutation_rate", round(self.centre_rate + self.mutation_rate, 9), 0, 1)

    def search(self, task: Task, rng: Generator) -> Search:
        encoding = task.encoding
        n = self.population or task.population()
        ideas = task.start(n, rng)
        storm = Storm(ideas, (yield ideas), encoding, self.groups)
        averages = ideas.copy()
        while True:
            ways = rng.random(n)
            (mutated,) = (ways < self.mutation_rate).nonzero()
            (stepped,) = (ways >= self.mutation_rate).nonzero()
            (led,) = (ways >= self.mutation_rate + self.centre_rate).nonzero()
            groups = storm.draw_groups(n, rng)
            rows = storm.centres[groups]
            rows[led] = storm.draw_members(groups[led], rng)
            parents, inherited = storm.ideas.take(rows, axis=0), averages.take(rows, axis=0)

            new = parents.copy()
            new[led] = encoding.blend(inherited[led], parents[led], 1 / self.e, rng)  # eq. 9
            steps = self.steps(storm, task, rng)[stepped]
            new[stepped] = encoding.perturb(new[stepped], steps, rng)  # eq. 6 and 10
            new[mutated] = encoding.mutate(new[mutated], rng)
            if rng.random() < self.mean_rate:
                slot = int(rng.random() * n)
                mean = encoding.mean(storm.ideas[storm.labels == storm.labels[slot]])  # eq. 5
                new[slot] = parents[slot] = inherited[slot] = mean[0]

            taken = storm.keep_better(new, (yield new))
            averages[taken] = encoding.blend(inherited[taken], parents[taken], self.e, rng)  # eq. 8
