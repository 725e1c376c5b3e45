"""A database's schema as `schema.sql`: each statement under a comment that names it."""

import json
import re
import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from knowngood.formats.sqlite.cells import as_bytes, as_text
from knowngood.formats.sqlite.tables import pragma, table_kinds
from knowngood_filters.lazy import regex

# In the order in which they can be made.
_KINDS = ("pragma", "table", "index", "view", "trigger")
# Agents keep the version of their schema here, and would migrate a database that lacks it.
PRAGMAS = ("application_id", "user_version")

_LABEL = rf'({"|".join(_KINDS)}) ("(?:[ !#-\[\]-~]|\\["\\bfnrt]|\\u[0-9a-f]{{4}})*")$'
_HEADING = regex(f"^-- {_LABEL}", re.MULTILINE)
# A line of SQL that looks like a heading gains a dash.
_LOOKALIKE = regex(f"^(?=--+ {_LABEL})", re.MULTILINE)
_ESCAPED = regex(f"^-(?=--+ {_LABEL})", re.MULTILINE)


@dataclass(frozen=True)
class Statement:
    kind: str
    name: str
    sql: str


def read_statements(connection: sqlite3.Connection, only: Collection[str] | None = None) -> list[Statement]:
    """The whole schema, or `only` that of some tables. What SQLite makes by itself is left out."""
    automatic = {name for name, kind in table_kinds(connection).items() if kind in ("shadow", "internal")}
    wanted = None if only is None else {name.lower() for name in only}
    query = "SELECT type, name, tbl_name, CAST(sql AS TEXT) FROM sqlite_master WHERE sql IS NOT NULL"
    statements = [
        Statement(kind, str(name), sql.rstrip())
        for kind, name, table, sql in connection.execute(query)
        if kind in _KINDS and table not in automatic and (wanted is None or str(table).lower() in wanted)
    ]
    if only is None:
        settings = {name: pragma(connection, name) for name in PRAGMAS}
        statements += [
            Statement("pragma", name, f"PRAGMA {name} = {value}") for name, value in settings.items() if value
        ]
    return sorted(statements, key=lambda statement: (_KINDS.index(statement.kind), statement.name))


def dump_schema(statements: Iterable[Statement]) -> bytes:
    def block(statement: Statement) -> str:
        sql = _LOOKALIKE.sub("-", statement.sql)
        ends_in_comment = "--" in sql.rpartition("\n")[2]
        end = "\n;" if ends_in_comment else ";"
        return f"-- {statement.kind} {json.dumps(statement.name)}\n{sql}{end}\n"

    return as_bytes("\n".join(map(block, statements)))


def load_statements(schema: bytes) -> list[Statement]:
    _, *parts = _HEADING.split(as_text(schema))
    return [
        Statement(kind, json.loads(name), _ESCAPED.sub("", sql).strip().removesuffix(";").rstrip())
        for kind, name, sql in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]


def parse_schema(schema: bytes) -> dict[str, str]:
    """Each object's name → its SQL. One that shares its name with another has its kind appended."""
    objects: dict[str, str] = {}
    for statement in sorted(load_statements(schema), key=lambda statement: statement.kind == "pragma"):
        name = f"{statement.name} ({statement.kind})" if statement.name in objects else statement.name
        objects[name] = statement.sql
    return objects
