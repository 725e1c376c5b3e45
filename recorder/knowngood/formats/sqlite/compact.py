"""A database as bytes that follow from its content alone, not from the writes that led to it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from knowngood.formats.sqlite.connect import open_connection, restrain
from knowngood.formats.sqlite.errors import Deadline
from knowngood.model import limits

# Places in the header.
_JOURNAL_MODE = slice(18, 20)
_WRITE_COUNTERS = (slice(24, 28), slice(40, 44), slice(92, 96))


def compacted(copy: bytes) -> bytes | None:
    """Without free pages, so also without deleted rows. None if that needs an extension of the agent's."""
    # Unlike plain VACUUM, VACUUM INTO keeps rowids. The memdb file system keeps its result off the disk.
    name = f"/knowngood-{os.urandom(8).hex()}"
    try:
        with opened(copy) as source, closing(open_connection(name, "vfs=memdb")) as target:
            source.execute("VACUUM INTO ?", (f"file:{name}?vfs=memdb",))
            data = bytearray(target.serialize())
    except sqlite3.OperationalError:
        return None
    data[_JOURNAL_MODE] = copy[_JOURNAL_MODE]
    for counter in _WRITE_COUNTERS:
        data[counter] = (1).to_bytes(4)
    return bytes(data)


@contextmanager
def opened(copy: bytes) -> Iterator[sqlite3.Connection]:
    """In memory, where a database can have no write-ahead log."""
    with closing(open_connection(":memory:", "mode=memory")) as connection:
        connection.deserialize(b"".join((copy[:18], b"\1\1", memoryview(copy)[20:])))
        restrain(connection, Deadline(limits.DATABASE_SECONDS))
        yield connection
