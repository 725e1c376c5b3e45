"""What happened in a user's work tree since a baseline. Nothing is written there."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from knowngood.capture.tasks.copies import Copies
from knowngood.capture.tasks.edits import FOLDER, FileEdit, UndoObstacle, folders_above
from knowngood.capture.tasks.listing import TreeListing, take_listing
from knowngood.capture.tasks.origins import TICK, Origins
from knowngood.capture.tasks.pulled import Pulled
from knowngood.capture.tasks.spool import Tasks
from knowngood.capture.tasks.versions import Version, VersionContent
from knowngood.capture.tasks.walk import is_generated
from knowngood.model.checkpoint import CodeCommit
from knowngood.model.records import Record
from knowngood_mirror import moves, worktree
from knowngood_mirror.errors import GitError

_MOST_COMMITS = 200


@dataclass(frozen=True)
class Baseline(Record):
    """A work tree at one moment."""

    time: float
    head: str | None
    # The digest of its listing, among the private copies.
    listing: str | None = None


class Look:
    """One look at a work tree. What it returns is redacted. Without `copying` it writes nothing at all."""

    def __init__(self, top: Path, tasks: Tasks, since: Baseline | None, *, copying: bool = True) -> None:
        self.top = top
        self.since = since
        self.time = time.time()
        self._tasks, self._copies, self._copying = tasks, Copies(tasks), copying
        self._hide = tasks.redactor().redact_text
        self._pulls: dict[str, Pulled] = {}
        self.before = TreeListing.load(self._copies, since.listing if since else None)

    @property
    def head(self) -> str | None:
        return self.now.heads[""].commit if "" in self.now.heads else None

    @cached_property
    def now(self) -> TreeListing:
        known = self.before or TreeListing.load(self._copies, self._copies.labelled(str(self.top)))
        return take_listing(self.top, self._tasks, known, copying=self._copying)

    def baseline(self) -> Baseline:
        digest = self.now.save(self._copies, self._tasks.key())
        # The next task here need not read every file again.
        self._copies.label(str(self.top), digest)
        return Baseline(self.time, self.head, digest)

    def unseen(self) -> list[str]:
        """Why there may be edits that are not listed."""
        if self.before is None:
            return ["the work tree as the task found it is not on record"]
        closed = self.before.closed.items() | self.now.closed.items()
        return sorted(
            f"{self._hide(path or './')} cannot be read" for path, why in closed if why == "unreadable"
        )

    def edits(self, *, with_pulled: bool = False) -> list[FileEdit]:
        if self.before is None or self.since is None:
            return []
        edits = [
            *self._file_edits(self.before, self.since.time, with_pulled),
            *self._folder_edits(self.before),
            *self._repository_edits(self.before),
        ]
        return [self._redacted(edit) for edit in edits]

    def commits(self) -> list[CodeCommit]:
        """Those made here since the baseline."""
        if not self.since or not self.head:
            return []
        start = (self.before and self.before.heads.get("")) or moves.Position(self.since.head, None)
        if start == self.now.heads[""]:
            return []
        try:
            made = moves.since(self.top, start, self.since.time).made
            facts = worktree.describe(self.top, made[-_MOST_COMMITS:])
        except GitError:
            return []
        return [
            CodeCommit(each.id, self._hide(each.subject), each.patch_id, each.author_time) for each in facts
        ]

    def _file_edits(self, then: TreeListing, began: float, with_pulled: bool) -> Iterator[FileEdit]:
        paths = then.files.keys() | self.now.files.keys()
        differing = sorted(
            each for each in paths if _state(then.files.get(each)) != _state(self.now.files.get(each))
        )
        if not differing:
            return
        rules_moved = any(path.endswith(".gitignore") for path in differing)
        origins = Origins(self.top, then.files, differing, began)
        left = {path: self.now.files[path] for path in differing if path in self.now.files}
        moves_in = {path: origins.moved_from(path, version) for path, version in left.items()}
        moved_away = {origin for path, origin in moves_in.items() if not left[path].is_ignored or rules_moved}
        for path in differing:
            before, after = then.files.get(path), left.get(path)
            is_by_product = path not in moved_away and self._is_by_product(path, before, after, rules_moved)
            if is_by_product or self.now.is_blind_to(path):
                continue
            if after and then.is_blind_to(path):
                # One with an older ctime was there all along, under an ignore rule that has gone.
                if after.stamp[3] / 1e9 >= began - TICK:
                    yield FileEdit(path, "unseen", after.digest, obstacle="unseen")
                continue
            before = before if with_pulled else self._after_pulling(then, path, before, after)
            if _state(before) != _state(after):
                obstacle = self._obstacle(then, path, before, after, origins) if self._copying else None
                yield replace(_edit(path, before, after), origin=moves_in.get(path), obstacle=obstacle)

    def _obstacle(
        self, then: TreeListing, path: str, before: Version | None, after: Version | None, origins: Origins
    ) -> UndoObstacle | None:
        if before and not self._content(then, path, before):
            return None if after and after.digest == before.digest else "unkept"
        if after and not before and path.rpartition("/")[2] == ".git":
            return "repository"
        return "moved" if after and origins.is_from_elsewhere(path, after) else None

    def _is_by_product(
        self, path: str, before: Version | None, after: Version | None, rules_moved: bool
    ) -> bool:
        """Whether it is an ignored file such as builds, tests and servers write as they run."""
        if not all(version.is_ignored for version in (before, after) if version):
            return False
        if is_generated(path):
            return True
        if before is None:
            return not rules_moved
        return after is not None and self._copies.get(before.digest) is None

    def _after_pulling(
        self, then: TreeListing, path: str, before: Version | None, after: Version | None
    ) -> Version | None:
        """The file as it would be, had the task made no edit of its own."""
        folder = self.now.repository_of(path)
        if folder is None:
            return before
        with suppress(GitError):
            pulled, name = self._pulled(then, folder), path[len(folder) :]
            if name not in pulled.paths:
                return before
            if pulled.explains(name, before, after):
                return after
            content = before and self._content(then, path, before)
            if (before and not content) or (wanted := pulled.applied(name, content)) == content:
                return before
            if wanted is None:
                return None
            digest = wanted.digest(self._tasks.key())
            if after and after.digest == digest:
                return after
            if self._copying:
                self._copies.keep(digest, wanted)
            like = next((each for each in (before, after) if each and each.mode == wanted.mode), None)
            bits = like.bits if like else {"file": 0o644, "executable": 0o755, "link": 0}[wanted.mode]
            return Version(digest, wanted.mode, bits, like.owner if like else None)
        return before

    def _pulled(self, then: TreeListing, folder: str) -> Pulled:
        if folder not in self._pulls:
            start, steps = then.heads.get(folder, moves.Position(None, None)), []
            if self.since and start.commit != self.now.heads[folder].commit:
                with suppress(GitError):
                    steps = moves.since(self.top / folder, start, self.since.time).pulled
            self._pulls[folder] = Pulled(self.top / folder, steps)
        return self._pulls[folder]

    def _content(self, then: TreeListing, path: str, version: Version) -> VersionContent | None:
        """What only git holds is copied now, as git may prune it."""
        content, folder = self._copies.get(version.digest), then.repository_of(path)
        if content is None and version.blob and folder is not None:
            with suppress(GitError):
                content = VersionContent(worktree.read_blob(self.top / folder, version.blob), version.mode)
        if content and self._copying:
            self._copies.keep(version.digest, content)
        return content

    def _folder_edits(self, then: TreeListing) -> Iterator[FileEdit]:
        pulled = {
            above
            for folder, each in self._pulls.items()
            for path in each.paths
            for above in folders_above(folder + path)
        }
        ignored = {*then.ignored_folders, *self.now.ignored_folders}
        for path in sorted({path for path, _ in then.folders.items() ^ self.now.folders.items()} - pulled):
            before, after = then.folders.get(path), self.now.folders.get(path)
            if then.is_blind_to(path) or self.now.is_blind_to(path) or then.closed.get(path) == "generated":
                continue
            edit = FileEdit(
                path, None if before is None else FOLDER, None if after is None else FOLDER, before, after
            )
            is_lost = after is None and path in then.closed
            yield replace(edit, is_ignored=path in ignored, obstacle="unkept" if is_lost else None)

    def _repository_edits(self, then: TreeListing) -> Iterator[FileEdit]:
        for folder in sorted(then.heads.keys() ^ self.now.heads.keys()):
            path = f"{folder}.git"
            is_file = path in then.files or path in self.now.files
            if not (is_file or then.is_blind_to(path) or self.now.is_blind_to(path)):
                before, after = (FOLDER, None) if folder in then.heads else (None, FOLDER)
                yield FileEdit(f"{path}/", before, after, obstacle="repository")

    def _redacted(self, edit: FileEdit) -> FileEdit:
        path, real_path = self._hide(edit.path), None
        if path != edit.path and self._copying:
            name = VersionContent(os.fsencode(edit.path), "link")
            self._copies.keep(real_path := name.digest(self._tasks.key()), name)
        return replace(edit, path=path, real_path=real_path, origin=edit.origin and self._hide(edit.origin))


def _state(version: Version | None) -> tuple[str, int] | None:
    return (version.digest, version.bits) if version else None


def _edit(path: str, before: Version | None, after: Version | None) -> FileEdit:
    return FileEdit(
        path,
        before.digest if before else None,
        after.digest if after else None,
        before.bits if before else None,
        after.bits if after else None,
        before.owner if before else None,
        in_place=bool(before and after and before.stamp[:1] == after.stamp[:1]),
        is_ignored=all(each.is_ignored for each in (before, after) if each),
    )
