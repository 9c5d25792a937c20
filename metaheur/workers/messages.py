"""Problems, contexts and outcomes as they pass between processes."""

from __future__ import annotations

import functools
import io
import os
import pickle
import socket
import sys
import threading
from time import perf_counter
from types import CodeType
from typing import Any

import cloudpickle

from metaheur.errors import WorkerError
from metaheur.interfaces.attempt import Outcome, attempt, inside_run, traceback_of
from metaheur.interfaces.problem import Context, Problem
from metaheur.registry import describe_error

_SPAWNED_MAIN = "__mp_main__"  # The script, in a process that multiprocessing has spawned.
_CACHED: Any = type(functools.cache(len))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Keeps each function's file name, which a traceback needs, and sends cached functions."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return _code_from, (value.co_filename, *self.dispatch_table[CodeType](value))
        if isinstance(value, _CACHED) and value.__module__ in ("__main__", _SPAWNED_MAIN):
            # It would be sent by its name alone. The function comes later, in case it recurses.
            return _cached, (value.cache_parameters(),), value.__wrapped__, None, None, _fill
        return super().reducer_override(value)


def _code_from(file: str, build: Any, arguments: tuple[Any, ...]) -> Any:
    return build(*arguments).replace(co_filename=file)


def _cached(parameters: dict[str, Any]) -> Any:
    def call(*arguments: Any, **options: Any) -> Any:
        return cached.__wrapped__(*arguments, **options)

    cached = functools.lru_cache(**parameters)(call)
    return cached


def _fill(cached: Any, function: Any) -> None:
    functools.update_wrapper(cached, function)


def pack_problem(problem: Problem) -> bytes:
    """The problem, with any lambdas, closures and classes that a worker could not import."""
    if getattr(script := sys.modules.get(_SPAWNED_MAIN), "__name__", None) == _SPAWNED_MAIN:
        cloudpickle.register_pickle_by_value(script)
    try:
        _Pickler(packed := io.BytesIO()).dump(problem)
        return packed.getvalue()
    except Exception as error:
        raise TypeError(
            f"the objective cannot be sent to another process ({describe_error(error)}); open "
            "files, locks and connections inside it, or use threads and no timeout: "
            "workers=concurrent.futures.ThreadPoolExecutor(...)"
        ) from error


def unpack_problem(packed: bytes) -> Problem:
    try:
        problem: Problem = pickle.loads(packed)
    except Exception as error:
        raise WorkerError(
            f"a worker could not load the objective ({describe_error(error)}); every module that "
            "it uses must be importable there"
        ) from error
    return problem


def pack_context(context: Context) -> bytes:
    """The context, with the time that is left: another machine has another clock."""
    return pickle.dumps(context._replace(deadline=context.deadline - perf_counter()))


def attempt_inside_run(problem: Problem, context: Context) -> Outcome:
    """An attempt, in a thread or process that does not yet know that it serves a run."""
    outer = inside_run.set(True)
    try:
        worker = f"{socket.gethostname()}:{os.getpid()}:{threading.get_native_id()}"
        return attempt(problem, context)._replace(worker=worker)
    finally:
        inside_run.reset(outer)


def answer(problem: Problem, request: bytes) -> bytes:
    """The packed outcome for a packed context."""
    context: Context = pickle.loads(request)
    context.genomes.flags.writeable = False
    deadline = context.deadline + perf_counter()
    return pack_outcome(attempt_inside_run(problem, context._replace(deadline=deadline)))


def pack_outcome(outcome: Outcome) -> bytes:
    if (error := outcome.error) is not None:
        if not isinstance(error, WorkerError):
            outcome = outcome._replace(traceback=traceback_of(error))
        try:
            pickle.loads(cloudpickle.dumps(error))
        except Exception:  # As with any exception whose constructor takes other arguments.
            outcome = outcome._replace(error=WorkerError(describe_error(error)))
    try:
        return bytes(cloudpickle.dumps(outcome))
    except Exception as failure:
        message = f"a worker cannot send back what evaluate returned: {describe_error(failure)}"
        return pack_outcome(Outcome(0, None, WorkerError(message)))


def unpack_outcome(packed: bytes) -> Outcome:
    outcome: Outcome = pickle.loads(packed)
    return outcome
