"""Where the files that a task left have come from. One that was moved is not new."""

import ctypes
import os
import struct
from pathlib import Path

from knowngood.capture.tasks.versions import Version
from knowngood.model.system.stamps import last_written

# A file's times come from a clock that can lag by this many seconds.
TICK = 0.02

# From statx(2).
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME = -100, 0x100, 0x800
_STATX = struct.Struct("=I76xqI164x")


class Origins:
    def __init__(self, top: Path, found: dict[str, Version], differing: list[str], began: float) -> None:
        """`found` is what the task found at `began`, and `differing` the paths that are otherwise now."""
        self._top, self._found, self._began = top, found, began - TICK
        self._digests = {version.digest for version in found.values()}
        self._by_digest = {found[path].digest: path for path in differing if path in found}
        self._by_inode = {version.stamp[0]: path for path, version in found.items()}

    def moved_from(self, path: str, version: Version) -> str | None:
        """The path of the work tree that it most likely had."""
        origins = (self._by_digest.get(version.digest), self._earlier_path(path, version))
        return next((each for each in origins if each and each != path), None)

    def is_from_elsewhere(self, path: str, version: Version) -> bool:
        """Whether it is older than the task, and yet was not in the work tree."""
        if version.digest in self._digests or self._earlier_path(path, version):
            return False
        return min(last_written(version.stamp), _birth(self._top / path) or self._began) < self._began

    def _earlier_path(self, path: str, version: Version) -> str | None:
        """By its inode. A file that was born since has only taken over the number."""
        earlier = self._by_inode.get(version.stamp[0])
        if earlier is None or (_birth(self._top / path) or 0) > self._found[earlier].stamp[3] / 1e9 + 1e-6:
            return None
        return earlier


def _birth(file: Path) -> float | None:
    """None where the system or the file system does not tell. Python has no call for it on Linux."""
    statx = getattr(ctypes.CDLL(None), "statx", None)
    if statx is None:
        return getattr(os.lstat(file), "st_birthtime", None) if os.path.lexists(file) else None
    answer = ctypes.create_string_buffer(_STATX.size)
    if statx(_AT_FDCWD, os.fsencode(file), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, answer):
        return None
    mask, seconds, nanoseconds = _STATX.unpack(answer.raw)
    return seconds + nanoseconds / 1e9 if mask & _STATX_BTIME and seconds else None
