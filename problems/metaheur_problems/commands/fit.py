"""The steps of `metaheur fit`: check, read, test, refit, save and show."""

import shlex
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import attrs
import numpy as np
import pandas as pd

import metaheur as mh
from metaheur import checks
from metaheur.arrays import Integers
from metaheur.files import check_writable
from metaheur.reports.page import check_page_path, versions
from metaheur.reports.terminal import say
from metaheur_problems.classifiers.features import read_features
from metaheur_problems.commands import holdout, printout
from metaheur_problems.commands.arguments import read_options
from metaheur_problems.commands.kinds import KINDS, Classifier
from metaheur_problems.commands.record import Column, Contents, HeldOut, Record
from metaheur_problems.fuzzy.estimator import RuleClassifier
from metaheur_problems.fuzzy.histograms import Histogram, histogram
from metaheur_problems.tables.categories import category_key
from metaheur_problems.tables.reader import Table, read_table

_OWN_OPTIONS = {"random_state": "--seed", "n_jobs": "--workers", "keep": "--keep"}


def fit(arguments: Namespace, command: str) -> None:
    """Do what the arguments say. `command` is the line that would do it again."""
    _check_paths(arguments)
    classifier = _classifier(arguments)
    share = checks.number("--held-out", arguments.held_out, 0, 0.9)
    _step(f"Reading {arguments.data}")
    table = read_table(
        arguments.data,
        arguments.target,
        categories=arguments.categories,
        ignore=arguments.ignore,
        keep=arguments.keep,
        group=arguments.group,
        **attrs.asdict(read_options(arguments)),
    )
    read = _contents(table, arguments.data)
    positive = _positive(arguments.positive, read["classes"])
    fewest = getattr(classifier, "fewest_rows", 1)
    _check_classes(arguments.kind, read["classes"], fewest)
    if not arguments.json:
        printout.show_contents(read, table.target)

    if table.kept:
        classifier.set_params(keep=table.kept)
    parts, held_out = holdout.split(table, share, fewest, arguments.seed), None
    if len(parts.held_out):
        _step(f"Fitting on {len(parts.training):,} rows, to test on {len(parts.held_out):,}")
        _fit(classifier, table, parts.training, arguments.workers)
        held_out = holdout.tested(classifier, table, parts, positive)
    _step(f"Fitting on all {len(table.labels):,} rows")
    _fit(classifier, table, slice(None), arguments.workers)

    record = Record(
        target=table.target,
        layout=table.layout,
        read=read,
        held_out=held_out,
        cautions=parts.cautions
        + _advice(classifier, held_out)
        + _unused_classes(classifier, table),
        histograms=_histograms(classifier, table.columns),
        seed=arguments.seed,
        command=command,
        versions=versions("scipy", "pandas", "scikit-learn", "numba"),
    )
    if arguments.out is not None:
        _step(f"Saving {arguments.out}")
        classifier.save(arguments.out, record=record._asdict())
    show, drawn = printout.show_json if arguments.json else printout.show_model, None
    try:
        if arguments.report is not None:
            from metaheur_problems.commands.model_page import model_page

            _step(f"Drawing {arguments.report}")
            model_page(classifier, record).save(arguments.report)
            drawn = arguments.report
    finally:  # A page that fails must not cost the results.
        show(classifier, record, arguments.out, drawn)


def _check_paths(arguments: Namespace) -> None:
    if arguments.out is not None:
        check_writable(arguments.out, arguments.data)
        # Someone who expects predictions may name a table that they still need.
        if Path(arguments.out).suffix.lower() in (".csv", ".tsv", ".xls", ".xlsx"):
            raise ValueError(
                f"--out {shlex.quote(arguments.out)} names a table, but `fit` writes a model, such "
                "as model.json; `metaheur predict` writes tables"
            )
    if arguments.report is not None:
        check_page_path(arguments.report, arguments.data, arguments.out)


def _classifier(arguments: Namespace) -> Classifier:
    options = checks.options(arguments.option)
    for name in options.keys() & _OWN_OPTIONS:
        raise ValueError(f"use {_OWN_OPTIONS[name]} rather than -o {name}")
    if arguments.optimizer is not None:
        if "optimizer" in options:
            raise ValueError("name the optimizer with --optimizer or with -o, not with both")
        options["optimizer"] = arguments.optimizer
    for name in ("optimizer", "rule_optimizer"):
        if options.get(name) is not None:
            mh.optimizer(options[name])
    if arguments.workers is not None:
        checks.integer("--workers", arguments.workers, 1, 1024)
    options["random_state"] = checks.integer("--seed", arguments.seed, 0)
    factory: Callable[..., Classifier] = KINDS[arguments.kind].imported()
    return checks.build(factory, options, repr(arguments.kind))


