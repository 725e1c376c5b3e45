"""One file of a work tree at one moment, known by a keyed hash."""

import hashlib
import os
import stat
from pathlib import Path
from typing import Literal, NamedTuple

from knowngood.model.system.stamps import Stamp, stamp_of

Mode = Literal["file", "executable", "link"]

# A larger file is known by its size and time alone.
LARGEST_READ = 32 * 1024 * 1024


class VersionContent(NamedTuple):
    data: bytes
    mode: Mode

    def packed(self) -> bytes:
        return self.mode.encode() + b"\0" + self.data

    def digest(self, key: bytes) -> str:
        return keyed_hash(key, self.packed())


class Version(NamedTuple):
    digest: str
    mode: Mode
    # The permission bits.
    bits: int = 0
    owner: tuple[int, int] | None = None
    stamp: Stamp = ()
    # Whether any later write is sure to move the stamp.
    is_settled: bool = False
    # Git's id for exactly these bytes, if the repository's HEAD held them.
    blob: str | None = None
    is_ignored: bool = False


def keyed_hash(key: bytes, data: bytes, size: int = 8) -> str:
    return hashlib.blake2b(data, key=key, digest_size=size).hexdigest()


def mode_of(st_mode: int) -> Mode:
    if stat.S_ISLNK(st_mode):
        return "link"
    return "executable" if st_mode & stat.S_IXUSR else "file"


def is_file_or_link(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)


def read_content(path: Path, status: os.stat_result, largest: int = LARGEST_READ) -> VersionContent | None:
    """The content of a work-tree file or link. None if it is too large, or cannot be read."""
    mode = mode_of(status.st_mode)
    try:
        if mode == "link":
            return VersionContent(os.fsencode(os.readlink(path)), mode)
        return VersionContent(path.read_bytes(), mode) if status.st_size <= largest else None
    except OSError:
        return None


def version_of(key: bytes, status: os.stat_result, content: VersionContent | None) -> Version:
    unread = repr([status.st_size, status.st_mtime_ns]).encode()
    return Version(
        content.digest(key) if content else keyed_hash(key, unread),
        mode_of(status.st_mode),
        0 if stat.S_ISLNK(status.st_mode) else stat.S_IMODE(status.st_mode),
        (status.st_uid, status.st_gid),
        stamp_of(status),
    )


def digest_on_disk(key: bytes, path: Path) -> str | None:
    """The digest of what is at the path now. None if no file or link is there."""
    try:
        status = path.lstat()
    except OSError:
        return None
    return version_of(key, status, read_content(path, status)).digest if is_file_or_link(status) else None
