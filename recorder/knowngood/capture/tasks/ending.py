"""Decides whether a task has ended, and whether it is worth keeping."""

import time

from knowngood.capture.sessions.transcript import read_transcripts
from knowngood.capture.tasks.assemble import is_empty
from knowngood.capture.tasks.task import Task
from knowngood.model.checkpoint import Checkpoint

ABANDONED_SECONDS = 3600


def settle(task: Task, keep_seconds: float) -> bool:
    """Ends a task whose process is gone, with all that can still be seen of it. Says whether it has ended."""
    if task.has_ended:
        return True
    last_heard = task.events()[-1]["time"]
    # One that was begun by hand can go on after a check was killed.
    is_dead = task.state == "interrupted" and (task.start["trigger"] != "manual" or task.start["owner"])
    if not is_dead and time.time() - last_heard < max(keep_seconds, ABANDONED_SECONDS):
        return False
    read_transcripts(task)
    task.end("interrupted", last_heard)
    return True


def worth_keeping(checkpoint: Checkpoint) -> bool:
    """An agent that was only started and stopped leaves nothing."""
    return checkpoint.trigger != "hook" or bool(checkpoint.usage) or not is_empty(checkpoint)
