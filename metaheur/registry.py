"""Finding plugins, and building optimizers and problems by name."""

from __future__ import annotations

import functools
import warnings
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, cast

import pluggy

from metaheur import checks, hooks
from metaheur.errors import PluginError, PluginWarning

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint, EntryPoints

    from metaheur.interfaces.optimizer import Optimizer
    from metaheur.interfaces.problem import Problem

Kind: TypeAlias = Literal["optimizer", "problem", "adapter", "command", "page"]

# A module may call sys.exit() while it is imported.
BROKEN = (Exception, SystemExit)


class Offer(NamedTuple):
    """One package's claim to a name."""

    package: str
    factory: Callable[..., Any] | str


class _LazyNames:
    """Turns one package's entries in the name groups into hook results, importing nothing."""

    def __init__(self, entries: EntryPoints) -> None:
        self._entries = entries

    @hooks.hookimpl
    def metaheur_optimizers(self) -> hooks.Offers:
        return {e.name: e.value for e in self._entries.select(group="metaheur.optimizers")}

    @hooks.hookimpl
    def metaheur_problems(self) -> hooks.Offers:
        return {e.name: e.value for e in self._entries.select(group="metaheur.problems")}

    @hooks.hookimpl
    def metaheur_adapters(self) -> hooks.Offers:
        return {e.name: e.value for e in self._entries.select(group="metaheur.adapters")}


class Registry:
    """The plugins of every installed package.

    Each package and each hook is tried on its own, because `entry_points()` and pluggy's loader
    and hook calls all give up at the first that is broken.
    """

    def __init__(self) -> None:
        from importlib.metadata import distributions

        self.manager = pluggy.PluginManager("metaheur")
        self.manager.add_hookspecs(hooks)
        self.faults: list[str] = []
        self._offers: dict[Kind, dict[str, list[Offer]]] = {}
        for distribution in distributions():
            try:
                entries = distribution.entry_points
            except Exception as error:
                text = ""
                with suppress(Exception):
                    text = distribution.read_text("entry_points.txt") or ""
                if "[metaheur" in text:
                    self.report(distribution.name, error)
                continue
            if any(group.partition(".")[0] == "metaheur" for group in entries.groups):
                self._add_package(distribution.name, entries)

    def offers(self, kind: Kind) -> dict[str, list[Offer]]:
        """Every name of this kind, sorted, with the claims to it."""
        if kind not in self._offers:
            found = defaultdict(list)
            for plugin in getattr(self.manager.hook, f"metaheur_{kind}s").get_hookimpls():
                try:
                    for name, factory in (plugin.function() or {}).items():
                        found[str(name)].append(Offer(plugin.plugin_name, factory))
                except BROKEN as error:
                    self.report(plugin.plugin_name, error)
            self._offers[kind] = dict(sorted(found.items()))
        return self._offers[kind]

    def listed(self, kind: Kind, name: str) -> str:
        """The name under which `name` is offered: its own or, failing that, its family's."""
        offers = self.offers(kind)
        if isinstance(name, str) and name not in offers:
            family, _, member = name.partition(":")
            if member and f"{family}:*" in offers:
                return f"{family}:*"
        return name

    def offer(self, kind: Kind, name: str) -> Offer:
        """The one claim to `name`."""
        first, *others = checks.choice(kind, self.listed(kind, name), self.offers(kind))
        if others:
            packages = " and ".join(sorted(repr(each.package) for each in (first, *others)))
            raise PluginError(f"the {kind} {name!r} is claimed by {packages}; uninstall one")
        return first

    def load(self, kind: Kind, name: str) -> Callable[..., Any]:
        """Import and return the factory behind `name`."""
        from importlib.metadata import EntryPoint

        package, factory = self.offer(kind, name)
        try:
            loaded = EntryPoint(name, factory, "").load() if isinstance(factory, str) else factory
            if not callable(loaded):
                raise TypeError(f"{factory!r} is not a class or function")
        except BROKEN as error:
            raise PluginError(
                f"the {kind} {name!r} from {package!r} does not load: {describe_error(error)}"
            ) from error
        if not self.listed(kind, name).endswith(":*"):
            return loaded
        member = functools.partial(loaded, name.partition(":")[2])
        member.__doc__ = loaded.__doc__
        return member

    def adapter(self, foreign: object) -> str | None:
        """The name of the adapter for this object's class, or for its nearest base that has one."""
        names = (f"{each.__module__}.{each.__qualname__}" for each in type(foreign).__mro__)
        return next((name for name in names if name in self.offers("adapter")), None)

    def report(self, plugin: str, error: BaseException) -> None:
        """Note, and warn, that a plugin was left out."""
        fault = f"the plugin {plugin!r} is broken and was left out: {describe_error(error)}"
        if fault not in self.faults:
            self.faults.append(fault)
            warnings.warn(fault, PluginWarning, stacklevel=2)

    def _add_package(self, package: str, entries: EntryPoints) -> None:
        # A package that is on the path twice counts once, as it does for imports.
        if not self.manager.has_plugin(package):
            self.manager.register(_LazyNames(entries), package)
            for entry in entries.select(group="metaheur"):
                self._add_module(f"{package}:{entry.name}", entry)

    def _add_module(self, name: str, entry: EntryPoint) -> None:
        try:
            self.manager.register(entry.load(), name)
            self.manager.check_pending()
        except BROKEN as error:
            if self.manager.has_plugin(name):
                self.manager.unregister(name=name)
            self.report(name, error)


