"""Which rules decided each row, and by how much."""

from typing import Any

import numpy as np
import pandas as pd

from metaheur.arrays import Floats, Integers
from metaheur_problems.fuzzy.rules import RuleModel, blocks


def explain(model: RuleModel, values: Floats, index: "pd.Index[Any] | None") -> pd.DataFrame:
    """The table that a classifier's `explain` returns."""
    biased = [code for code, bias in enumerate(model.biases) if bias]
    numbers = np.array([*range(1, len(model.rules) + 1), *(0 for _ in biased), 0])
    texts = [*map(str, model.rules), *("base score" for _ in biased), "no rule fires"]
    codes = np.array([*model.codes, *biased, np.argmax(model.biases or model.priors)])
    weights = np.array([*(r.weight for r in model.rules), *(model.biases[c] for c in biased), 0])

    parts = []
    for block in blocks(values.shape[1]):
        own = values[:, block]
        firing = np.vstack((model.firing(own), np.ones((len(biased) + 1, own.shape[1])))).T
        firing[:, -1] = ~firing[:, :-1].any(axis=1)
        order = np.argsort(-firing * weights, axis=1, kind="stable")
        rows, places = np.take_along_axis(firing, order, axis=1).nonzero()
        evidence = model.evidence(own)
        lines, ranked = order[rows, places], np.sort(evidence, axis=0)
        decided, margin = model.winners(evidence)[rows], (ranked[-1] - ranked[-2])[rows]
        parts.append((rows + block.start, decided, margin, lines, firing[rows, lines]))
    rows, decided, margin, lines, fired = map(np.concatenate, zip(*parts, strict=True))
    return pd.DataFrame(
        {
            "row": rows if index is None else index.to_flat_index()[rows],
            "prediction": model.classes[decided],
            "margin": margin,
            "number": numbers[lines],
            "rule": pd.Categorical(texts)[lines],
            "label": model.classes[codes[lines]],
            "firing": fired,
            "contribution": fired * weights[lines],
        }
    )


def deciding_rules(model: RuleModel, values: Floats, codes: Integers) -> "pd.Categorical[Any]":
    """The rule that adds most to each row's class in `codes`, or what decided without one."""
    strongest, most = np.zeros(len(codes), dtype=int), np.zeros(len(codes))
    lines = zip(model.rules, model.codes, model.firing(values), strict=True)
    for number, (rule, code, firing) in enumerate(lines, 1):
        added = np.float64(rule.weight) * firing * (codes == code)
        strongest[added > most], most = number, np.maximum(most, added)
    texts = ["base score" if any(model.biases) else "no rule fires", *map(str, model.rules)]
    places, names = pd.factorize(np.array(texts, dtype=object))
    return pd.Categorical.from_codes(places[strongest], pd.Index(names))
