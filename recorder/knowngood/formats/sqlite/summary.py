"""The figures of a summarized table: its rows, sums of usage, and the values of watched columns."""

import hashlib
import marshal
import math
import sqlite3
import time
from dataclasses import asdict, dataclass

from knowngood.formats.sqlite import cells
from knowngood.formats.sqlite.redact import TableRedactor
from knowngood.formats.sqlite.tables import TableInfo, pragma, quote, quote_all
from knowngood.model import limits
from knowngood.model.policy import TableDecision
from knowngood_filters.model import Key, Value
from knowngood_filters.pointer import parse_key
from knowngood_filters.secrets.redactor import Redactor

_PROBES = 64
_NEWEST_ROWS = 500
# The last version of marshal whose bytes depend on the value alone.
_WITHOUT_REFERENCES = 2
# A few rows deleted from the middle leave no sign, so every count is redone this often.
_RECOUNT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class _Count:
    """A count of a table's rows, with what would show that some have since been deleted."""

    rows: int
    first: int
    last: int
    probed: int
    pages: int
    free_pages: int
    schema_version: int
    counted_at: int


def count_rows(connection: sqlite3.Connection, table: TableInfo) -> int:
    return int(connection.execute(f"SELECT count(*) FROM {table.scan}").fetchone()[0])


def count_on(connection: sqlite3.Connection, table: TableInfo, cursor: Value) -> tuple[int, Value]:
    """The rows of a large table and the next cursor. Only new rows are counted, unless some have gone."""
    if not table.rowid:
        return count_rows(connection, table), None
    first, last = (
        connection.execute(f"SELECT {end}({table.rowid}) FROM {table.scan}").fetchone()[0]
        for end in ("min", "max")
    )
    if last is None:
        return 0, None
    pages, free_pages = pragma(connection, "page_count"), pragma(connection, "freelist_count")
    schema_version = pragma(connection, "schema_version")
    earlier = _load(cursor)
    if (
        earlier
        and (first, schema_version) == (earlier.first, earlier.schema_version)
        and pages >= earlier.pages
        and free_pages <= earlier.free_pages
        and 0 <= time.time() - earlier.counted_at < _RECOUNT_SECONDS
        and _probe(connection, table, earlier.first, earlier.last) == earlier.probed
    ):
        query = f"SELECT count(*) FROM {table.scan} WHERE {table.rowid} > ?"
        rows = earlier.rows + connection.execute(query, (earlier.last,)).fetchone()[0]
        counted_at = earlier.counted_at
    else:
        rows, counted_at = count_rows(connection, table), int(time.time())
    if last - first > 10 * rows:
        return rows, None  # rowids this sparse are the agent's own, and new ones may fall anywhere
    probed = _probe(connection, table, first, last)
    return rows, asdict(_Count(rows, first, last, probed, pages, free_pages, schema_version, counted_at))


def column_figures(
    connection: sqlite3.Connection, table: TableInfo, decision: TableDecision, redactor: TableRedactor
) -> dict[str, Value]:
    """The sums and values that a decision asks for. Agents update these in old rows, so all are read."""
    figures: dict[str, Value] = {}
    if decision.usage:
        columns = [column for column in decision.usage if column in table.columns]
        figures["usage"] = {column: _sum(connection, table, column) for column in columns}
    if decision.watch:
        watched = [name for name in decision.watch if _watched_key(table, name)[0] in table.columns]
        figures["values"] = {name: _values(connection, table, name, redactor) for name in watched}
    return figures


def digest(connection: sqlite3.Connection, table: TableInfo, redactor: Redactor) -> str:
    """A keyed hash of a small table, so that work which leaves its count as it was still gets a receipt."""
    rows = hashlib.sha256()
    for row in connection.execute(f"SELECT {quote_all(table.columns)} FROM {table.scan}"):
        rows.update(marshal.dumps(row, _WITHOUT_REFERENCES))
    return redactor.digest(rows.hexdigest())


def _load(cursor: Value) -> _Count | None:
    try:
        return _Count(**{name: int(number) for name, number in cursor.items()})
    except (AttributeError, TypeError, ValueError):
        return None


def _probe(connection: sqlite3.Connection, table: TableInfo, first: int, last: int) -> int:
    """How many are there of the newest rowids, and of some spread evenly over the rest."""
    spread = ", ".join(str(first + (last - first) * step // _PROBES) for step in range(_PROBES))
    count = f"SELECT count(*) FROM {table.scan} WHERE {table.rowid}"
    query = f"SELECT ({count} IN ({spread})) + ({count} BETWEEN {last - _NEWEST_ROWS} AND {last})"
    return int(connection.execute(query).fetchone()[0])


def _sum(connection: sqlite3.Connection, table: TableInfo, column: str) -> int | float:
    # Unlike sum(), total() cannot overflow.
    total = connection.execute(f"SELECT total({quote(column)}) FROM {table.scan}").fetchone()[0]
    if total is None or not math.isfinite(total):
        return 0
    return int(total) if total.is_integer() else round(float(total), 6)


def _watched_key(table: TableInfo, name: str) -> Key:
    """A column, or as `column/key` a key inside the JSON that it holds."""
    return (name,) if name in table.columns else parse_key(name) or (name,)


def _values(
    connection: sqlite3.Connection, table: TableInfo, name: str, redactor: TableRedactor
) -> list[Value]:
    column, *inner = key = _watched_key(table, name)
    value, parameters = quote(column), {}
    if inner:
        text = f"CAST({value} AS TEXT)"
        value = f"CASE WHEN json_valid({text}) THEN json_extract({text}, :path) END"
        parameters = {"path": "$" + "".join(f'."{segment}"' for segment in inner)}
    newest_first = f"ORDER BY {table.rowid} DESC" if table.rowid else ""
    query = (
        f"SELECT DISTINCT {value} COLLATE BINARY FROM {table.scan} "
        f"WHERE {value} IS NOT NULL {newest_first} LIMIT {limits.WATCHED_VALUES}"
    )
    values = {
        _shortened(cells.view(redactor.redact_cell(cell, "*", key[-1])))
        for (cell,) in connection.execute(query, parameters)
    }
    return sorted(values, key=lambda value: cells.order([value]))


def _shortened(value: Value) -> Value:
    if isinstance(value, float) and math.isinf(value):
        return repr(value)
    if not isinstance(value, str) or len(value) <= limits.WATCHED_VALUE_LENGTH:
        return value
    return f"{value[: limits.WATCHED_VALUE_LENGTH]}… ({cells.digest(cells.as_bytes(value))})"