def describe_error(error: BaseException) -> str:
    """An error's type and message on one line."""
    return f"{type(error).__name__}: {error}".removesuffix(": ")


@functools.cache
def registry() -> Registry:
    """The process's registry, which is filled on first use."""
    return Registry()


def optimizers() -> list[str]:
    """The names of the installed optimizers. Imports none of them."""
    return list(registry().offers("optimizer"))


def problems() -> list[str]:
    """The names of the installed problems. Imports none of them."""
    return list(registry().offers("problem"))


def optimizer(name: str | Any, /, **options: Any) -> Optimizer:
    """Build an optimizer by name, `optimizer("ga", population=50)`, or from a pymoo algorithm,
    a DEAP toolbox or any other object that a plugin adapts.

    An optimizer itself, with no options, is returned as it is.
    """
    if not (options or isinstance(name, type)) and _is_optimizer(name):
        return cast("Optimizer", name)
    if isinstance(name, str) or options or registry().adapter(name):
        return cast("Optimizer", _build("optimizer", name, options))
    raise TypeError(
        f"optimizer must be a name, or an object with a search or suggest method, not {name!r}"
    )


def problem(name: str | Any, /, **options: Any) -> Problem:
    """Build a problem by name, `problem("rastrigin", size=30)`, or from a problem of pymoo's,
    of ioh's or of any other library that a plugin adapts.

    Or build one from a function: `problem(objective, encoding=Real(0, 1, size=5))`. It may also
    be given `maximize=True`, a `budget`, and `minimize`'s `objectives`, `constraints`,
    `vectorized` and `noisy`.
    """
    if callable(name) and not isinstance(name, type) and not registry().adapter(name):
        from metaheur.interfaces.functions import function_problem

        return checks.build(functools.partial(function_problem, name), options, "a function")
    built: Problem = _build("problem", name, options)
    return built


def _build(kind: Kind, given: Any, options: dict[str, Any]) -> Any:
    adapter = registry().adapter(given)
    if adapter is None:
        return checks.build(registry().load(kind, given), options, repr(given))
    owner = type(given).__name__
    built = checks.build(
        functools.partial(registry().load("adapter", adapter), given), options, owner
    )
    if _is_optimizer(built) != (kind == "optimizer"):
        raise TypeError(f"{owner} was given as the {kind}, but is not one")
    return built


def _is_optimizer(value: object) -> bool:
    return any(callable(getattr(value, name, None)) for name in ("search", "suggest"))
