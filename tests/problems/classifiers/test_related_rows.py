"""Rows of one patient stay together, in every split and in every interval."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metaheur as mh
from metaheur.cli import main
from metaheur_problems.classifiers import splits
from metaheur_problems.commands import holdout, measures
from metaheur_problems.ensemble import BalancedEnsembleClassifier, EGFNMClassifier
from metaheur_problems.ensemble.evidence import clearly_better
from metaheur_problems.fuzzy import FuzzyRuleClassifier
from metaheur_problems.tables import read_table
from strategies import rngs


def visits(patients=80, each=5, name="patient_id", spell="P{:03}".format, seed=0):
    """Each patient has nearly the same measurements at every visit, and a coin flip for a label."""
    rng, who = np.random.default_rng(seed), np.repeat(range(patients), each)
    values = rng.normal(size=(patients, 5))[who] + rng.normal(0, 0.03, (len(who), 5))
    frame = pd.DataFrame(values.round(3), columns=[*"abcde"])
    frame[name] = [spell(each) for each in who]
    return frame.assign(state=np.where(rng.random(patients) < 0.4, "ill", "well")[who])


@pytest.mark.parametrize(
    ("name", "spell", "patients"),
    [
        ("patient_id", "P{:03}".format, 80),
        ("MRN", lambda n: 7_000_001 + 977 * n, 80),
        ("Subject", int, 12),
        ("mouseID", int, 24),
        ("who", "S-{:04}".format, 80),
        ("Full name", lambda n: f"{chr(65 + n % 26)}. {'abcd'[n // 26]}son", 80),
        ("account_id", lambda n: 10**17 + n, 80),
        ("account_id", lambda n: (-1) ** n * 7919 * n, 80),
        ("patient_id", lambda n: 1 + n // 10 + n % 10 / 100, 80),
        ("patient_id", lambda n: f"{1 + n // 10}/{n % 10}", 80),
        ("Subject No.", lambda n: f"{1 + n // 10:02}-{1 + n % 10:02}-1001", 80),
    ],
)
def test_an_identifier_that_repeats_gives_the_groups(name, spell, patients):
    table = read_table(visits(patients, 5, name, spell), "state")
    assert (table.group, list(table.left_out)) == (name, [name])
    assert table.groups.tolist() == np.repeat(range(patients), 5).tolist()
    assert f"same {name!r} are related, so each of its {patients} groups" in table.summary()


def test_groups_can_be_named_or_declined_and_outlast_ignoring():
    frame = visits().assign(ward=np.repeat([*"pqrs"], 100), doctor_id=np.arange(400) % 60)
    assert read_table(frame, "state", ignore="patient_id").group == "patient_id"
    named = read_table(frame, "state", group="ward")
    assert (named.groups.max(), named.left_out["ward"]) == (3, "it gives the groups")
    assert read_table(frame, "state", group="none").groups is None
    assert read_table(frame, "state", keep="patient_id").group == "doctor_id"


@pytest.mark.parametrize(
    ("own", "other", "values"),
    [
        ("patient_id", "user_id", np.arange(400) % 8),
        ("patient_id", "sample_id", np.arange(400) // 5 * 2 + np.arange(400) % 5 // 3),
        ("case_id", "doctor_id", np.arange(400) % 60),
        ("family_id", "patient_id", np.arange(400) // 5 * 2 + np.arange(400) % 5 // 3),
        ("family_id", "id", np.arange(400).clip(1)),
        ("family_id", "id", np.arange(400) % 399),
    ],
)
def test_a_second_identifier_does_not_part_related_rows(own, other, values):
    assert read_table(visits(name=own).assign(**{other: values}), "state").group == own


@pytest.mark.parametrize("spell", ["{:03}", "{}.0"])
def test_an_identifier_is_one_group_however_its_number_is_written(spell):
    frame = visits(spell=str)
    frame.loc[::2, "patient_id"] = frame["patient_id"].map(int).map(spell.format)
    assert read_table(frame, "state").groups.tolist() == np.repeat(range(80), 5).tolist()


def test_a_row_with_no_identifier_is_related_to_none():
    frame = visits()
    frame.loc[:4, "patient_id"] = None
    assert np.bincount(read_table(frame, "state").groups).tolist() == [5] * 79 + [1] * 5


rows_in_groups = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 12)), min_size=1)


@given(rows_in_groups, st.floats(0.01, 0.9), st.integers(1, 3), rngs)
def test_a_split_cuts_no_group_and_leaves_every_class_enough(rows, share, fewest, rng):
    labels, groups = np.array(rows).T
    kept, aside = splits.split_rows(labels, groups, share, rng, fewest)
    assert sorted([*kept, *aside]) == list(range(len(rows)))
    assert not set(groups[kept]) & set(groups[aside])
    for label in set(labels):
        own = set(groups[labels == label])
        assert len(own & set(groups[kept])) >= min(fewest, len(own))


@given(rows_in_groups, st.integers(2, 5))
def test_folds_cut_no_group_and_share_out_the_rarest_class(rows, folds):
    labels, groups = np.array(rows).T
    codes = np.unique(labels, return_inverse=True)[1]
    fold_of = splits.assign_folds(codes, groups, folds)
    assert pd.Series(fold_of).groupby(groups).nunique().max() == 1
    rarest = splits.groups_per_class(codes, groups).argmin()
    assert set(fold_of[codes == rarest]) == set(fold_of)


@pytest.mark.parametrize("how", ["found", "named", "given"])
def test_an_ensemble_does_not_judge_members_on_patients_that_they_know(how):
    frame = visits() if how == "found" else visits(name="x", spell=lambda n: n * 3.5)
    X, y = frame.drop(columns="state"), frame["state"]
    groups = {"found": None, "named": "x", "given": X.get("x")}[how]
    model = BalancedEnsembleClassifier(folds=3, random_state=0).fit(X, y, groups=groups)
    assert model.members_["auc"].max() < 0.7
    assert np.abs(model.predict_proba(X)[:, 0] - (y == "ill").mean()).mean() < 0.3


def test_egfnm_validates_on_other_patients():
    frame = visits()
    model = EGFNMClassifier([2], folds=2, random_state=0).fit(frame.iloc[:, :-1], frame["state"])
    assert set(frame["patient_id"].iloc[model.validation_rows_].value_counts()) == {5}


def test_a_class_of_one_patient_is_refused_by_name():
    frame = visits().assign(state=["rare"] * 5 + ["common"] * 395)
    with pytest.raises(ValueError, match=r"2 groups of related rows.*'rare' has 1"):
        BalancedEnsembleClassifier().fit(frame.iloc[:, :-1], frame["state"])


def test_an_ensemble_says_why_it_has_no_column():
    with pytest.raises(ValueError, match="no column is usable; 'patient_id': an identifier"):
        BalancedEnsembleClassifier().fit(visits()[["patient_id"]], visits()["state"])


def test_rules_do_not_count_a_patients_visits_as_separate_evidence():
    def conditions(frame):
        model = FuzzyRuleClassifier(budget=0, random_state=0)
        return sum(len(r.conditions) for r in model.fit(frame.iloc[:, :-1], frame["state"]).rules_)

    tables = [visits(each=10, seed=seed) for seed in range(3)]
    assert sum(map(conditions, tables)) <= 2
    assert sum(conditions(each.drop(columns="patient_id")) for each in tables) > 20


@pytest.mark.parametrize("index", ["patient_id", ["patient_id", "e"]])
def test_an_identifier_in_the_index_gives_the_groups(index):
    X, y = visits().drop(columns="state").set_index(index), visits()["state"]
    model = FuzzyRuleClassifier(budget=0, random_state=0).fit(X, y)
    assert ("each of its 80 groups" in model.notes_[0], model.left_out_) == (True, {})
    assert model.rules_ == model.fit(X, y, groups=visits()["patient_id"]).rules_


def test_a_classifier_can_decline_the_groups():
    X, y = visits().drop(columns="state"), visits()["state"]
    model = FuzzyRuleClassifier(budget=0, random_state=0)
    without = model.fit(X.drop(columns="patient_id"), y).rules_
    assert model.fit(X, y, groups="none").rules_ == without != model.fit(X, y).rules_


def test_fit_finds_no_skill_in_coin_flips(tmp_path, capsys):
    visits().to_csv(tmp_path / "v.csv", index=False)
    line = f"fit ensemble {tmp_path / 'v.csv'} --target state --seed 0 -o folds=2 --json".split()
    found = {}
    for group in ([], ["--group", "none"]):
        assert main(line + group) == 0
        found[bool(group)] = json.loads(capsys.readouterr().out)["held_out"]
    assert found[False]["better"] == []
    assert found[False]["model"]["AUC"]["low"] < 0.5 < 0.95 < found[True]["model"]["AUC"]["value"]


@pytest.mark.parametrize(
    ("frame", "named"),
    [
        (visits(120, 2, "mouse", int), "'mouse'"),
        (visits(120, 5, "speaker", "s{}".format), "'speaker'"),
        (visits(30, 8, "child_id", int).assign(state=[*"pqq"] * 80), "'child_id'"),
        (visits(), None),
        (visits(name="age", spell=int).assign(state=lambda frame: frame["age"] > 40), None),
        (pd.concat([visits(200, 1)] * 2).drop(columns="patient_id"), None),
    ],
)
def test_fit_names_a_column_that_may_mark_related_rows(frame, named):
    cautions = holdout.split(read_table(frame, "state"), 0.25, 1, 0).cautions
    found = [each for each in cautions if "give --group NAME" in each]
    assert [named in each for each in found] == ([True] if named else [])


def test_a_named_problem_tests_on_other_patients():
    problem = mh.problem("ensemble-subset", data=visits(), target="state", models=3)
    assert problem.describe(mh.optimize(problem, seed=0)).facts["held_out_auc_all"] < 0.8


@pytest.mark.parametrize("alike", [0, 0.5, 1])
def test_intervals_cover_the_truth_however_alike_a_groups_rows_are(alike):
    rng, groups, covered = np.random.default_rng(0), np.repeat(range(20), 8), []
    for _ in range(800):
        scores = alike**0.5 * rng.normal(size=20)[groups] + rng.normal(0, (1 - alike) ** 0.5, 160)
        found = measures.proportion(scores > 0, groups), measures.auc(groups < 8, scores, groups)
        covered.append([each["low"] <= 0.5 <= each["high"] for each in found])
        covered[-1].append(not measures.right_more_often(scores > 0, scores <= 0, groups))
    assert (np.mean(covered, axis=0) >= 0.93).all()


def test_independent_rows_in_groups_lose_little_precision():
    errors = np.random.default_rng(0).normal(size=5000)
    assert splits.effective_rows(errors - errors.mean(), np.arange(5000) // 25) > 3500


def test_a_subset_is_not_called_better_for_repeating_its_luck():
    rng, groups = np.random.default_rng(0), np.repeat(range(100), 10)
    draws = rng.normal(size=(200, 2, 1, 100))[..., groups]
    assert np.mean([clearly_better(*each, groups[None] < 40, groups) for each in draws]) <= 0.05
