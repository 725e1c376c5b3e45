"""What can still be learnt of a database that is damaged."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from knowngood.formats.sqlite import errors, tables
from knowngood.formats.sqlite.cells import Row
from knowngood.formats.sqlite.connect import read_consistently
from knowngood.formats.sqlite.errors import is_damage
from knowngood.formats.sqlite.schema import Statement, read_statements
from knowngood.model.errors import ReadError


@dataclass(frozen=True)
class Remains:
    """Nothing in it is redacted."""

    schema: list[Statement] = field(default_factory=list, repr=False)
    rows: dict[str, list[Row]] = field(default_factory=dict, repr=False)
    # The tables that could be read only up to the damage.
    cut_short: list[str] = field(default_factory=list)


def read_remains(path: Path, *, but: Collection[str]) -> Remains:
    def read(connection: sqlite3.Connection, deadline: errors.Deadline) -> Remains:
        remains = Remains(read_statements(connection))
        for name, kind in tables.table_kinds(connection).items():
            if kind in ("ordinary", "virtual") and name not in but:
                try:
                    _read_into(remains.rows.setdefault(name, []), connection, name)
                except errors.SQLITE_ERRORS:
                    remains.cut_short.append(name)
                deadline.check()
        return remains

    try:
        return read_consistently(path, read)
    except ReadError as error:
        if not is_damage(error):
            raise
        return Remains()


def _read_into(rows: list[Row], connection: sqlite3.Connection, name: str) -> None:
    table = tables.describe(connection, name)
    columns = (table.rowid, *table.columns) if table.rowid else table.columns
    for cells in connection.execute(f"SELECT {tables.quote_all(columns)} FROM {table.scan}"):
        rows.append(dict(zip(columns, cells, strict=True)))
