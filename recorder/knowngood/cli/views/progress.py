"""A progress line on the terminal, for a run that takes long enough to need one."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from knowngood.capture.observe import Progress
from knowngood.model import words

QUIET_SECONDS = 0.4
REDRAW_SECONDS = 0.1
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def progress_bar(*, enabled: bool) -> Iterator[Progress | None]:
    if not enabled or not sys.stderr.isatty():
        yield None
        return
    first_draw = next_draw = time.monotonic() + QUIET_SECONDS

    def draw(source: str, done: int, total: int) -> None:
        nonlocal next_draw
        if time.monotonic() >= next_draw:
            next_draw = time.monotonic() + REDRAW_SECONDS
            sys.stderr.write(f"{_CLEAR_LINE}Reading {words.brief(source)}: {done:,} of {total:,} files")
            sys.stderr.flush()

    try:
        yield draw
    finally:
        if next_draw != first_draw:
            sys.stderr.write(_CLEAR_LINE)
