"""What happened between snapshots: runs, receipts that no commit holds yet, and the last values seen."""

import json
import os
import re
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple, cast

from knowngood.model import jsontext
from knowngood.model.records import Receipt, merge_receipts
from knowngood.model.state import Entry, State, entry_from_json
from knowngood.model.store_layout import FORMAT
from knowngood.model.system.files import with_tilde
from knowngood.store.journal_keys import JournalKey, T
from knowngood.store.run_log import insert_run
from knowngood.store.version import require_known_format

# `after` is the number of the newest snapshot when the row was written. A later snapshot holds the
# row's content, so the row is void from that moment, even if the run dies before deleting it.
_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN;
CREATE TABLE runs (time REAL, trigger TEXT, outcome TEXT, complete INTEGER);
CREATE TABLE receipts (identity TEXT PRIMARY KEY, after INTEGER, body TEXT);
CREATE TABLE seen (path TEXT PRIMARY KEY, after INTEGER, entry TEXT);
CREATE TABLE seen_parts (path TEXT, blob TEXT, data BLOB, PRIMARY KEY (path, blob));
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE rhythms (clock TEXT PRIMARY KEY, regular INTEGER, seen REAL, body TEXT);
CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, target TEXT, body TEXT);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_TABLES = set(re.findall(r"CREATE TABLE (\w+)", _SCHEMA))


class Run(NamedTuple):
    time: float
    trigger: str
    outcome: str
    complete: bool


