"""Mamdani inference: fuzzify, fire, aggregate, defuzzify, decide."""

import attrs
import numpy as np

from metaheur.arrays import Floats
from metaheur_problems.fuzzy.rules import RuleModel

OUTPUT_SETS = {"no": (-0.5, 0.0, 0.5), "yes": (0.5, 1.0, 1.5)}
"""The two triangles of every class's output."""


@attrs.frozen(eq=False)
class MamdaniModel(RuleModel):
    """Weighted AND (minimum) and OR (maximum) rules, with one output for each class.

    A rule says "yes" on its own class's output and "no" on all the others. With one output for
    all classes, a centroid between the first and the third would come out as the second.
    """

    conjunction = np.minimum

    def evidence(self, values: Floats) -> Floats:
        """Each class's strongest weighted firing, which orders the classes as `outputs` does."""
        strengths = np.zeros((len(self.classes), values.shape[1]), dtype=np.float32)
        for rule, code, firing in zip(self.rules, self.codes, self.firing(values), strict=True):
            np.maximum(strengths[code], np.float32(rule.weight) * firing, out=strengths[code])
        return strengths

    def outputs(self, values: Floats) -> Floats:
        """Each output's centroid, of shape `(classes, rows)`; one half if no rule fires."""
        return _centroids(self.evidence(values))

    def shares(self, evidence: Floats) -> Floats:
        """The defuzzified outputs, or the classes' priors where no rule fires."""
        return np.where(evidence.any(axis=0), _centroids(evidence), np.array(self.priors)[:, None])

    def method(self) -> str:
        return (
            "AND is the minimum and OR the maximum; the greatest weight times firing decides.\n"
            f"If no rule fires, the answer is {self.classes[np.argmax(self.priors)]}."
        )


def _centroids(strengths: Floats) -> Floats:
    yes: Floats = strengths.astype(float)
    ranked: Floats = np.partition(yes, -2, axis=0)
    first = yes.max(axis=0)
    no = np.where(yes == first, ranked[-2], first)
    # A triangle cut off at height h keeps a share h (2 - h) of its area.
    area = yes * (2 - yes)
    total = area + no * (2 - no)
    return np.asarray(np.divide(area, total, out=np.full(yes.shape, 0.5), where=first > 0))
