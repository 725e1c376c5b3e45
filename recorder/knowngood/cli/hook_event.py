"""`knowngood hook AGENT`, as an agent calls it. It loads no command line library."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

from knowngood.operations.hooks.entry import handle_event, stay


def answer_event(agent: str, config_file: str | None) -> None:
    if reply := handle_event(agent, config_file, lambda: sys.stdin.buffer.read(), _detach):
        with suppress(OSError):
            sys.stdout.write(f"{reply}\n")
            sys.stdout.flush()


def _detach() -> Callable[[], None]:
    """Carries on in a child, which keeps our locks. The agent waits until the result is called, or we end."""
    try:
        waiting, signal = os.pipe()
        child = os.fork()
    except OSError:
        return stay
    if child:
        os.close(signal)
        os.read(waiting, 1)
        os._exit(0)

    def go_on() -> None:
        with suppress(OSError):
            os.setpgid(0, 0)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        os.close(signal)

    return go_on