class Journal:
    def __init__(self, connection: sqlite3.Connection, *, is_new: bool) -> None:
        self._db = connection
        connection.execute("PRAGMA fullfsync = ON")  # or on macOS a commit stops at the drive's cache
        # True on a store's first run, and after the journal was lost or damaged.
        self.is_new = is_new
        if is_new:
            connection.executescript(_SCHEMA)

    @classmethod
    def open(cls, path: Path, writable: bool) -> "Journal":
        """Opens the journal. A missing or damaged journal opens empty: the history is the truth."""
        if path.exists():
            connection = sqlite3.connect(path, timeout=30)
            if _is_sound(connection, path):
                return cls(connection, is_new=False)
            connection.close()
        if not writable:
            return cls(sqlite3.connect(":memory:"), is_new=True)
        path.unlink(missing_ok=True)
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
        return cls(sqlite3.connect(path, timeout=30), is_new=True)

    @staticmethod
    def refuse_newer(path: Path) -> None:
        if path.exists():
            with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path, timeout=30)) as connection:
                version = connection.execute("PRAGMA user_version").fetchone()[0]
                require_known_format({"format": version}, with_tilde(path))

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A transaction. Every write belongs inside one."""
        with self._db:
            yield

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """A transaction after which the file holds no trace of any row that was ever deleted."""
        self._db.executescript("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;")
        with self._db:
            yield
        self._db.execute("VACUUM")

    def reword(self, edit: Callable[[Any], Any]) -> None:
        """Puts each stored value, waiting message and trigger through `edit`."""
        for table, column in (("notes", "value"), ("outbox", "body")):
            for row, text in self._db.execute(f"SELECT rowid, {column} FROM {table}").fetchall():
                edited = jsontext.dumps(edit(json.loads(text)))
                self._db.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (edited, row))
        for (trigger,) in self._db.execute("SELECT DISTINCT trigger FROM runs").fetchall():
            self._db.execute("UPDATE runs SET trigger = ? WHERE trigger = ?", (edit(trigger), trigger))

    def get(self, key: JournalKey[T]) -> T:
        row = self._db.execute("SELECT value FROM notes WHERE name = ?", (key.name,)).fetchone()
        return cast(T, json.loads(row[0])) if row else key.default

    def put(self, key: JournalKey[T], value: T) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?)", (key.name, jsontext.dumps(value)))

    def add_run(self, run: Run, keep_seconds: float) -> None:
        insert_run(self._db, run.time, run.trigger, run.outcome, run.complete)
        # Rows are in order of time, so this looks only at those that it deletes.
        self._db.execute(
            "DELETE FROM runs WHERE rowid < (SELECT rowid FROM runs WHERE time >= ? ORDER BY rowid LIMIT 1)",
            (time.time() - keep_seconds,),
        )

    def runs(self, limit: int = -1) -> list[Run]:
        """The logged runs, newest first."""
        rows = self._db.execute("SELECT * FROM runs ORDER BY rowid DESC LIMIT ?", (limit,))
        return [Run(when, trigger, outcome, bool(complete)) for when, trigger, outcome, complete in rows]

    def run_times(self, after: float) -> list[float]:
        """The times of the runs since `after`, oldest first."""
        with closing(self._db.execute("SELECT time FROM runs ORDER BY rowid DESC")) as rows:
            return list(takewhile(lambda when: when > after, (when for (when,) in rows)))[::-1]

    def last_success(self) -> Run | None:
        row = self._db.execute("SELECT * FROM runs WHERE complete ORDER BY rowid DESC LIMIT 1").fetchone()
        return Run(row[0], row[1], row[2], complete=True) if row else None

    def receipts(self, after: int) -> list[Receipt]:
        rows = self._db.execute("SELECT body FROM receipts WHERE after = ? ORDER BY identity", (after,))
        return [Receipt.from_json(json.loads(body)) for (body,) in rows]

    def add_receipts(self, after: int, receipts: Iterable[Receipt]) -> None:
        for receipt in receipts:
            identity = jsontext.dumps([receipt.path, receipt.key, receipt.rule])
            query = "SELECT body FROM receipts WHERE identity = ? AND after = ?"
            earlier = [
                Receipt.from_json(json.loads(body)) for (body,) in self._db.execute(query, (identity, after))
            ]
            [merged] = merge_receipts([*earlier, receipt])
            body = jsontext.dumps(merged.to_json())
            self._db.execute("REPLACE INTO receipts VALUES (?, ?, ?)", (identity, after, body))

    def seen(self, after: int, recorded: State) -> State:
        """The recorded state, with the skipped differences laid over it."""
        rows = self._db.execute("SELECT path, entry FROM seen WHERE after = ?", (after,)).fetchall()
        entries = {json.loads(path): entry and entry_from_json(json.loads(entry)) for path, entry in rows}
        parts = self._db.execute("SELECT blob, data FROM seen_parts")
        return recorded.updated(entries, {blob: zlib.decompress(data) for blob, data in parts})

    def set_seen(self, after: int, paths: Iterable[str], live: State, recorded: Mapping[str, Entry]) -> None:
        for path in paths:
            name, entry = jsontext.dumps(path), live.entries.get(path)
            body = entry and jsontext.dumps(entry.to_json())
            self._db.execute("REPLACE INTO seen VALUES (?, ?, ?)", (name, after, body))
            self._db.execute("DELETE FROM seen_parts WHERE path = ?", (name,))
            in_history = set(recorded[path].parts.values()) if path in recorded else set()
            for blob in set(entry.parts.values() if entry else ()) - in_history:
                data = zlib.compress(live.blob(blob), 1)
                self._db.execute("INSERT INTO seen_parts VALUES (?, ?, ?)", (name, blob, data))

    def clear_skipped(self) -> None:
        """Deletes the receipts and last seen values, once a snapshot holds them."""
        for table in ("receipts", "seen", "seen_parts"):
            self._db.execute(f"DELETE FROM {table}")

    def rhythms(self, *, only_regular: bool) -> list[Any]:
        rows = self._db.execute("SELECT body FROM rhythms WHERE regular >= ? ORDER BY clock", (only_regular,))
        return [json.loads(body) for (body,) in rows]

    def set_rhythm(self, clock: tuple[str, str], regular: bool, seen: float, body: Any) -> None:
        row = (jsontext.dumps(clock), regular, seen, jsontext.dumps(body))
        self._db.execute("REPLACE INTO rhythms VALUES (?, ?, ?, ?)", row)

    def drop_rhythms(self, clocks: Iterable[tuple[str, str]]) -> None:
        self._db.executemany("DELETE FROM rhythms WHERE clock = ?", [(jsontext.dumps(c),) for c in clocks])

    def drop_rhythms_if(self, goes: Callable[[tuple[str, str], Any], bool]) -> None:
        rows = self._db.execute("SELECT clock, body FROM rhythms").fetchall()
        clocks = ((tuple(json.loads(clock)), json.loads(body)) for clock, body in rows)
        self.drop_rhythms(clock for clock, body in clocks if goes(clock, body))

    def trim_rhythms(self, keep: int, not_before: float) -> None:
        """Drops old and surplus clocks. A regular clock never expires, and is the last to go."""
        self._db.execute("DELETE FROM rhythms WHERE NOT regular AND seen < ?", (not_before,))
        surplus = "SELECT clock FROM rhythms ORDER BY regular DESC, seen DESC LIMIT -1 OFFSET ?"
        self._db.execute(f"DELETE FROM rhythms WHERE clock IN ({surplus})", (keep,))

    def outbox(self) -> list[tuple[int, str, Any]]:
        """The id, target and body of each message that waits, oldest first."""
        rows = self._db.execute("SELECT * FROM outbox ORDER BY id")
        return [(number, target, json.loads(body)) for number, target, body in rows]

    def add_to_outbox(self, target: str, body: Any, keep: int) -> None:
        self._db.execute("INSERT INTO outbox VALUES (NULL, ?, ?)", (target, jsontext.dumps(body)))
        surplus = "SELECT id FROM outbox WHERE target = ? ORDER BY id DESC LIMIT -1 OFFSET ?"
        self._db.execute(f"DELETE FROM outbox WHERE id IN ({surplus})", (target, keep))

    def drop_from_outbox(self, number: int) -> None:
        self._db.execute("DELETE FROM outbox WHERE id = ?", (number,))


def _is_sound(connection: sqlite3.Connection, path: Path) -> bool:
    try:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        require_known_format({"format": version}, with_tilde(path))
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        return (
            bool(version)
            and tables >= _TABLES
            and connection.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok"
        )
    except sqlite3.OperationalError:
        raise  # locked or out of reach, which is no reason to start again
    except sqlite3.DatabaseError:
        return False
