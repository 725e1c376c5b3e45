"""Reads a database: its schema, and each table as its policy says."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from knowngood.formats.sqlite import errors, summary, tables
from knowngood.formats.sqlite.connect import read_with_commit, require_sqlite
from knowngood.formats.sqlite.errors import SQLITE_ERRORS, Deadline
from knowngood.formats.sqlite.redact import TableRedactor, fingerprint, redact_sql
from knowngood.formats.sqlite.rows import Batch, dump_rows
from knowngood.formats.sqlite.schema import dump_schema, read_statements
from knowngood.formats.sqlite.tables import TableInfo
from knowngood.model import limits
from knowngood.model.errors import ReadError
from knowngood.model.policy import Policy, TableDecision, TableFacts
from knowngood_filters.model import Value
from knowngood_filters.secrets.redactor import Redactor


@dataclass(frozen=True)
class TableReading:
    decision: TableDecision
    # The columns that name a row.
    key: tuple[str, ...] = ()
    # Redacted, sorted JSON lines, where the policy is track, local or fingerprint.
    rows: bytes | None = None
    # Where the policy is summarize: `rows`, a small table's `digest`, and what the decision asks for.
    figures: dict[str, Value] = field(default_factory=dict)


@dataclass(frozen=True)
class DatabaseReading:
    schema: bytes
    # `schema_version` is SQLite's count of changes to the schema, which VACUUM raises too.
    # `written` moves with each write. Only a database with rows that no digest covers has it.
    traces: dict[str, Value]
    tables: dict[str, TableReading]
    # The tables that failed. They are not in `tables`.
    problems: list[tuple[str, ReadError]]
    # For the next reading, so that large tables aren't counted from the start. It holds no cell.
    cursor: Value


def read_database(
    path: Path,
    *,
    policy: Policy,
    table_policy: Callable[[TableFacts], TableDecision],
    redactor: Redactor,
    places: Sequence[str],
    cursor: Value | None,
) -> DatabaseReading:
    """All of the database as of one commit. Raises ReadError if none of it can be read."""

    def read(connection: sqlite3.Connection, deadline: Deadline, commit: str) -> DatabaseReading:
        counts = cursor if isinstance(cursor, dict) else {}
        return _Reader(connection, deadline, table_policy, redactor, places, counts).read(policy, commit)

    require_sqlite()
    return read_with_commit(path, read)


@dataclass
class _Reader:
    connection: sqlite3.Connection
    deadline: Deadline
    table_policy: Callable[[TableFacts], TableDecision]
    redactor: Redactor
    places: Sequence[str]
    earlier_counts: dict[str, Value]
    counts: dict[str, Value] = field(default_factory=dict)
    kept: set[str] = field(default_factory=set)

    def read(self, policy: Policy, commit: str) -> DatabaseReading:
        readings, problems = {}, []
        for name, kind in tables.table_kinds(self.connection).items():
            try:
                readings[name] = self._read_table(name, kind)
            except ReadError as error:
                problems.append((name, error))
            except SQLITE_ERRORS as error:
                problems.append((name, errors.explain(error)))
            self.deadline.check()
        statements = read_statements(self.connection, None if policy.holds_text else self.kept)
        schema = dump_schema(replace(each, sql=redact_sql(each.sql, self.redactor)) for each in statements)
        traces: dict[str, Value] = {"schema_version": tables.pragma(self.connection, "schema_version")}
        if any(each.figures.get("rows") and "digest" not in each.figures for each in readings.values()):
            traces["written"] = commit
        return DatabaseReading(schema, traces, readings, problems, self.counts)

    def _read_table(self, name: str, kind: str) -> TableReading:
        facts = TableFacts(name, columns=(), large=False, derived=kind != "ordinary")
        try:
            table = tables.describe(self.connection, name)
            facts = replace(facts, columns=table.columns, key=table.primary_key if table.rowid else None)
            # A virtual table's rows are computed, at any cost. Its size is that of its shadow tables.
            facts = replace(facts, large=kind != "virtual" and tables.is_large(self.connection, table))
        except SQLITE_ERRORS:
            # That is no problem in a table that nobody wants.
            if (decision := self._decide(facts)).policy.is_read:
                raise
            return TableReading(decision)

        decision = self._decide(facts)
        if not decision.policy.is_read:
            return TableReading(decision)
        if decision.policy.figures_only:
            return TableReading(decision, table.primary_key, figures=self._figures(table, facts, decision))
        tables.require_keepable(self.connection, table)
        tables.require_sound(self.connection, table)
        key = tables.choose_key(self.connection, table)
        return TableReading(decision, key, dump_rows(self._hidden_batches(table, key, decision), key))

    def _decide(self, facts: TableFacts) -> TableDecision:
        decision = self.table_policy(facts)
        if decision.policy.holds_text:
            self.kept.add(facts.name)
        return decision

    def _hidden_batches(
        self, table: TableInfo, key: tuple[str, ...], decision: TableDecision
    ) -> Iterator[Batch]:
        redactor = TableRedactor(self.redactor, self.places, table.name, key)
        for batch in tables.read_batches(self.connection, table, key):
            self.deadline.check()
            yield redactor.redact(batch) if decision.policy.holds_text else fingerprint(batch, self.redactor)

    def _figures(self, table: TableInfo, facts: TableFacts, decision: TableDecision) -> dict[str, Value]:
        if facts.large and not decision.digested:
            earlier = self.earlier_counts.get(table.name)
            rows, self.counts[table.name] = summary.count_on(self.connection, table, earlier)
        else:
            tables.require_sound(self.connection, table)
            rows = summary.count_rows(self.connection, table)
        redactor = TableRedactor(self.redactor, self.places, table.name, table.primary_key)
        figures = {"rows": rows, **summary.column_figures(self.connection, table, decision, redactor)}
        if decision.runs:
            from knowngood.formats.sqlite import runs

            if failures := runs.failures(self.connection, table):
                figures["failures"] = failures
        is_digested = not facts.large or (decision.digested and rows <= limits.TABLE_ROWS)
        if rows and is_digested and not facts.derived:
            figures["digest"] = summary.digest(self.connection, table, self.redactor)
        return figures
