"""Writing a file whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from metaheur.signals import catching_signals

FilePath: TypeAlias = str | os.PathLike[str]


def check_writable(path: FilePath, *inputs: FilePath | None) -> Path:
    """Resolve a file to write. Call it before long work, so that a mistake costs nothing.

    It may not be one of `inputs`, the other files that the work reads or writes.
    """
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it is a folder or a device, not a file")
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: the folder {target.parent} is read-only")
    for other in (Path(each).expanduser().resolve() for each in inputs if each is not None):
        if other == target or (other.exists() and target.exists() and other.samefile(target)):
            raise ValueError(f"writing {path} would replace a file that is in use; name another")
    return target


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` unless the block raises.

    SIGTERM removes the draft before it ends the program.
    """
    target = check_writable(path)
    # A file in a temporary folder gets the usual permissions, which a temporary file would not.
    with (
        catching_signals(owns_children=False),
        tempfile.TemporaryDirectory(dir=target.parent, prefix=".writing-") as folder,
    ):
        draft = Path(folder, target.name)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)


def write_atomically(path: FilePath, content: str | bytes) -> None:
    """Replace the file at `path`; text is UTF-8. If that fails, any old file is untouched."""
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
