"""Plans the work tree's part of an undo. The files themselves are written as a restore writes them."""

import os
import re
import shlex
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from knowngood.capture.tasks.copies import Copies, private_folder
from knowngood.capture.tasks.edits import FileEdit, UndoObstacle, folders_above
from knowngood.capture.tasks.spool import Tasks
from knowngood.capture.tasks.versions import is_file_or_link, read_content, version_of
from knowngood.model.checkpoint import Checkpoint
from knowngood.model.records import Problem
from knowngood.model.system.stamps import Stamp, stamp_of
from knowngood.operations.restore.apply import apply_repairs
from knowngood.operations.restore.guard import refusing
from knowngood.operations.restore.model import Plan, Repair
from knowngood.operations.restore.steps import (
    SIDE_FILES,
    FileContent,
    Put,
    SetAccess,
    Step,
    require_as_planned,
    require_not_in_use,
    stamp_here,
)
from knowngood.operations.restore.undo_log import UndoLog
from knowngood.operations.tasks.reverse import FileState, Irreversible, reverse

_WHY: dict[UndoObstacle, str] = {
    "conflict": "it was changed again where the task changed it, so it stays",
    "redacted": "its name or its patch held a secret, and is redacted",
    "unkept": "no copy of it was kept, as it was too large or could not be read",
    "expired": "the copy of what it was has expired",
    "unseen": "it lay in an ignored folder that was not looked into, so it stays",
    "moved": "it may have been moved here, and be the only copy, so it stays",
    "repository": "a repository's own data is neither copied nor removed",
}
# Stands for a source in the undo log.
_LOG_NAME = "worktree"


@dataclass(frozen=True)
class FileStep:
    # Redacted.
    path: str
    target: Path
    # remove, revert or recreate
    action: str
    # None for a folder.
    write: Step | None = None
    # What a folder's mode is to be.
    bits: int | None = None


@dataclass
class FilePlan:
    top: Path
    steps: list[FileStep] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def plan_files(task: Checkpoint, chains: dict[str, list[FileEdit]], tasks: Tasks) -> FilePlan:
    """`chains` has each path's edits, and a folder before what lies in it."""
    plan = FilePlan(Path(task.folder).expanduser().resolve())
    copies, key, going = Copies(tasks), tasks.key(), set[str]()
    for path, chain in chains.items():
        with refusing(path, plan.problems):
            try:
                real = _real_path(chain[0], copies)
                status = _status(plan.top, real, going)
                if chain[0].is_folder:
                    step = _folder_step(plan.top / real, chain, status)
                else:
                    step = _file_step(plan.top / real, chain, status, copies, key)
            except Irreversible as error:
                plan.problems.append(refusal(task, path, error.obstacle))
            else:
                plan.steps += [step] if step else []
                going |= {real} if step and step.action == "remove" else set()
    _keep_only_copies(task, plan, chains)
    return plan


def refusal(task: Checkpoint, path: str, obstacle: UndoObstacle) -> Problem:
    hint = f"See what the task did: knowngood checkpoint diff {task.short_id}"
    if obstacle in ("unkept", "expired", "redacted") and task.head_before:
        command = ["git", "-C", os.path.expanduser(task.folder), "diff", task.head_before[:12], "--", path]
        hint = f"If it was committed, git has it: {shlex.join(command)}"
    return Problem(path, _WHY[obstacle], hint)


def apply_files(plan: FilePlan, tasks: Tasks) -> tuple[FilePlan, Path | None]:
    """Returns what came of it, and the folder that holds what was removed or overwritten."""
    log, result, done = UndoLog(tasks.key(), 0, "task"), Plan(0, ""), FilePlan(plan.top, [], [*plan.problems])
    home, written = private_folder(tasks), set[int]()
    for step in _in_order(plan.steps):
        result.problems = []
        with refusing(step.path, result.problems):
            if step.write is None:
                if not _mend_folder(step.target, step):
                    continue
            elif write := _prepared(step.write, written):
                apply_repairs([Repair(f"{_LOG_NAME}/{step.path}", [write], home=home)], log, result)
        done.problems += [Problem(step.path, each.error, each.hint) for each in result.problems]
        done.steps += [] if result.problems else [step]
    log.finish()
    done.steps.sort(key=lambda step: step.path)
    return done, log.folders.get(_LOG_NAME)


def _real_path(edit: FileEdit, copies: Copies) -> str:
    if edit.real_path is None:
        return edit.path
    if (name := copies.get(edit.real_path)) is None:
        raise Irreversible("redacted")
    return os.fsdecode(name.data)


