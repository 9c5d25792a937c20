"""Opening a saved classifier of any kind, whatever its file is called."""

from __future__ import annotations

import zipfile
from pathlib import Path
from typing import Any

from metaheur.files import FilePath
from metaheur_problems.classifiers.saved_model import MAX_BYTES, Saved, read_record, reading
from metaheur_problems.commands.kinds import ESTIMATORS, Classifier
from metaheur_problems.commands.record import Record
from metaheur_problems.fuzzy import storage as rule_storage

_ZIP, _DOCUMENT = b"PK\x03\x04", "model.json"


def open_model(given: FilePath) -> tuple[Saved[Any], Record | None]:
    """A file's rules or ensemble, and its record if `metaheur fit` wrote it. Nothing is run."""
    path = Path(given).expanduser()
    if not path.is_file():
        raise ValueError(f"there is no model file {str(path)!r}")
    if not is_model(path):
        raise ValueError(f"{path} is not a saved model, or is damaged; `metaheur fit` writes one")
    with path.open("rb") as file:
        packed = file.read(len(_ZIP)) == _ZIP
    saved: Saved[Any]
    if packed:
        from metaheur_problems.ensemble import storage

        saved = storage.load(path, ESTIMATORS.keys() - rule_storage.MODELS.keys())
    else:
        saved = rule_storage.load(path, rule_storage.MODELS)
    with reading(path):
        record = read_record(saved.document)
        return saved, None if record is None else Record(**record)


def load_model(path: FilePath) -> tuple[Classifier, Record | None]:
    """The same as a classifier, which needs scikit-learn."""
    saved, record = open_model(path)
    return ESTIMATORS[saved.document["estimator"]].imported().restored(saved), record


def is_model(path: Path) -> bool:
    """Whether a file is a saved classifier, or what is left of one."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1024)
        if start.startswith(_ZIP):
            if not zipfile.is_zipfile(file):  # The list of parts is at the end, and is lost first.
                return b"arrays/" in start or _DOCUMENT.encode() in start
            with reading(path), zipfile.ZipFile(file) as archive:
                return _DOCUMENT in archive.namelist()
        return b"{" in start[:16] and b'"metaheur.fuzzy"' in start + file.read(MAX_BYTES)
