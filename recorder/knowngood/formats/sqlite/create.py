"""Builds databases: from a recorded schema and rows, or as a compact copy of another."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress

from knowngood.formats.sqlite import errors
from knowngood.formats.sqlite.cells import Row
from knowngood.formats.sqlite.connect import open_connection, restrain
from knowngood.formats.sqlite.errors import SQLITE_ERRORS, Deadline
from knowngood.formats.sqlite.schema import PRAGMAS, Statement, load_statements, read_statements
from knowngood.formats.sqlite.statements import add_newer_functions, insert
from knowngood.formats.sqlite.tables import quote, table_kinds
from knowngood.model import limits
from knowngood.model.errors import KnowngoodError
from knowngood_filters.lazy import regex

# SQLite writes these openings itself, whatever was typed.
_ALLOWED = regex(
    rf"CREATE (TABLE|VIRTUAL TABLE|INDEX|UNIQUE INDEX|VIEW|TRIGGER) |PRAGMA ({'|'.join(PRAGMAS)}) = -?\d+\Z"
)
_TABLES = ("CREATE TABLE", "CREATE VIRTUAL TABLE")
_SAFE_MODULES = {"fts3", "fts4", "fts5", "rtree", "rtree_i32"}
# 1 GB in pages of 4 KB, which ends a schema that fills its own tables.
_MAX_PAGES = 2**18
_HINT = "Nothing was written. Read the rows with `knowngood show`."
# Places in the header.
_JOURNAL_MODE = slice(18, 20)
_WRITE_COUNTERS = (slice(24, 28), slice(40, 44), slice(92, 96))


def database_bytes(schema: bytes, tables: Mapping[str, Iterable[Row]]) -> tuple[bytes, list[str]]:
    """The file of a new database, and a note on each thing that was left out."""
    try:
        with closing(open_connection(":memory:", "mode=memory")) as connection:
            notes = _build(connection, load_statements(schema), tables)
            return connection.serialize(), notes
    except (*SQLITE_ERRORS, OverflowError) as error:
        raise KnowngoodError(f"the database cannot be made: {errors.explain(error).message}", _HINT) from None


def in_wal_mode(data: bytes) -> bytes:
    """The database's bytes with WAL mode set in the header, which SQLite cannot do in memory."""
    return data[:18] + b"\2\2" + data[20:]


def table_statements(schema: bytes, names: Iterable[str]) -> dict[str, list[Statement]]:
    """Each table's own statement, then its indexes and triggers. Only SQLite can tell whose those are."""
    data, _ = database_bytes(schema, {})
    with closing(open_connection(":memory:", "mode=memory")) as connection:
        connection.deserialize(data)
        return {name: found for name in names if (found := read_statements(connection, [name]))}


def _build(
    connection: sqlite3.Connection, schema: list[Statement], tables: Mapping[str, Iterable[Row]]
) -> list[str]:
    if not all(_ALLOWED.match(statement.sql) for statement in schema):
        raise KnowngoodError("the recorded schema holds a statement that is not CREATE", _HINT)
    restrain(connection, Deadline(limits.DATABASE_SECONDS))
    add_newer_functions(connection)
    connection.execute(f"PRAGMA max_page_count = {_MAX_PAGES}")
    connection.execute("PRAGMA user_version = 0")  # writes the header of a database with no tables
    connection.set_authorizer(_authorize)

    # Rows go in before the triggers exist, so that none fires.
    notes = _create(connection, [each for each in schema if each.sql.startswith(_TABLES)])
    kinds = table_kinds(connection)
    for name, rows in tables.items():
        if kinds.get(name) not in ("ordinary", "virtual"):
            notes.append(f"the rows of {name} were left out")
            continue
        for row in rows:
            connection.execute(*insert(name, row))
    notes += _create(connection, [each for each in schema if not each.sql.startswith(_TABLES)])
    for name in (quote(name) for name, kind in kinds.items() if kind == "virtual"):
        # A search index must match the table it follows. Other virtual tables refuse this.
        with suppress(sqlite3.OperationalError):
            connection.execute(f"INSERT INTO {name} ({name}) VALUES ('rebuild')")
    connection.set_authorizer(None)
    return notes


def _create(connection: sqlite3.Connection, schema: Iterable[Statement]) -> list[str]:
    notes = []
    for statement in schema:
        try:
            connection.execute(statement.sql)
        except sqlite3.DatabaseError as error:
            unsupported = errors.primary_code(error) in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_AUTH)
            if not unsupported or statement.sql.startswith("CREATE TABLE"):
                raise
            notes.append(f"the {statement.kind} {statement.name} was left out: it cannot be made here")
    return notes


def _authorize(action: int, _: object, detail: str | None, *__: object) -> int:
    unsafe_module = action == sqlite3.SQLITE_CREATE_VTABLE and (detail or "").lower() not in _SAFE_MODULES
    denied = unsafe_module or action in (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_RECURSIVE)
    return sqlite3.SQLITE_DENY if denied else sqlite3.SQLITE_OK


def compacted(copy: bytes) -> bytes | None:
    """The database without free pages, and so without deleted rows. None if that needs an extension."""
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
    """Opens a database's bytes in memory, where it can have no write-ahead log."""
    with closing(open_connection(":memory:", "mode=memory")) as connection:
        connection.deserialize(b"".join((copy[:18], b"\1\1", memoryview(copy)[20:])))
        restrain(connection, Deadline(limits.DATABASE_SECONDS))
        yield connection
