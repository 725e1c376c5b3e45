"""The index's SQLite file: its tables, how they are filled, and how it recovers from damage.

It is a cache: all of it is read again from the history when it is missing, damaged or out of step.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar, cast

import msgspec

from knowngood.model import jsontext
from knowngood.model.records import Receipt, Snapshot

INDEX_VERSION = 3
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS tip (commit_id TEXT);
CREATE TABLE IF NOT EXISTS snapshots (number INTEGER PRIMARY KEY, commit_id TEXT, time TEXT, body TEXT);
CREATE TABLE IF NOT EXISTS changes (snapshot INTEGER, path TEXT, key TEXT, renamed_from TEXT, body TEXT);
CREATE TABLE IF NOT EXISTS receipts (snapshot INTEGER, identity TEXT, count INTEGER, body TEXT);
CREATE INDEX IF NOT EXISTS changes_by_snapshot ON changes (snapshot, path, key, renamed_from);
CREATE INDEX IF NOT EXISTS changes_by_path ON changes (path, snapshot);
CREATE INDEX IF NOT EXISTS receipts_by_snapshot ON receipts (snapshot, identity, count);
PRAGMA user_version = {INDEX_VERSION};
"""
# What a damaged file can raise: SQLite's own errors, and those of reading a row that it did not notice.
DAMAGE = (sqlite3.DatabaseError, ValueError, TypeError, LookupError, msgspec.ValidationError)

_Method = TypeVar("_Method", bound=Callable[..., Any])


class Indexed(NamedTuple):
    """One snapshot's record."""

    snapshot: Snapshot
    commit: str
    # As the lines of JSON that the history holds.
    changes: Iterable[bytes]
    receipts: list[Receipt]


def rebuilt_if_corrupt(query: _Method) -> _Method:
    """Runs the query again on an index in memory, if the file proves corrupt when its page is read."""

    @wraps(query)
    def ask(index: "IndexFile", *arguments: Any, **options: Any) -> Any:
        try:
            return query(index, *arguments, **options)
        except DAMAGE:
            if not index.start_again():
                raise
            return query(index, *arguments, **options)

    return cast(_Method, ask)


class IndexFile:
    def __init__(self, connection: sqlite3.Connection) -> None:
        # Set by the history that it serves.
        self.refill: Callable[[], None] | None = None
        self._file: Path | None = None
        self._db = connection
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version not in (0, INDEX_VERSION):
            raise sqlite3.DatabaseError("another release made this index")
        if not version:
            connection.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")

    @classmethod
    def in_memory(cls) -> Self:
        return cls(sqlite3.connect(":memory:"))

    @classmethod
    def open(cls, path: Path) -> Self:
        for _ in range(2):
            try:
                path.parent.mkdir(mode=0o700, exist_ok=True)
                os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
                index = cls(sqlite3.connect(path, timeout=30))
                index.tip()
                index._file = path
                return index
            except (OSError, sqlite3.OperationalError):
                break
            except DAMAGE:
                path.unlink(missing_ok=True)
        return cls.in_memory()

    def start_again(self) -> bool:
        """Deletes the file and carries on in memory. Returns False if there is no file."""
        file, self._file = self._file, None
        if file is None:
            return False
        self._db.close()
        with suppress(OSError):
            file.unlink()
        self._db = self.in_memory()._db
        if self.refill:
            self.refill()
        return True

    def close(self) -> None:
        self._db.close()

    @rebuilt_if_corrupt
    def tip(self) -> str | None:
        """The last commit that was indexed."""
        row = self._db.execute("SELECT commit_id FROM tip").fetchone()
        return row[0] if row else None

    def extend(self, tip: str, records: Iterable[Indexed], *, afresh: bool = False) -> None:
        """Adds snapshots to the index.

        A snapshot that is there already stays as it is, so two readers may race to do this.
        """
        self._db.execute("PRAGMA secure_delete = ON")  # a purge may be why the old rows go
        with self._db:
            for table in ("tip", "snapshots", "changes", "receipts") if afresh else ("tip",):
                self._db.execute(f"DELETE FROM {table}")
            self._db.execute("INSERT INTO tip VALUES (?)", (tip,))
            for record in records:
                self._add(record)

    def _add(self, record: Indexed) -> None:
        number = record.snapshot.snapshot
        heading = (number, record.commit, record.snapshot.time, jsontext.dumps(record.snapshot.to_json()))
        if not self._db.execute("INSERT OR IGNORE INTO snapshots VALUES (?, ?, ?, ?)", heading).rowcount:
            return
        rows = (_change_row(number, line.decode()) for line in record.changes)
        self._db.executemany("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", rows)
        self._db.executemany(
            "INSERT INTO receipts VALUES (?, ?, ?, ?)",
            (
                (
                    number,
                    as_cell([receipt.path, receipt.key, receipt.rule]),
                    receipt.count,
                    as_cell(receipt.to_json()),
                )
                for receipt in record.receipts
            ),
        )


def as_cell(value: object) -> str:
    """A value as JSON for a cell, because SQLite refuses a name that is not valid Unicode."""
    return jsontext.dumps(value)


def _change_row(number: int, line: str) -> tuple[int, str, str, str | None, str]:
    change = json.loads(line)
    old_name = as_cell(change["old"]) if change.get("aspect") == "name" and change["old"] else None
    return number, as_cell(change["path"]), as_cell(change["key"]), old_name, line
