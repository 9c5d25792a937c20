import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.datasets import load_breast_cancer, load_wine

from metaheur_problems.fuzzy import FuzzyRuleClassifier
from metaheur_problems.fuzzy.additive import breakpoints, classifier
from metaheur_problems.fuzzy.additive.objective import Objective, Vote
from metaheur_problems.fuzzy.additive.vocabulary import Vocabulary
from metaheur_problems.fuzzy.sets import degrees
from metaheur_problems.fuzzy.training import Training
from strategies import rngs


def random_draft(rows, classes, rng):
    training = Training(rng.random((rows, 3)), np.arange(rows) % classes, rng.random(rows) + 0.1)
    vocabulary = Vocabulary(training.axes, training.values, {})
    objective = Objective(vocabulary, training.codes, training.weights * rows, 1)
    rules = [
        Vote(tuple((5 * np.arange(length) + rng.integers(5, size=length)).tolist()), code % classes)
        for code, length in enumerate([1, 2, 3, 3])
    ]
    return objective, (*objective.empty().votes, *rules)


def evidence_by_hand(objective, votes, weights):
    evidence = np.zeros(objective.members.shape)
    for vote, weight in zip(votes, weights, strict=True):
        evidence[vote.code] += weight * objective.vocabulary.degrees[list(vote.terms)].prod(
            axis=0, dtype=float
        )
    return evidence


def loss_by_hand(weights, objective, votes):
    logs = log_softmax(evidence_by_hand(objective, votes, weights), axis=0)
    return (
        -(logs * objective.members * objective.counts).sum()
        + objective.ridges(len(votes)) @ weights**2 / 2
    )


@settings(max_examples=25)
@given(st.sampled_from([9, 512, 1300]), st.integers(2, 4), st.sampled_from([1, 300]), rngs)
def test_the_kernels_agree_with_plain_numpy(rows, classes, size, rng):
    objective, votes = random_draft(rows, classes, rng)
    weights = size * rng.normal(size=len(votes))
    voted = np.array([vote.code for vote in votes])
    loss, probabilities = objective.loss(objective.fire(votes), voted, weights)
    assert loss == pytest.approx(loss_by_hand(weights, objective, votes), rel=1e-5)
    expected = softmax(evidence_by_hand(objective, votes, weights), axis=0)
    np.testing.assert_allclose(probabilities, expected, atol=1e-4)


@settings(max_examples=10)
@given(st.integers(2, 4), rngs)
def test_newtons_weights_are_as_good_as_scipys(classes, rng):
    objective, votes = random_draft(200, classes, rng)
    best = minimize(loss_by_hand, np.zeros(len(votes)), (objective, votes)).fun
    assert objective.fit(votes, 9 * rng.normal(size=len(votes))).loss == pytest.approx(
        best, abs=0.02
    )


@settings(max_examples=10)
@given(rngs)
def test_breakpoint_slopes_match_finite_differences(rng):
    objective, votes = random_draft(4000, 3, rng)
    draft = objective.fit(votes, np.zeros(len(votes)))._replace(weights=np.ones(len(votes)))
    vocabulary, before = objective.vocabulary, evidence_by_hand(objective, votes, draft.weights)
    start = vocabulary.quantiles
    for (knot, code), slope in breakpoints._slopes(objective, draft).items():
        vocabulary.place(start + 1e-3 * np.eye(12)[knot].reshape(3, 4))
        change = (evidence_by_hand(objective, votes, draft.weights) - before)[code]
        assert np.corrcoef(change, slope)[0, 1] > 0.95
        assert 0.5 < change @ slope / (slope @ slope) / 1e-3 < 2


@given(rngs)
def test_low_lies_below_high_wherever_the_breakpoints_are_pushed(rng):
    vocabulary = random_draft(100, 2, rng)[0].vocabulary
    vocabulary.place(rng.uniform(-0.3, 1.3, (3, 4)))
    sets = [each.set for each in vocabulary.conditions([0, 1, 2])]
    low, medium, high = degrees(sets, np.linspace(-1, 2, 3000)[None])
    assert all(sorted(each.parameters) == list(each.parameters) for each in sets)
    assert (low + high <= 1 + 1e-6).all()
    assert (low[0], high[-1], medium[0], medium[-1]) == (1, 1, 0, 0)


