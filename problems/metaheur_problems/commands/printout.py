"""What `metaheur fit` prints."""

import shlex
from collections.abc import Iterable

import attrs
import pandas as pd

from metaheur.reports.tables import tabulated
from metaheur.reports.terminal import say, say_json
from metaheur_problems.commands import wording
from metaheur_problems.commands.kinds import Classifier
from metaheur_problems.commands.record import Contents, Record
from metaheur_problems.fuzzy.estimator import RuleClassifier


def show_contents(read: Contents, target: str) -> None:
    """What was read. It comes before the long work, so that a misreading is seen early."""
    _sentences(wording.summary(read, target))
    say("")
    _table(wording.columns(read))
    _table(wording.classes(read))


def show_model(classifier: Classifier, record: Record, out: str | None, report: str | None) -> None:
    """The model, how good it is, and what to do next."""
    say(f"{classifier}\n")
    if held_out := record.held_out:
        if len(held_out["classes"]) > 2:
            _table(wording.by_class(held_out))
        _table(wording.measures(held_out))
        _sentences([wording.method(held_out)])
        say("")
    _sentences([wording.verdict(held_out), *record.cautions])
    say(f"\nSeed {record.seed}. This gives the same model again:\n  {record.command}")
    if out is None:
        say("The model was not saved. To save it, add --out MODEL to that command.")
    else:
        say(f"Saved the model. To use it:\n  metaheur predict {shlex.quote(out)} NEW_DATA")
    if report is not None:
        say(f"Wrote the page {report}.")


def show_json(classifier: Classifier, record: Record, out: str | None, report: str | None) -> None:
    """The record, with the verdict, and the rules or the members."""
    facts = {"estimator": type(classifier).__name__, "out": out, "report": report}
    facts["verdict"] = wording.verdict(record.held_out)
    if isinstance(classifier, RuleClassifier):
        rules = [
            attrs.asdict(rule) | {"text": str(rule), "conditions": list(map(str, rule.conditions))}
            for rule in classifier.rules_
        ]
        say_json(facts | record._asdict() | {"rules": rules})
    else:
        members = classifier.members_.reset_index().to_dict("records")
        say_json(facts | record._asdict() | {"members": members})


def _table(frame: pd.DataFrame) -> None:
    say(f"{tabulated(frame)}\n")


def _sentences(sentences: Iterable[str]) -> None:
    for each in sentences:
        say(each)
