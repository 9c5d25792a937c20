"""The main program of a worker process."""

import atexit
import faulthandler
import os
import select
import sys
import threading
from contextlib import suppress
from multiprocessing import connection
from typing import Any

from metaheur.child_processes import descendants, kill_all
from metaheur.errors import WorkerError
from metaheur.workers.messages import answer, unpack_problem
from metaheur.workers.processes import kill_group

_WATCH_SECONDS = 0.5


def serve(handle: int) -> None:
    """Answer the parent's requests until it closes the pipe."""
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, False)
        pipe = connection.PipeConnection(handle)
    else:
        os.set_inheritable(handle, False)
        pipe = connection.Connection(handle)
    threading.Thread(target=_end_with_parent, args=[os.dup(0), os.getppid()], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    faulthandler.enable()
    # Last, after the objective's own cleaning up.
    atexit.register(lambda: kill_all(descendants(os.getpid())))
    with suppress(EOFError, ConnectionError):
        while True:
            _serve_problem(pipe)


def _serve_problem(pipe: Any) -> None:
    """Load a problem, and answer requests until an empty one comes."""
    try:
        problem = unpack_problem(pipe.recv_bytes())
    except WorkerError as error:
        pipe.send_bytes(str(error).encode())
        return
    pipe.send_bytes(b"")
    while request := pipe.recv_bytes():
        reply = answer(problem, request)
        with suppress(OSError, ValueError):
            sys.stdout.flush()
        pipe.send_bytes(reply)


def _end_with_parent(stdin: int, parent: int) -> None:
    """The parent writes no more to standard input, which closes however the parent ends."""
    if sys.platform == "win32":
        os.read(stdin, 1)
    else:  # A process that the parent has forked may hold it open.
        while os.getppid() == parent and not select.select([stdin], [], [], _WATCH_SECONDS)[0]:
            pass
    # The group goes in one stroke, so that the objective cannot act on a child's death.
    kill_all(each for each in descendants(os.getpid()) if not _in_group(each.pid))
    kill_group(os.getpid())


def _in_group(pid: int) -> bool:
    with suppress(OSError):
        return sys.platform != "win32" and os.getpgid(pid) == os.getpid()
    return False
