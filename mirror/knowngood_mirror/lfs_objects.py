"""LFS pointers, and the objects that they name inside a git directory."""

import hashlib
import os
import re
from pathlib import Path

from knowngood_mirror.disk import make_private_folder, write_private
from knowngood_mirror.errors import GitError
from knowngood_mirror.git import Git

_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\noid sha256:([0-9a-f]{64})\nsize \d+\n")
_POINTER_SIZES = range(120, 150)


def pointer_to(data: bytes) -> bytes:
    oid = hashlib.sha256(data).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(data)}\n".encode()


def object_path(directory: Path, pointer: bytes) -> Path | None:
    """Where git-lfs keeps what a pointer names. None if it is no pointer."""
    match = _POINTER.fullmatch(pointer)
    return _path(directory, match[1].decode()) if match else None


def pointers(git: Git, *revisions: str) -> dict[str, bytes]:
    """Each pointer that these revisions reach, by the id of the object it names."""
    small = f"--filter=blob:limit={_POINTER_SIZES.stop}"
    ids = git.run("rev-list", "--objects", "--no-object-names", small, *revisions, "--")
    facts = (line.split() for line in git.text("cat-file", "--batch-check", feed=ids).splitlines())
    blobs = "".join(f"{id}\n" for id, kind, size in facts if kind == "blob" and int(size) in _POINTER_SIZES)
    contents = git.run("cat-file", "--batch", feed=blobs.encode())
    return {match[1].decode(): match[0] for match in _POINTER.finditer(contents)}


def held(git: Git, *revisions: str) -> list[str]:
    """The objects that these revisions name and that are here: a text may only look like a pointer."""
    if not (git.directory / "lfs" / "objects").is_dir():
        return []
    return sorted(oid for oid in pointers(git, *revisions) if _path(git.directory, oid).is_file())


def held_bytes(git: Git, *revisions: str) -> int:
    return sum(_path(git.directory, oid).stat().st_size for oid in held(git, *revisions))


def keep(directory: Path, data: bytes) -> None:
    path = _path(directory, hashlib.sha256(data).hexdigest())
    make_private_folder(path.parent)
    write_private(path, data, durable=True)


def copy(source: Path, destination: Path, oid: str) -> None:
    """Copy one object between git directories. git-lfs itself would make a hard link."""
    if _path(source, oid).is_file() and not _path(destination, oid).exists():
        if not is_whole(source, oid):
            raise GitError(f"the LFS object {oid[:12]} is damaged in {source}", "Run `knowngood verify`.")
        keep(destination, _path(source, oid).read_bytes())


def is_whole(directory: Path, oid: str) -> bool:
    with open(_path(directory, oid), "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == oid


def drop_unreachable(git: Git) -> None:
    """Delete the objects that no commit names any more, and partial ones."""
    top = git.directory / "lfs"
    if top.is_dir():
        kept = pointers(git, "--all")
        for folder, _, names in os.walk(top):
            for name in set(names) - kept.keys():
                Path(folder, name).unlink()


def _path(directory: Path, oid: str) -> Path:
    return directory / "lfs" / "objects" / oid[:2] / oid[2:4] / oid
