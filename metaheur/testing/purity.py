"""Checks that a plugin depends only on its arguments, and changes nothing."""

# ruff: noqa: NPY002

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from metaheur.testing.promises import Fault

_DEPTH = 8


def repeats(act: Callable[[], Any]) -> None:
    """Raise `Fault` unless two calls of `act` give the same result."""
    outcomes = []
    for _ in range(2):
        with globals_seeded(0):
            outcomes.append(snapshot(act()))
    if outcomes[0] != outcomes[1]:
        raise Fault("two tries from one seed gave different results")


def ignores_global_generators(act: Callable[[], Any]) -> None:
    """Raise `Fault` if `act` changes `random` or `numpy.random`, or depends on them."""
    outcomes = []
    for seed in (0, 1):
        with globals_seeded(seed):
            before = global_states()
            outcomes.append(snapshot(act()))
            unchanged(before, global_states())
    if outcomes[0] != outcomes[1]:
        repeats(act)
        raise Fault("its results depend on the state of random or numpy.random")


def global_states() -> dict[str, Any]:
    """Snapshots of both global generators."""
    return {
        "the state of random": random.getstate(),
        "the state of numpy.random": snapshot(np.random.get_state(legacy=False)),
    }


def unchanged(before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
    """Raise `Fault` if any of these named snapshots differs."""
    for name, earlier in before.items():
        if after.get(name) != earlier:
            raise Fault(f"it changed {name}")


def attributes(name: str, owner: object) -> dict[str, Any]:
    """A snapshot of each attribute, by its dotted name."""
    return {f"{name}.{key}": snapshot(value) for key, value in _state(owner).items()}


def snapshot(value: Any, depth: int = _DEPTH) -> Any:
    """A deep copy of `value` that compares with `==`, and in which NaN equals NaN."""
    if isinstance(value, np.ndarray | np.generic | float):
        array = np.asarray(value)
        if array.dtype != object:
            return array.dtype, array.shape, array.tobytes()
        value = array.tolist()
    if isinstance(value, str | bytes | int | None):
        return value
    if not depth:
        return type(value)
    if isinstance(value, list | tuple):
        return [snapshot(each, depth - 1) for each in value]
    if isinstance(value, set | frozenset):
        return frozenset(value)
    items = value if isinstance(value, Mapping) else _state(value)
    return type(value), {key: snapshot(each, depth - 1) for key, each in items.items()}


def _state(owner: object) -> dict[str, Any]:
    slots = (slot for base in type(owner).__mro__ for slot in vars(base).get("__slots__", ()))
    slotted = {slot: getattr(owner, slot, None) for slot in slots if not slot.startswith("__")}
    return {**slotted, **getattr(owner, "__dict__", {})}


@contextmanager
def globals_seeded(seed: int) -> Iterator[None]:
    """Seed both global generators, and put their states back afterwards."""
    outer = random.getstate(), np.random.get_state(legacy=False)
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(outer[0])
        np.random.set_state(outer[1])
