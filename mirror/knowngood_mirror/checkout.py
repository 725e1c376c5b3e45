"""The files of a local mirror: update them, and tell whether a person touched them."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from knowngood_mirror.disk import make_private_folder
from knowngood_mirror.errors import Blocked
from knowngood_mirror.git import Git
from knowngood_mirror.names import is_safe
from knowngood_mirror.refs import EMPTY_TREE
from knowngood_mirror.repository import blob_id

FINDER_LITTER = ".DS_Store"

_READ_ONLY_UMASK = 0o277


class LocalEdit(NamedTuple):
    """One file's blob before and after. None is no file."""

    path: str
    old: str | None
    new: str | None


def edits_between(git: Git, old: str | None, new: str) -> list[LocalEdit]:
    fields = git.text("diff-tree", "-r", "-z", "--no-renames", old or EMPTY_TREE, new).split("\0")
    edits = []
    for facts, path in zip(fields[::2], fields[1::2], strict=False):
        _, mode, before, after, status = facts.split()
        if status != "D" and not (mode.startswith("100") and is_safe(path)):
            raise Blocked(
                f"the history holds {path!r}, which is not safe to check out", "Run `knowngood verify`."
            )
        edits.append(LocalEdit(path, None if status == "A" else before, None if status == "D" else after))
    return edits


def apply(git: Git, folder: Path, edits: list[LocalEdit], commit: str) -> None:
    """Safe to repeat after a kill at any point.

    Git writes the files under a umask that leaves no write bit, which saves a chmod and a second hashing of
    each. Folders need that bit, so they are made here first.
    """
    _remove(folder, [Path(edit.path) for edit in edits if edit.new is None])
    written = [edit.path for edit in edits if edit.new]
    for parent in {os.path.dirname(path) for path in written}:
        make_private_folder(folder / parent)
    git.run("read-tree", "--reset", commit)
    paths = "".join(f"{path}\0" for path in written).encode()
    git.run("checkout-index", "--force", "--index", "-z", "--stdin", feed=paths, umask=_READ_ONLY_UMASK)


def touched_paths(git: Git, folder: Path, unfinished: list[LocalEdit]) -> list[str]:
    """What was edited, deleted or added, other than by our own `unfinished` update."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored")
    differing = {entry[3:] for entry in git.text("status", *options).split("\0") if entry}
    differing -= {edit.path for edit in unfinished}
    differing |= {edit.path for edit in unfinished if not _is_our_doing(git, folder / edit.path, edit)}
    return sorted(path for path in differing if os.path.basename(path) != FINDER_LITTER)


def _is_our_doing(git: Git, path: Path, edit: LocalEdit) -> bool:
    if path.is_symlink():
        return False
    if not path.is_file():
        return True
    content = path.read_bytes()
    if blob_id(content) in (edit.old, edit.new):
        return True
    if edit.new is None or path.stat().st_mode & 0o222:
        return False
    return git.run("cat-file", "blob", edit.new).startswith(content)  # cut short in mid-write


def _remove(top: Path, files: list[Path]) -> None:
    """And the folders that they leave empty, innermost first."""
    for file in files:
        # An earlier try may have put the new commit's folder in this file's place already.
        if not (top / file).is_dir():
            with suppress(FileNotFoundError, NotADirectoryError):
                (top / file).unlink()
    for folder in sorted({top / parent for file in files for parent in file.parents[:-1]}, reverse=True):
        if folder.is_dir() and not set(os.listdir(folder)) - {FINDER_LITTER}:
            (folder / FINDER_LITTER).unlink(missing_ok=True)
            folder.rmdir()
