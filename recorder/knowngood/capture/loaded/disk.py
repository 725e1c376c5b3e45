"""Looks for files, and notes each stat that the answers rest on."""

import os
import stat
from collections import deque
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from knowngood.config.policy import folders
from knowngood.config.policy.browsers import MARKS, browser_entries
from knowngood.formats.sqlite.connect import is_database
from knowngood.model import limits
from knowngood.model.system.files import is_within
from knowngood.model.system.stamps import Stamp, stamp_at, stamp_of
from knowngood_filters.lazy import regex

_WILD = regex(r"[*?\[]")
_HEAD_BYTES = 64 * 1024


class Reach(NamedTuple):
    """How far a `**` goes."""

    depth: int
    folders: int
    # Given a folder's path below the start.
    skips: Callable[[str], bool]
    follows_links: bool


class Disk:
    def __init__(self) -> None:
        self.stamps: dict[str, Stamp] = {}
        # By folder, globs for the names whose coming would change an answer.
        self.awaited: dict[str, set[str]] = {}
        # The folders that could not be listed, and those whose walk was cut short.
        self.refused: set[str] = set()
        self.cut: set[str] = set()
        self._entries: dict[str, dict[str, bool]] = {}
        self._walks: dict[tuple[str, Reach], list[str]] = {}
        self._sorts: dict[str, Literal["file", "folder"] | None] = {}

    def sort(self, path: str) -> Literal["file", "folder"] | None:
        """Whether the path is a file or a folder, with links followed. A pipe or a device is neither."""
        if path not in self._sorts:
            self._sorts[path] = self._look_at(path)
        return self._sorts[path]

    def _look_at(self, path: str) -> Literal["file", "folder"] | None:
        if path.count("/") > limits.NESTING:
            return None
        folder, _, name = path.rpartition("/")
        if name and (self.sort(folder or "/") != "folder" or name not in self._entries.get(folder, (name,))):
            return None
        # In a project's `.claude` or the like, one stamp stands for all the names that are not there.
        if folder.rpartition("/")[0] in self._entries and self._lacks(folder, name):
            return None
        try:
            status = os.stat(path)
        except OSError:
            self.stamps[path] = ()
            return None
        # A folder's stamp moves with every file in it, and what is found there has its own.
        if stat.S_ISDIR(status.st_mode):
            return "folder"
        self.stamps[path] = stamp_of(status)
        return "file" if stat.S_ISREG(status.st_mode) else None

    def _lacks(self, folder: str, name: str) -> bool:
        is_agents = os.path.basename(folder).startswith(".") and os.access(folder, os.R_OK)
        return is_agents and name not in self._list(folder)

    def find(self, path: str) -> Literal["file", "folder"] | None:
        """As `sort`, for a path whose coming a watch should notice."""
        found, step = self.sort(path), path
        while not self.sort(step):
            step, name = os.path.split(step)
            if self.sort(step):
                self.awaited.setdefault(step, set()).add(name)
        return found

    def read(self, path: str, most: int) -> bytes:
        """Up to `most` bytes of a file. Raises OSError."""
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return file.read(min(most, os.fstat(file.fileno()).st_size))

    def is_database(self, path: str) -> bool:
        """Whether the file is a SQLite database.

        Raises OSError. A database's own stat stands still while writes go to its log.
        """
        if found := path.endswith((".db", ".sqlite")) and is_database(self.read(path, _HEAD_BYTES)):
            self.stamps[f"{path}-wal"] = stamp_at(f"{path}-wal")
        return found

    def glob(self, folder: str, pattern: str, reach: Reach, *, awaited: bool = True) -> Iterator[str]:
        """The files and folders that match, in order. A last `**` is every file below."""
        name, _, rest = pattern.partition("/")
        if name == "**":
            for below in self.walk(folder, reach):
                # A watch on every folder of every project would pass the system's limit.
                is_near = below == folder or reach.follows_links
                found = self.glob(below, rest or "*", reach, awaited=is_near)
                yield from (path for path in found if rest or self.sort(path) == "file")
            return
        if _WILD.search(name):
            names = [each for each in self._list(folder) if fnmatchcase(each, name)]
        else:
            names = [name] if name in self._entries.get(folder, (name,)) or name in ("", ".", "..") else []
        if awaited and name not in ("", ".", "..") and self.sort(folder) == "folder":
            self.awaited.setdefault(folder, set()).add(name)
        for each in names:
            path = os.path.normpath(os.path.join(folder, each))
            if not rest and self.sort(path):
                yield path
            elif rest and self.sort(path) == "folder":
                yield from self.glob(path, rest, reach, awaited=awaited)

    def _list(self, folder: str) -> dict[str, bool]:
        """Whether each entry is a folder or a link to one."""
        if folder not in self._entries:
            try:
                self.stamps[folder] = stamp_of(os.stat(folder))
                with os.scandir(folder) as entries:
                    self._entries[folder] = dict(
                        sorted(
                            (each.name, os.path.isdir(each) if each.is_symlink() else each.is_dir())
                            for each in entries
                        )
                    )
            except OSError:
                self.refused.add(folder)
                return {}
        return self._entries[folder]

    def walk(self, top: str, reach: Reach) -> list[str]:
        """The folders that a `**` stands for."""
        if (top, reach) in self._walks:
            return self._walks[top, reach]
        found = self._walks[top, reach] = []
        ahead, seen = deque([(top, "")]), {os.path.realpath(top)}
        while ahead and len(found) < reach.folders:
            folder, inside = ahead.popleft()
            entries = self._list(folder)
            if self._is_browsers(folder, entries) or (inside and folders.by_entries(entries)):
                continue
            found.append(folder)
            for name in (name for name, is_folder in entries.items() if is_folder):
                path = f"{folder}/{name}"
                if reach.skips(inside + name) or not _may_enter(path, reach, seen):
                    continue
                if inside.count("/") < reach.depth:
                    ahead.append((path, f"{inside}{name}/"))
                else:
                    self.cut.add(top)
        self.cut.update([top] if ahead else [])
        return found

    def _is_browsers(self, folder: str, entries: dict[str, bool]) -> bool:
        def head(name: str) -> bytes:
            path = f"{folder}/{name}"
            is_readable = self.sort(path) == "file" and os.access(path, os.R_OK)
            return self.read(path, _HEAD_BYTES) if is_readable else b""

        return not MARKS.isdisjoint(entries) and bool(browser_entries(entries, head))


def _may_enter(path: str, reach: Reach, seen: set[str]) -> bool:
    """A link is followed once, and never to a folder above."""
    if not os.path.islink(path):
        return True
    real = os.path.realpath(path)
    if not reach.follows_links or any(is_within(each, real) for each in seen):
        return False
    seen.add(real)
    return True
