"""Opening a saved classifier of any kind, whatever its file is called."""

from __future__ import annotations

import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from metaheur.checks import choice, integer
from metaheur.files import FilePath
from metaheur_problems.commands.kinds import ESTIMATORS, Classifier, Kind
from metaheur_problems.commands.record import Record
from metaheur_problems.fuzzy import storage
from metaheur_problems.fuzzy.additive.model import AdditiveModel
from metaheur_problems.fuzzy.bgfs.mamdani import MamdaniModel
from metaheur_problems.fuzzy.rules import RuleModel
from metaheur_problems.tables.document import MAX_BYTES, parsed, read_record, reading

if TYPE_CHECKING:
    from metaheur_problems.ensemble.estimator import EnsembleClassifier

_RULES: dict[str, type[RuleModel]] = {
    "FuzzyRuleClassifier": AdditiveModel,
    "BGFSClassifier": MamdaniModel,
}
_ZIP, _DOCUMENT = b"PK\x03\x04", "model.json"


def load_model(path: FilePath) -> tuple[Classifier, Record | None]:
    """The classifier, and its record if `metaheur fit` wrote it. Nothing in the file is run."""
    file, kind, record = _opened(path)
    return kind.imported().load(file), record


def load_predictor(path: FilePath) -> tuple[RuleModel | EnsembleClassifier, bool, Record | None]:
    """The same with rules by themselves, which load sooner; and whether the columns had names."""
    file, kind, record = _opened(path)
    if kind.estimator in _RULES:
        saved = storage.load(file, kind.estimator, _RULES[kind.estimator])
        return saved.model, saved.named, record
    ensemble = cast("EnsembleClassifier", kind.imported().load(file))
    return ensemble, hasattr(ensemble, "feature_names_in_"), record


def _opened(given: FilePath) -> tuple[Path, Kind, Record | None]:
    path = Path(given).expanduser()
    if not path.is_file():
        raise ValueError(f"there is no model file {str(path)!r}")
    if not is_model(path):
        raise ValueError(f"{path} is not a saved model, or is damaged; `metaheur fit` writes one")
    document = _document(path)
    with reading(path):
        kind, record = choice("estimator", document["estimator"], ESTIMATORS), read_record(document)
        return path, kind, None if record is None else Record(**record)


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


def _document(path: Path) -> dict[str, Any]:
    with reading(path), path.open("rb") as file:
        if file.read(len(_ZIP)) == _ZIP:
            with zipfile.ZipFile(file) as archive, archive.open(_DOCUMENT) as part:
                content = part.read(MAX_BYTES + 1)
        else:
            file.seek(0)
            content = file.read(MAX_BYTES + 1)
    integer(f"the size of the JSON in {path}", len(content), 0, MAX_BYTES)
    return parsed(content, path)
