import numpy as np
import pandas as pd
import pytest
import skfuzzy
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris

import metaheur as mh
from metaheur_problems.fuzzy import MembershipProblem, RuleProblem
from metaheur_problems.fuzzy.bgfs import holdout
from metaheur_problems.fuzzy.bgfs.mamdani import OUTPUT_SETS
from metaheur_problems.fuzzy.sets import degrees
from metaheur_problems.fuzzy.training import Training
from strategies import frozen, rngs


def table(rng, rows, classes):
    frame = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.random(rows), "flat": 1.0})
    frame["kind"] = rng.choice(list("pqrstu"), rows)
    frame.loc[rng.random(rows) < 0.1, ["b", "kind"]] = None
    return frame, np.arange(rows) % classes


cases = given(st.sampled_from([30, 2500]), st.integers(2, 4), rngs)


def strengths_by_hand(problem, rules, values, classes):
    table, strengths = degrees(problem.sets, values), np.zeros((classes, values.shape[1]), "f")
    for *terms, label, weight, either in rules.tolist():
        own = [
            table[[s.feature == f for s in problem.sets]][t - 1] for f, t in enumerate(terms) if t
        ]
        if own:
            fired = np.float32(weight / 10) * (np.max if either else np.min)(own, axis=0)
            strengths[label] = np.maximum(strengths[label], fired)
    return strengths


@settings(max_examples=20)
@cases
def test_the_kernel_and_the_model_agree_with_plain_numpy(rows, classes, rng):
    X, y = table(rng, rows, classes)
    problem = RuleProblem(X, y, sets=4, shape="gaussmf")
    encoding = problem.encoding
    genomes = encoding.sample(2, rng), encoding.from_unit(rng.random((2, np.prod(encoding.shape))))
    tables = encoding.decode(np.concatenate(genomes))
    for rules, *found in zip(tables, *problem.criteria(tables), strict=True):
        model = problem.model(rules)
        strengths = strengths_by_hand(problem, rules, model.read(X), classes)
        np.testing.assert_array_equal(model.evidence(model.read(X)), strengths)

        own = strengths[y, np.arange(rows)]
        rival = np.where(np.arange(classes)[:, None] == y, 0, strengths).max(axis=0)
        credit = (own > rival) / 4 + 0.75 * (1 - ((rival + 0.01) / (own + rival + 0.02)) ** 2)
        covered = own + rival > 0
        conditions = np.count_nonzero(rules[rules[:, -2] > 0, :-3])
        np.testing.assert_allclose(
            found, [credit[covered].mean(), covered.mean(), conditions], rtol=1e-4
        )


@settings(max_examples=10)
@given(st.integers(2, 4), rngs)
def test_outputs_are_scikit_fuzzys_centroids_and_the_greatest_decides(classes, rng):
    X, y = table(rng, 12, classes)
    problem = RuleProblem(X, y)
    model = problem.model(problem.encoding.decode(problem.encoding.sample(1, rng))[0])
    values, universe = model.read(X), np.linspace(-0.5, 1.5, 401)
    firing, outputs = model.firing(values), model.outputs(values)
    for row in np.flatnonzero(firing.max(axis=0) > 0.05):
        for label in range(classes):
            cut = [
                np.fmin(
                    rule.weight * fired,
                    skfuzzy.trimf(universe, OUTPUT_SETS["yes" if rule.label == label else "no"]),
                )
                for rule, fired in zip(model.rules, firing[:, row], strict=True)
            ]
            centroid = skfuzzy.defuzz(universe, np.max(cut, axis=0), "centroid")
            assert outputs[label, row] == pytest.approx(centroid, abs=3e-3)
    np.testing.assert_array_equal(outputs[model.decide(values), np.arange(12)], outputs.max(axis=0))


def test_rules_for_the_outer_classes_never_yield_the_middle_one_unless_none_fires():
    X, y = np.arange(10.0)[:, None], [0, 0, 0, 1, 1, 1, 1, 2, 2, 2]
    rules = np.array([[1, 0, 10, 0], [2, 2, 10, 0]])
    model = RuleProblem(X, y, sets=2, rules=2).model(rules)
    assert set(model.predict(np.linspace(0, 9, 91)[:, None])) == {0, 2}
    assert RuleProblem(X, y, sets=2, rules=1).model(rules[:1]).predict([[9]]) == [1]


