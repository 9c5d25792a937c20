"""The life of a worker process."""

import atexit
import faulthandler
import os
import sys
import threading
from contextlib import suppress
from multiprocessing import connection

from metaheur.errors import WorkerError
from metaheur.workers.messages import answer, unpack_problem
from metaheur.workers.process import descendants, kill_all, kill_group


def serve(handle: int) -> None:
    """Load a problem, and answer requests until the pipe is closed."""
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, False)
        pipe = connection.PipeConnection(handle)
    else:
        os.set_inheritable(handle, False)
        pipe = connection.Connection(handle)
    threading.Thread(target=_end_with_parent, args=[os.dup(0)], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    faulthandler.enable()
    # Last, after the objective's own cleaning up.
    atexit.register(lambda: kill_all(descendants(os.getpid())))
    with suppress(EOFError, ConnectionError):
        try:
            problem = unpack_problem(pipe.recv_bytes())
        except WorkerError as error:
            pipe.send_bytes(str(error).encode())
            return
        pipe.send_bytes(b"")
        while True:
            reply = answer(problem, pipe.recv_bytes())
            with suppress(OSError, ValueError):
                sys.stdout.flush()
            pipe.send_bytes(reply)


def _end_with_parent(lifeline: int) -> None:
    """The parent writes no more to standard input, which closes however the parent ends."""
    os.read(lifeline, 1)
    # The group goes in one stroke, so that the objective cannot act on a child's death.
    kill_all(each for each in descendants(os.getpid()) if not _in_group(each.pid))
    kill_group(os.getpid())


def _in_group(pid: int) -> bool:
    with suppress(OSError):
        return sys.platform != "win32" and os.getpgid(pid) == os.getpid()
    return False
