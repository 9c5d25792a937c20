import re

import numpy as np
import pandas as pd
import pytest
import skfuzzy
from sklearn.datasets import load_iris

import metaheur as mh
from metaheur_problems.fuzzy import BGFSClassifier
from peer_shapes import PEER

QUICK = {"budget": 10, "rule_budget": 300, "random_state": 0}
X, y = load_iris(return_X_y=True, as_frame=True)


def test_the_model_is_the_one_that_was_scored():
    weights = np.random.default_rng(0).random(len(y))
    model = BGFSClassifier(**QUICK).fit(X, y, sample_weight=weights)
    assert model.score(X, y, weights) == pytest.approx(model.result_.value)
    assert model.result_.evaluations == 10


@pytest.mark.parametrize(
    ("short", "outer", "inner"),
    [
        ({}, "egbso", "ebso"),
        ({"optimizer": "ga"}, "ga", "ga"),
        ({"e": 0.3, "K": 5}, mh.optimizer("egbso", e=0.3, K=5), mh.optimizer("ebso", e=0.3, K=5)),
    ],
)
def test_options_reach_both_searches(short, outer, inner):
    spelled_out = BGFSClassifier(optimizer=outer, rule_optimizer=inner, **QUICK)
    assert str(BGFSClassifier(**short, **QUICK).fit(X, y)) == str(spelled_out.fit(X, y))


def test_an_option_that_neither_search_takes_is_refused():
    with pytest.raises(ValueError, match="neither optimizer takes e"):
        BGFSClassifier(optimizer="ga", e=0.5).fit(X, y)


def run_fis(text, inputs):
    """Each output's centroid for each row, from the file's text and scikit-fuzzy alone."""

    def variables(kind):
        return [
            [
                (shape, [*map(float, p.split())])
                for shape, p in re.findall(r"':'(\w+)',\[(.*)\]", body)
            ]
            for body in re.findall(rf"\[{kind}\d+\]\n(.*?)\n\n", text, re.S)
        ]

    sets, universe, fired = variables("Input"), np.linspace(-0.5, 1.5, 801), []
    for terms, answers, weight, connective in re.findall(
        r"^(.*), (.*) \((.*)\) : (\d)$", text, re.M
    ):
        chosen = [(f, *sets[f][int(t) - 1]) for f, t in enumerate(terms.split()) if t != "0"]
        table = [PEER[shape](inputs[:, f], *parameters) for f, shape, parameters in chosen]
        strength = float(weight) * (np.min if connective == "1" else np.max)(table, axis=0)
        fired.append((strength[:, None], [int(each) - 1 for each in answers.split()]))
    centroids = []
    for place, output in enumerate(variables("Output")):
        cut = [np.fmin(s, skfuzzy.trimf(universe, output[a[place]][1])) for s, a in fired]
        shape = np.max(cut, axis=0)
        centroids.append(shape @ universe / shape.sum(axis=1))
    return np.transpose(centroids)


@pytest.mark.parametrize("seed", range(4))
def test_the_fis_file_gives_the_same_outputs(tmp_path, seed):
    kind = pd.Series(np.where(y == 1, "it's\n[b]", "a")).mask(y.index % 3 == 0)
    table = X.assign(**{"odd' name": kind, "flat": 1})
    table.loc[(y == 2) & (y.index % 2 == seed), "petal length (cm)"] = np.nan
    model = BGFSClassifier(**{**QUICK, "random_state": seed}).fit(table, y)
    model.export_fis(tmp_path / "iris.fis")
    text = (tmp_path / "iris.fis").read_text()
    assert f"NumInputs={model.fis_inputs(table).shape[1]}\nNumOutputs=3\n" in text
    assert all(re.fullmatch(r"\w+", name) for name in re.findall(r"Name='(.*)'", text))

    new = table.assign(**{"petal width (cm)": table["petal width (cm)"] * 1.3})
    values = model.model_.read(new)
    fires = model.model_.evidence(values).max(axis=0) > 0.05
    with np.errstate(all="ignore"):
        found = run_fis(text, model.fis_inputs(new))[fires]
    assert fires.mean() > 0.5
    np.testing.assert_allclose(found, model.model_.outputs(values).T[fires], atol=3e-3)
