"""What a task did to one path, and what several such edits come to."""

from dataclasses import dataclass, field
from typing import Literal

from knowngood.capture.tasks.patch import Hunk
from knowngood.capture.tasks.versions import Mode
from knowngood.model.checkpoint import File
from knowngood.model.records import Record
from knowngood.model.system.files import way_to

UndoObstacle = Literal["redacted", "unkept", "expired", "conflict", "unseen", "moved", "repository"]

# What stands for the digest of a folder.
FOLDER = "folder"


@dataclass(frozen=True)
class FileEdit(Record):
    # That of a folder ends in a slash.
    path: str
    # Digests, or None where there was nothing. Each names a private copy.
    before: str | None
    after: str | None
    # The permission bits before and after, and the owner before.
    bits: int | None = None
    bits_after: int | None = None
    owner: tuple[int, int] | None = None
    # If `path` is redacted, the digest of a private copy of the real one.
    real_path: str | None = None
    # The path whose file may have been moved here.
    origin: str | None = None
    # Whether the file was written to, and not replaced by another.
    in_place: bool = False
    # Whether git ignores the path.
    is_ignored: bool = False
    # Why it cannot be taken back.
    obstacle: UndoObstacle | None = None

    # A store from before there were copies has a patch instead, with a keyed hash for each line left.
    mode: Mode | None = None
    mode_after: Mode | None = None
    encoding: str | None = None
    hashes: list[str] = field(default_factory=list)
    hunks: list[Hunk] = field(default_factory=list)

    @property
    def is_folder(self) -> bool:
        return self.path.endswith("/")


def by_path(edits: list[FileEdit]) -> dict[str, list[FileEdit]]:
    """Each path's edits, oldest first. A path that ended as it began is left out."""
    chains: dict[str, list[FileEdit]] = {}
    for edit in edits:
        chains.setdefault(edit.path, []).append(edit)
    return {
        path: chain
        for path, chain in sorted(chains.items())
        if (chain[0].before, chain[0].bits) != (chain[-1].after, chain[-1].bits_after)
    }


def net_files(edits: list[FileEdit]) -> list[File]:
    """The files that the edits changed in all, without folders that only came or went along with them."""
    files, chains = [], by_path(edits)
    parents = {folder for path in chains for folder in folders_above(path)}
    for path, chain in chains.items():
        before, after = chain[0].before, chain[-1].after
        is_implied = chain[0].is_folder and before != after and (path in parents or chain[-1].is_ignored)
        if chain[-1].obstacle or not is_implied:
            files.append(File(path, "added" if before is None else "changed" if after else "removed", after))
    return files


def folders_above(path: str) -> list[str]:
    """The folders above a path, outermost first. The top is empty, and the others end in a slash."""
    return ["", *(f"{folder}/" for folder in list(way_to(path.rstrip("/")))[:-1])]
