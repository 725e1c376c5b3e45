"""Reads a live database as of one commit, leaving no trace and failing no writer.

| the database                     | how it is read                                               |
|----------------------------------|--------------------------------------------------------------|
| at rest, with no log             | in place, with no lock; valid if it stood still              |
| large, with -wal and -shm        | as one more WAL reader, which cannot write to -shm           |
| any other, or one that has moved | from a private copy, made with no lock, in memory or unlinked |
"""

import io
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TypeVar

from knowngood.formats.sqlite import errors
from knowngood.formats.sqlite.errors import SQLITE_ERRORS, Deadline
from knowngood.formats.sqlite.files import DatabaseFiles, DatabaseStamp, Unsteady
from knowngood.model import limits
from knowngood.model.errors import ReadError

T = TypeVar("T")

MAGIC = b"SQLite format 3\0"

# SQLite takes its own copy of a database in memory, so it is there twice for a moment.
_IN_MEMORY_BYTES = 12 * 1024 * 1024
# How often, or how long, a small database is copied in vain before it is read as a large one.
_COPY_ATTEMPTS = 20
_COPY_SECONDS = 0.5
_PAUSE_SECONDS = 0.002
_STEPS_BETWEEN_CHECKS = 50_000


def is_database(head: bytes) -> bool:
    return head.startswith(MAGIC)


def is_in_wal_mode(head: bytes) -> bool:
    return head[18:20] == b"\2\2"


def read_consistently(path: Path, read: Callable[[sqlite3.Connection, Deadline], T]) -> T:
    """What `read` makes of the database. It is called again if the database moved under it.

    The calling process must have no connection of its own to the file: it would lose its locks.
    """
    return read_with_commit(path, lambda connection, deadline, _: read(connection, deadline))


def read_with_commit(path: Path, read: Callable[[sqlite3.Connection, Deadline, str], T]) -> T:
    """Like `read_consistently`, and passes `read` the last commit made before it began."""

    def attempt(files: DatabaseFiles, number: int, deadline: Deadline) -> T:
        commit = files.last_commit()
        with _choose_way(files, number, deadline) as connection:
            _begin(connection, deadline)
            return read(connection, deadline, commit)

    return _keep_trying(path, attempt)


def consistent_copy(path: Path) -> bytes:
    """The database as one file, with what its log holds. Nothing in it is redacted."""

    def attempt(files: DatabaseFiles, number: int, deadline: Deadline) -> bytes:
        stamp = files.stamp()
        if stamp.wal_mode and number:
            files.hold_side_files()
        copy = io.BytesIO()
        files.copy_to(copy, stamp, deadline)
        return copy.getvalue()

    return _keep_trying(path, attempt)


def open_connection(path: str | Path, options: str, *, wait: float = 0) -> sqlite3.Connection:
    """A connection that begins no transaction by itself, and reads text that isn't UTF-8 reversibly."""
    escaped = "".join(f"%{byte:02X}" for byte in os.fsencode(path))
    connection = sqlite3.connect(f"file:{escaped}?{options}", uri=True, timeout=wait, isolation_level=None)
    connection.text_factory = partial(str, encoding="utf-8", errors="surrogateescape")
    return connection


def restrain(connection: sqlite3.Connection, deadline: Deadline) -> None:
    """Limits the connection's time, and keeps what it sorts off the disk."""
    connection.set_progress_handler(deadline.passed, _STEPS_BETWEEN_CHECKS)
    connection.execute("PRAGMA temp_store = MEMORY")
    connection.execute("PRAGMA cell_size_check = ON")


def _keep_trying(path: Path, attempt: Callable[[DatabaseFiles, int, Deadline], T]) -> T:
    deadline = Deadline(limits.DATABASE_SECONDS)
    patience = None
    number = 0
    try:
        with closing(DatabaseFiles(path)) as files:
            while True:
                try:
                    return attempt(files, number, deadline)
                except Unsteady:
                    patience = patience or Deadline(limits.DATABASE_WAIT_SECONDS)
                    if patience.passed():
                        raise
                number += 1
                time.sleep(_PAUSE_SECONDS)
    except (OSError, *SQLITE_ERRORS) as error:
        raise errors.explain(error) from None


