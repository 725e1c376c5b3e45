"""What the store keeps of an ended task, until it expires: command lines, output tails, its edits."""

import time
from contextlib import suppress
from dataclasses import dataclass

from knowngood.capture.tasks.assemble import Part
from knowngood.capture.tasks.copies import Copies
from knowngood.capture.tasks.edits import FileEdit
from knowngood.capture.tasks.spool import Tasks, read_json, write_json
from knowngood.capture.tasks.worktree import Baseline
from knowngood.model.checkpoint import Checkpoint


@dataclass(frozen=True)
class Details(Part):
    # The work tree as the task left it.
    left: Baseline | None


def save_details(tasks: Tasks, details: Details) -> None:
    value = {
        "checkpoint": details.checkpoint.to_json(),
        "edits": [edit.to_json() for edit in details.edits],
        "left": details.left and details.left.to_json(),
    }
    write_json(tasks.details / f"{details.checkpoint.id}.json", value)


def load_details(tasks: Tasks, checkpoint_id: str) -> Details | None:
    value = read_json(tasks.details / f"{checkpoint_id}.json")
    if value is None:
        return None
    edits = [FileEdit.from_json(edit) for edit in value["edits"]]
    left = value["left"] and Baseline.from_json(value["left"])
    return Details(Checkpoint.from_json(value["checkpoint"]), edits, left)


def drop_details(tasks: Tasks, checkpoint_id: str) -> None:
    (tasks.details / f"{checkpoint_id}.json").unlink(missing_ok=True)


def detailed_ids(tasks: Tasks) -> list[str]:
    return [path.stem for path in tasks.details.glob("[0-9]*.json")]


def expire_details(tasks: Tasks, keep_seconds: float) -> None:
    oldest = time.time() - keep_seconds
    for path in (*tasks.details.glob("*"), *tasks.jobs.glob("*"), tasks.error_log):
        with suppress(OSError):
            if path.stat().st_mtime < oldest:
                path.unlink()
    Copies(tasks).expire(keep_seconds)
