"""Writes values into SQL statements with their exact types and bytes."""

import sqlite3
from collections.abc import Iterable

from knowngood.formats.sqlite.cells import STRAY_BYTE, Row, SqlValue, as_bytes
from knowngood.formats.sqlite.tables import quote, quote_all

# SQL, and the values for its marks.
BoundStatement = tuple[str, list[SqlValue]]


def insert(table: str, row: Row) -> BoundStatement:
    # OR ABORT overrules a table's own ON CONFLICT REPLACE, which would delete another row.
    marks = ", ".join(map(_mark, row.values()))
    return f"INSERT OR ABORT INTO {quote(table)} ({quote_all(row)}) VALUES ({marks})", _bound(row.values())


def update(table: str, cells: Row, where: Row) -> BoundStatement:
    settings = ", ".join(f"{quote(column)} = {_mark(value)}" for column, value in cells.items())
    sql = f"UPDATE OR ABORT {quote(table)} SET {settings} WHERE {_condition(where)}"
    return sql, _bound([*cells.values(), *where.values()])


def delete(table: str, where: Row) -> BoundStatement:
    return f"DELETE FROM {quote(table)} WHERE {_condition(where)}", _bound(where.values())


def select(table: str, columns: Iterable[str], where: Row) -> BoundStatement:
    sql = f"SELECT {quote_all(columns)} FROM {quote(table)} WHERE {_condition(where)}"
    return sql, _bound(where.values())


def add_newer_functions(connection: sqlite3.Connection) -> None:
    """Defines the SQL functions that our SQLite may lack.

    An agent that bundles a newer SQLite may use these in its constraints.
    """
    if sqlite3.sqlite_version_info < (3, 43):
        connection.create_function("octet_length", 1, _octet_length, deterministic=True)


def _octet_length(value: SqlValue) -> int | None:
    if value is None:
        return None
    return len(value if isinstance(value, bytes) else str(value).encode())


def _condition(where: Row) -> str:
    return " AND ".join(f"{quote(column)} IS {_mark(value)}" for column, value in where.items())


def _mark(value: SqlValue) -> str:
    return "CAST(? AS TEXT)" if isinstance(value, str) and STRAY_BYTE.search(value) else "?"


def _bound(values: Iterable[SqlValue]) -> list[SqlValue]:
    return [as_bytes(v) if isinstance(v, str) and STRAY_BYTE.search(v) else v for v in values]
