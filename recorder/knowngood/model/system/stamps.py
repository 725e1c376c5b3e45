"""A file's stat as proof that it has not changed."""

import marshal
import os

# Inode, size, mtime and ctime. Those of a link's target and of a database's WAL follow in the same way.
Stamp = tuple[int, ...]
# Some stamps by path. Then the rest by folder: its path, the names in it, and one hash of their stamps.
Packed = tuple[dict[str, Stamp], list[tuple[str, str, int]]]

_SECOND = 10**9


def stamp_of(status: os.stat_result) -> Stamp:
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def wal_stamp_of(status: os.stat_result) -> Stamp:
    """Without its ctime, which SQLite moves whenever root opens the database, even to read."""
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_mtime_ns)


def last_written(stamp: Stamp) -> float:
    """The latest mtime in it, in seconds."""
    return max(stamp[2::4]) / _SECOND


def is_settled(stamp: Stamp, scanned_ns: int) -> bool:
    """False if a second write could have come within the same tick of the file system's clock."""
    ctime = max(stamp[3::4], default=0)
    return ctime < scanned_ns - (_SECOND // 50 if ctime % _SECOND else 2 * _SECOND)


def stamp_at(path: str) -> Stamp:
    """Of what the path leads to, and empty if that is nothing."""
    try:
        return (wal_stamp_of if path.endswith("-wal") else stamp_of)(os.stat(path))
    except OSError:
        return ()


def packed(stamps: dict[str, Stamp]) -> Packed:
    """An idle run reads these back and checks them, and does little else."""
    single: dict[str, Stamp] = {}
    folders: dict[str, dict[str, Stamp]] = {}
    for path, stamp in stamps.items():
        folder, _, name = path.rpartition("/")
        # A folder that is not watched itself may be one that cannot be opened.
        if stamp and folder in stamps and name and not name.endswith("-wal"):
            folders.setdefault(folder, {})[name] = stamp
        else:
            single[path] = stamp
    return single, [
        (folder, "/".join(files), hash(tuple(files.values()))) for folder, files in folders.items()
    ]


def load_stamps(path: str) -> Packed:
    """Raises OSError, or what `marshal` raises for a damaged file."""
    with open(path, "rb") as file:
        single, folders = marshal.loads(file.read())
    if not single:
        raise ValueError("it holds no stamps")
    return single, folders


def all_unmoved(stamps: Packed) -> bool:
    single, folders = stamps
    try:
        return all(stamp_at(path) == stamp for path, stamp in single.items()) and all(
            _hash_of_stamps(folder, names.split("/")) == expected for folder, names, expected in folders
        )
    except OSError:
        return False


def _hash_of_stamps(folder: str, names: list[str]) -> int:
    """From inside the folder, which spares the kernel the way there for each name."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        return hash(tuple([stamp_of(os.stat(name, dir_fd=descriptor)) for name in names]))
    finally:
        os.close(descriptor)
