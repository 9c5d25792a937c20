"""Brain storm grouping with adaptive differential steps."""

import attrs
import numpy as np

from metaheur.arrays import Floats, Integers
from metaheur.checks import integer, validator
from metaheur_plugins.components.storm import PROBABILITY, group_means, nearest_groups
from metaheur_plugins.de import Attraction, Differential


@attrs.frozen(kw_only=True)
class AdaptiveBSO(Differential):
    """Brain storm optimization with `de`'s steps, each drawn towards the best idea of a group.

    Attributes:
        population: the number of ideas at the start. By default as for `de`.
        shrink: drop the worst two thirds over the run. By default, unless `population` is set.
        groups: how many groups k-means makes.
        own_group: the chance that an idea follows its own group's best, not a random group's.
    """

    groups: int = attrs.field(default=5, validator=validator(integer, 1))
    own_group: float = attrs.field(default=0.5, validator=PROBABILITY)

    def attraction(self) -> Attraction:
        means: Floats = np.empty((0, 0))

        def towards(ideas: Floats, draws: Floats) -> Integers:
            nonlocal means
            count = min(self.groups, len(ideas))
            means, centred = means[:count] if len(means) else ideas[:count], ideas - ideas[0]
            labels, sizes = nearest_groups(centred, means - ideas[0])
            means = group_means(centred, labels, sizes) + ideas[0]
            # The ideas come best first, so a group's centre is its first.
            centres = (labels == np.arange(count)[:, None]).argmax(axis=1)
            shares = (draws - self.own_group) / max(1 - self.own_group, 1e-9)
            return np.asarray(
                centres[np.where(shares < 0, labels, (shares * count).astype(np.intp))]
            )

        return towards
