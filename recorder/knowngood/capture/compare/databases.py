"""Two versions of a database: its schema, the rows of kept tables, and the figures of summarized ones."""

from collections.abc import Iterator
from dataclasses import replace

from knowngood.capture.compare.pair import Finding, Pair
from knowngood.capture.compare.policies import policy_change
from knowngood.capture.compare.summaries import compare_large_table, compare_table_figures
from knowngood.config.policy.generic import LARGE_TABLE
from knowngood.formats.sqlite.rows import differing_rows, parse_rows
from knowngood.formats.sqlite.schema import parse_schema
from knowngood.model.jsontext import Json
from knowngood.model.policy import Policy
from knowngood.model.state import SCHEMA, State, Table, table_part, tables_of
from knowngood_filters.diff import differences
from knowngood_filters.model import Difference, Document, Skip, Value

# The name under which the schema has its keys. SQLite keeps it from any real table.
SCHEMA_TABLE = "sqlite_schema"


def compare_database(pair: Pair) -> Iterator[Finding]:
    """The old side may be absent: a new database is its schema and its rows, each added."""
    old_tables = tables_of(pair.old)
    new_tables = tables_of(pair.new)
    old: dict[str, Value] = {SCHEMA_TABLE: _schema(pair, pair.before)}
    new: dict[str, Value] = {SCHEMA_TABLE: _schema(pair, pair.after)}
    withheld = {name for entry in pair.entries for name in entry.withheld_tables}
    rewritten = []
    for name in {**old_tables, **new_tables}:
        was, now = old_tables.get(name), new_tables.get(name)
        if was and was.why == LARGE_TABLE.why and (figures := _figures_of_large(pair, name, now)) is not None:
            yield from compare_large_table(pair, name, was.figures, figures)
        elif was and now and was.policy != now.policy:
            change = policy_change(pair, was, now, (name,))
            # Any rule could hide in the rows that made a table of rules large.
            is_flooded = now.why == LARGE_TABLE.why and "digest" in now.figures and was.policy.is_comparable
            yield replace(change, risk="high") if is_flooded else change
        elif name in withheld:
            if _blob(pair, pair.before, name) != _blob(pair, pair.after, name):
                yield pair.withheld((name,))
        elif (now or was or _NO_TABLE).policy.figures_only:
            yield from compare_table_figures(
                pair, name, was.figures if was else {}, now.figures if now else {}
            )
        elif _blob(pair, pair.before, name) != _blob(pair, pair.after, name):
            if wholesale := _wholesale(pair, name):
                yield wholesale
            else:
                old[name], new[name] = _differing_rows(pair, name, was or _NO_TABLE, now or _NO_TABLE)
                rewritten.append(name)

    found = differences(Document(old), Document(new), database=True)
    yield from pair.judge(found)
    explained = {difference.key[0] for difference in found if difference.key}
    for name in rewritten:
        if name not in explained and name in old_tables and name in new_tables:
            skip = Skip("noise", "format", "the same rows, stored another way")
            yield pair.receipt(Difference((name,), "changed"), skip)


def whole_database(pair: Pair, state: State) -> dict[str, Value]:
    """All that is kept of a database, by table."""
    kept = {
        name: parse_rows(_rows(pair, state, name).splitlines(), table.key)
        if _blob(pair, state, name)
        else table.figures
        for name, table in tables_of(state.entries[pair.path]).items()
        if not table.policy.is_ignored
    }
    return {SCHEMA_TABLE: _schema(pair, state), **kept}


_NO_TABLE = Table(Policy.IGNORE, "", "")


def _figures_of_large(pair: Pair, name: str, now: Table | None) -> Json | None:
    """Of a table that was large, and may have shrunk or gone. None if a rule has given it another policy."""
    if now is None or now.why == LARGE_TABLE.why:
        return now.figures if now else {}
    if now.origin != LARGE_TABLE.origin or not _blob(pair, pair.after, name):
        return None
    return {"rows": len(_rows(pair, pair.after, name).splitlines())}


def _schema(pair: Pair, state: State) -> dict[str, str]:
    return parse_schema(pair.text(state, SCHEMA).encode(errors="surrogateescape"))


def _blob(pair: Pair, state: State, table: str) -> str | None:
    entry = state.entries.get(pair.path)
    return entry.parts.get(table_part(table)) if entry else None


def _rows(pair: Pair, state: State, table: str) -> bytes:
    return pair.text(state, table_part(table)).encode(errors="surrogateescape")


def _wholesale(pair: Pair, name: str) -> Finding | None:
    """One change that only counts the rows, where too many differ to be told apart."""
    old, new = (set(_rows(pair, state, name).splitlines()) for state in (pair.before, pair.after))
    went, came = len(old - new), len(new - old)
    if max(went, came) <= pair.most:
        return None
    counted = Difference((name,), "changed", f"{went:,} rows", f"{came:,} other rows")
    return pair.change(counted, pair.unjudged((name,)))


def _differing_rows(pair: Pair, name: str, was: Table, now: Table) -> tuple[Value, Value]:
    return differing_rows(_rows(pair, pair.before, name), was.key, _rows(pair, pair.after, name), now.key)
