"""What a condition must earn to stand out from all those that could fit the labels by chance.

The best of m useless conditions saves about log(m) nats. So each source of terms, such as a column,
is first judged alone. A term pays for the sources that seem useless, as far as its own is one.
"""

import numpy as np
from scipy.special import expit

from metaheur.arrays import Floats
from metaheur_problems.fuzzy.additive.vocabulary import Vocabulary
from metaheur_problems.fuzzy.bayes_factors import log_bayes_factors

# A source has several terms, each of which may join several rules, and with other useless ones.
_TRIES, _GROWTH = 10, 1.5


def chance_costs(vocabulary: Vocabulary, members: Floats) -> Floats:
    """Each term's cost in nats. `members` is how much each row counts, by class and row."""
    sources = vocabulary.sources
    inside = np.array([members @ (degrees > 0.5) for degrees in vocabulary.degrees], dtype=float)
    logs = log_bayes_factors(inside.reshape(-1, len(members)), members.sum(axis=1, dtype=float))
    factors = np.log(np.bincount(sources, np.exp(logs.clip(-50, 50))) / np.bincount(sources))
    useful = 0.5
    for _ in range(50):  # The share of useful sources, by expectation and maximization.
        useless = expit(np.log((1 - useful) / useful) - factors)
        useful = (len(factors) - useless.sum() + 1) / (len(factors) + 2)
    return np.asarray(useless[sources] * np.log1p(_TRIES * useless.sum() ** _GROWTH))
