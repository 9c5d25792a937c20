"""Each command from a cold start, and the first use after installation."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from speed import learning
from speed.timing import OURS, Row

FOLDER = tempfile.TemporaryDirectory()
KINDS = ("rules", "bgfs", "ensemble", "egfnm")
SIZES = {"Small": 0.1, "Usual": 1, "10x": 10}

PYMOO_RUN = """
import sys
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.optimize import minimize
from pymoo.problems import get_problem
print(minimize(get_problem("ackley", n_var=10), GA(), ("n_eval", int(sys.argv[1])), seed=0).F)
"""
PANDAS_PREDICT = """
import sys, joblib, pandas
model, frame = joblib.load(sys.argv[1]), pandas.read_csv(sys.argv[2])
shares = model.predict_proba(frame[model.feature_names_in_])
frame["prediction"] = model.classes_[shares.argmax(axis=1)]
frame[list(model.classes_)] = shares
frame.to_csv("out.csv", index=False)
"""


def python(*words, **variables):
    words = [sys.executable, *map(str, words)]
    options = {"cwd": FOLDER.name, "env": os.environ | variables, "stdout": subprocess.DEVNULL}
    subprocess.run(words, check=True, stderr=subprocess.DEVNULL, **options)


def metaheur(line, **variables):
    python("-m", "metaheur", *line.split(), **variables)


def data(rows):
    return learning.written(learning.Size(rows=round(rows)), "csv")


def once(line):
    return lambda scale: {OURS: partial(metaheur, line)} if scale == 1 else None


def importing(scale):
    theirs = partial(python, "-c", "import pymoo.optimize, pymoo.algorithms.soo.nonconvex.ga")
    return {OURS: partial(python, "-c", "import metaheur"), "pymoo": theirs} if scale == 1 else None


def running(scale):
    budget = round(10_000 * scale)
    line = f"run ackley --optimizer ga --budget {budget} --seed 0"
    return {OURS: partial(metaheur, line), "pymoo": partial(python, "-c", PYMOO_RUN, budget)}


def comparing(more, scale):
    line = f"compare ackley tsp --optimizers ga de pso --budget 1000 --seeds {round(10 * scale)}"
    return {OURS: partial(metaheur, f"{line} {more}")}


def fitting(kind, scale):
    return {OURS: partial(metaheur, f"fit {kind} {data(2000 * scale)} --target label --seed 0")}


def model(kind):
    if not Path(FOLDER.name, kind).exists():
        metaheur(f"fit {kind} {data(2000)} --target label --seed 0 --out {kind}")
    return kind


def predicting(kind, scale):
    import joblib
    import pandas as pd
    from sklearn.tree import DecisionTreeClassifier

    rows, frame = data(50_000 * scale), pd.read_csv(data(2000))
    theirs = DecisionTreeClassifier(max_depth=4) if kind == "rules" else learning.balanced_forest()
    joblib.dump(
        theirs.fit(frame.drop(columns="label"), frame["label"]), Path(FOLDER.name, "theirs")
    )
    return {
        OURS: partial(metaheur, f"predict {model(kind)} {rows} --out out.csv"),
        "pandas and scikit-learn": partial(python, "-c", PANDAS_PREDICT, "theirs", rows),
    }


def reporting_a_run(scale):
    metaheur(f"run ackley --optimizer ga --budget {round(100_000 * scale)} --journal {scale}.db")
    return {OURS: partial(metaheur, f"report {scale}.db --out page.html")}


def reporting_a_model(scale):
    return once(f"report {model('rules')} --out page.html")(scale)


def first_use(compiled, scale):
    """Four fits that need every kernel between them, from a cache that is empty or full."""

    def fit_each():
        with tempfile.TemporaryDirectory() as empty:
            cache = {} if compiled else {"NUMBA_CACHE_DIR": empty}
            for kind in KINDS:
                metaheur(f"fit {kind} {data(200)} --target label --seed 0 --held-out 0", **cache)

    return {OURS: fit_each} if scale < 1 else None


def rows():
    yield Row("`import metaheur`", importing)
    yield Row("`--help`", once("--help"))
    yield Row("`list`", once("list"))
    yield Row("`run`", running)
    yield Row("`compare`", partial(comparing, ""))
    yield Row("`compare --report`", partial(comparing, "--report page.html"))
    for kind in KINDS:
        yield Row(f"`fit {kind}`", partial(fitting, kind))
    yield Row("All four `fit`s, compiling every kernel", partial(first_use, False))
    yield Row("All four `fit`s, once compiled", partial(first_use, True))
    yield Row("`predict`, rules", partial(predicting, "rules"))
    yield Row("`predict`, ensemble", partial(predicting, "ensemble"))
    yield Row("`report`, journal", reporting_a_run)
    yield Row("`report`, model", reporting_a_model)


TABLES = {"Commands": (SIZES, rows)}
