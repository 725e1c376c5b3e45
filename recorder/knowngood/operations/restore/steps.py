"""The three things that a restore can do to a live path. Each happens whole or not at all."""

import errno
import fcntl
import hashlib
import os
import stat
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

from knowngood.capture.scan import DRAFT
from knowngood.formats.sqlite.connect import is_database
from knowngood.formats.sqlite.write import RowEdit, apply_rows
from knowngood.model.errors import KnowngoodError
from knowngood.model.system.files import replacing, sync_path
from knowngood.model.system.stamps import Stamp, stamp_of
from knowngood.operations.restore import attributes
from knowngood_mirror.disk import sync

# A user's id and a group's.
Owner = tuple[int, int]

SIDE_FILES = ("-wal", "-shm", "-journal")


@dataclass(frozen=True)
class FileContent:
    """A file with its real bytes, or a link with its target."""

    data: bytes = field(repr=False)
    mode: int = 0
    owner: Owner | None = None
    is_link: bool = False
    mtime_ns: int | None = None
    # None keeps those of the file that it replaces.
    attributes: dict[str, str] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Put:
    """Puts a node at `target`, or with None takes away what is there."""

    # Absolute, with no link in any folder above it.
    target: Path
    node: FileContent | None
    # Of what the plan saw there. Empty for nothing.
    stamp: Stamp
    # Whether the file's other hard links get the new content too. If not, this name is parted from them.
    keeps_links: bool = True


@dataclass(frozen=True)
class SetAccess:
    target: Path
    mode: int
    owner: Owner | None


@dataclass(frozen=True)
class EditRows:
    target: Path
    edits: list[RowEdit] = field(repr=False)
    # The SQL of each dropped table that is made again, and the tables that an undo takes away again.
    create: dict[str, list[str]] = field(default_factory=dict, repr=False)
    drop: tuple[str, ...] = ()


Step = Put | SetAccess | EditRows


def changed_since_plan() -> KnowngoodError:
    return KnowngoodError("it has changed since the plan was made", "It was left as it is. Run this again.")


def stamp_here(target: Path) -> Stamp:
    """The stamp of the file or link itself. A folder counts as nothing, since an empty one gives way."""
    try:
        status = target.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return ()
    return () if stat.S_ISDIR(status.st_mode) else stamp_of(status)


