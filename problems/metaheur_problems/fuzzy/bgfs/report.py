"""A rule model's report: its rules, and how often it is right."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from metaheur import Report
from metaheur_problems.fuzzy.rules import RuleModel, in_blocks
from metaheur_problems.fuzzy.training import Training


class HeldOut(NamedTuple):
    """Rows that no search has seen, and a line on where they came from."""

    X: Any
    y: ArrayLike
    about: str


def describe_model(model: RuleModel, training: Training, held_out: HeldOut | None) -> Report:
    """The whole model, with its accuracy on the training rows and on any `held_out`."""
    accuracy = float(np.mean(in_blocks(model.decide, training.values) == training.codes))
    lines = [f"{model}\n", f"Training accuracy  {accuracy:.3f} on {len(training.codes):,} rows"]
    facts: dict[str, Any] = {
        "rules": [
            {"rule": str(rule)} | {k: getattr(rule, k) for k in ("weight", "support", "confidence")}
            for rule in model.rules
        ],
        "terms": [
            {"feature": model.features[each.feature].name, "term": each.name}
            | {"shape": each.shape, "parameters": each.parameters}
            for each in model.sets
        ],
        "training_accuracy": accuracy,
    }
    if held_out is not None:
        labels, commonest = np.asarray(held_out.y), model.classes[np.argmax(model.priors)]
        accuracy = float(np.mean(model.predict(held_out.X) == labels))
        baseline = float(np.mean(labels == commonest))
        facts |= {"held_out_accuracy": accuracy, "held_out_baseline": baseline}
        lines.insert(0, f"{held_out.about}\n")
        lines.append(
            f"Held-out accuracy  {accuracy:.3f} on {len(labels):,} rows "
            f"(always answering {commonest}: {baseline:.3f})"
        )
    return Report("\n".join(lines), facts)
