"""Works out what one file would be without a task's edits, and with everyone else's."""

import stat
from typing import NamedTuple

from knowngood.capture.tasks.copies import Copies
from knowngood.capture.tasks.edits import FileEdit, UndoObstacle
from knowngood.capture.tasks.patch import Patch, patch_between, take_out
from knowngood.capture.tasks.versions import VersionContent, keyed_hash


class Irreversible(Exception):
    def __init__(self, obstacle: UndoObstacle) -> None:
        self.obstacle = obstacle


class FileState(NamedTuple):
    digest: str
    bits: int
    # None for a file that is too large to read.
    content: VersionContent | None


def reverse(edit: FileEdit, now: FileState | None, copies: Copies, key: bytes) -> FileState | None:
    """What a file holds once the edit is taken back. None stands for no file."""
    digest = now.digest if now else None
    if digest == edit.before:
        return now and now._replace(bits=_bits(edit, now, now.content))
    if edit.obstacle:
        raise Irreversible(edit.obstacle)
    if digest != edit.after and not (edit.before and edit.after and now):
        raise Irreversible("conflict")
    if edit.before is None:
        return None
    content = _from_patch(edit, now, key) if edit.encoding else _from_copies(edit, now, copies)
    return FileState(content.digest(key), _bits(edit, now, content), content)


def _from_copies(edit: FileEdit, now: FileState | None, copies: Copies) -> VersionContent:
    before = copies.get(edit.before)
    if before is None:
        raise Irreversible("expired")
    if now is None or now.digest == edit.after:
        return before
    after, current = copies.get(edit.after), now.content
    if after is None or current is None or "link" in (before.mode, after.mode, current.mode):
        raise Irreversible("conflict")
    if before.data in (after.data, current.data):
        data: bytes | None = current.data
    elif current.data == after.data:
        data = before.data
    else:
        patch = patch_between(before.data, after.data)
        data = patch and take_out(patch, current.data)
    if data is None:
        raise Irreversible("conflict")
    return VersionContent(data, before.mode if current.mode == after.mode else current.mode)


def _from_patch(edit: FileEdit, now: FileState | None, key: bytes) -> VersionContent:
    current = now.content if now else VersionContent(b"", "file")
    if current is None or edit.mode is None or edit.encoding is None:
        raise Irreversible("conflict")
    patch = Patch(edit.hashes, edit.hunks, edit.encoding)
    data = take_out(patch, current.data, lambda line: keyed_hash(key, line.encode(errors="surrogatepass"), 6))
    if data is None or (now and now.digest != edit.after and "link" in (current.mode, edit.mode)):
        raise Irreversible("conflict")
    return VersionContent(data, current.mode if now and current.mode != edit.mode_after else edit.mode)


def _bits(edit: FileEdit, now: FileState | None, content: VersionContent | None) -> int:
    """A mode that someone has set since stays. An edit that is a patch knows only the execute bit."""
    if edit.bits is not None:
        return now.bits if now and edit.after and now.bits != edit.bits_after else edit.bits
    bits = (now and now.bits) or 0o644
    if content is None or (content.mode == "executable") == bool(bits & stat.S_IXUSR):
        return bits
    return bits | (bits & 0o444) >> 2 if content.mode == "executable" else bits & ~0o111
