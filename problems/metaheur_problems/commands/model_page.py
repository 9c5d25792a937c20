"""The page of a model: how good it is, how it decides, and where it came from."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from metaheur.reports.page import Page
from metaheur_problems.classifiers.curve_plots import plot_precision_recall, plot_roc
from metaheur_problems.classifiers.saved_model import reading
from metaheur_problems.commands import wording
from metaheur_problems.commands.kinds import ESTIMATORS, Classifier
from metaheur_problems.commands.models import is_model, load_model
from metaheur_problems.commands.record import HeldOut, Record
from metaheur_problems.fuzzy.estimator import RuleClassifier
from metaheur_problems.fuzzy.plots import plot_feature

if TYPE_CHECKING:
    from metaheur_problems.ensemble.estimator import EnsembleClassifier
    from metaheur_problems.fuzzy.histograms import Histogram
    from metaheur_problems.fuzzy.rules import RuleModel

_MOST_PANELS, _OPEN_PANELS, _HEADING_LETTERS = 60, 9, 32
_MEANINGS = (
    "Accuracy is the share of rows that get the right answer.",
    "Sensitivity is the share of a class's rows that are found.",
    "Specificity is the share of the other rows that are not mistaken for that class.",
    "Balanced accuracy is the classes' mean sensitivity, so a rare class counts as much as any.",
    "AUC is the chance that a row of the class is ranked above another row. Guessing gives 0.5.",
    "The range under a figure is its 95% interval, which narrows as more rows are tested.",
    "The baseline always answers the commonest class.",
)


def saved_page(path: Path) -> Page | None:
    """The page of a model's file, or None for another kind of file."""
    if not is_model(path):
        return None
    classifier, record = load_model(path)
    with reading(path):
        return model_page(classifier, record)


def model_page(classifier: Classifier, record: Record | None) -> Page:
    """The page of a fitted classifier. With no record, it shows only how the model decides."""
    title = ESTIMATORS[type(classifier).__name__].title
    page = Page(title if record is None else f"{title} to predict {record.target}")
    if record is None:
        page.answer(
            "This model was saved from Python, so its file does not say how good it is. "
            "The command metaheur fit tests a model, and saves the results with it."
        )
    else:
        _headline(page, record)
    if isinstance(classifier, RuleClassifier):
        _rules(page, classifier.model_)
        _sets(page, classifier.model_, {} if record is None else record.histograms)
    if record is not None and record.held_out is not None:
        _test(page, record.held_out, not isinstance(classifier, RuleClassifier))
    if not isinstance(classifier, RuleClassifier):
        _members(page, classifier)
    if record is None:
        _known(page, classifier)
    else:
        _origin(page, record)
    return page


def _headline(page: Page, record: Record) -> None:
    page.answer(wording.verdict(record.held_out))
    if record.held_out is not None:
        lines = wording.measures(record.held_out).to_numpy()
        page.tiles((name, value, span, f"baseline {base}") for name, value, span, base in lines)
    if record.cautions:
        page.items(record.cautions)
    if record.held_out is not None:
        page.note(wording.method(record.held_out))
        with page.folded("What the figures mean"):
            page.items(_MEANINGS)


def _rules(page: Page, model: RuleModel) -> None:
    page.heading("The rules")
    for number, rule in enumerate(model.rules, 1):
        first, *rest = map(str, rule.conditions)
        words = [("IF", first), *((rule.connective, each) for each in rest)]
        page.statement(number, [*words, ("THEN", str(rule.label))], rule.standing())
    if not model.rules:
        page.paragraph("No rule was worth having, so every row gets the same answer.")
        return
    page.note(
        "Support is how much of the data a rule covers, and confidence how much of that is of its "
        f"class, both on the rows that it was fitted on. {model.method()}"
    )


