"""Finds all that lies in a work tree, and in the repositories inside it. Git only says what is ignored."""

import os
import stat
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path

from knowngood.capture.scan import UNDO_FOLDER
from knowngood.capture.tasks.versions import is_file_or_link
from knowngood.config.policy.folders import by_entries
from knowngood.config.policy.resolve import for_outside
from knowngood_mirror import worktree

# An ignored folder with more entries than this is not looked into.
_MOST_IGNORED = 500


class Walk:
    """Paths are from the top. That of a folder ends in a slash, and the top's own is empty."""

    def __init__(self, top: Path, *, skipping: Collection[str], ignored_before: Collection[str]) -> None:
        self.files: dict[str, os.stat_result] = {}
        # With their permission bits.
        self.folders: dict[str, int] = {}
        self.repositories: list[str] = []
        self.ignored: set[str] = set()
        # The folders that were not looked into, and why: generated, large, worktree or unreadable.
        self.closed: dict[str, str] = {}
        self._top, self._skipping = top, skipping
        self._is_repository = cache(_is_repository)
        # With its repository gone, what was ignored there still counts so.
        self._named_ignored = set() if self._is_repository(top) else set(ignored_before)
        waiting = [""]
        while waiting:
            waiting += self._enter(waiting.pop())

    def _enter(self, folder: str) -> list[str]:
        """Returns the folders to go on with."""
        entries = self._entries(folder)
        if f"{folder}.git" in entries and self._is_repository(place := self._top / folder):
            if folder and worktree.is_linked(place):
                self.closed[folder] = "worktree"
                return []
            self.repositories.append(folder)
            self._named_ignored.update(folder + path for path in worktree.ignored_paths(place))
        inner = []
        for path, status in entries.items():
            if is_file_or_link(status):
                self.files[path] = status
                if path in self._named_ignored:
                    self.ignored.add(path)
            elif stat.S_ISDIR(status.st_mode) and path != f"{folder}.git":
                self.folders[path := f"{path}/"] = stat.S_IMODE(status.st_mode)
                if path in self._named_ignored:
                    self._take_ignored(path)
                else:
                    inner.append(path)
        return inner

    def _take_ignored(self, root: str) -> None:
        """All of an ignored folder, or none of it."""
        files: dict[str, os.stat_result] = {}
        folders, waiting = {}, [root]
        self.ignored.add(root)
        while waiting:
            entries = self._entries(folder := waiting.pop())
            names = {path[len(folder) :] for path in entries}
            if by_entries(names) or is_generated(f"{folder}file.txt"):
                self.closed[folder] = "generated"
            elif ".git" in names:
                self.closed[folder] = "worktree"
            else:
                files |= {path: status for path, status in entries.items() if is_file_or_link(status)}
                for path, status in entries.items():
                    if stat.S_ISDIR(status.st_mode):
                        folders[f"{path}/"] = stat.S_IMODE(status.st_mode)
                        waiting.append(f"{path}/")
            if len(files) + len(folders) > _MOST_IGNORED:
                self.closed[root] = "large"
                return
        self.files |= files
        self.folders |= folders
        self.ignored.update(files, folders)

    def _entries(self, folder: str) -> dict[str, os.stat_result]:
        found = {}
        try:
            with os.scandir(self._top / folder) as entries:
                for entry in entries:
                    if UNDO_FOLDER not in entry.name and entry.path not in self._skipping:
                        with suppress(FileNotFoundError):
                            found[folder + entry.name] = entry.stat(follow_symlinks=False)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError:
            self.closed[folder] = "unreadable"
        return found


def is_generated(path: str) -> bool:
    """Whether its name is that of a cache, a log, an installed package or the like."""
    return for_outside(Path("/", path), 0, b"").policy.is_for_runtime


def _is_repository(folder: Path) -> bool:
    return os.path.lexists(folder / ".git") and worktree.top(folder) == folder
