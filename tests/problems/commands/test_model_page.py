"""The record in a model's file, and the page that is drawn from it."""

import base64
import json
import re
import zipfile
from html import escape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from folders import FIXTURES
from metaheur.cli import main
from metaheur_problems.commands.model_page import saved_page
from metaheur_problems.commands.models import load_model
from metaheur_problems.fuzzy import FuzzyRuleClassifier

RECORDED = FIXTURES / "fuzzy-v1-recorded.json"
LABELS = ["<script>alert(1)</script>", r"$\bad{$ 高", "\x1b[31mred\uffff"]
COLUMN = "<img src=x onerror=alert(1)>"


def drawings(html):
    """The text of each figure, which must be well-formed."""
    sources = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', html)
    return [" ".join(ElementTree.fromstring(base64.b64decode(s)).itertext()) for s in sources]


@pytest.mark.parametrize(("kind", "option"), [("rules", "budget=0"), ("ensemble", "folds=2")])
def test_the_model_alone_rebuilds_the_page_with_names_as_text(kind, option, tmp_path, capsys):
    rng = np.random.default_rng(0)
    size, group = rng.normal(size=150).round(6), rng.choice(["<b>", "$x^$"], 150)
    labels = np.array(LABELS)[np.where(group == "<b>", 0, 1 + (size > 0))]
    data, model, page = (tmp_path / name for name in ("data.csv", "model", "page.html"))
    pd.DataFrame({COLUMN: size, "group": group, "</title>": labels}).to_csv(data, index=False)
    line = ["fit", kind, data, "--target", "</title>", "--out", model, "--report", page]
    assert main([*map(str, line), "-o", option, "--seed", "0"]) == 0
    out, err = capsys.readouterr()
    assert ("\x1b" in out, err) == (False, "")

    data.unlink()
    html = saved_page(model).html()
    assert html == page.read_text("utf-8")
    assert not re.search(r"<script|<img src=x|\x1b|https?:", html)
    assert (html.count("</title>"), escape(LABELS[0]) in html, escape(COLUMN) in html) == (1, 1, 1)
    assert any(LABELS[1] in each and "AUC" in each for each in drawings(html))
    assert any("precision" in each for each in drawings(html)) == (kind == "ensemble")
    record = load_model(model)[1]
    assert sum(str(each) in json.dumps(record) for each in size) == 0


def test_a_stored_record_gives_the_answer_then_the_rules_then_the_test():
    classifier, record = load_model(RECORDED)
    html = saved_page(RECORDED).html()
    text = re.sub("<[^>]+>", "", html)
    accuracy = np.trace(record.held_out["confusion"]) / np.sum(record.held_out["confusion"])
    parts = [f"right on {accuracy:.1%}", *map(str, classifier.rules_), "ROC curve", record.command]
    places = [text.index(each) for each in parts]
    assert places == sorted(places)
    assert len(drawings(html)) == len(record.histograms) + 1


def test_histograms_count_the_filled_cells(tmp_path):
    values = np.tile([1, 2, 2, 3, 4, 5, 5, 5, np.nan], 10)
    pd.DataFrame({"x": values, "y": values > 3}).to_csv(tmp_path / "data.csv", index=False)
    line = ["fit", "rules", str(tmp_path / "data.csv"), "--target", "y", "--held-out", "0"]
    assert main([*line, "--seed", "0", "--out", str(tmp_path / "model")]) == 0
    bins = load_model(tmp_path / "model")[1].histograms["x"]
    assert bins == {"edges": [0.5, 1.5, 2.5, 3.5, 4.5, 5.5], "counts": [10, 20, 10, 10, 30]}


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*-v1-*Classifier.*")), ids=lambda p: p.stem)
def test_a_model_from_python_has_a_page_that_claims_no_measures(path):
    classifier, record = load_model(path)
    assert (type(classifier).__name__ in path.name, record) == (True, None)
    html = saved_page(path).html()
    assert ("saved from Python" in html, "baseline" in html) == (True, False)
    assert drawings(html)


@pytest.mark.parametrize(
    "edit",
    [
        lambda stored: stored["record"]["held_out"]["model"]["accuracy"].update(value=0.999),
        lambda stored: stored["record"].pop("layout"),
        lambda stored: stored.update(record=None),
        lambda stored: stored.pop("digest"),
        lambda stored: stored["rules"][0].update(weight=0.123),
        lambda stored: stored.update(estimator="os.system"),
        lambda stored: stored.update(version=2),
    ],
)
def test_an_edited_file_is_refused_in_one_line(edit, tmp_path):
    edit(stored := json.loads(RECORDED.read_text()))
    (path := tmp_path / "model").write_text(json.dumps(stored))
    with pytest.raises(ValueError, match=r"\A.*model (is damaged|has format version).*\Z"):
        saved_page(path)


def test_reformatting_keeps_the_record_and_an_edited_model_opens_without_it(tmp_path):
    stored, path = json.loads(RECORDED.read_text()), tmp_path / "model"
    path.write_text(re.sub(r"(?<=\d)\.0(?=[,\]}])", "", json.dumps(stored, sort_keys=True)))
    assert load_model(path)[1] == load_model(RECORDED)[1]
    stored["rules"][0]["weight"] = 0.123
    path.write_text(json.dumps(stored))
    assert FuzzyRuleClassifier.load(path).rules_[0].weight == 0.123
    path.write_text(json.dumps({k: v for k, v in stored.items() if k != "record"}))
    assert load_model(path)[1] is None


@pytest.mark.parametrize("whole", [RECORDED, FIXTURES / "ensemble-v1-EGFNMClassifier.zip"])
def test_a_file_that_is_cut_short_is_called_damaged(whole, tmp_path):
    (path := tmp_path / "model").write_bytes(whole.read_bytes()[:900])
    with pytest.raises(ValueError, match=r"\A.*damaged.*\Z"):
        saved_page(path)


def test_other_files_are_left_to_other_pages(tmp_path):
    (tmp_path / "other.json").write_text('{"format": "another"}')
    (tmp_path / "empty").touch()
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("sheet.xml", "")
    for path in [*tmp_path.iterdir(), tmp_path, FIXTURES / "journal-v1.db"]:
        assert saved_page(path) is None
        with pytest.raises(ValueError, match=r"not a saved model|no model file"):
            load_model(path)
