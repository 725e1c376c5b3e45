"""Puts rows back into a live database, in one transaction through SQLite."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from knowngood.formats.sqlite import cells, errors, statements, tables
from knowngood.formats.sqlite.cells import Row, same
from knowngood.formats.sqlite.connect import open_connection, read_consistently, restrain
from knowngood.formats.sqlite.errors import SQLITE_ERRORS, Deadline, misfit
from knowngood.formats.sqlite.tables import TableInfo, quote, quote_all
from knowngood.model import limits
from knowngood.model.errors import KnowngoodError


@dataclass(frozen=True)
class RowEdit:
    """An insert (no `old`), a delete (no `new`) or an update.

    `old` is the live row as the plan saw it: its key, and any cells that must not have moved since.
    An update writes only those cells of `new` that differ from the live ones.
    """

    table: str
    key: tuple[str, ...]
    old: Row | None
    new: Row | None


def live_rows(path: Path, table: str, key: Sequence[str]) -> dict[str, Row]:
    """The exact cells of a live table, by row key. Nothing is redacted, not even the keys."""

    def read(connection: sqlite3.Connection, _: Deadline) -> list[Row]:
        described = _fitting_table(connection, table, set(key))
        tables.require_keepable(connection, described)
        return [
            dict(zip(batch, cells, strict=True))
            for batch in tables.read_batches(connection, described, tuple(key))
            for cells in zip(*batch.values(), strict=True)
        ]

    rows = sorted(read_consistently(path, read), key=lambda row: cells.order([row[name] for name in key]))
    key_cells = [[row[name] for name in key] for row in rows]
    twins = cells.number_twins([cells.row_key(each) for each in key_cells])
    return {cells.row_key(key_cells[position], twins.get(position)): row for position, row in enumerate(rows)}


def live_tables(path: Path) -> set[str]:
    return read_consistently(path, lambda connection, _: set(tables.table_kinds(connection)))


def roll_back(path: Path) -> None:
    """Lets SQLite undo a transaction whose writer died. One that is alive is left to go on."""
    if Path(f"{path}-journal").exists():
        with suppress(*SQLITE_ERRORS), closing(open_connection(path, "mode=rw", wait=0)) as connection:
            connection.execute("SELECT count(*) FROM sqlite_master")


def apply_rows(
    path: Path,
    edits: Sequence[RowEdit],
    create: Mapping[str, Sequence[str]] | None = None,
    drop: Sequence[str] = (),
) -> list[str]:
    """Makes all of the edits, or raises and makes none. Returns notices for the user.

    `create` has the SQL of each table to make first. A table in `drop` goes if the edits leave it empty.
    """
    with _opened(path, "mode=rw") as connection:
        return _in_one_transaction(connection, edits, create or {}, drop)


def with_rows_applied(
    data: bytes, edits: Sequence[RowEdit], create: Mapping[str, Sequence[str]]
) -> tuple[bytes, list[str]]:
    """Like `apply_rows`, for the bytes of a database that has no file yet."""
    with _opened(":memory:", "mode=memory") as connection:
        connection.deserialize(data)
        notes = _in_one_transaction(connection, edits, create, ())
        return connection.serialize(), notes


@contextmanager
def _opened(path: str | Path, options: str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(open_connection(path, options, wait=limits.DATABASE_WAIT_SECONDS)) as connection:
            yield connection
    except sqlite3.IntegrityError as error:
        kind = error.sqlite_errorname.removeprefix("SQLITE_CONSTRAINT").lstrip("_")
        raise misfit(f"a row breaks a constraint ({kind or 'of type'})") from None
    except SQLITE_ERRORS as error:
        raise KnowngoodError(errors.explain(error).message, "Nothing was changed. Try again.") from None


def _in_one_transaction(
    connection: sqlite3.Connection,
    edits: Sequence[RowEdit],
    create: Mapping[str, Sequence[str]],
    drop: Sequence[str],
) -> list[str]:
    restrain(connection, Deadline(limits.DATABASE_SECONDS))
    statements.add_newer_functions(connection)
    # A cascade would delete rows of tables that are not being restored.
    connection.execute("PRAGMA foreign_keys = OFF")
    connection.execute("PRAGMA fullfsync = ON")
    connection.execute("BEGIN IMMEDIATE")
    # A new table's rows go in before its triggers exist, so that none fires.
    for name, (table, *_) in create.items():
        _create(connection, name, table)
    notes = _apply(connection, edits)
    for name, (_, *dependents) in create.items():
        for sql in dependents:
            _create(connection, name, sql)
    notes += _drop_empty(connection, drop)
    connection.execute("COMMIT")
    return notes


def _create(connection: sqlite3.Connection, table: str, sql: str) -> None:
    try:
        connection.execute(sql)
    except sqlite3.OperationalError as error:
        if errors.primary_code(error) != sqlite3.SQLITE_ERROR:
            raise
        raise misfit(f"a name that the table {table} needs is taken") from None


def _drop_empty(connection: sqlite3.Connection, names: Sequence[str]) -> list[str]:
    notes = []
    for name in names:
        if connection.execute(f"SELECT 1 FROM {quote(name)} LIMIT 1").fetchall():
            notes.append(f"the table {name} stays, since it has gained rows")
        else:
            connection.execute(f"DROP TABLE {quote(name)}")
    return notes


def _apply(connection: sqlite3.Connection, edits: Sequence[RowEdit]) -> list[str]:
    needed: dict[str, set[str]] = {}
    for edit in edits:
        needed.setdefault(edit.table, set()).update(edit.key, edit.old or (), edit.new or ())
    edited = {name: _fitting_table(connection, name, columns) for name, columns in needed.items()}
    orphans = _orphans(connection)
    suspended = _suspend_triggers(connection, list(edited.values()))
    for table in edited.values():
        _edit_table(connection, table, [edit for edit in edits if edit.table == table.name])
    for sql in suspended:
        connection.execute(sql)
    return [
        f"rows of {name} that now refer to a row that is gone: {count}"
        for name, count in (_orphans(connection) - orphans).items()
    ]


def _fitting_table(connection: sqlite3.Connection, name: str, columns: set[str]) -> TableInfo:
    if name not in tables.table_kinds(connection):
        raise misfit(f"the table {name} is gone")
    table = tables.describe(connection, name)
    if missing := columns.difference(table.columns, [table.rowid]):
        raise misfit(f"the table {name} has no column {', '.join(sorted(missing))}")
    return table


def _edit_table(connection: sqlite3.Connection, table: TableInfo, edits: Sequence[RowEdit]) -> None:
    """Deletes, then updates, then inserts, so that a unique value is free before it is taken."""
    address = (table.rowid,) if table.rowid else table.primary_key
    inserts = [edit.new for edit in edits if edit.new and not edit.old]
    claimed: set[str] = set()
    for edit in sorted(edits, key=lambda edit: edit.new is not None):
        if not edit.old:
            continue
        matches = _matching(connection, table, edit.key, edit.old)
        live = next((row for row in matches if repr([row[name] for name in address]) not in claimed), None)
        if live is None:
            raise KnowngoodError(
                f"a row of {table.name} has changed since the plan was made",
                "Nothing was changed. Run the restore again.",
            )
        where = {name: live[name] for name in address}
        claimed.add(repr(list(where.values())))
        if edit.new and _updated(connection, table, live, edit.new, where):
            continue
        connection.execute(*statements.delete(table.name, where))
        if edit.new:
            inserts.append(live | edit.new)
    # Rows that keep their rowid go first, or a new row could be given it.
    for row in sorted(inserts, key=lambda row: table.rowid not in row):
        connection.execute(*statements.insert(table.name, row))
    if any(edit.new and not _matching(connection, table, edit.key, edit.new) for edit in edits):
        raise misfit(f"a column of {table.name} would change the type of a value")


def _updated(connection: sqlite3.Connection, table: TableInfo, live: Row, new: Row, where: Row) -> bool:
    """Updates a row. Returns False if another row still holds one of its unique values, as in a swap."""
    changes = {column: value for column, value in new.items() if not same(value, live[column])}
    try:
        if changes:
            connection.execute(*statements.update(table.name, changes, where))
    except sqlite3.IntegrityError as error:
        if error.sqlite_errorname != "SQLITE_CONSTRAINT_UNIQUE":
            raise
        return False
    return True


def _matching(connection: sqlite3.Connection, table: TableInfo, key: Sequence[str], row: Row) -> list[Row]:
    """The live rows that hold exactly these cells, with their rowids."""
    columns = (table.rowid, *table.columns) if table.rowid else table.columns
    where = {name: row[name] for name in key if name in row} or row
    found = connection.execute(*statements.select(table.name, columns, where))
    candidates = (dict(zip(columns, cells, strict=True)) for cells in found)
    return [live for live in candidates if all(same(value, live[name]) for name, value in row.items())]


def _suspend_triggers(connection: sqlite3.Connection, edited: Sequence[TableInfo]) -> list[str]:
    """Drops the triggers that would delete the agent's rows or alter restored ones, and returns their SQL.

    Others, such as those that keep a search index, still fire. The transaction hides the gap.
    """
    kinds = tables.table_kinds(connection)
    names = {table.name for table in edited}
    harmful = set()

    def notice(action: int, table: str | None, _: object, __: object, trigger: str | None) -> int:
        deletes = action == sqlite3.SQLITE_DELETE and kinds.get(table or "") == "ordinary"
        alters = action in (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE) and table in names
        if trigger and (deletes or alters):
            harmful.add(trigger)
        return sqlite3.SQLITE_OK

    connection.set_authorizer(notice)
    for table in edited:
        name, columns = quote(table.name), quote_all(table.columns)
        nulls = ", ".join("NULL" for _ in table.columns)
        connection.execute(f"EXPLAIN INSERT INTO {name} ({columns}) VALUES ({nulls})").fetchall()
        connection.execute(f"EXPLAIN UPDATE {name} SET ({columns}) = ({nulls})").fetchall()
        connection.execute(f"EXPLAIN DELETE FROM {name}").fetchall()
    connection.set_authorizer(None)

    triggers = dict(connection.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'"))
    for name in harmful:
        connection.execute(f"DROP TRIGGER {quote(name)}")
    return [sql for name, sql in triggers.items() if name in harmful]


def _orphans(connection: sqlite3.Connection) -> Counter[str]:
    orphans: Counter[str] = Counter()
    for name in tables.table_kinds(connection):
        # SQLite declines to check a foreign key that is itself ill-formed.
        with suppress(sqlite3.OperationalError):
            orphans[name] = sum(1 for _ in connection.execute(f"PRAGMA foreign_key_check({quote(name)})"))
    if not connection.in_transaction:
        raise KnowngoodError(errors.TOO_SLOW[0], "Nothing was changed. Try again.")
    return orphans
