"""`metaheur fit`, from a file to a saved model."""

import json
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from folders import FIXTURES
from metaheur.cli import main
from metaheur_problems.commands.models import load_model
from metaheur_problems.ensemble import BalancedEnsembleClassifier, EGFNMClassifier
from metaheur_problems.fuzzy import BGFSClassifier, FuzzyRuleClassifier

QUICK = {
    "rules": (FuzzyRuleClassifier, {"budget": 0}),
    "bgfs": (BGFSClassifier, {"budget": 2, "rule_budget": 100}),
    "ensemble": (BalancedEnsembleClassifier, {"folds": 2}),
    "egfnm": (EGFNMClassifier, {"clusters": [2], "folds": 2}),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def patients(signal=2.0, **counts):
    rng, counts = np.random.default_rng(0), counts or {"well": 120, "ill": 60}
    codes = rng.permutation(np.repeat(range(len(counts)), list(counts.values())))
    return pd.DataFrame(
        {
            "glucose": (signal * codes + rng.normal(size=len(codes))).round(4),
            "weight": rng.normal(70, 9, len(codes)).round(2),
            "ward": rng.choice(["east", "west"], len(codes)),
            "state": np.array(list(counts))[codes],
        }
    )


def command(table, kind="rules"):
    table.to_csv("my data.csv", index=False)
    options = [word for k, v in QUICK[kind][1].items() for word in ("-o", f"{k}={v}")]
    return ["fit", kind, "my data.csv", "--target", "state", *options]


@pytest.fixture
def fit(capsys):
    def run(table, *more, kind="rules"):
        assert main([*command(table, kind), "--seed", "3", "--json", *more]) == 0
        out, err = capsys.readouterr()
        assert err == ""
        return json.loads(out)

    return run


@pytest.fixture
def fitted_on(monkeypatch):
    """The tables that the rule classifier is fitted on, in order."""
    seen, original = [], FuzzyRuleClassifier.fit
    monkeypatch.setattr(
        FuzzyRuleClassifier, "fit", lambda s, X, y, **k: seen.append(X) or original(s, X, y, **k)
    )
    return seen


@pytest.mark.parametrize("kind", QUICK)
def test_the_saved_model_is_pythons_on_all_rows(fit, kind):
    table, (estimator, options) = patients(), QUICK[kind]
    fit(table, "--out", "model.any", kind=kind)
    X, y = table.drop(columns="state"), table["state"]
    expected, loaded = estimator(**options, random_state=3).fit(X, y), estimator.load("model.any")
    np.testing.assert_array_equal(loaded.predict_proba(X), expected.predict_proba(X))
    assert loaded.get_params() == expected.get_params()
    classifier, record = load_model("model.any")
    assert (type(classifier), record.target, record.seed) == (estimator, "state", 3)


@pytest.mark.parametrize("kind", ["rules", "egfnm"])
def test_the_printed_command_gives_the_same_file_from_a_drawn_seed(kind, capsys, folder):
    more = ["--header", "--ignore", "ward", "--held-out", "0.3", "--positive", "well"]
    assert main([*command(patients(), kind), *more, "--out", "first"]) == 0
    (line,) = [each for each in capsys.readouterr().out.splitlines() if "metaheur fit " in each]
    assert main([*shlex.split(line)[1:], "--out", "second"]) == 0
    assert (folder / "first").read_bytes() == (folder / "second").read_bytes()


@pytest.mark.parametrize("counts", [{"well": 120, "ill": 60}, {"a": 80, "b": 60, "c": 40}])
def test_measures_are_those_of_a_model_that_never_saw_the_rows(fit, fitted_on, counts):
    table = patients(2, **counts)
    held_out = fit(table)["held_out"]
    assert [len(each) for each in fitted_on] == [135, 180]
    seen = table["glucose"].isin(fitted_on[0]["glucose"]) & table["weight"].isin(
        fitted_on[0]["weight"]
    )
    X, y = table.drop(columns="state"), table["state"]
    model = FuzzyRuleClassifier(budget=0, random_state=3).fit(X[seen], y[seen])
    truth, answers, scores = y[~seen], model.predict(X[~seen]), model.predict_proba(X[~seen])
    recalls = metrics.recall_score(truth, answers, average=None)
    others = metrics.multilabel_confusion_matrix(truth, answers)[:, 0]
    two = len(counts) == 2
    assert {name: each["value"] for name, each in held_out["model"].items()} == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, answers),
            "balanced accuracy": recalls.mean(),
            "sensitivity": recalls[0] if two else recalls.mean(),
            "specificity": recalls[1] if two else (others[:, 0] / others.sum(axis=1)).mean(),
            "AUC": metrics.roc_auc_score(truth, scores[:, 1] if two else scores, multi_class="ovr"),
        }
    )
    assert held_out["confusion"] == metrics.confusion_matrix(truth, answers).tolist()
    assert held_out["baseline"]["accuracy"] == pytest.approx(max(counts.values()) / 180)
    assert "accuracy" in held_out["better"]


def test_positive_swaps_sensitivity_and_specificity(fit):
    rare, named = (fit(patients(1), *more)["held_out"] for more in ([], ["--positive", "WELL"]))
    assert (rare["positive"], named["positive"]) == ("ill", "well")
    assert rare["model"]["sensitivity"] == named["model"]["specificity"]