def read_node(target: Path) -> FileContent | None:
    if not stamp_here(target):
        return None
    status = target.lstat()
    owner = (status.st_uid, status.st_gid)
    if stat.S_ISLNK(status.st_mode):
        return FileContent(os.fsencode(os.readlink(target)), owner=owner, is_link=True)
    if not stat.S_ISREG(status.st_mode):
        raise KnowngoodError("a socket, pipe or device stands there", "Move it away, and run this again.")
    with open(os.open(target, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        mode, own = stat.S_IMODE(status.st_mode), attributes.read_attributes(target)
        return FileContent(file.read(), mode, owner, mtime_ns=status.st_mtime_ns, attributes=own)


def digest(node: FileContent | None) -> str | None:
    if node is None:
        return None
    return f"{'link' if node.is_link else 'file'} {hashlib.sha256(node.data).hexdigest()}"


def has_side_files(target: Path) -> bool:
    return any(os.path.lexists(f"{target}{suffix}") for suffix in SIDE_FILES)


def require_not_in_use(target: Path, *, is_damaged: bool = False) -> None:
    """Raises if the target is a database that is in use.

    A process that has a database open would go on writing to a file that no longer has a name. A log with
    something in it counts as such a process, unless the damage has kept it from being cleared.
    """
    if has_side_files(target) and (node := read_node(target)) and is_database(node.data):
        logs = (read_node(Path(f"{target}{suffix}")) for suffix in ("-wal", "-journal"))
        if _is_locked(target) or (not is_damaged and any(log and log.data for log in logs)):
            raise KnowngoodError("the database is in use", "Stop the agent, and run this again.")


def _is_locked(target: Path) -> bool:
    """In WAL mode, a connection holds a lock for as long as it is open."""
    try:
        with target.open("r+b") as file:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return True
    return False


def require_as_planned(step: Step) -> None:
    unlinked = step.target.parent if isinstance(step, Put) else step.target
    if os.path.realpath(unlinked) != str(unlinked):
        raise KnowngoodError("a link now stands on the way to it", "Nothing was written through it.")
    if isinstance(step, Put) and stamp_here(step.target) != step.stamp:
        raise changed_since_plan()


def missing_folders(folder: Path) -> list[Path]:
    """The folders on the way that do not exist yet, outermost first."""
    return [] if os.path.lexists(folder) else [*missing_folders(folder.parent), folder]


def make_folders(folder: Path, owner: Owner | None) -> None:
    for each in missing_folders(folder):
        each.mkdir(mode=0o700)
        _give(each, owner)


def carry_out(step: Step, drafts: Path) -> list[str]:
    """Returns what the user should know of the result. A draft holds secrets, so it lies in `drafts`."""
    require_as_planned(step)
    if isinstance(step, EditRows):
        return apply_rows(step.target, step.edits, step.create, step.drop)
    if isinstance(step, SetAccess):
        notes = _give(step.target, step.owner)
        step.target.chmod(step.mode)
        return notes
    if step.node is None:
        step.target.unlink(missing_ok=True)
        sync_path(step.target.parent)
        return []
    if is_written_in_place(step):
        return _overwrite(step.target, step.node)
    make_room(step.target, step.node)
    try:
        return _swap_in(step, step.node, drafts / "draft")
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
    return _swap_in(step, step.node, draft_beside(step.target))


def make_room(target: Path, node: FileContent) -> None:
    _clear_empty_folders(target)
    make_folders(target.parent, node.owner)


def is_written_in_place(step: Put) -> bool:
    """Whether the file must be overwritten, and not replaced.

    A new file in its place would part it from its hard links, or lose attributes that can't be copied.
    """
    if not (step.node and step.stamp) or step.node.is_link or step.target.is_symlink():
        return False
    return step.keeps_links if step.target.stat().st_nlink > 1 else not attributes.CAN_COPY


def _overwrite(target: Path, node: FileContent) -> list[str]:
    """The one write that a kill can tear. The undo log has its copy by then."""
    if not os.access(target, os.W_OK):
        target.chmod(stat.S_IMODE(target.stat().st_mode) | stat.S_IWUSR)
    with open(os.open(target, os.O_WRONLY | os.O_NOFOLLOW), "wb") as file:
        return _fill(file, target, node)


def draft_beside(target: Path) -> Path:
    """A draft's path for a target on another file system than its source. No scan looks at this name."""
    return target.with_name(DRAFT)


def _swap_in(step: Put, node: FileContent, draft: Path) -> list[str]:
    with replacing(step.target, draft):
        notes = write_draft(step, node, draft)
        require_as_planned(step)
    return notes


def write_draft(step: Put, node: FileContent, draft: Path, *, durable: bool = True) -> list[str]:
    """Makes all that is to stand at the step's target, under another name."""
    if node.is_link:
        draft.symlink_to(os.fsdecode(node.data))
        return _give(draft, node.owner)
    if node.attributes is None and step.stamp and not step.target.is_symlink():
        node = replace(node, attributes=attributes.read_attributes(step.target))
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        return _fill(file, draft, node, durable=durable)


def _fill(file: BinaryIO, path: Path, node: FileContent, *, durable: bool = True) -> list[str]:
    file.write(node.data)
    file.truncate()
    # The owner first: a new one clears the set-id bits, which a file that is ours instead must not get.
    notes = _give(path, node.owner)
    mode = node.mode & 0o777 if notes else node.mode
    if node.attributes is not None:
        notes += attributes.write_attributes(path, node.attributes)
    os.fchmod(file.fileno(), mode)
    if node.mtime_ns is not None:
        os.utime(file.fileno(), ns=(node.mtime_ns, node.mtime_ns))
    if durable:
        sync(file.fileno())
    return notes


def _give(path: Path, owner: Owner | None) -> list[str]:
    status = path.lstat()
    if owner is None or owner == (status.st_uid, status.st_gid):
        return []
    with suppress(OSError):
        os.chown(path, *owner, follow_symlinks=False)
        return []
    return [f"its owner was {owner[0]}:{owner[1]}, which only root can put back"]


def _clear_empty_folders(target: Path) -> None:
    if target.is_symlink() or not target.is_dir():
        return
    folders = list(os.walk(target, topdown=False))
    if any(files for _, _, files in folders):
        raise KnowngoodError("a folder with files in it stands there", "Move it away, and run this again.")
    for folder, _, _ in folders:
        os.rmdir(folder)
