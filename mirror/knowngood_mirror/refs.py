"""Read refs straight from their files, and move them in transactions."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from knowngood_mirror.errors import GitError

PUBLIC = "refs/heads/main"
PRIVATE = "refs/private/main"
RECEIPTS = "refs/heads/main-receipts"
HEADS = "refs/heads/"
TAGS = "refs/tags/"
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

_ID = re.compile(r"[0-9a-f]{40}")
_ABSENT = "0" * 40
_FORBIDDEN = re.compile(r"[\x00-\x20\x7f~^:?*\[\\\ud800-\udfff]|\.\.|@\{|//|/\.|\.lock(/|$)|[/.]$")


class RefUpdate(NamedTuple):
    """A ref going from one object to another. None is a ref that isn't there."""

    ref: str
    old: str | None
    new: str | None


def read_ref(directory: Path, ref: str) -> str | None:
    try:
        value = (directory / ref).read_text(errors="replace").strip()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return _packed_refs(directory).get(ref)
    if not _ID.fullmatch(value):
        raise GitError(f"{ref} is damaged in {directory}", "Run `knowngood verify`.")
    return value


def read_refs(directory: Path, prefix: str = "refs/") -> dict[str, str]:
    """Every ref whose name starts with `prefix`."""
    loose = {}
    for folder, _, names in os.walk(directory / prefix.rpartition("/")[0]):
        for name in names:
            path = Path(folder, name)
            if not name.endswith(".lock") and _ID.fullmatch(
                value := path.read_text(errors="replace").strip()
            ):
                loose[path.relative_to(directory).as_posix()] = value
    return {ref: value for ref, value in (_packed_refs(directory) | loose).items() if ref.startswith(prefix)}


def checked_ref(ref: str) -> str:
    if not ref.startswith("refs/") or _FORBIDDEN.search(ref):
        raise GitError(
            f"git does not allow the name {ref!r}",
            "Use letters, digits, `-`, `_` and `/` in branches and names.",
        )
    return ref


def checked_id(value: str) -> str:
    if not _ID.fullmatch(value):
        raise GitError(f"{value!r} is not the id of a git object", "Run `knowngood verify`.")
    return value


def moves_between(old: Mapping[str, str], new: Mapping[str, str]) -> list[RefUpdate]:
    return [
        RefUpdate(ref, old.get(ref), new.get(ref))
        for ref in sorted({*old, *new})
        if old.get(ref) != new.get(ref)
    ]


def transaction(moves: Sequence[RefUpdate]) -> bytes:
    """Input for `update-ref --stdin`, up to where only `commit` is left to say."""
    updates = [f"update {checked_ref(ref)} {new or _ABSENT} {old or _ABSENT}\n" for ref, old, new in moves]
    return "".join(["start\n", *updates, "prepare\n"]).encode()


def _packed_refs(directory: Path) -> dict[str, str]:
    try:
        lines = (directory / "packed-refs").read_text("utf-8", "surrogateescape").split("\n")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    return {line[41:]: line[:40] for line in lines if _ID.match(line)}
