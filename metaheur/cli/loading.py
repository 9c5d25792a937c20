"""Loading the problems and optimizers that a command line names: registered, or in a file."""

import ast
import importlib.machinery
import importlib.util
import inspect
import re
import sys
import traceback
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from metaheur import checks, registry
from metaheur.engine.settings import read_problem

Kind = Literal["optimizer", "problem"]


def configure(parser: ArgumentParser, whose: str) -> None:
    """Add the options that build problems and optimizers."""
    add = parser.add_argument
    add("--data", help="a table's file, or breast_cancer, digits, iris or wine")
    add("--target", metavar="COLUMN", help="the data's label column")
    for short, kind in (("-o", "optimizer"), ("-p", "problem")):
        add(
            short,
            f"--{kind}-option",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help=f"an option for {whose.format(kind)}; `metaheur list NAME` shows them",
        )


def split_names(words: list[str]) -> list[str]:
    """Names that are separated by spaces or commas, each perhaps with options in brackets."""
    return [n.strip() for w in words for n in re.findall(r"[^,\[]+(?:\[.*?\](?=\s*,|\s*$))?|\[", w)]


def build(
    kind: Kind, names: list[str], arguments: Namespace, defaults: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Each of `names`, with those of the command line's options and `defaults` that it takes.

    A name is a registered one or `file.py:name`, and may end in options of its own: `ga[a=1,b=2]`.
    """
    shared = checks.options(getattr(arguments, f"{kind}_option"))
    flags = {"data": arguments.data, "target": arguments.target} if kind == "problem" else {}
    shared |= {name: value for name, value in flags.items() if value is not None}
    factories = {name: _Factory(kind, name) for name in names}
    if len(factories) < len(names):
        raise ValueError(f"the {kind} {max(names, key=names.count)!r} is given twice")
    for option in shared:
        if not any(each.takes(option) for each in factories.values()):
            named = " or ".join(map(repr, names))
            if flags.get(option) is not None:
                hint = "; to stop at a value, use --stop-at" if option == "target" else ""
                raise ValueError(f"{named} reads no table, so it takes no --{option}{hint}")
            known = sorted({name for each in factories.values() for name in each.parameters})
            hint = checks.suggestion(option, known) if known else "it takes no options"
            raise TypeError(f"unknown option {option!r} for {named}; {hint}")
    return {name: factory.make(shared, defaults or {}) for name, factory in factories.items()}


class _Factory:
    """One name, with the factory behind it and its own options."""

    def __init__(self, kind: Kind, text: str) -> None:
        self._kind, self._name, self._own = kind, text, {}
        if bracketed := re.fullmatch(r"([^\[]+)\[(.*)\]", text):
            pairs = re.split(r",(?=\s*[\w-]+\s*=)", bracketed[2]) if bracketed[2].strip() else []
            self._name, self._own = bracketed[1].strip(), checks.options(pairs)
        self._in_file = bool(re.search(r"\.py(:|$)", self._name))
        load = _from_file if self._in_file else partial(registry.registry().load, kind)
        self._factory = load(self._name)
        self.parameters = inspect.signature(self._factory).parameters

    def takes(self, option: str) -> bool:
        open_ended = any(each.kind is each.VAR_KEYWORD for each in self.parameters.values())
        return option in self.parameters or (open_ended and option not in ("data", "target"))

    def make(self, shared: Mapping[str, Any], defaults: Mapping[str, Any]) -> Any:
        options = {name: value for name, value in defaults.items() if name in self.parameters}
        options |= {name: value for name, value in shared.items() if self.takes(name)} | self._own
        if not self._in_file:
            return getattr(registry, self._kind)(self._name, **options)
        try:
            built = checks.build(self._factory, options, repr(self._name))
        except Exception as error:
            hint = ""
            if self._kind == "problem" and "required positional" in str(error):
                hint = (
                    "; if it is an objective, add `problem = metaheur.problem(objective, "
                    "encoding=...)` to the file, and name that"
                )
            cause = registry.describe_error(error)
            raise ValueError(f"cannot build {self._name}: {cause}{hint}") from error
        return read_problem(built) if self._kind == "problem" else registry.optimizer(built)


def _from_file(text: str) -> Callable[..., Any]:
    """For `file.py:name`: that class or function, or a function that returns any other object."""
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
        except registry.BROKEN as error:
            del sys.modules[name]
            frames = traceback.extract_tb(error.__traceback__)
            lines = ["", *(f" at line {f.lineno}" for f in frames if f.filename == str(path))]
            cause = registry.describe_error(error)
            raise ValueError(f"{path.name} fails{lines[-1]}: {cause}") from error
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
