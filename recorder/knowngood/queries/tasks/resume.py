"""Compares a checkpoint with the files as they are now."""

from dataclasses import dataclass
from pathlib import Path

from knowngood.capture.tasks.edits import FileEdit, net_files
from knowngood.capture.tasks.spool import Tasks
from knowngood.capture.tasks.versions import digest_on_disk
from knowngood.capture.tasks.worktree import Baseline, Look
from knowngood.model.checkpoint import Checkpoint, Command, File
from knowngood.model.jsontext import Json
from knowngood.queries.tasks.catalog import Catalog
from knowngood_mirror import worktree


@dataclass(frozen=True)
class Resumption:
    checkpoint: Checkpoint
    # What is no longer as the task left it.
    moved: list[File]
    # The checks that no longer speak for the files.
    stale: list[Command]
    head: str | None
    # How many snapshots of the runtime state were taken after the task's last.
    snapshots_since: int

    def to_json(self) -> Json:
        return self.checkpoint.to_json() | {
            "moved": [{"path": each.path, "kind": each.kind} for each in self.moved],
            "stale": [each.to_json() for each in self.stale],
            "head": self.head,
            "snapshots_since": self.snapshots_since,
        }


def resume(catalog: Catalog, tasks: Tasks, checkpoint: Checkpoint) -> Resumption:
    folder, details = Path(checkpoint.folder).expanduser(), catalog.details(checkpoint.id)
    top = worktree.top(folder)
    moved = _moved_in_tree(top, tasks, details.left) if top and details and details.left else None
    if moved is None:
        moved = _moved_in_record(folder, tasks, checkpoint)
    after = checkpoint.snapshot_after or checkpoint.snapshot_before
    return Resumption(
        checkpoint,
        moved,
        [check for check in checkpoint.checks if check.stale or moved],
        worktree.resolve(top, "HEAD") if top else None,
        catalog.history.index.count(after) if after else 0,
    )


def _moved_in_tree(top: Path, tasks: Tasks, left: Baseline) -> list[File] | None:
    """The files that differ from how the task left them. None if that listing is gone."""
    look = Look(top, tasks, left, copying=False)
    if look.before is None:
        return None
    return net_files([edit for edit in look.edits(with_pulled=True) if not edit.is_ignored])


def _moved_in_record(folder: Path, tasks: Tasks, checkpoint: Checkpoint) -> list[File]:
    """The task's own files that differ from how it left them, for when its details are gone."""
    own = (file for file in checkpoint.files if file.kind != "touched" and not file.path.endswith("/"))
    return net_files(
        [FileEdit(each.path, each.digest, digest_on_disk(tasks.key(), folder / each.path)) for each in own]
    )
