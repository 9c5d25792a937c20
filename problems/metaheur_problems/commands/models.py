"""Opening a saved classifier of any kind, whatever its file is called."""

import zipfile
from pathlib import Path
from typing import Any

from metaheur.checks import choice, integer
from metaheur.files import FilePath
from metaheur_problems.commands.kinds import ESTIMATORS, Classifier
from metaheur_problems.commands.record import Record
from metaheur_problems.tables.document import MAX_BYTES, parsed, read_record, reading

_ZIP, _DOCUMENT = b"PK\x03\x04", "model.json"


def load_model(path: FilePath) -> tuple[Classifier, Record | None]:
    """The classifier, and its record if `metaheur fit` wrote it. Nothing in the file is run."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise ValueError(f"there is no model file {str(path)!r}")
    if not is_model(path):
        raise ValueError(f"{path} is not a saved model, or is damaged; `metaheur fit` writes one")
    document = _document(path)
    with reading(path):
        kind = choice("estimator", document["estimator"], ESTIMATORS)
    classifier = kind.imported().load(path)
    with reading(path):
        record = read_record(document)
        return classifier, None if record is None else Record(**record)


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
