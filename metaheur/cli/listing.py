"""`metaheur list`."""

import inspect
from argparse import ArgumentParser, Namespace
from typing import Any

from metaheur import checks
from metaheur.errors import PluginError
from metaheur.registry import Kind, registry
from metaheur.reports.terminal import say, say_json

_KINDS: tuple[Kind, ...] = ("optimizer", "problem")


class ListCommand:
    """List the installed optimizers and problems, or describe one."""

    def configure(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", help="show this one's description and options")
        parser.add_argument(
            "--check", action="store_true", help="import every plugin, and fail if one is broken"
        )

    def run(self, arguments: Namespace) -> int:
        if arguments.name is not None:
            _describe(arguments.name, arguments.json)
            return 0
        listed = {
            f"{kind}s": [_entry(kind, name, arguments.check) for name in registry().offers(kind)]
            for kind in _KINDS
        }
        if arguments.json:
            say_json({**listed, "broken": registry().faults})
        else:
            for title, entries in listed.items():
                say(f"{title.capitalize()}:")
                for entry in entries:
                    say(f"  {entry['name']:20} {entry['error'] or entry['package']}")
                say("")
            say("`metaheur list NAME` shows the options of one.")
        broken = registry().faults or any(e["error"] for each in listed.values() for e in each)
        return int(arguments.check and bool(broken))


def _entry(kind: Kind, name: str, load: bool) -> dict[str, Any]:
    try:
        if load:
            registry().load(kind, name)
        return {"name": name, "package": registry().offer(kind, name).package, "error": None}
    except PluginError as error:
        return {"name": name, "package": None, "error": str(error)}


def _family(name: str) -> str:
    return next((each for kind in _KINDS if (each := registry().listed(kind, name)) != name), name)


def _describe(name: str, as_json: bool) -> None:
    kinds = {each: kind for kind in _KINDS for each in registry().offers(kind)}
    listed = name if name in kinds else _family(name)
    kind = checks.choice("optimizer or problem", listed, kinds)
    factory = registry().load(kind, name)
    description = inspect.getdoc(factory) or ""
    options = {
        option: None if parameter.default is parameter.empty else parameter.default
        for option, parameter in inspect.signature(factory).parameters.items()
        if parameter.kind is not parameter.VAR_KEYWORD
    }
    if as_json:
        say_json({"name": name, "kind": kind, "description": description, "options": options})
    else:
        say(f"{name} ({kind}): {description}\n\nDefaults:")
        for option, default in options.items():
            say(f"  {option}={default!r}")
