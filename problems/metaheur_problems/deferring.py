"""Public names that are imported on first use, so that a saved model opens without scikit-learn."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def deferred(
    package: str, modules: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`, from the module within it that has each name."""

    def attribute(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return attribute, lambda: [*vars(import_module(package)), *modules]
