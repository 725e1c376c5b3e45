"""A file's stat as proof that it has not changed."""

import marshal
import os

# Inode, size, mtime and ctime. Those of a link's target and of a database's WAL follow in the same way.
Stamp = tuple[int, ...]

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


def load_stamps(path: str) -> dict[str, Stamp]:
    """Raises OSError, or what `marshal` raises for a damaged file."""
    with open(path, "rb") as file:
        stamps = marshal.loads(file.read())
    if not stamps or not isinstance(stamps, dict):
        raise ValueError("it holds no stamps")
    return stamps


def all_unmoved(stamps: dict[str, Stamp]) -> bool:
    """This loop is most of an idle run, so the usual case makes no call but the stat."""
    for path, stamp in stamps.items():
        try:
            status = os.stat(path)
            if (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns) == stamp:
                continue
        except OSError:
            pass
        if stamp_at(path) != stamp:
            return False
    return True