def _status(top: Path, path: str, going: set[str]) -> os.stat_result | None:
    """Of what stands there. No link is followed, as it could lead out of the work tree."""
    for folder in (each.rstrip("/") for each in folders_above(path)[1:]):
        if folder in going:
            return None
        if (top / folder).is_symlink():
            raise Irreversible("conflict")
    with suppress(FileNotFoundError, NotADirectoryError):
        return (top / path).lstat()
    return None


def _file_step(
    target: Path, chain: list[FileEdit], status: os.stat_result | None, copies: Copies, key: bytes
) -> FileStep | None:
    now, stamp = None, Stamp()
    if status and is_file_or_link(status):
        content = read_content(target, status)
        version = version_of(key, status, content)
        now, stamp = FileState(version.digest, version.bits, content), stamp_of(status)
    elif status and not stat.S_ISDIR(status.st_mode):
        raise Irreversible("conflict")
    wanted, first = now, chain[0]
    for edit in reversed(chain):
        wanted = reverse(edit, wanted, copies, key)
    if wanted == now:
        return None
    # A database's log belongs to whoever has the database open.
    require_not_in_use(target.with_name(re.sub(f"(?<=.)({'|'.join(SIDE_FILES)})$", "", target.name)))
    if wanted is None:
        return FileStep(first.path, target, "remove", Put(target, None, stamp))
    if wanted.content is None or (now and now.digest == wanted.digest):
        return FileStep(first.path, target, "revert", SetAccess(target, wanted.bits, None))
    owner = first.owner or (status and (status.st_uid, status.st_gid))
    node = FileContent(
        wanted.content.data, wanted.bits, owner and (owner[0], owner[1]), wanted.content.mode == "link"
    )
    # Another name that the task itself linked to this one must keep its bytes.
    keeps_links = all(edit.in_place for edit in chain)
    return FileStep(
        first.path, target, "revert" if now else "recreate", Put(target, node, stamp, keeps_links)
    )


def _folder_step(target: Path, chain: list[FileEdit], status: os.stat_result | None) -> FileStep | None:
    first, last = chain[0], chain[-1]
    bits = stat.S_IMODE(status.st_mode) if status and stat.S_ISDIR(status.st_mode) else None
    if last.obstacle and (bits is None) != (first.before is None):
        raise Irreversible(last.obstacle)
    if first.before is None:
        return None if bits is None else FileStep(first.path, target, "remove")
    if bits is None and last.after is None:
        return FileStep(first.path, target, "recreate", bits=first.bits)
    is_as_left = bits is not None and bits == last.bits_after
    return FileStep(first.path, target, "revert", bits=first.bits) if is_as_left else None


def _keep_only_copies(task: Checkpoint, plan: FilePlan, chains: dict[str, list[FileEdit]]) -> None:
    """A moved file stays where it is, if it cannot go back to where it came from."""
    for problem in plan.problems:
        for step in [each for each in plan.steps if any(e.origin == problem.path for e in chains[each.path])]:
            plan.steps.remove(step)
            plan.problems.append(refusal(task, step.path, "moved"))


def _in_order(steps: list[FileStep]) -> Iterator[FileStep]:
    """What is in the way goes first. A folder is made before its files, and locked after them."""
    locking = [step for step in steps if step.bits is not None and not step.bits & stat.S_IWUSR]
    opening = [step for step in steps if step.bits is not None and step.action == "revert"]
    yield from (step for step in opening if step not in locking)
    yield from (step for step in reversed(steps) if step.action == "remove")
    yield from (step for step in steps if step.action != "remove" and step not in (*opening, *locking))
    yield from reversed(locking)


def _prepared(write: Step, written: set[int]) -> Step | None:
    """None if it was made already, under another name of the same file."""
    if not isinstance(write, Put):
        return write
    if write.keeps_links and write.node and write.stamp:
        if write.stamp[0] in written and stamp_here(write.target)[:1] == write.stamp[:1]:
            return None
        written.add(write.stamp[0])
    # Removing one name of a file moves the ctime that all its names share.
    if (stamp := stamp_here(write.target))[:3] == write.stamp[:3]:
        write = Put(write.target, write.node, stamp, write.keeps_links)
    if write.node:
        require_as_planned(write)
        write.target.parent.mkdir(parents=True, exist_ok=True)
    return write


def _mend_folder(target: Path, step: FileStep) -> bool:
    """Whether it was done. A folder stays if something is left in it, or the user stands in it."""
    require_as_planned(SetAccess(target, 0, None))
    if step.bits is not None:
        target.mkdir(parents=True, exist_ok=True)
        target.chmod(step.bits)
        return True
    with suppress(OSError):
        if not target.samefile("."):
            target.rmdir()
            return True
    return False