def _check_classes(kind: str, classes: dict[str, int], fewest: int) -> None:
    if kind == "egfnm" and len(classes) > 2:
        raise ValueError(
            f"egfnm takes two classes, but there are {len(classes)}; `metaheur fit ensemble` "
            "takes more"
        )
    for label, rows in classes.items():
        if rows < fewest:
            raise ValueError(
                f"{kind} needs {fewest} rows of each class, but {label!r} has {rows}; correct or "
                "remove such rows, or use `metaheur fit rules`"
            )


def _positive(given: str | None, classes: dict[str, int]) -> str | None:
    """The class that was named, in any letter case, or else the rarer (or later) of two."""
    if given is None:
        return min(reversed(classes), key=classes.__getitem__) if len(classes) == 2 else None
    alike = [each for each in classes if category_key(each) == category_key(given)]
    if len(alike) == 1:
        return alike[0]
    return checks.choice("--positive label", given, {each: each for each in classes})


def _fit(classifier: Classifier, table: Table, rows: Integers | slice, workers: int | None) -> None:
    """Fit with settings that suit this terminal and machine, and so are not left to be saved."""
    given = classifier.get_params(deep=False)
    passing = {k: v for k, v in {"n_jobs": workers, "progress": True}.items() if k in given}
    labels, groups = table.labels[rows], None if table.groups is None else table.groups[rows]
    classifier.set_params(**passing).fit(table.columns.iloc[rows], labels, groups=groups)
    classifier.set_params(**given)
    if len(classifier.classes_) < len(pd.unique(labels)):
        raise ValueError("class_weight leaves a class out; give each a weight above 0")


def _advice(classifier: Classifier, held_out: HeldOut | None) -> list[str]:
    """Rules aim at accuracy, which is best served by missing a rare class."""
    if held_out is None or getattr(classifier, "class_weight", "balanced") is not None:
        return []
    rare = held_out["positive"] not in (None, held_out["commonest"])
    if not (
        rare and "AUC" in held_out["better"] and held_out["model"]["sensitivity"]["high"] < 0.5
    ):
        return []
    return [
        f"The rules miss most rows of {held_out['positive']!r}. To find more, at the price of "
        "false alarms, add -o class_weight=balanced, or use `metaheur fit ensemble`."
    ]


def _unused_classes(classifier: Classifier, table: Table) -> list[str]:
    """With two classes, the verdict already says how many of the rarer are found."""
    if not isinstance(classifier, RuleClassifier) or len(classifier.classes_) == 2:
        return []
    labels, counts = np.unique(table.labels, return_counts=True)
    # A class of one row has a note already, and an ensemble would refuse it.
    unused = np.setdiff1d(labels[counts > 1], classifier.predict(table.columns))
    if not len(unused):
        return []
    names = ", ".join(repr(str(each)) for each in unused)
    return [f"The rules give no row the answer {names}; `metaheur fit ensemble` may find those."]


def _contents(table: Table, data: str) -> Contents:
    labels, counts = np.unique(table.labels, return_counts=True)
    return Contents(
        data=Path(data).name,
        rows=len(table.labels),
        unlabelled=int(table.unlabelled),
        classes=dict(zip(map(str, labels), counts.tolist(), strict=True)),
        columns=[
            Column(
                name=str(name),
                kind="number" if column.dtype.kind == "f" else "category",
                distinct=column.nunique(),
                empty=int(column.isna().sum()),
            )
            for name, column in table.columns.items()
        ],
        left_out=dict(table.left_out),
        notes=list(table.notes),
    )


def _histograms(classifier: Classifier, columns: pd.DataFrame) -> dict[str, Histogram]:
    if not isinstance(classifier, RuleClassifier):
        return {}
    model, found = classifier.model_, {}
    for place, feature in enumerate(model.features):
        if not model.sets_of(place):
            continue
        column = columns[feature.name]
        # Empty cells would be a false peak at the median, but in a tick box they mean "no".
        filled = column.dropna() if column.nunique() > 1 else column
        found[feature.name] = histogram(
            model, place, read_features([feature], filled.to_frame())[0]
        )
    return found


def _step(words: str) -> None:
    if sys.stderr.isatty():
        sys.stdout.flush()
        say(f"{words} ...", sys.stderr)
