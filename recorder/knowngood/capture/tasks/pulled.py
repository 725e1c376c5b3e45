"""What came into a work tree with a pull, a merge or a switch, and so is no edit of the task's."""

from functools import cache, cached_property
from pathlib import Path

from knowngood.capture.tasks.patch import patch_between, take_out
from knowngood.capture.tasks.versions import Version, VersionContent
from knowngood_mirror import worktree
from knowngood_mirror.worktree import Blob


class Pulled:
    """Of one repository. Each step is a pair of commits, whose difference was someone else's work."""

    def __init__(self, top: Path, steps: list[tuple[str | None, str]]) -> None:
        self._top, self._steps = top, steps
        self._blobs = cache(lambda commit: worktree.blobs_at(top, commit))

    @cached_property
    def paths(self) -> set[str]:
        pairs = ((self._blobs(old), self._blobs(new)) for old, new in self._steps)
        return {path for old, new in pairs for path, _ in old.items() ^ new.items()}

    def explains(self, path: str, before: Version | None, after: Version | None) -> bool:
        """Whether the file simply went from one commit's bytes to another's. It reads no content."""
        steps = self._steps_of(path)
        return (
            len(steps) == 1 and _is_as_committed(before, steps[0][0]) and _is_as_committed(after, steps[0][1])
        )

    def applied(self, path: str, content: VersionContent | None) -> VersionContent | None:
        """The file as it would be had the task only pulled. In a conflict it stays, as git has the rest."""
        for step in self._steps_of(path):
            old, new = (blob and self._checked_out(path, blob) for blob in step)
            if content == old or content == (step[0] and self._checked_out(None, step[0])):
                content = new
            elif content and old and new and (patch := patch_between(new.data, old.data)):
                merged = take_out(patch, content.data)
                mode = new.mode if content.mode == old.mode else content.mode
                content = content if merged is None else VersionContent(merged, mode)
        return content

    def _steps_of(self, path: str) -> list[tuple[Blob | None, Blob | None]]:
        pairs = ((self._blobs(old).get(path), self._blobs(new).get(path)) for old, new in self._steps)
        return [(old, new) for old, new in pairs if old != new]

    def _checked_out(self, path: str | None, blob: Blob) -> VersionContent:
        data = worktree.read_blob(self._top, blob.id, None if blob.mode == "link" else path)
        return VersionContent(data, blob.mode)


def _is_as_committed(version: Version | None, blob: Blob | None) -> bool:
    return (version and (version.blob, version.mode)) == (blob and (blob.id, blob.mode))
