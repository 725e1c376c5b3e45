"""Look after the packs of a repository of ours, and clear away what a killed git leaves in it."""

import os
from pathlib import Path

from knowngood_mirror import lfs_objects
from knowngood_mirror.disk import read_marker, sync_with_parents, write_marker
from knowngood_mirror.errors import GitError
from knowngood_mirror.git import Git, require_version

MAX_PACKS = 40
MAX_UNPACKED_BYTES = 64 << 20

# A manifest of a megabyte changes by a line each time, so long delta chains are what keeps the store small.
_PACKING = ("-d", "-q", "-n", "--depth=250", "--window=4", "--window-memory=32m", "--threads=1")
_SMALL_MEMORY = (
    *("-c", "core.deltaBaseCacheLimit=16m", "-c", "pack.deltaCacheSize=16m"),
    *("-c", "core.packedGitWindowSize=8m", "-c", "core.packedGitLimit=32m"),
    *("-c", "repack.writeBitmaps=false"),
)
_SYNCS_PACKED_REFS = (2, 36)
_PACKED_SIZE = "knowngood-packed-size"


def lock_files(directory: Path) -> list[Path]:
    """Git's locks on the index, the config and the refs."""
    found = [directory / name for name in _names(directory) if name.endswith(".lock")]
    for folder, _, names in os.walk(directory / "refs"):
        found += [Path(folder, name) for name in names if name.endswith(".lock")]
    return found


def clear_leftovers(directory: Path) -> None:
    """Removes the lock files and partial packs of killed runs.

    Only for the holder of the repository's lock, to whom every lock file and partial pack is stale.
    """
    packs = directory / "objects" / "pack"
    names = set(_names(packs))
    for name in names:
        stem = name.rpartition(".")[0]
        if name.endswith(".keep") or not {f"{stem}.pack", f"{stem}.idx"} <= names or name.startswith(".tmp-"):
            (packs / name).unlink(missing_ok=True)
    reports = [
        name for name in _names(directory) if name.startswith(("fast_import_crash_", "packed-refs.new"))
    ]
    for path in (*lock_files(directory), *(directory / name for name in reports)):
        path.unlink(missing_ok=True)


def is_due(directory: Path) -> bool:
    """Whether to repack now: enough has piled up, and the disk has room for a second copy."""
    sizes = _pack_sizes(directory)
    if len(sizes) < 2 or (
        len(sizes) < MAX_PACKS and sum(sizes) - _packed_size(directory) < MAX_UNPACKED_BYTES
    ):
        return False
    disk = os.statvfs(directory)
    return disk.f_bavail * disk.f_frsize > 2 * sum(sizes)


def repack(git: Git) -> None:
    """Merge the small packs only, so that the cost follows what is new and not the whole history."""
    git.run(*_SMALL_MEMORY, "repack", "--geometric=2", *_PACKING)
    _pack_tags(git)
    write_marker(git.directory / _PACKED_SIZE, str(sum(_pack_sizes(git.directory))))


def _pack_tags(git: Git) -> None:
    """Branches stay in files of their own, which `move_refs` has synced."""
    try:
        require_version(_SYNCS_PACKED_REFS)
    except GitError:
        return
    git.run("pack-refs")
    sync_with_parents(git.directory, git.directory / "packed-refs")


def drop_unreachable(git: Git) -> None:
    """Remove every object that no ref reaches, from reflogs, packs, loose files and LFS."""
    clear_leftovers(git.directory)
    for name in ("ORIG_HEAD", "FETCH_HEAD"):
        (git.directory / name).unlink(missing_ok=True)
    git.run("reflog", "expire", "--expire=all", "--all")
    git.run(*_SMALL_MEMORY, "repack", "-a", *_PACKING)
    git.run("prune", "--expire=now")
    lfs_objects.drop_unreachable(git)
    (git.directory / "objects" / "info" / "commit-graph").unlink(missing_ok=True)
    write_marker(git.directory / _PACKED_SIZE, str(sum(_pack_sizes(git.directory))))


def copy_pack(source: Path, git: Git, *, wanted: list[str], present: list[str]) -> None:
    """Copy what `wanted` reaches and `present` doesn't, as one pack that needs no other.

    The source's objects are lent to this one process: nothing is linked, and nothing else comes along.
    """
    objects = str(source / "objects").replace("\\", "\\\\").replace('"', '\\"')
    git.run(
        *("pack-objects", "-q", "--revs", "--window=1", "--depth=250", "--delta-base-offset", "--non-empty"),
        str(git.directory / "objects" / "pack" / "pack"),
        feed="".join(f"{line}\n" for line in (*wanted, "--not", *present)).encode(),
        variables={"GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{objects}"'},
    )


def _pack_sizes(directory: Path) -> list[int]:
    packs = directory / "objects" / "pack"
    return [(packs / name).stat().st_size for name in _names(packs) if name.endswith(".pack")]


def _packed_size(directory: Path) -> int:
    note = read_marker(directory / _PACKED_SIZE) or ""
    return int(note) if note.isdecimal() else 0


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except FileNotFoundError:
        return []
