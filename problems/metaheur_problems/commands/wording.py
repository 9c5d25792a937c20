"""A record in words and tables, which the terminal and the page share."""

import pandas as pd

from metaheur_problems.commands.record import Contents, HeldOut, Measure


def verdict(held_out: HeldOut | None) -> str:
    """How good the model is, claiming no more than the held-out rows show."""
    if held_out is None:
        return "The model was not tested on held-out rows, so how good it is is not known."
    model, better = held_out["model"], held_out["better"]
    shown = {name: figure(name, each["value"]) for name, each in model.items()}
    base = {name: figure(name, each) for name, each in held_out["baseline"].items()}
    accuracy = (
        f"It is right on {shown['accuracy']} of {held_out['rows']:,} held-out rows; always "
        f"answering {held_out['commonest']!r} is right on {base['accuracy']}."
    )
    if "accuracy" in better:
        words = f"The model is better than the baseline. {accuracy}"
    elif "balanced accuracy" in better:
        less = model["accuracy"]["value"] < held_out["baseline"]["accuracy"]
        often = "right less often" if less else "not clearly right more often"
        words = (
            "The model tells the classes apart better than the baseline, with a balanced accuracy "
            f"of {shown['balanced accuracy']} against {base['balanced accuracy']}, but is "
            f"{often}. {accuracy}"
        )
    elif "AUC" in better:
        words = (
            "The model's answers are no better than the baseline's, as far as the test can show, "
            f"but its probabilities rank rows better than chance (AUC {shown['AUC']}). {accuracy}"
        )
    else:
        words = f"The model is no better than the baseline, as far as the test can show. {accuracy}"
    if held_out["positive"] is None:
        return words
    counts, own = held_out["confusion"], held_out["classes"].index(held_out["positive"])
    found, alarms = counts[own][own], sum(row[own] for row in counts)
    return (
        f"{words} It finds {found:,} of {counted(sum(counts[own]), 'row')} of the class "
        f"{held_out['positive']!r}, with {counted(alarms - found, 'false alarm')}."
    )


def method(held_out: HeldOut) -> str:
    """Where the measures come from, and what they are about."""
    positive = held_out["positive"]
    about = "means over the classes, each" if positive is None else f"those of {positive!r}"
    return (
        f"The figures are those of a model fitted on {held_out['training_rows']:,} rows and tested "
        f"once on {held_out['rows']:,} others. The final model is refitted on all rows. "
        f"Sensitivity, specificity and AUC are {about} against the rest."
    )


def measures(held_out: HeldOut) -> pd.DataFrame:
    """A line for each measure, beside the baseline's."""
    lines = [
        (
            name[0].upper() + name[1:],
            figure(name, each["value"]),
            interval(name, each),
            figure(name, held_out["baseline"][name]),
        )
        for name, each in held_out["model"].items()
        # The mean sensitivity is the balanced accuracy.
        if name != "balanced accuracy" or held_out["positive"] is not None
    ]
    return pd.DataFrame(lines, columns=["Measure", "Model", "95% interval", "Baseline"])


def by_class(held_out: HeldOut) -> pd.DataFrame:
    """A line for each class that was tested."""
    sizes = dict(zip(held_out["classes"], map(sum, held_out["confusion"]), strict=True))
    lines = [
        [label, sizes[label]]
        + [
            f"{figure(k, own[k]['value'])} ({interval(k, own[k])})"
            for k in ("sensitivity", "specificity", "AUC")
        ]
        for label, own in held_out["by_class"].items()
    ]
    return pd.DataFrame(lines, columns=["Class", "Held out", "Sensitivity", "Specificity", "AUC"])


def summary(read: Contents, target: str) -> list[str]:
    """What was read and what was not, in sentences."""
    sentences = [
        f"Read {counted(read['rows'], 'row')} from {read['data']}, with "
        f"{counted(len(read['columns']), 'column')} to learn from and {len(read['classes'])} "
        f"classes in {target!r}."
    ]
    if read["unlabelled"]:
        sentences.append(f"Left out {counted(read['unlabelled'], 'row')} with no label.")
    sentences += [f"Left out the column {k!r}: {why}." for k, why in read["left_out"].items()]
    return sentences + read["notes"]


def columns(read: Contents) -> pd.DataFrame:
    """A line for each column that was learnt from."""
    lines = [(c["name"], c["kind"], c["distinct"], c["empty"]) for c in read["columns"]]
    return pd.DataFrame(lines, columns=["Column", "Kind", "Different values", "Empty cells"])


def classes(read: Contents) -> pd.DataFrame:
    """A line for each class."""
    lines = [(k, rows, _percent(rows / read["rows"])) for k, rows in read["classes"].items()]
    return pd.DataFrame(lines, columns=["Class", "Rows", "Share"])


def figure(name: str, value: float) -> str:
    """A measure's value: an AUC as a decimal, and any other as a percentage."""
    return f"{value:.3f}" if name == "AUC" else _percent(value)


def interval(name: str, measure: Measure) -> str:
    return f"{figure(name, measure['low'])} to {figure(name, measure['high'])}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _percent(share: float) -> str:
    """With as many decimals as it takes not to round a rare event, or a rare error, away."""
    spelled = (f"{share:.{digits}%}" for digits in range(1, 8))
    return next((each for each in spelled if 0 < float(each[:-1]) < 100), f"{share:.0%}")
