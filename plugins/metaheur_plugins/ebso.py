"""Exponential brain storm optimization. Equation numbers are those of the BGFS paper.

As printed, eq. 8 put into eq. 10 gives back eq. 7, which is BSO. Here each idea carries a moving
average of its own ancestry, and eq. 9 uses that average as it stood before eq. 8 updates it.
"""

import attrs
from numpy.random import Generator

from metaheur import Search, Task
from metaheur.checks import number, validator
from metaheur_plugins.bso import BSO
from metaheur_plugins.components.storm import Storm


@attrs.frozen(kw_only=True)
class EBSO(BSO):
    """BSO whose steps start further along the way that an idea's ancestors have come.

    Attributes:
        population: the number of ideas. By default it grows with the budget, from 8 to 100.
        e: the weight of the newest ancestor in the moving average. With 1, this is exactly BSO.

    The other options are those of `bso`.
    """

    e: float = attrs.field(default=0.7, validator=validator(number, 0.01, 1))

    def search(self, task: Task, rng: Generator) -> Search:
        encoding = task.encoding
        ideas = task.start(self.population or task.population(), rng)
        storm = Storm(ideas, (yield ideas), encoding, self.groups)
        averages = ideas.copy()
        # The averages draw from a stream of their own, and leave `rng` just as BSO would.
        (aside,) = rng.spawn(1)
        while True:
            origins = self.origins(storm, rng)
            parents = origins.among(storm.ideas, encoding, rng)
            inherited = origins.among(averages, encoding, aside)
            starts = encoding.blend(inherited, parents, 1 / self.e, aside)  # eq. 9
            new = encoding.perturb(starts, self.steps(storm, task, rng), rng)  # eq. 10
            (taken,) = storm.keep_better(new, (yield new)).nonzero()
            line = inherited.take(taken, axis=0), parents.take(taken, axis=0)
            averages[taken] = encoding.blend(*line, self.e, aside)  # eq. 8
