"""Inference by weighted votes."""

import attrs
import numpy as np

from metaheur.arrays import Floats
from metaheur_problems.fuzzy.rules import RuleModel


@attrs.frozen(eq=False)
class AdditiveModel(RuleModel):
    """Each rule adds its weight times its firing to its class's bias. The sums are log-odds."""

    conjunction = np.multiply
    biased = True

    def evidence(self, values: Floats) -> Floats:
        votes = np.repeat(np.array(self.biases)[:, None], values.shape[1], axis=1)
        for rule, code, firing in zip(self.rules, self.codes, self.firing(values), strict=True):
            votes[code] += np.float64(rule.weight) * firing
        return votes

    def shares(self, evidence: Floats) -> Floats:
        return np.asarray(np.exp(evidence - evidence.max(axis=0)))

    def method(self) -> str:
        bases = (f"{label} {bias:g}" for label, bias in zip(self.classes, self.biases, strict=True))
        return (
            f"Base scores: {', '.join(bases)}.\nAND multiplies, and NOT is 1 minus. Each rule adds "
            "weight times firing to its class; the highest sum wins."
        )
