"""Runs someone else's command, with its input, output, terminal and signals passed through."""

import errno
import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

from knowngood.model.system.process_output import Output, Streams

TIMED_OUT, NOT_EXECUTABLE, NOT_FOUND = 124, 126, 127

_GRACE_SECONDS = 2.0
_TICK_SECONDS = 0.02
_FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_FORWARDED = (*_FROM_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


@dataclass(frozen=True)
class Ending:
    """How a command ended."""

    status: Literal["passed", "failed", "timed_out", "could_not_run"]
    # As a shell gives it: 124 after a time-out, 126 or 127 if it could not run, 128 + N after signal N.
    exit_code: int
    duration: float
    # The last of its output, or why it could not run. Not redacted.
    tail: str = ""
    # Whether a signal that was not the time-out's ended it.
    killed: bool = False


def run_process(
    command: Sequence[str],
    *,
    timeout: float | None = None,
    streams: Streams = "pass",
    cwd: Path | None = None,
    variables: Mapping[str, str] | None = None,
    feed: IO[bytes] | None = None,
) -> Ending:
    """Runs the command, and returns how it ended.

    It never raises for the command's own failures. A time-out ends its whole process group.
    """
    started = time.monotonic()
    captured = streams == "capture"
    # Without a time limit it stays in our group, where the shell's job control reaches it.
    own_group = captured or timeout is not None
    with ExitStack() as resources:
        output = resources.enter_context(Output(streams))
        relay = _Relay(own_group)
        if not captured:
            resources.enter_context(relay.listening())
        try:
            child = _start(
                command,
                cwd=cwd,
                env={**os.environ, **(variables or {})},
                stdin=feed or (subprocess.DEVNULL if captured else None),
                stdout=output.stdout,
                stderr=output.stderr,
                close_fds=captured,
                start_new_session=captured,
                process_group=0 if own_group and not captured else None,
            )
        except (OSError, ValueError) as error:
            return _could_not_run(error)
        relay.reach(child)
        output.follow()
        terminal = resources.enter_context(_lent_terminal(child)) if own_group and not captured else None
        try:
            in_time = _wait(child, None if timeout is None else started + timeout, terminal)
        finally:
            if child.returncode is None and own_group:
                _end_group(child)
        duration = time.monotonic() - started
    if not in_time:
        return Ending("timed_out", TIMED_OUT, duration, output.tail)
    code = child.returncode
    status: Literal["passed", "failed"] = "failed" if code else "passed"
    return Ending(status, 128 - code if code < 0 else code, duration, output.tail, killed=code < 0)


def _start(command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    """Starts the command. A script with no #! line goes to the shell, as it would from cron."""
    try:
        return subprocess.Popen(command, **options)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
        return subprocess.Popen(["/bin/sh", "-c", 'exec "$@"', "sh", *command], **options)


def _could_not_run(error: OSError | ValueError) -> Ending:
    if isinstance(error, OSError):
        code = NOT_FOUND if error.errno == errno.ENOENT else NOT_EXECUTABLE
        return Ending("could_not_run", code, 0.0, error.strerror or "")
    return Ending("could_not_run", NOT_EXECUTABLE, 0.0, "an argument holds a NUL")


def _wait(child: subprocess.Popen[bytes], deadline: float | None, terminal: int | None) -> bool:
    """Waits for the child, and returns whether it ended before the deadline."""
    if deadline is None:
        child.wait()
        return True
    while time.monotonic() < deadline:
        pid, status = os.waitpid(child.pid, os.WNOHANG | os.WUNTRACED)
        if not pid:
            time.sleep(_TICK_SECONDS)
        elif not os.WIFSTOPPED(status):
            child.returncode = os.waitstatus_to_exitcode(status)
            return True
        elif terminal is not None:
            _stop_with(child, terminal, os.WSTOPSIG(status))
    return False


def _stop_with(child: subprocess.Popen[bytes], terminal: int, cause: int) -> None:
    """Stops our group along with the child's, which is all that Ctrl-Z reached, and resumes both together."""
    if cause == signal.SIGTSTP or _foreground(terminal) not in (child.pid, os.getpgrp()):
        os.killpg(0, signal.SIGTSTP)
    if _foreground(terminal) == os.getpgrp():
        _bring_forward(terminal, child.pid)
    _signal_group(child, signal.SIGCONT)


def _end_group(child: subprocess.Popen[bytes]) -> None:
    _signal_group(child, signal.SIGTERM)
    _signal_group(child, signal.SIGCONT)
    deadline = time.monotonic() + _GRACE_SECONDS
    while (child.poll() is None or _signal_group(child, 0)) and time.monotonic() < deadline:
        time.sleep(_TICK_SECONDS)
    _signal_group(child, signal.SIGKILL)
    child.kill()
    child.wait()


def _signal_group(child: subprocess.Popen[bytes], number: int) -> bool:
    try:
        os.killpg(child.pid, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


class _Relay:
    """Hands the signals that we get to the child, those that came while it was starting too."""

    def __init__(self, own_group: bool) -> None:
        self._own_group = own_group
        self._child: subprocess.Popen[bytes] | None = None
        self._early: list[int] = []

    @contextmanager
    def listening(self) -> Iterator[None]:
        in_main_thread = threading.current_thread() is threading.main_thread()
        # One that is ignored, as under nohup, must stay so for the child.
        wanted = [each for each in _FORWARDED if in_main_thread and signal.getsignal(each) != signal.SIG_IGN]
        before = {number: signal.signal(number, self._forward) for number in wanted}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def reach(self, child: subprocess.Popen[bytes]) -> None:
        self._child = child
        for number in self._early:
            child.send_signal(number)

    def _forward(self, number: int, _frame: object) -> None:
        if self._child is None:
            self._early.append(number)
        elif self._own_group:
            _signal_group(self._child, number)
        else:
            with _terminal() as terminal:
                has_it_already = number in _FROM_KEYBOARD and _foreground(terminal) == os.getpgrp()
            if not has_it_already:
                self._child.send_signal(number)


@contextmanager
def _terminal() -> Iterator[int | None]:
    try:
        terminal = os.open(os.ctermid(), os.O_RDWR | os.O_NOCTTY)
    except OSError:
        yield None
        return
    try:
        yield terminal
    finally:
        os.close(terminal)


@contextmanager
def _lent_terminal(child: subprocess.Popen[bytes]) -> Iterator[int | None]:
    """Puts the child's group in the foreground, since only that may read the terminal."""
    with _terminal() as terminal:
        if terminal is not None and _foreground(terminal) == os.getpgrp():
            _bring_forward(terminal, child.pid)
        try:
            yield terminal
        finally:
            if terminal is not None and _foreground(terminal) == child.pid:
                _bring_forward(terminal, os.getpgrp())


def _foreground(terminal: int | None) -> int | None:
    with suppress(OSError):
        return None if terminal is None else os.tcgetpgrp(terminal)
    return None


def _bring_forward(terminal: int, group: int) -> None:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTTOU})
    with suppress(OSError):
        os.tcsetpgrp(terminal, group)
    signal.pthread_sigmask(signal.SIG_SETMASK, before)