def _sets(page: Page, model: RuleModel, histograms: dict[str, Histogram]) -> None:
    if not model.rules:
        return
    page.heading("What the words mean")
    weights: dict[int, float] = {}
    for rule in model.rules:
        for place in {each.set.feature for each in rule.conditions}:
            weights[place] = weights.get(place, 0) + rule.weight * rule.support
    names = [each.name for each in model.features]
    places = [
        place
        for place in sorted(weights, key=lambda place: (-weights[place], place))
        if model.sets_of(place)
        and (names[place] in histograms or model.features[place].categories is None)
    ][:_MOST_PANELS]

    def draw(some: list[int]) -> None:
        page.figures((plot_feature(model, p, histograms.get(names[p])), names[p]) for p in some)

    if places:
        bars = "The grey bars show where the rows lie. " if histograms else ""
        page.paragraph(
            f"A line shows how far a word is true of each value, from 0 to 1. {bars}"
            "The columns that weigh most in the rules come first."
        )
        draw(places[:_OPEN_PANELS])
    if rest := places[_OPEN_PANELS:]:
        with page.folded(wording.counted(len(rest), "more column")):
            draw(rest)
    with page.folded("The exact breakpoints, and what an empty cell counts as"):
        page.verbatim("\n".join(model.terms()))


def _test(page: Page, held_out: HeldOut, rare: bool) -> None:
    page.heading(f"The test on {held_out['rows']:,} held-out rows")
    rows = columns = held_out["classes"]
    if sum(map(len, rows)) > _HEADING_LETTERS and max(map(len, rows)) > 3:
        columns = [f"#{number}" for number in range(1, len(rows) + 1)]
        rows = [f"{number} {name}" for number, name in zip(columns, rows, strict=True)]
    page.paragraph("Each line counts the rows of one class by the answer that the model gave.")
    page.matrix("Truth\u00a0↓ Answer\u00a0→", rows, columns, held_out["confusion"])
    if len(rows) > 2:
        with page.folded("Each class against the rest, with 95% intervals"):
            page.table(wording.by_class(held_out))
    some = held_out["positive"] is None and len(held_out["roc"]) < len(held_out["by_class"])
    which = f" The {len(held_out['roc'])} rarest classes are drawn." if some else ""
    caption = "ROC curve: what is found, against the false alarms that it costs."
    figures = [(plot_roc(held_out["roc"]), caption + which)]
    if rare:
        caption = "Precision and recall: how many alarms are right, as more is found."
        figures.append((plot_precision_recall(held_out["precision_recall"]), caption + which))
    page.figures(figures)


def _members(page: Page, classifier: EnsembleClassifier) -> None:
    from metaheur_problems.ensemble.plots import plot_members

    page.heading("The members")
    if classifier.threshold is None:
        decision = "the class whose probability is highest relative to how common it is"
    else:
        decision = f"{str(classifier.rare_class_)!r} from a probability of {classifier.threshold}"
    page.paragraph(
        f"The model averages several others, its members, and answers {decision}. "
        f"{classifier.model_.verdict}"
    )
    caption = "Each member alone, on rows that it was not trained on. These rows chose the members."
    page.figures([(plot_members(classifier.members_), caption)])
    with page.folded("The members as a table"):
        page.table(classifier.members_.reset_index())


def _origin(page: Page, record: Record) -> None:
    page.heading("What was read")
    for sentence in wording.summary(record.read, record.target):
        page.paragraph(sentence)
    page.table(wording.classes(record.read))
    with page.folded("Each column's kind and empty cells"):
        page.table(wording.columns(record.read))
    page.heading("To reproduce it")
    page.verbatim(record.command)
    page.facts({"Seed": str(record.seed)} | record.versions)


def _known(page: Page, classifier: Classifier) -> None:
    """What a model with no record still says about its training."""
    model = classifier.model_
    if isinstance(classifier, RuleClassifier):
        features = classifier.model_.features
    else:
        features = classifier.model_.inputs.features
    page.heading("What it was fitted on")
    shares = [wording.figure("share", each) for each in model.priors]
    page.table(pd.DataFrame({"Class": model.classes.astype(str), "Share": shares}))
    kinds = [(f.name, "number" if f.categories is None else "category") for f in features]
    with page.folded("Each column's kind"):
        page.table(pd.DataFrame(kinds, columns=["Column", "Kind"]))
    page.heading("Options")
    page.facts({name: repr(value) for name, value in classifier.get_params(deep=False).items()})
