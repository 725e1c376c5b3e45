"""Which task counted each reply and call, and how far each transcript was read.

A session that is resumed or forked starts with a transcript of work that an earlier one has counted.
"""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from knowngood.capture.tasks.spool import Tasks

_SCHEMA = """
PRAGMA auto_vacuum = FULL;
CREATE TABLE IF NOT EXISTS counted (id TEXT PRIMARY KEY, task TEXT, time REAL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS counted_by_time ON counted (time);
CREATE TABLE IF NOT EXISTS offsets (file TEXT PRIMARY KEY, offset INTEGER, mark TEXT, time REAL);
"""


class Ledger:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def claim(self, item: str, task: str) -> bool:
        """Whether `task` is the one that counts it. The first to ask is."""
        self._db.execute("INSERT OR IGNORE INTO counted VALUES (?, ?, ?)", (item, task, time.time()))
        return bool(self._db.execute("SELECT task = ? FROM counted WHERE id = ?", (task, item)).fetchone()[0])

    def offset(self, file: str) -> tuple[int, str]:
        """With a mark of the bytes before it, which shows whether the file is still the same."""
        row = self._db.execute("SELECT offset, mark FROM offsets WHERE file = ?", (file,)).fetchone()
        return (row[0], row[1]) if row else (0, "")

    def set_offset(self, file: str, offset: int, mark: str) -> None:
        self._db.execute("REPLACE INTO offsets VALUES (?, ?, ?, ?)", (file, offset, mark, time.time()))
        self._db.commit()


@contextmanager
def open_ledger(tasks: Tasks) -> Iterator[Ledger]:
    with _connected(tasks) as connection:
        yield Ledger(connection)


def expire_ledger(tasks: Tasks, keep_seconds: float) -> None:
    if tasks.ledger.exists():
        with _connected(tasks) as connection:
            for table in ("counted", "offsets"):
                connection.execute(f"DELETE FROM {table} WHERE time < ?", (time.time() - keep_seconds,))


@contextmanager
def _connected(tasks: Tasks) -> Iterator[sqlite3.Connection]:
    """A damaged ledger starts again empty."""
    try:
        connection = _connect(tasks)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        tasks.ledger.unlink()
        connection = _connect(tasks)
    with closing(connection), connection:
        yield connection


def _connect(tasks: Tasks) -> sqlite3.Connection:
    os.close(os.open(tasks.ledger, os.O_RDWR | os.O_CREAT, 0o600))
    connection = sqlite3.connect(tasks.ledger, timeout=20)
    try:
        connection.executescript(_SCHEMA)
    except sqlite3.Error:
        connection.close()
        raise
    return connection
