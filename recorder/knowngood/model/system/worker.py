"""Calls a function in a process of its own.

Closing any descriptor of a file drops all of the process's locks on it. An agent that read its own open
database through the API would lose SQLite's locks, and its later writes with them.
"""

import pickle
import signal
import sqlite3
import sys
from collections.abc import Callable
from subprocess import DEVNULL, PIPE, Popen
from typing import ParamSpec, TypeVar

from knowngood.model.errors import ConfigError, KnowngoodError, UsageError, explain

P = ParamSpec("P")
T = TypeVar("T")

# It imports from where its caller does.
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from knowngood.model.system.worker import serve; serve()"
_DOCTOR = "Check the store's disk space and permissions: knowngood doctor"


def in_worker(function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    """Calls the function in a child process. It, its arguments and its result must be picklable."""
    command = [sys.executable, "-c", _PROGRAM, *map(str, sys.path)]
    request = pickle.dumps((function, arguments, options))
    try:
        worker = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, process_group=0)
    except OSError as error:
        raise KnowngoodError(
            f"Python could not be started: {error.strerror}", "Check sys.executable."
        ) from None
    with worker:
        try:
            answer, _ = worker.communicate(request)
        finally:
            # If the caller was interrupted, the worker is too, and ends the check that it may be running.
            worker.terminate()
    if not answer:
        raise KnowngoodError(f"the worker ended with code {worker.returncode}, and no result", _DOCTOR)
    result: T
    result, failure = pickle.loads(answer)
    if failure:
        kind, message, hint = failure
        raise kind(message, hint)
    return result


def serve() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    function, arguments, options = pickle.load(sys.stdin.buffer)
    result, failure = None, None
    try:
        result = function(*arguments, **options)
    except Exception as error:
        failure = _as_public(error)
    sys.stdout.buffer.write(pickle.dumps((result, failure)))


def _as_public(error: Exception) -> tuple[type[KnowngoodError], str, str]:
    if isinstance(error, OSError | sqlite3.OperationalError):
        return KnowngoodError, str(error), _DOCTOR
    kind = next((each for each in (ConfigError, UsageError) if isinstance(error, each)), KnowngoodError)
    return kind, *explain(error)
