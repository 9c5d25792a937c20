"""Running a named check: search for a case that fails it, and report the smallest."""

import dis
import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

import hypothesis
from hypothesis import HealthCheck, Phase
from hypothesis import strategies as st

from metaheur import checks
from metaheur.registry import describe_error

T = TypeVar("T")


class BrokenPromise(AssertionError):
    """A check failed. The message has the check's name, the smallest case found and the fix."""


class Fault(Exception):
    """What went wrong in one case."""


class Refusal(Exception):
    """The plugin has declined one case, as it may."""


class Check(NamedTuple):
    """One promise of one plugin. Calling it raises `BrokenPromise` if the promise is broken."""

    subject: str
    name: str
    fix: str
    attempt: Callable[[], None]

    def __call__(self) -> None:
        __tracebackhide__ = True
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", RuntimeWarning)
                self.attempt()
        except Fault as fault:
            message = f"{self.subject} fails {self.name}: {fault}\nFix: {self.fix}"
            raise BrokenPromise(message) from fault.__cause__


def named_checks(
    subject: str,
    promises: Iterable[Callable[..., None]],
    attempt: Callable[[Callable[..., None]], None],
    skip: Iterable[str],
) -> list[Check]:
    """A check for each promise: a function whose docstring says how to keep it."""
    by_name = {promise.__name__: promise for promise in promises}
    skipped = [
        checks.choice("check", name, by_name)
        for name in ([skip] if isinstance(skip, str) else skip)
    ]
    return [
        Check(subject, name, " ".join(str(each.__doc__).split()), partial(attempt, each))
        for name, each in by_name.items()
        if each not in skipped
    ]


def run_checks(listed: Iterable[Check]) -> None:
    """Stop at the first that fails."""
    __tracebackhide__ = True
    for check in listed:
        check()


def parametrize_with_checks(*listed: Iterable[Check]) -> Any:
    """Make one pytest test of each check. The test takes an argument `check`, and calls it."""
    import pytest

    every = [check for group in listed for check in group]
    return pytest.mark.parametrize("check", every, ids=[f"{c.subject}-{c.name}" for c in every])


def for_all(
    test: Callable[[T], None],
    drawn: st.SearchStrategy[T] | None,
    examples: int,
    fixed: Sequence[T] = (),
) -> None:
    """Raise a `Fault` for the smallest case that fails `test`, or if every case is refused.

    Drawn cases go first, because only they shrink.
    """
    failures: list[tuple[T, Exception]] = []
    refusals: list[Refusal] = []
    passed: list[T] = []

    def attempt(case: T) -> None:
        try:
            test(case)
        except Refusal as refusal:
            refusals.append(refusal)
        except Exception as error:
            failures.append((case, error))
            raise Fault from None
        else:
            passed.append(case)

    # A plugin that fails only now and then makes Hypothesis raise an error of its own.
    with suppress(Fault, hypothesis.errors.Flaky):
        if drawn is not None:
            search = hypothesis.settings(
                max_examples=examples,
                phases=(Phase.generate, Phase.shrink),
                database=None,
                deadline=None,
                report_multiple_bugs=False,
                suppress_health_check=list(HealthCheck),
            )(hypothesis.given(drawn)(attempt))
            hypothesis.seed(0)(search)()
        for case in fixed:
            attempt(case)
    if failures:
        case, error = failures[-1]
        if isinstance(error, Fault):
            raise Fault(f"{error}\nCase: {case}") from error.__cause__
        raise Fault(f"it raised {describe_error(error)}\nCase: {case}") from error
    if refusals and not passed:
        raise Fault(f"it refused every case, so nothing was checked. It said: {refusals[0]}")


@contextmanager
def may_refuse() -> Iterator[None]:
    """Take a `ValueError` for a refusal, unless it is NumPy's complaint about a mistake."""
    try:
        yield
    except ValueError as error:
        last = error.__traceback__
        while last is not None and last.tb_next is not None:
            last = last.tb_next
        assert last is not None
        frame = last.tb_frame
        raised = dis.opname[frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
        if raised and not frame.f_globals.get("__name__", "").startswith("numpy"):
            raise Refusal(str(error)) from error
        raise


def label(plugin: Any) -> str:
    """What a report calls a plugin."""
    if isinstance(plugin, str):
        return plugin
    plugin = getattr(plugin, "func", plugin)
    return str(plugin.__name__ if inspect.isroutine(plugin) else type(plugin).__name__)
