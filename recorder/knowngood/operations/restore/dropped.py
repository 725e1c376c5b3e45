"""The kept tables that a database has lost, and the statements that make them again."""

import re

from knowngood.capture.recorded import table_lines
from knowngood.formats.sqlite.cells import as_bytes, as_text
from knowngood.formats.sqlite.create import table_statements
from knowngood.formats.sqlite.rows import parse_rows
from knowngood.formats.sqlite.schema import Statement, parse_schema
from knowngood.model.state import SCHEMA, tables_of
from knowngood.operations.restore.case import Case
from knowngood.operations.restore.content import held_tables
from knowngood_filters.secrets.placeholder import fill


def dropped_tables(case: Case) -> dict[str, list[Statement]]:
    """One that seems to live on under a new name is made again only where it is addressed."""
    was, now = case.recorded.entries.get(case.path), case.live.entries[case.path]
    addressed = {key[0] for key in case.keys if key}
    names = [
        name
        for name in (held_tables(was) if was else ())
        if name not in tables_of(now) and (name in addressed or not _has_successor(case, name))
    ]
    if not names:
        return {}
    schema = fill(as_text(case.recorded.read(case.path, SCHEMA) or b""), case.secrets)
    return table_statements(as_bytes(schema), names)


def _has_successor(case: Case, name: str) -> bool:
    """Whether a table that is newer than the snapshot has all of its columns, as after a migration."""
    rows = parse_rows(table_lines(case.recorded, case.path, name)[:1], []).values()
    columns = {word for row in rows for column in row for word in _words(column)} - {"rowid"}
    newer = (
        tables_of(case.live.entries[case.path]).keys() - tables_of(case.recorded.entries[case.path]).keys()
    )
    schema = parse_schema(case.live.read(case.path, SCHEMA) or b"")
    return bool(columns) and any(columns <= _words(schema.get(table, "")) for table in newer)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
