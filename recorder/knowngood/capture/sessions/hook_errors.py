"""A hook must stay silent, so it logs its errors for `doctor`."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from knowngood.capture.tasks.spool import Tasks, append_lines, read_lines
from knowngood.model import store_layout as layout
from knowngood.model.errors import KnowngoodError, explain
from knowngood.store.version import require_known_store

_LARGEST_LOG = 256 * 1024
_WEEK = 7 * 86_400


class HookError(NamedTuple):
    time: float
    agent: str
    error: str
    hint: str


def log_hook_error(store: Path, agent: str, error: BaseException) -> None:
    """Logs an error for `doctor` to show. It makes no store, and never raises."""
    tasks = Tasks(store)
    with suppress(OSError, KnowngoodError):
        require_known_store(store)
        if (store / layout.LOCK).exists():
            tasks.create()
            if tasks.error_log.exists() and tasks.error_log.stat().st_size > _LARGEST_LOG:
                tasks.error_log.unlink()
            append_lines(tasks.error_log, [HookError(time.time(), agent, *explain(error))])


def recent_hook_errors(store: Path, seconds: float = _WEEK) -> list[HookError]:
    """The errors that hooks logged lately, newest first."""
    errors = [HookError(*line) for line in read_lines(Tasks(store).error_log)]
    return [error for error in reversed(errors) if error.time > time.time() - seconds]
