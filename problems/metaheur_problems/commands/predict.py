"""`metaheur predict`: read a block of rows, answer it, write it."""

import json
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, TypeVar

import attrs
import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from metaheur.arrays import Floats, Integers
from metaheur.files import check_writable, replacing
from metaheur.reports.terminal import complain, plain, say, say_json
from metaheur_problems.classifiers.saved_model import reading as reading_model
from metaheur_problems.commands.arguments import read_options
from metaheur_problems.commands.models import open_model
from metaheur_problems.commands.new_rows import NewRows
from metaheur_problems.fuzzy.explanation import deciding_rules
from metaheur_problems.fuzzy.rules import RuleModel, in_blocks
from metaheur_problems.tables.files.delimited import csv_lines
from metaheur_problems.tables.files.grid import Block, Grid
from metaheur_problems.tables.names import name_key
from metaheur_problems.tables.options import Layout
from metaheur_problems.tables.sources import open_table

if TYPE_CHECKING:
    from metaheur_problems.classifiers.saved_model import Saved
    from metaheur_problems.ensemble.model import Ensemble

T = TypeVar("T")

_MOST_ROWS = 50_000


class Answers(NamedTuple):
    """For a block's rows: places among the classes, probabilities, and perhaps deciding rules."""

    codes: Integers
    probabilities: Floats
    rules: "pd.Categorical[Any] | None"


def predict(arguments: Namespace) -> None:
    """Do what the command line says."""
    if arguments.out is not None:
        _check_out(arguments)
    saved, record = open_model(arguments.model)
    model, features = saved.model, saved.model.features
    if arguments.rule and not isinstance(model, RuleModel):
        raise ValueError(f"{arguments.model} is an ensemble, which has no rules; leave out --rule")
    names = [each.name for each in features]
    with reading_model(Path(arguments.model)):
        layout = (
            Layout.saved(record.layout) if record else Layout(saved.columns, headed=saved.named)
        )
    reading = read_options(arguments)
    reading = attrs.evolve(reading, missing=(*layout.missing, *reading.missing))
    classes, as_json = model.classes, arguments.json and arguments.out is None
    known = [category for each in features for category in each.categories or ()]

    with (
        open_table(arguments.data, reading, names, whole=False, categories=known) as grid,
        _draft(arguments.out) as out,
    ):
        rows = NewRows(grid, reading, features, layout, record and record.target)
        counts = np.zeros(len(classes), dtype=int)
        out.write(b'{"predictions": [' if as_json else _header(grid, classes, arguments.rule))
        with _ahead((block, rows.read(block)) for block in _blocks(grid)) as blocks:
            for block, frame in blocks:
                answers = _answers(saved, frame, arguments.rule)
                if as_json:
                    out.write((b", " if counts.any() else b"") + _json(block, answers, classes))
                else:
                    out.write(_csv(block, answers, classes))
                counts += np.bincount(answers.codes, minlength=len(classes))
        labels, notes = dict(zip(map(str, classes), counts, strict=True)), list(rows.notes())
        if not rows.count:
            notes.append(f"{grid.source} has no rows under its column names.")
        facts = {"rows": rows.count, "labels": labels, **rows.facts(), "notes": notes}
        if as_json:
            out.write(f"], {json.dumps(plain(facts))[1:]}\n".encode())

    for note in notes:
        complain(note)
    if arguments.out is not None and arguments.json:
        say_json({"out": arguments.out, **facts})
    elif arguments.out is not None:
        shares = ", ".join(f"{label} {rows:,}" for label, rows in labels.items())
        say(f"Wrote {rows.count:,} row(s) to {arguments.out}: {shares}.")


def _check_out(arguments: Namespace) -> None:
    path = check_writable(arguments.out, arguments.model, arguments.data)
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".gz", ".tsv", ".arff"):
        raise ValueError(f"the answers are CSV, so --out cannot end in {path.suffix}; use .csv")


@contextmanager
def _draft(path: str | None) -> Iterator[BinaryIO]:
    """A file whose bytes reach `path`, or standard output, only if all goes well."""
    if path is not None:
        with replacing(path) as draft, draft.open("wb") as file:
            yield file
        return
    with tempfile.TemporaryFile() as spool:
        yield spool
        spool.seek(0)
        if sys.stdout.isatty() or not hasattr(sys.stdout, "buffer"):
            for line in spool:
                say(line.decode().removesuffix("\n"))
        else:  # Another program gets UTF-8 and the very cells, whatever the locale.
            sys.stdout.flush()
            shutil.copyfileobj(spool, sys.stdout.buffer)


def _blocks(grid: Grid) -> Iterator[Block]:
    """A block of short rows has so many that their answers would fill the memory."""
    for block in grid.blocks:
        yield from (block[row : row + _MOST_ROWS] for row in range(0, len(block), _MOST_ROWS))


@contextmanager
def _ahead(items: Iterator[T]) -> Iterator[Iterator[T]]:
    """The items, each made on a second thread while the one before is in use."""

    def fetched() -> Iterator[T]:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item

    with ThreadPoolExecutor(1) as thread:
        yield fetched()


def _answers(
    saved: "Saved[RuleModel | Ensemble]", frame: pd.DataFrame, with_rules: bool
) -> Answers:
    model = saved.model
    if isinstance(model, RuleModel):
        values = model.read(frame)
        probabilities = in_blocks(model.probabilities, values)
        codes = probabilities.argmax(axis=1)
        return Answers(
            codes, probabilities, deciding_rules(model, values, codes) if with_rules else None
        )
    probabilities = model.apply(model.probabilities, frame, saved.parameters.get("n_jobs"))
    codes = model.decide(probabilities, saved.parameters.get("threshold"))
    return Answers(codes, probabilities, None)


def _header(grid: Grid, classes: NDArray[Any], with_rules: bool) -> bytes:
    """The file's own names, and then new ones, which are numbered if any of them is taken."""
    own = grid.names if grid.headed else [grid.name(place) for place in range(len(grid.names))]
    added = ["prediction", *(f"probability_{label}" for label in classes)]
    if with_rules:
        added.append("rule")
    taken = set(map(name_key, own))
    endings = (f"_{number}" if number > 1 else "" for number in count(1))
    ending = next(e for e in endings if not any(name_key(name + e) in taken for name in added))
    return csv_lines([pa.array([name]) for name in (*own, *(name + ending for name in added))])


def _csv(block: Block, answers: Answers, classes: NDArray[Any]) -> bytes:
    def coded(codes: Any, names: Any) -> Any:
        return pa.DictionaryArray.from_arrays(codes, [str(name) for name in names])

    added = [coded(answers.codes, classes)]
    added += [pa.array(column).cast(pa.string()) for column in answers.probabilities.T]
    if answers.rules is not None:
        added.append(coded(answers.rules.codes, answers.rules.categories))
    return csv_lines([*block.columns, *added])


def _json(block: Block, answers: Answers, classes: NDArray[Any]) -> bytes:
    names = [str(label) for label in classes]
    columns = {
        "line": block.lines.tolist(),
        "prediction": plain(classes[answers.codes]),
        "probabilities": [
            dict(zip(names, row, strict=True)) for row in answers.probabilities.tolist()
        ],
    }
    if answers.rules is not None:
        columns["rule"] = answers.rules.tolist()
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return json.dumps(rows)[1:-1].encode()
