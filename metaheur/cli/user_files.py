"""A user's own problem or optimizer, named as `file.py:name`."""

import ast
import importlib.machinery
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from metaheur import checks
from metaheur.registry import BROKEN, describe_error


def factory(text: str) -> Callable[..., Any]:
    """The class or function of that name or, for any other object, a function that returns it."""
    file, _, name = text.rpartition(":")
    if not file.endswith(".py"):
        raise ValueError(f"say what to take from the file, as in {text}:problem")
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise ValueError(f"there is no file {file!r}")
    members = {k: v for k, v in vars(_module(path)).items() if not k.startswith("__")}
    if name not in members:
        raise ValueError(f"{file} has no {name!r}; {checks.suggestion(name, members)}")
    found = members[name]
    return found if inspect.isclass(found) or inspect.isroutine(found) else lambda: found


def _module(path: Path) -> ModuleType:
    """The file's module, which can import its neighbours, and which workers are sent whole."""
    import cloudpickle

    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    neighbours = _neighbours(path, path.parent, set())
    name = path.stem.replace(".", "_")
    while _origin(name) not in (None, str(path)):
        name += "_"  # It would take the place of another module.
    if name not in sys.modules:
        spec: Any = importlib.util.spec_from_file_location(name, path)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BROKEN as error:
            del sys.modules[name]
            frames = traceback.extract_tb(error.__traceback__)
            lines = ["", *(f" at line {f.lineno}" for f in frames if f.filename == str(path))]
            raise ValueError(f"{path.name} fails{lines[-1]}: {describe_error(error)}") from error
    for each in {name, *neighbours} & sys.modules.keys():
        cloudpickle.register_pickle_by_value(sys.modules[each])
    return sys.modules[name]


def _neighbours(path: Path, folder: Path, found: set[str]) -> set[str]:
    """The folder's modules that a file imports. Refuses one whose name leads somewhere else."""
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError):
        return found  # Running it says what is wrong.
    names = {each.name for node in nodes if isinstance(node, ast.Import) for each in node.names}
    names |= {n.module for n in nodes if isinstance(n, ast.ImportFrom) and n.module and not n.level}
    for name in sorted({each.partition(".")[0] for each in names}):
        spec = importlib.machinery.PathFinder.find_spec(name, [str(folder)])
        if name in found or spec is None or spec.origin in (None, str(path)):
            continue
        if (other := _origin(name)) != spec.origin:
            raise ValueError(
                f"{path} imports {name!r}, which would be {other or 'built in'} and not the one "
                "beside it; rename that neighbour"
            )
        found.add(name)
        _neighbours(Path(str(spec.origin)), folder, found)
    return found


def _origin(name: str) -> str | None:
    """Where `import name` would lead, if anywhere."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__file__", None) or ""
    spec = importlib.util.find_spec(name)
    return None if spec is None else spec.origin or ""
