"""From what a command line names to problems and optimizers."""

import inspect
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

from metaheur import checks, registry
from metaheur.cli import user_files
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


def separate(words: list[str]) -> list[str]:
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
    makers = {name: _Maker(kind, name) for name in names}
    if len(makers) < len(names):
        raise ValueError(f"the {kind} {max(names, key=names.count)!r} is given twice")
    for option in shared:
        if not any(each.takes(option) for each in makers.values()):
            named = " or ".join(map(repr, names))
            if flags.get(option) is not None:
                hint = "; to stop at a value, use --stop-at" * (option == "target")
                raise ValueError(f"{named} reads no table, so it takes no --{option}{hint}")
            known = sorted({name for each in makers.values() for name in each.parameters})
            hint = checks.suggestion(option, known) if known else "it takes no options"
            raise TypeError(f"unknown option {option!r} for {named}; {hint}")
    return {name: maker.make(shared, defaults or {}) for name, maker in makers.items()}


class _Maker:
    """One name, with the factory behind it and its own options."""

    def __init__(self, kind: Kind, text: str) -> None:
        self._kind, self._name, self._own = kind, text, {}
        if bracketed := re.fullmatch(r"([^\[]+)\[(.*)\]", text):
            pairs = re.split(r",(?=\s*[\w-]+\s*=)", bracketed[2]) if bracketed[2].strip() else []
            self._name, self._own = bracketed[1].strip(), checks.options(pairs)
        self._in_file = bool(re.search(r"\.py(:|$)", self._name))
        load = user_files.factory if self._in_file else partial(registry.registry().load, kind)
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