def _choose_way(
    files: DatabaseFiles, attempt: int, deadline: Deadline
) -> AbstractContextManager[sqlite3.Connection]:
    stamp = files.stamp()
    if not attempt and not stamp.log_header and not stamp.recent:
        return _in_place(files, stamp)
    large = stamp.size + files.log_size() > _IN_MEMORY_BYTES
    if large and not attempt and not stamp.log_header:
        time.sleep(0.025)  # cheaper than a copy, if the writer is done
        if not stamp.recent:
            return _in_place(files, stamp)
    outrun = attempt >= _COPY_ATTEMPTS or (attempt and deadline.spent() > _COPY_SECONDS)
    if stamp.wal_mode and (large or outrun) and files.hold_side_files():
        return _beside_writers(files)
    return (_unlinked_copy if large else _memory_copy)(files, stamp, deadline)


@contextmanager
def _in_place(files: DatabaseFiles, stamp: DatabaseStamp) -> Iterator[sqlite3.Connection]:
    with closing(open_connection(files.path, "mode=ro&immutable=1")) as connection:
        try:
            yield connection
        except Exception:
            # A file that moved can fail in any way, and is not to blame.
            files.require_unchanged(stamp)
            raise
    files.require_unchanged(stamp)


@contextmanager
def _beside_writers(files: DatabaseFiles) -> Iterator[sqlite3.Connection]:
    with closing(open_connection(files.path, "mode=ro&readonly_shm=1")) as connection:
        try:
            yield connection
        except sqlite3.OperationalError as error:
            # A reader that cannot write to -shm must wait for a writer to set it up or fix it.
            waits = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PROTOCOL)
            if errors.primary_code(error) in waits:
                raise Unsteady(*errors.LOCKED) from None
            raise


@contextmanager
def _memory_copy(
    files: DatabaseFiles, stamp: DatabaseStamp, deadline: Deadline
) -> Iterator[sqlite3.Connection]:
    with closing(open_connection(":memory:", "mode=memory")) as connection:
        with io.BytesIO() as copy:
            if _fill(copy, files, stamp, deadline):
                connection.deserialize(copy.getvalue())
        yield connection


@contextmanager
def _unlinked_copy(
    files: DatabaseFiles, stamp: DatabaseStamp, deadline: Deadline
) -> Iterator[sqlite3.Connection]:
    import tempfile

    descriptor, name = tempfile.mkstemp(prefix="knowngood-")
    with open(descriptor, "wb") as copy:
        # SQLite can only open a name. The file loses its name while it is still empty,
        # so it must not be `immutable`: SQLite would go on taking it for empty.
        try:
            connection = open_connection(name, "mode=ro&nolock=1")
        finally:
            os.unlink(name)
        with closing(connection):
            _fill(copy, files, stamp, deadline)
            yield connection


def _fill(copy: IO[bytes], files: DatabaseFiles, stamp: DatabaseStamp, deadline: Deadline) -> bool:
    """Makes the copy, marked as needing no log. Returns whether there was anything to copy."""
    files.copy_to(copy, stamp, deadline)
    files.release_side_files()
    if not copy.seek(0, os.SEEK_END):
        return False
    copy.seek(18)
    copy.write(b"\1\1")
    copy.flush()
    return True


def _begin(connection: sqlite3.Connection, deadline: Deadline) -> None:
    restrain(connection, deadline)
    connection.execute("BEGIN")
    try:
        connection.execute("SELECT count(*) FROM sqlite_master").fetchone()
    except sqlite3.DatabaseError as error:
        if not str(error).startswith("malformed database schema"):
            raise
        # SQLite then passes over what it cannot parse, such as a table in a newer syntax.
        connection.execute("PRAGMA writable_schema = ON")


OLDEST_VERSION = (3, 36)
# From here on, a build that was made with `deserialize` turned on lacks nothing.
_OLDEST_BUILD = (3, 33)


def require_sqlite() -> str:
    """The version that Python was built with, if it is new enough."""
    if sqlite3.sqlite_version_info < _OLDEST_BUILD or not hasattr(sqlite3.Connection, "deserialize"):
        raise ReadError(
            f"SQLite {sqlite3.sqlite_version} is too old, or was built without `deserialize`",
            "Install knowngood under a Python that has SQLite {}.{} or later.".format(*OLDEST_VERSION),
        )
    return sqlite3.sqlite_version
