"""Every file of a work tree at one moment. Only those whose stat has moved are read."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from knowngood.capture.tasks.copies import Copies
from knowngood.capture.tasks.edits import folders_above
from knowngood.capture.tasks.spool import Tasks
from knowngood.capture.tasks.versions import LARGEST_READ, Version, VersionContent, read_content, version_of
from knowngood.capture.tasks.walk import Walk
from knowngood.formats.encoding import text_in
from knowngood.model.system.stamps import is_settled, stamp_of
from knowngood_mirror import moves, worktree
from knowngood_mirror.errors import GitError

_MEGABYTE = 1024 * 1024
# What one look copies at most, smallest file first.
_COPIED_BYTES = 256 * _MEGABYTE
# What git holds is copied only in a tree as small as this, in case the repository itself is deleted.
_SMALL_FILES, _SMALL_BYTES = 2000, 32 * _MEGABYTE
_LARGEST_IGNORED = 4 * _MEGABYTE


@dataclass(frozen=True)
class TreeListing:
    """Its paths are as in `Walk`, and not redacted, so it is kept among the private copies."""

    files: dict[str, Version]
    folders: dict[str, int]
    closed: dict[str, str]
    ignored_folders: list[str]
    heads: dict[str, moves.Position]

    def repository_of(self, path: str) -> str | None:
        """The innermost that holds it."""
        return next((folder for folder in reversed(folders_above(path)) if folder in self.heads), None)

    def is_blind_to(self, path: str) -> bool:
        """Whether it lies in a folder that was not looked into."""
        return bool(self.closed) and any(folder in self.closed for folder in folders_above(path))

    def save(self, copies: Copies, key: bytes) -> str:
        content = VersionContent(
            json.dumps(vars(self), separators=(",", ":"), sort_keys=True).encode(), "file"
        )
        copies.keep(digest := content.digest(key), content)
        return digest

    @classmethod
    def load(cls, copies: Copies, digest: str | None) -> Self | None:
        if (content := copies.get(digest)) is None:
            return None
        data = json.loads(content.data)
        files = {
            path: Version(name, mode, bits, tuple(owner), tuple(stamp), *rest)
            for path, (name, mode, bits, owner, stamp, *rest) in data["files"].items()
        }
        heads = {folder: moves.Position(*each) for folder, each in data["heads"].items()}
        return cls(**data | {"files": files, "heads": heads})


def forget_copies(tasks: Tasks, covers_file: Callable[[str], bool], is_in: Callable[[str], bool]) -> None:
    """Drops each copy that a listing has under such a path, and each whose text has such a thing in it."""
    copies, going = Copies(tasks), set[str]()
    for digest in copies:
        content = copies.get(digest)
        if content is None or is_in(text_in(content.data)):
            going.add(digest)
        # One that a task's own file only resembles is no listing.
        with suppress(ValueError, TypeError, KeyError):
            if (
                content
                and content.data.startswith(b'{"closed":')
                and (listing := TreeListing.load(copies, digest))
            ):
                going |= {each.digest for path, each in listing.files.items() if covers_file(path)}
    for digest in going:
        copies.drop(digest)


def take_listing(top: Path, tasks: Tasks, known: TreeListing | None, *, copying: bool) -> TreeListing:
    """Lists the files of a work tree as they are now.

    With `copying`, each file can be had again afterwards, from a copy or from git, as room allows.
    """
    started_ns, key, copies = time.time_ns(), tasks.key(), Copies(tasks)
    earlier = known.files if known else {}
    walk = Walk(
        top,
        skipping={os.path.realpath(tasks.folder.parent), *tasks.settings().get("mirrors", ())},
        ignored_before=[
            *(known.ignored_folders if known else ()),
            *(path for path, version in earlier.items() if version.is_ignored),
        ],
    )
    heads = {folder: moves.position(top / folder) for folder in walk.repositories}
    ignored_folders = sorted(walk.ignored & walk.folders.keys())
    listing = TreeListing({}, walk.folders, walk.closed, ignored_folders, heads)

    @cache
    def committed(folder: str) -> dict[str, worktree.Blob]:
        # What a damaged repository cannot give back is copied instead.
        with suppress(GitError):
            return worktree.blobs_at(top / folder, heads[folder].commit)
        return {}

    def blob_of(path: str, content: VersionContent) -> str | None:
        folder = listing.repository_of(path)
        blob = None if folder is None else committed(folder).get(path[len(folder) :])
        return blob.id if blob and blob.holds(content.data) else None

    sizes = {path: status.st_size for path, status in walk.files.items()}
    watched = [size for path, size in sizes.items() if path not in walk.ignored]
    is_small = len(watched) <= _SMALL_FILES and sum(watched) <= _SMALL_BYTES
    room = _COPIED_BYTES if copying else -1
    for path in sorted(sizes, key=lambda path: (path in walk.ignored, sizes[path])):
        status, is_ignored, version = walk.files[path], path in walk.ignored, earlier.get(path)
        largest, content = _LARGEST_IGNORED if is_ignored else LARGEST_READ, None
        if not (version and version.is_settled and version.stamp == stamp_of(status)):
            content = read_content(top / path, status, largest)
            version = version_of(key, status, content)._replace(
                is_settled=is_settled(stamp_of(status), started_ns), blob=content and blob_of(path, content)
            )
        if (is_small or not version.blob) and sizes[path] <= min(room, largest):
            room -= sizes[path]
            if not copies.renew(version.digest) and (content := content or read_content(top / path, status)):
                copies.keep(content.digest(key), content)
        listing.files[path] = (
            version if version.is_ignored == is_ignored else version._replace(is_ignored=is_ignored)
        )
    return listing