def test_the_printed_text_alone_reproduces_the_probabilities():
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = FuzzyRuleClassifier(random_state=0).fit(X, y)
    head, legend = str(model).split("Terms:")
    terms = {}
    for line in legend.strip("\n").splitlines():
        name, meaning = line.strip().split(": ")
        if "empty cell" in meaning:
            feature = name
            continue
        points = re.findall(r"(?:at|from|to) (-?[\d.]+)(?=,| to|$)", meaning)
        points = [float(each) for each in points]
        heights = {"low": [1, 0], "high": [0, 1], "medium": [0, *[1] * (len(points) - 2), 0]}[name]
        terms[f"{feature} is {name}"] = np.interp(X[feature], points, heights)
        terms[f"{feature} is not {name}"] = 1 - terms[f"{feature} is {name}"]
    bases = re.search(r"Base scores: 0 (.*), 1 (.*), 2 (.*)\.", head).groups()
    votes = np.tile(np.array(bases, dtype=float), (len(X), 1))
    for conditions, label, weight in re.findall(r"IF (.*) THEN (\d)\n +weight ([\d.]+)", head):
        firing = np.prod([terms[each] for each in conditions.split(" AND ")], axis=0)
        votes[:, int(label)] += float(weight) * firing
    np.testing.assert_allclose(model.predict_proba(X), softmax(votes, axis=1), atol=1e-5)


def planted(rows, rng):
    X = pd.DataFrame(rng.uniform(0, 100, (rows, 8))).add_prefix("c")
    chance = 0.03 + 0.94 * ((X["c2"] > 70) & (X["c5"] < 40))
    return X, rng.random(rows) < chance


def test_a_planted_rule_is_found_with_its_thresholds():
    X, y = planted(3000, np.random.default_rng(0))
    rule = max(FuzzyRuleClassifier(random_state=0).fit(X, y).rules_, key=lambda each: each.weight)
    edges = [[k for k in c.set.parameters if np.isfinite(k)] for c in rule.conditions]
    assert ([c.feature for c in rule.conditions], rule.label) == (["c2", "c5"], True)
    np.testing.assert_allclose(np.mean(edges, axis=1), [70, 40], atol=4)


def test_a_table_too_large_to_search_whole_keeps_the_true_rate_of_a_rare_class(monkeypatch):
    monkeypatch.setattr(classifier, "MAX_ROWS", 2000)
    X, y = planted(20_000, np.random.default_rng(0))
    model = FuzzyRuleClassifier(random_state=0).fit(X, y)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.1)


@pytest.mark.parametrize(("rules", "conditions"), [(1, 1), (3, 2)])
def test_caps_are_kept(rules, conditions):
    X, y = load_breast_cancer(return_X_y=True)
    model = FuzzyRuleClassifier(max_rules=rules, max_conditions=conditions, random_state=0).fit(
        X, y
    )
    assert len(model.rules_) == rules
    assert max(len(rule.conditions) for rule in model.rules_) <= conditions
    assert model.score(X, y) > 0.9


def test_the_engines_searches_improve_on_the_greedy_start():
    X, y = load_breast_cancer(return_X_y=True)
    greedy, refined = (FuzzyRuleClassifier(budget=b, random_state=0).fit(X, y) for b in (0, 600))
    assert refined.objective_ < greedy.objective_


def test_a_features_sets_can_be_named_or_fixed(tmp_path):
    X, y = planted(1000, np.random.default_rng(0))
    sets = {"c2": {"raised": (75, np.inf), "normal": (30, 65), "faint": 10}, 5: ("slow", "fast")}
    FuzzyRuleClassifier(sets=sets, random_state=0).fit(X, y).save(tmp_path / "model.json")
    model = FuzzyRuleClassifier.load(tmp_path / "model.json")
    used = model.model_.sets
    assert model.sets == sets
    assert {each.name for each in used if each.feature == 5} <= {"slow", "fast"}
    assert {s.name: s.parameters for s in used}["raised"] == (65, 75, np.inf, np.inf)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sets": {"c22": ("a", "b")}}, "did you mean 'c2'"),
        ({"sets": {"c2": ("a", "a")}}, "different names"),
        ({"sets": {"c2": {"a": (0, 5), "b": (5, 9)}}}, "a gap between"),
        ({"sets": {"c2": {"a": "x", "b": 1}}}, "must be a number"),
        ({"max_rules": 0}, "max_rules"),
        ({"optimizer": "gaa"}, "did you mean 'ga'"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        FuzzyRuleClassifier(**options).fit(*planted(50, np.random.default_rng(0)))


def test_a_rule_and_its_mirror_image_are_merged_without_changing_the_odds(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 1))
    y = X[:, 0] + rng.logistic(size=400) / 5 > 0
    merged = FuzzyRuleClassifier(random_state=0).fit(X, y)
    monkeypatch.setattr(classifier, "_merge_mirrors", lambda *arguments: None)
    apart = FuzzyRuleClassifier(random_state=0).fit(X, y)
    assert len(merged.rules_) < len(apart.rules_)
    np.testing.assert_allclose(merged.predict_proba(X), apart.predict_proba(X), atol=0.01)


@pytest.mark.parametrize("shape", [(300, 10), (1000, 20), (1000, 100)])
def test_labels_that_are_pure_noise_get_hardly_any_rules(shape):
    rng = np.random.default_rng(0)
    model = FuzzyRuleClassifier(random_state=0).fit(
        rng.normal(size=shape), rng.random(shape[0]) < 0.4
    )
    assert len(model.rules_) <= 1