@pytest.mark.parametrize(("state", "copies"), [(["well", "ill"], 2), (["ill"], 9), (["ill"], 30)])
def test_copies_do_not_make_noise_look_learnt(fit, fitted_on, state, copies):
    table = patients(0, well=200, ill=20)
    padded = pd.concat([table, *[table[table["state"].isin(state)]] * copies])
    facts = fit(padded)
    assert (facts["held_out"]["rows"], len(fitted_on[0].drop_duplicates())) == (55, 165)
    assert "no better than the baseline" in facts["verdict"]
    assert any("repeat another" in each for each in facts["cautions"])


def test_rows_that_are_equal_by_chance_are_split_and_mentioned(fit):
    facts = fit(patients()[["ward", "state"]])
    assert facts["held_out"]["rows"] == 45
    assert "100% of the held-out rows equal a training row" in facts["cautions"][0]


def test_rules_that_miss_a_rare_class_come_with_advice(fit):
    facts = fit(patients(1, well=1500, ill=60))
    assert not facts["verdict"].startswith("The model is better")
    assert "class_weight=balanced" in facts["cautions"][-1]


@pytest.mark.parametrize(("kind", "rows"), [("rules", 1), ("ensemble", 2)])
def test_a_class_with_no_row_to_spare_is_learnt_and_named(fit, kind, rows):
    facts = fit(patients(a=20, b=60, c=rows), "--out", "model", "--report", "page", kind=kind)
    assert list(facts["held_out"]["by_class"]) == ["a", "b"]
    few, untested = facts["cautions"]
    assert ("Fewer than 10 rows of 'a' were" in few, "rows of 'c'" in untested) == (True, True)
    assert load_model("model")[0].classes_.tolist() == ["a", "b", "c"]


@pytest.mark.parametrize(("rare", "more"), [(1, []), (30, ["--held-out", "0"])])
def test_an_untested_model_claims_nothing(fit, rare, more):
    facts = fit(patients(well=30, ill=rare), "--report", "page", *more)
    assert (facts["held_out"], "not tested" in facts["verdict"]) == (None, True)


def test_it_says_what_it_read_and_that_nothing_was_saved(capsys, folder):
    table = patients()
    table.loc[:6, "weight"], table.loc[178:, "state"] = np.nan, None
    assert main([*command(table.assign(note="x")), "--ignore", "note"]) == 0
    out = " ".join(capsys.readouterr().out.split())
    ill, distinct = (table["state"] == "ill").sum(), table["weight"][:178].nunique()
    for words in (
        *("178 rows", "2 rows with no label", "column 'note'", f"weight number {distinct} 7"),
        *("ward category 2 0", f"ill {ill}", "IF glucose is", "Sensitivity", "was not saved"),
    ):
        assert words in out
    assert [each.name for each in folder.iterdir()] == ["my data.csv"]


def test_a_terminal_shows_each_step(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main([*command(patients()), "--out", "model"]) == 0
    steps = [line.split()[0] for line in capsys.readouterr().err.splitlines()]
    assert steps == ["Reading", "Fitting", "Fitting", "Saving"]


@pytest.mark.parametrize(
    ("kind", "more", "words"),
    [
        ("rules", "--out './my data.csv'", "in use"),
        ("rules", "--report 'my data.csv'", "in use"),
        ("rules", "--report model", "in use"),
        ("rules", "--report nowhere/page.html", "no folder"),
        ("rules", "--out answers.csv", "names a table"),
        ("rules", "-o max_rule=3", "did you mean 'max_rules'"),
        ("rules", "-o random_state=3", "use --seed"),
        ("rules", "--optimizer gaa", "did you mean 'ga'"),
        ("rules", "--held-out 25", "from 0 to 0.9"),
        ("rules", "--workers 0", "--workers"),
        ("rules", "--seed -1", "--seed"),
        ("rules", "--positive d", "choose from a, b, c"),
        ("egfnm", "", "takes two classes"),
        ("ensemble", "", "'c' has 1"),
    ],
)
def test_bad_input_is_one_line_before_any_work(kind, more, words, capsys, folder, fitted_on):
    line = [*command(patients(a=20, b=20, c=1), kind), "--out", "model", *shlex.split(more)]
    assert main(line) == 2
    (error,) = capsys.readouterr().err.splitlines()
    assert words in error
    assert (fitted_on, [each.name for each in folder.iterdir()]) == ([], ["my data.csv"])


def test_a_page_that_fails_costs_neither_the_model_nor_the_results(capsys, monkeypatch, folder):
    def full(*_):
        raise OSError("the disk is full")

    monkeypatch.setattr("metaheur.reports.page.Page.save", full)
    assert main([*command(patients()), "--out", "model", "--report", "page"]) == 2
    assert "Saved the model" in capsys.readouterr().out
    assert (load_model("model")[1].target, (folder / "page").exists()) == ("state", False)


def test_opening_a_model_imports_neither_scikit_learn_nor_plots(fit):
    fit(patients(), "--out", "model")
    ensemble = FIXTURES / "ensemble-v1-BalancedEnsembleClassifier.zip"
    program = f"""
import sys
import metaheur_problems.commands.arguments
assert not {{"pandas", "sklearn"}} & set(sys.modules)
from metaheur_problems.commands.models import open_model
import metaheur_problems.commands.predict
open_model("model")
assert "metaheur_problems.ensemble" not in sys.modules
open_model({str(ensemble)!r})
assert not {{"matplotlib", "sklearn"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
