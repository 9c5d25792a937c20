"""The evidence that a term says something of the classes."""

import numpy as np
from scipy.special import gammaln, logsumexp

from metaheur.arrays import Floats

# How many rows' worth the belief is that a term leaves the classes' shares as they are.
_CONCENTRATIONS = np.array([2.0, 10, 50, 250])


def log_bayes_factors(inside: Floats, totals: Floats) -> Floats:
    """For each term, the log-odds that the classes have other shares inside it than outside.

    Args:
        inside: shape `(terms, classes)`: the rows of which each term is true.
        totals: all the rows of each class.
    """
    prior = _CONCENTRATIONS[:, None, None] * totals / totals.sum()
    weight = prior.sum(axis=2)

    def likelihood(counts: Floats) -> Floats:
        """Dirichlet-multinomial, for each concentration and term."""
        each = (gammaln(prior + counts) - gammaln(prior)).sum(axis=2)
        return np.asarray(each - gammaln(weight + counts.sum(axis=1)) + gammaln(weight))

    logs = (
        likelihood(inside) + likelihood(np.maximum(totals - inside, 0)) - likelihood(totals[None])
    )
    return np.asarray(logsumexp(logs, axis=0) - np.log(len(logs)))
