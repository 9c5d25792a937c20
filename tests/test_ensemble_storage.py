"""Saving and loading the rare-event classifiers."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from metaheur_problems.ensemble import BalancedEnsembleClassifier, EGFNMClassifier
from test_ensembles import QUICK, Memorizer, patients

FIXTURES = Path(__file__).parent / "fixtures"
X, Y = patients(600)


def fixture(kind):
    return FIXTURES / f"ensemble-v1-{kind.__name__}.zip"


@pytest.mark.parametrize(
    "model",
    [
        *(kind(**options, threshold=0.3) for kind, options in QUICK.items()),
        BalancedEnsembleClassifier(
            {
                "forest": RandomForestClassifier(3),
                "boost": GradientBoostingClassifier(n_estimators=3),
            }
        ),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_loaded_model_is_the_saved_one(model, tmp_path):
    model.set_params(random_state=0).fit(X, Y).save(tmp_path / "model")
    loaded = type(model).load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    pd.testing.assert_frame_equal(loaded.searches_, model.searches_)
    assert (str(loaded), repr(loaded)) == (str(model), repr(model))


@pytest.mark.parametrize("kind", [BalancedEnsembleClassifier, EGFNMClassifier])
def test_version_1_files_keep_their_answers(kind):
    expected = json.loads((FIXTURES / "ensemble-v1-probabilities.json").read_text())
    rows = pd.DataFrame(expected["rows"])
    probabilities = kind.load(fixture(kind)).predict_proba(rows)
    np.testing.assert_allclose(probabilities, expected[kind.__name__], atol=1e-6)


def test_a_foreign_type_is_loaded_only_if_the_user_trusts_it(tmp_path):
    BalancedEnsembleClassifier([Memorizer()]).fit(X, Y).save(tmp_path / "model")
    with pytest.raises(ValueError, match=r"unsafe to load.*Memorizer"):
        BalancedEnsembleClassifier.load(tmp_path / "model")
    loaded = BalancedEnsembleClassifier.load(tmp_path / "model", trusted=[Memorizer])
    assert loaded.members_.index.tolist() == ["Memorizer"]


def test_a_member_that_could_not_be_loaded_is_refused_and_the_old_file_kept(tmp_path):
    (tmp_path / "model").write_text("old")
    member = make_pipeline(FunctionTransformer(lambda rows: rows), LogisticRegression())
    with pytest.raises(TypeError, match="cannot store one of the members"):
        BalancedEnsembleClassifier([member]).fit(X, Y).save(tmp_path / "model")
    assert (tmp_path / "model").read_text() == "old"


def edited(edit):
    with zipfile.ZipFile(fixture(BalancedEnsembleClassifier)) as archive:
        document, members = json.loads(archive.read("model.json")), archive.read("members.skops")
    document["scikit-learn"] = sklearn.__version__
    objects = skops.io.loads(members, trusted=skops.io.get_untrusted_types(data=members))
    edit(document, objects["fitted"])
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("model.json", json.dumps(document))
        archive.writestr("members.skops", skops.io.dumps(objects))
    return buffer.getvalue()


def drift(document, fitted):
    document["scikit-learn"] = "0.1"
    fitted[-1][0].coef_ += 1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d, _: d.update(version=2), "upgrade metaheur"),
        (lambda d, _: d.update(estimator="EGFNMClassifier"), "load it with that class"),
        (lambda d, _: d.update(chosen=[9]), "damaged: a member's place"),
        (lambda d, _: d["inputs"]["gains"].pop(), "damaged: its gains"),
        (lambda _, f: f[0][0].tree_.children_left.put(0, 10**6), "points outside"),
        (lambda _, f: f[0][0].tree_.children_right.put(0, 0), "points outside"),
        (lambda _, f: f[1][0].tree_.feature.put(0, 999), "points outside"),
        (lambda _, f: f[2][0]._predictors[0][0].nodes["left"].put(0, 999), "points outside"),
        (drift, "needs scikit-learn 0.1.*do not score as they did"),
    ],
)
def test_a_file_that_cannot_be_trusted_to_answer_rightly_is_refused(edit, message, tmp_path):
    (tmp_path / "model").write_bytes(edited(edit))
    with pytest.raises(ValueError, match=message):
        BalancedEnsembleClassifier.load(tmp_path / "model")


def test_a_cut_or_corrupted_file_is_refused(tmp_path):
    whole = fixture(EGFNMClassifier).read_bytes()
    for content in (b"", whole[:5000], whole[:5000] + b"????" + whole[5004:]):
        (tmp_path / "model").write_bytes(content)
        with pytest.raises(ValueError, match=r"cut short|damaged"):
            EGFNMClassifier.load(tmp_path / "model")
