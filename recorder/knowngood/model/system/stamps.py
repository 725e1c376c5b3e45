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
    """The stamp of a WAL file.

    It leaves out the ctime, which SQLite moves whenever root opens the database.
    """
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_mtime_ns)


def last_written(stamp: Stamp) -> float:
    """The latest mtime in it, in seconds."""
    return max(stamp[2::4]) / _SECOND


def is_settled(stamp: Stamp, scanned_ns: int) -> bool:
    """Whether the file was last changed safely before the scan, so that any later write moves its stamp."""
    ctime = max(stamp[3::4], default=0)
    return ctime < scanned_ns - (_SECOND // 50 if ctime % _SECOND else 2 * _SECOND)


def stamp_at(path: str) -> Stamp:
    """The stamp of what the path leads to. Empty if that is nothing."""
    try:
        return (wal_stamp_of if path.endswith("-wal") else stamp_of)(os.stat(path))
    except OSError:
        return ()


def packed(stamps: dict[str, Stamp]) -> Packed:
    """The stamps in a form that an idle run can load and check quickly."""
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
    """Reads packed stamps. Raises OSError, or what `marshal` raises for a damaged file."""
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
    """One hash of the files' stamps. They are taken from inside the folder, which saves path lookups."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        return hash(tuple([stamp_of(os.stat(name, dir_fd=descriptor)) for name in names]))
    finally:
        os.close(descriptor)
