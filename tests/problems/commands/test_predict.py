"""`metaheur predict`, from a saved model and a file to CSV."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metaheur.cli import main
from metaheur.reports.escapes import for_spreadsheet
from metaheur_problems.commands.models import load_model
from metaheur_problems.ensemble import BalancedEnsembleClassifier
from metaheur_problems.fuzzy import BGFSClassifier, FuzzyRuleClassifier
from metaheur_problems.tables import sources
from metaheur_problems.tables.files.delimited import csv_lines
from metaheur_problems.tables.options import Layout

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "Body mass": RNG.uniform(1, 9, 200).round(2),
        "ward": RNG.choice(["01", "02", "03"], 200),
        "city": RNG.choice(["Köln", "Paris, TX"], 200),
    }
)
Y = np.where((X["Body mass"] > 6) | ((X["ward"] == "01") & (X["city"] == "Köln")), "ill", "well")
TABLE = X.assign(state=Y).set_axis(pd.Index([f"{n:020}" for n in range(200)], name="id"))
FIT = ["--seed", "0", "--held-out", "0", "-o", "budget=0"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    TABLE.to_csv(folder / "t.csv")
    options = ["--target", "state", "--categories", "ward", "--missing=-999", *FIT]
    assert main(["fit", "rules", str(folder / "t.csv"), *options, "--out", str(folder / "m")]) == 0
    return str(folder / "m")


@pytest.fixture
def predict(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def predict(content, *options, model=model, data="new"):
        Path("new").write_bytes(content if isinstance(content, bytes) else content.encode())
        capsys.readouterr()
        return main(["predict", model, data, *options]), *capsys.readouterr()

    return predict


def parsed(out):
    return pd.read_csv(io.StringIO(out), dtype=str, keep_default_na=False)


def ill(out):
    return list(map(float, parsed(out)["probability_ill"]))


def expected(model, rows=X):
    return load_model(model)[0].predict_proba(rows)[:, 0].tolist()


@pytest.mark.parametrize("piece", [300, 10**6])
def test_rows_keep_their_order_and_cells_and_gain_the_models_answers(
    predict, model, monkeypatch, piece
):
    monkeypatch.setattr(sources, "_PIECE", piece)
    status, out, errors = predict(TABLE.to_csv())
    assert (status, errors) == (0, "")
    assert [line.rsplit(",", 3)[0] for line in out.splitlines()] == TABLE.to_csv().splitlines()
    assert parsed(out)["prediction"].tolist() == load_model(model)[0].predict(X).tolist()
    assert ill(out) == expected(model)


NEW = {
    "other names and order": X.iloc[:, ::-1].rename(columns={"Body mass": " BODY_MASS"}).to_csv(),
    "european": X.to_csv(sep=";", decimal=",", index=False).encode("cp1252"),
    "respelled": X.assign(ward=X["ward"].astype(float), city=X["city"].str.upper()).to_csv(),
    "parquet": X.assign(ward=X["ward"].astype(int)).to_parquet(),
    "no names": TABLE.to_csv(header=False),
    "no names or labels": TABLE.drop(columns="state").to_csv(header=False),
    "one unit": X.to_csv(index=False).replace("\n", "\nkg,,\n", 1),
    "unmarked sums": X.to_csv(index=False) + f"{X['Body mass'].sum()},{sum(map(int, X.ward))},",
    "title and totals": f"New patients\n\n{TABLE.to_csv()}Total,999,,,\n",
}


@pytest.mark.parametrize("way", NEW)
def test_a_column_is_read_as_it_was_in_training(predict, model, way):
    assert ill(predict(NEW[way])[1]) == expected(model)


def test_standard_input_is_read(predict, model, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(X.to_csv().encode())))
    assert ill(predict("", data="-")[1]) == expected(model)


def test_empty_cells_unseen_categories_and_other_units_are_reported(predict, model):
    _, out, errors = predict("Body mass,ward,city\n-999,7,\n?,7,Köln\n" + "700,01,Köln\n" * 3)
    rows = pd.DataFrame({"Body mass": np.nan, "ward": "7", "city": [None, "Köln"]})
    assert ill(out)[:2] == expected(model, rows)
    assert "Treated 3 empty cell(s)" in errors
    assert "In 'ward', 2 cell(s) hold categories that were unseen" in errors
    assert "3 of 5 cell(s) are outside the training range" in errors


@pytest.mark.parametrize("kind", [FuzzyRuleClassifier, BGFSClassifier])
def test_the_deciding_rule_is_the_strongest_for_the_predicted_class(predict, kind):
    options = {"budget": 2, "rule_budget": 100} if kind is BGFSClassifier else {"budget": 0}
    classifier = kind(**options, random_state=0).fit(X[["Body mass", "city"]], Y)
    classifier.save("saved")
    answers = parsed(predict(X.to_csv(), "--rule", model="saved")[1])
    lines = classifier.explain(X)
    own = lines[(lines["label"] == lines["prediction"]) & (lines["number"] > 0)]
    strongest = own.drop_duplicates("row").set_index("row")["rule"].astype(str)
    assert answers["rule"][strongest.index].tolist() == strongest.tolist()
    assert set(answers["rule"].drop(strongest.index)) <= {"base score", "no rule fires"}
    assert answers["prediction"].tolist() == classifier.predict(X).tolist()


def test_an_ensemble_fitted_on_an_array_is_matched_by_position(predict):
    rows = X[["Body mass", "ward"]].to_numpy(float)
    classifier = BalancedEnsembleClassifier(folds=2, random_state=0).fit(rows, Y)
    classifier.save("saved")
    text = pd.DataFrame(rows, columns=["a", "b"]).to_csv(index=False)
    assert "give --header" in predict(text, model="saved")[2]
    for out in predict(text, "--header", model="saved")[1], predict(text[4:], model="saved")[1]:
        assert parsed(out)["prediction"].tolist() == classifier.predict(rows).tolist()
    assert "has no rules" in predict(text, "--rule", model="saved")[2]


def test_added_names_do_not_clash_and_nothing_is_a_formula(predict):
    out = predict("Body mass,ward,city,Prediction,=A1\n-2.5,01,Köln,-,@SUM(1)\n")[1]
    names, cells = csv.reader(io.StringIO(out))
    assert names[3:] == [
        "Prediction",
        "'=A1",
        "prediction_2",
        "probability_ill_2",
        "probability_well_2",
    ]
    assert cells[:5] == ["-2.5", "01", "Köln", "-", "'@SUM(1)"]


@given(
    st.sampled_from(['-=+@1., "\n\t\uff1da', "-1.,", "-+1e", "-1NA"]).flatmap(
        lambda letters: st.lists(st.text(letters, max_size=5), min_size=1, max_size=4)
    )
)
@settings(max_examples=300)
def test_written_cells_read_back_as_the_cores_escape_gives_them(cells):
    written = csv_lines([pa.array(cells), pa.array(cells)]).decode()
    assert list(csv.reader(io.StringIO(written))) == [[for_spreadsheet(c)] * 2 for c in cells]


def test_json_gives_the_answers_or_with_out_a_summary(predict, model, monkeypatch):
    monkeypatch.setattr(sources, "_PIECE", 1000)
    answers = json.loads(predict(X.to_csv(), "--json")[1])["predictions"]
    assert [each["probabilities"]["ill"] for each in answers] == expected(model)
    assert [each["line"] for each in answers] == list(range(2, 202))
    summary = json.loads(predict(X.to_csv(), "--json", "--out", "answers.csv")[1])
    labels = parsed(Path("answers.csv").read_text("utf-8"))["prediction"].value_counts()
    assert (summary["rows"], summary["labels"]) == (200, labels.to_dict())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (X.to_csv(index=False) + "heavy,01,Köln\n", "line 202 has 'heavy'"),
        (X.to_csv(index=False) + "5,01\n", "line 202 of new has 2 cells"),
        ("Body mass,ward,city\n" + "1.234,01,x\n" * 300 + '"2,5",01,x\n', "line 302.*--decimal"),
        (X.rename(columns={"city": "cty"}).to_csv(), "column 'city'; did you mean 'cty'"),
        ("1,2\n3,4\n", "has 2 and the model needs 3 or 4 or 5"),
    ],
    ids=lambda each: each[-20:],
)
def test_a_fault_far_down_leaves_no_output(predict, monkeypatch, content, message):
    monkeypatch.setattr(sources, "_PIECE", 500)
    Path("old.csv").write_text("old")
    for options in [], ["--out", "old.csv"]:
        status, out, errors = predict(content, *options)
        assert (status, out, errors.count("\n")) == (2, "", 1)
        assert pd.Series([errors]).str.contains(message).all()
    assert sorted(each.name for each in Path().iterdir()) == ["new", "old.csv"]
    assert Path("old.csv").read_text() == "old"


def test_the_data_and_the_model_are_never_written_over(predict, model):
    for path in "new", model:
        assert "would replace" in predict(X.to_csv(), "--out", path)[2]


@pytest.mark.parametrize(
    "rows",
    [
        "Good,1,2,a\nAverage,3,4,b",
        "Good,1,2,a\nGood,,,#2",
        "Good,none,none,\nGood,1,2,a\nGood,1,2,b",
    ],
)
def test_a_row_with_a_known_category_is_never_skipped_as_a_total_or_a_note(predict, rows, tmp_path):
    table = pd.DataFrame(RNG.random((30, 2)), columns=["u", "v"])
    table.assign(credit=["Good", "Average"] * 15, y=[0, 1] * 15).to_csv("t.csv", index=False)
    assert main(["fit", "rules", "t.csv", "--target", "y", *FIT, "--out", "m"]) == 0
    status, out, error = predict(f"credit,u,v,ticket\n{rows}\n", model="m")
    if "none" in rows:
        assert (status, "'none'" in error) == (2, True)
    else:
        assert len(parsed(out)) == 2


@pytest.mark.parametrize("title", ["", "Yields\n"])
def test_columns_whose_names_are_numbers_are_matched_by_name(predict, title):
    years = pd.DataFrame(RNG.normal(size=(60, 2)).round(3), columns=["2020", "2021"])
    years.assign(state=np.where(years["2020"] > 0, "ill", "well")).to_csv("t.csv", index=False)
    assert main(["fit", "rules", "t.csv", "--target", "state", *FIT, "--out", "m"]) == 0
    for table in years[["2021", "2020"]], years.assign(state="ill"):
        assert ill(predict(title + table.to_csv(index=False), model="m")[1]) == expected("m", years)


def test_categories_that_differ_in_inner_spaces_stay_apart_if_training_kept_them_so(predict):
    rows = pd.DataFrame({"code": ["a b", "a  b"] * 20, "state": ["ill", "well"] * 20})
    rows.to_csv("t.csv", index=False)
    main(["fit", "rules", "t.csv", "--target", "state", "--keep", "code", *FIT, "--out", "m"])
    out = predict(rows.to_csv(index=False), model="m")[1]
    assert parsed(out)["prediction"].tolist() == rows["state"].tolist()


def test_empty_rows_and_padded_comments_among_the_data_are_skipped_and_reported(predict, model):
    lines = X[:4].to_csv(index=False).splitlines()
    _, out, errors = predict("\n".join([*lines[:3], ",,", "# checked,,", *lines[3:], ",,", ""]))
    assert ill(out) == expected(model, X[:4])
    assert "1 empty row(s), the first at line 4" in errors
    assert "1 line(s) of comments" in errors


def test_a_keel_file_is_answered_from_its_inputs(predict):
    text = "@relation r\n@attribute x real\n@attribute spare real\n@attribute y {p,n}\n@inputs x\n"
    text += "@outputs y\n@data\n" + "".join(
        f"{n / 7}, {n % 3}, {'pn'[n > 19]}\n" for n in range(40)
    )
    Path("t.dat").write_text(text)
    assert main(["fit", "rules", "t.dat", *FIT, "--out", "m"]) == 0
    assert [each.name for each in load_model("m")[0].model_.features] == ["x"]
    answers = parsed(predict(text, model="m")[1])
    assert list(answers)[:3] == ["x", "spare", "y"]
    assert answers["prediction"].iloc[[0, -1]].tolist() == ["p", "n"]


def test_a_layout_that_was_saved_with_an_encoding_still_opens():
    saved = {"columns": ["x"], "separator": ";", "decimal": ",", "encoding": "cp1252"}
    assert Layout.saved(saved) == Layout(["x"], separator=";", decimal=",")
