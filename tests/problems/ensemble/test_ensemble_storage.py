"""Saving and loading the rare-event classifiers."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import skops.io
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC
from sklearn.tree import ExtraTreeClassifier

from folders import FIXTURES
from metaheur_problems.ensemble import BalancedEnsembleClassifier, EGFNMClassifier
from metaheur_problems.ensemble.flattening import flattened
from metaheur_problems.ensemble.member_recipes import default_pool
from metaheur_problems.ensemble.plain_models import ACTIVATIONS, Trees
from metaheur_problems.ensemble.training import tanh_net, trained
from rare_events import QUICK, Memorizer, patients
from strategies import rngs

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


def edited(source, edit):
    """The file after `edit(document, arrays, others)`."""
    with zipfile.ZipFile(source) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    document, packed = json.loads(parts.pop("model.json")), parts.pop("others.skops", None)
    arrays = {name: np.load(io.BytesIO(content)) for name, content in parts.items()}
    others = packed and skops.io.loads(packed, trusted=skops.io.get_untrusted_types(data=packed))
    edit(document, arrays, others and others["fitted"])
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("model.json", json.dumps(document))
        for name, array in arrays.items():
            with archive.open(name, "w") as file:
                np.save(file, array)
        if others:
            archive.writestr("others.skops", skops.io.dumps(others))
    return buffer.getvalue()


def in_a_tree(part, place, value):
    return lambda d, a, _: a[d["members"][0]["estimators"][0]["trees"][part]].put(place, value)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d, *_: d.update(version=3), "upgrade metaheur"),
        (lambda d, *_: d.update(estimator="EGFNMClassifier"), "load it with that class"),
        (lambda d, *_: d.update(chosen=[9]), "damaged: a member's place"),
        (lambda d, *_: d["inputs"]["gains"].pop(), "damaged: its gains"),
        (in_a_tree("links", 0, 999), "points outside"),
        (in_a_tree("links", 1, 10**6), "points outside"),
        (in_a_tree("links", 2, 0), "points outside"),
        (in_a_tree("roots", 0, 10**6), "points outside"),
        (in_a_tree("roots", 1, 1), "points outside"),
        (lambda d, a, _: a.update({"arrays/0.npy": np.array([print])}), "damaged"),
    ],
)
def test_a_file_that_cannot_be_trusted_to_answer_rightly_is_refused(edit, message, tmp_path):
    (tmp_path / "model").write_bytes(edited(fixture(BalancedEnsembleClassifier), edit))
    with pytest.raises(ValueError, match=message):
        BalancedEnsembleClassifier.load(tmp_path / "model")


def drift(document, arrays, others):
    document["scikit-learn"] = "0.1"
    others[-1].coef_ += 1


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d, a, others: others[0][0].tree_.children_left.put(0, 10**6), "points outside"),
        (drift, "needs scikit-learn 0.1.*do not score as they did"),
    ],
)
def test_a_users_members_are_checked_too(edit, message, tmp_path):
    model = BalancedEnsembleClassifier([RandomForestClassifier(2), LinearSVC()], folds=2)
    model.fit(X, Y).save(tmp_path / "model")
    (tmp_path / "model").write_bytes(edited(tmp_path / "model", edit))
    with pytest.raises(ValueError, match=message):
        BalancedEnsembleClassifier.load(tmp_path / "model")


@settings(max_examples=8)
@given(st.integers(2, 4), st.integers(1, 6), rngs)
def test_every_built_in_member_becomes_arrays_that_answer_as_it_does(classes, columns, rng):
    inputs, codes = rng.normal(size=(600, columns)).astype(np.float32), np.arange(600) % classes
    inputs[:, 0] += codes
    pool = default_pool(np.bincount(codes[:120]), columns, columns, None)
    for estimator in [*(each.estimator for each in pool), tanh_net(120, rng)]:
        fitted = trained(estimator, inputs[:120], codes[:120], rng)
        plain = flattened(fitted, inputs[:120])
        assert plain is not fitted
        expected = fitted.predict_proba(inputs.astype(float))
        np.testing.assert_allclose(plain.predict_proba(inputs), expected, atol=1e-6)


def test_a_cut_or_corrupted_file_is_refused(tmp_path):
    whole = fixture(EGFNMClassifier).read_bytes()
    for content in (b"", whole[:5000], whole[:5000] + b"????" + whole[5004:]):
        (tmp_path / "model").write_bytes(content)
        with pytest.raises(ValueError, match=r"cut short|damaged"):
            EGFNMClassifier.load(tmp_path / "model")


@settings(max_examples=15)
@given(st.lists(st.integers(1, 300), min_size=1, max_size=4), st.integers(0, 1100), rngs)
def test_small_and_large_trees_joined_as_one_give_the_mean_of_scikit_learns(sizes, rows, rng):
    inputs, codes = rng.normal(size=(1100, 3)).astype(np.float32), np.arange(1100) % 3
    trees = [
        ExtraTreeClassifier(max_leaf_nodes=size + 1, random_state=size).fit(inputs, codes)
        for size in sizes
    ]
    # Rows as near to the thresholds as float32 comes, which is on either side.
    inputs[::2] = rng.choice(trees[0].tree_.threshold, (550, 1))
    joined = Trees.mean([flattened(tree, inputs) for tree in trees])
    expected = np.mean([tree.predict_proba(inputs) for tree in trees], axis=0)
    np.testing.assert_allclose(joined.predict_proba(inputs[:rows]), expected[:rows], atol=1e-12)


@given(st.lists(st.floats(-1e300, 0), min_size=1))
def test_the_kernel_models_exponential_is_numpys(values):
    found = ACTIVATIONS["exp"](np.array([values]))
    np.testing.assert_allclose(found, np.exp([values]), rtol=0, atol=1e-13)