def test_support_and_confidence_match_a_hand_count():
    X = pd.DataFrame({"colour": ["red"] * 4 + ["blue"] * 6})
    (rule,) = RuleProblem(X, list("aaabbbbbbb"), rules=1).model(np.array([[2, 0, 7, 1]])).rules
    assert str(rule) == "IF colour is red THEN a"
    assert (rule.weight, rule.support, rule.confidence) == pytest.approx((0.7, 0.4, 0.75))


@settings(max_examples=20)
@given(st.integers(0, 6), st.integers(1, 5), rngs)
def test_rule_moves_stay_valid_and_keep_the_encodings_promises(n, rules, rng):
    problem = RuleProblem(*table(rng, 40, 3), rules=rules)
    encoding, terms = problem.encoding, np.bincount([each.feature for each in problem.sets]) + 1
    first, second = frozen(encoding.sample(n, rng)), frozen(encoding.sample(n, rng))
    stepped = [encoding.mutate(first, rng), *(encoding.perturb(first, s, rng) for s in (0, 1))]
    mixed = [encoding.recombine(first, second, rng), encoding.blend(first, second, 3, rng)]
    for genomes in (first, *stepped, *mixed):
        assert (genomes.shape, genomes.dtype) == (first.shape, first.dtype)
        assert ((genomes >= 0) & (genomes < np.tile([*terms, 3, 11, 2], rules))).all()
        np.testing.assert_array_equal(encoding.from_unit(encoding.to_unit(genomes)), genomes)
    assert all((genomes != first).any(axis=1).all() for genomes in stepped)
    np.testing.assert_array_equal(encoding.blend(first, second, 0, rng), first)
    np.testing.assert_array_equal(encoding.blend(first, second, 1, rng), second)


@pytest.mark.parametrize("optimizer", ["ga", "bso", "ebso", "egbso"])
def test_the_membership_search_returns_the_model_that_it_scored(optimizer):
    X, y = load_iris(return_X_y=True, as_frame=True)
    problem = MembershipProblem(X, y, rule_budget=200)
    result, again = (mh.optimize(problem, optimizer, budget=12, seed=0) for _ in range(2))
    assert problem.encoding.encode(result.x).shape == (18 * 4,)
    assert result.value == pytest.approx(np.mean(result.artifact.predict(X) == y))
    assert result.value > 0.9
    assert set(result.artifact.sets) <= set(problem.sets(result.x))
    assert again.artifact.rules == result.artifact.rules


def test_the_rule_search_recovers_a_planted_rule_among_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(list("xyz"), (400, 20))).add_prefix("c")
    y = (X["c3"] == "x") & (X["c11"] == "z")
    problem = RuleProblem(X, y)
    model = problem.model(mh.optimize(problem, "ebso", seed=0).x)
    assert "IF c3 is x AND c11 is z THEN True" in map(str, model.rules)
    assert (model.predict(X) == y).all()


def test_held_out_rows_change_the_report_but_not_the_rules(monkeypatch):
    frame = load_iris(as_frame=True).frame.drop_duplicates()
    splits, split_rows = [], holdout.split_rows
    monkeypatch.setattr(
        holdout, "split_rows", lambda *a: splits.append(split_rows(*a)) or splits[-1]
    )

    def report():
        problem = mh.problem("fuzzy-membership", data=frame, target="target", rule_budget=200)
        return problem.describe(mh.optimize(problem, budget=8, seed=0))

    clean = report()
    frame.iloc[splits[0][1], :-1] += 1e5
    spoiled = report()
    assert spoiled.text.splitlines()[:-1] == clean.text.splitlines()[:-1]
    assert clean.facts["held_out_accuracy"] > 0.85
    assert spoiled.facts["held_out_accuracy"] == pytest.approx(1 / 3, abs=0.02)


def test_a_sample_of_rows_keeps_a_rare_class_whole_and_each_class_its_weight():
    y = np.repeat([0, 1, 2], [5000, 7, 900])
    rows, weights = Training(np.arange(len(y))[:, None], y).sample(301, np.random.default_rng(0))
    assert np.bincount(y[rows]).tolist() == [147, 7, 147]
    np.testing.assert_allclose(np.bincount(y[rows], weights), np.bincount(y) / len(y))


def test_a_single_rule_is_not_spent_on_the_class_that_is_the_answer_anyway():
    X, y = load_iris(return_X_y=True)
    problem = RuleProblem(X, y, rules=1)
    assert np.mean(problem.model(mh.optimize(problem, budget=2000, seed=0).x).predict(X) == y) > 0.6
