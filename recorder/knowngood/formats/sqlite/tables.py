"""What a database says of its tables: their columns, size, soundness and what names a row."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from knowngood.formats.sqlite import errors
from knowngood.formats.sqlite.cells import SqlValue
from knowngood.model import limits
from knowngood.model.errors import ReadError
from knowngood_filters.lazy import regex

_LARGE_ROWS = 5_000
_LARGE_BYTES = 5_000_000
_BATCH_ROWS = 500
_ROWID_NAMES = ("rowid", "_rowid_", "oid")
# In order of preference.
_IDENTITY_COLUMNS = ("id", "uuid", "key", "name", "slug", "path")
# Where FTS, R*Tree and sqlite-vec keep a virtual table's data. SQLite knows only for modules it has.
_SHADOW_SUFFIX = regex(
    r"_(config|content|data|docsize|idx|segdir|segments|stat|node|parent|rowid"
    r"|auxiliary|chunks|info|rowids|(vector_chunks|metadatachunks|metadatatext)\d+)"
)


@dataclass(frozen=True)
class TableInfo:
    name: str
    # Generated columns are left out: they follow from the others, and may need a function we lack.
    columns: tuple[str, ...]
    primary_key: tuple[str, ...]
    # A name for the rowid that no column has taken. None in a WITHOUT ROWID table.
    rowid: str | None

    @property
    def scan(self) -> str:
        """The table for a FROM clause, with no index: one may need a missing collation, or hide damage."""
        return f"{quote(self.name)} NOT INDEXED"


def quote(name: str) -> str:
    # Backticks, because SQLite takes an unknown name in double quotes for a string.
    return "`" + name.replace("`", "``") + "`"


def quote_all(names: Iterable[str]) -> str:
    return ", ".join(map(quote, names))


def table_kinds(connection: sqlite3.Connection) -> dict[str, str]:
    """Each table's name → ordinary, virtual, shadow or internal."""
    query = "SELECT name, rootpage FROM sqlite_master WHERE type = 'table' ORDER BY name"
    roots = {str(name): root for name, root in connection.execute(query)}
    virtual = [name for name, root in roots.items() if not root]

    def kind(name: str) -> str:
        if name.startswith("sqlite_"):
            return "internal"
        if name in virtual:
            return "virtual"
        shadows = (name.startswith(owner) and _SHADOW_SUFFIX.fullmatch(name, len(owner)) for owner in virtual)
        return "shadow" if any(shadows) else "ordinary"

    return {name: kind(name) for name in roots}


def describe(connection: sqlite3.Connection, name: str) -> TableInfo:
    found = connection.execute(f"PRAGMA table_xinfo({quote(name)})").fetchall()
    if not found:
        raise sqlite3.OperationalError("no such table")
    columns = tuple(column for _, column, *_, hidden in found if not hidden)
    primary_key = sorted((place, column) for _, column, *_, place, _ in found if place)
    taken = {column.lower() for _, column, *_ in found}
    rowid = next((alias for alias in _ROWID_NAMES if alias not in taken), None)
    try:
        connection.execute(f"SELECT {rowid} FROM {quote(name)} LIMIT 0")
    except sqlite3.OperationalError:
        rowid = None
    return TableInfo(name, columns, tuple(column for _, column in primary_key), rowid)


def is_large(connection: sqlite3.Connection, table: TableInfo) -> bool:
    return _has_more_rows(connection, table, _LARGE_ROWS) or _has_more_bytes(connection, table, _LARGE_BYTES)


def require_keepable(connection: sqlite3.Connection, table: TableInfo) -> None:
    if _has_more_rows(connection, table, limits.TABLE_ROWS):
        raise errors.too_large(f"{limits.TABLE_ROWS:,} rows")
    if _has_more_bytes(connection, table, limits.TABLE_BYTES):
        raise errors.too_large(f"{limits.TABLE_BYTES // 2**20} MB")


def require_sound(connection: sqlite3.Connection, table: TableInfo) -> None:
    """Raises for damage that reading the rows would miss, as in an index."""
    try:
        (verdict,) = connection.execute(f"PRAGMA quick_check({quote(table.name)})").fetchone()
    except sqlite3.OperationalError as error:
        if errors.primary_code(error) == sqlite3.SQLITE_ERROR:
            return  # the check needs a function or collation that only the agent has
        raise
    # Other verdicts are about constraints, which are the agent's business.
    if verdict.startswith("***"):
        raise ReadError(*errors.DAMAGED)


def choose_key(connection: sqlite3.Connection, table: TableInfo) -> tuple[str, ...]:
    """The columns that name a row."""
    if table.primary_key:
        return table.primary_key
    for columns in _unique_indexes(connection, table):
        nulls = " OR ".join(f"{quote(column)} IS NULL" for column in columns)
        if not connection.execute(f"SELECT 1 FROM {table.scan} WHERE {nulls} LIMIT 1").fetchone():
            return columns
    by_lower_name = {column.lower(): column for column in table.columns}
    singular = table.name.lower().removesuffix("s")
    for column in filter(None, map(by_lower_name.get, (*_IDENTITY_COLUMNS, f"{singular}_id"))):
        query = f"SELECT count(*) = count(DISTINCT {quote(column)} COLLATE BINARY) FROM {table.scan}"
        if connection.execute(query).fetchone()[0]:
            return (column,)
    return (table.rowid,) if table.rowid else table.columns


def read_batches(
    connection: sqlite3.Connection, table: TableInfo, key: tuple[str, ...]
) -> Iterator[dict[str, tuple[SqlValue, ...]]]:
    """The rows, some hundreds at a time, as column → its cells. The rowid leads, if it is the key."""
    columns = (table.rowid, *table.columns) if table.rowid and table.rowid in key else table.columns
    cursor = connection.execute(f"SELECT {quote_all(columns)} FROM {table.scan}")
    while rows := cursor.fetchmany(_BATCH_ROWS):
        yield dict(zip(columns, zip(*rows, strict=True), strict=True))


def pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchone()[0])


def _unique_indexes(connection: sqlite3.Connection, table: TableInfo) -> list[tuple[str, ...]]:
    """The columns of each unique index on all rows and plain columns, shortest first."""
    indexes = [
        tuple(column for *_, column in connection.execute(f"PRAGMA index_info({quote(name)})"))
        for _, name, unique, _, partial in connection.execute(f"PRAGMA index_list({quote(table.name)})")
        if unique and not partial
    ]
    plain = (columns for columns in indexes if set(columns) <= set(table.columns))
    return sorted(plain, key=lambda columns: (len(columns), columns))


def _has_more_rows(connection: sqlite3.Connection, table: TableInfo, limit: int) -> bool:
    return bool(connection.execute(f"SELECT 1 FROM {table.scan} LIMIT 1 OFFSET {limit}").fetchone())


def _has_more_bytes(connection: sqlite3.Connection, table: TableInfo, limit: int) -> bool:
    if pragma(connection, "page_count") * pragma(connection, "page_size") <= limit:
        return False
    # A BLOB's length is known without loading it. That of a text would stop at a NUL.
    lengths = ", ".join(
        f"CASE typeof({name}) WHEN 'text' THEN length(CAST({name} AS BLOB)) "
        f"ELSE ifnull(length({name}), 0) END"
        for name in map(quote, table.columns)
    )
    for row in connection.execute(f"SELECT {lengths} FROM {table.scan}"):
        limit -= sum(row)
        if limit < 0:
            return True
    return False
