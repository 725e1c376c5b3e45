"""The row edits that put a database's tables back, and the rows of one that is made again."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import count, groupby
from pathlib import Path

from knowngood.capture.compare.databases import SCHEMA_TABLE
from knowngood.capture.compare.merge import Merge, item_is_gone
from knowngood.capture.recorded import table_lines, with_parts
from knowngood.formats.sqlite import cells
from knowngood.formats.sqlite.cells import Row
from knowngood.formats.sqlite.errors import misfit
from knowngood.formats.sqlite.renumbering import ROWID, without_rowid
from knowngood.formats.sqlite.rows import differing_lines, exact_rows, named_lines, parse_rows, rekeyed_names
from knowngood.formats.sqlite.schema import parse_schema
from knowngood.formats.sqlite.write import RowEdit, live_rows
from knowngood.formats.unredact import SecretFor
from knowngood.model.errors import KnowngoodError
from knowngood.model.records import Change
from knowngood.model.state import SCHEMA, State, table_part, tables_of
from knowngood.operations.restore.case import Case
from knowngood.operations.restore.choice import KeepReason
from knowngood.operations.restore.content import held_tables, why_not
from knowngood.operations.restore.dropped import dropped_tables
from knowngood.operations.restore.jobs import LastSeen
from knowngood.operations.restore.secrets import LOST, LOST_HINT, Filling
from knowngood.operations.restore.steps import EditRows, changed_since_plan
from knowngood_filters.model import Document, Key, Value
from knowngood_filters.pointer import parse_key
from knowngood_filters.secrets.placeholder import PLACEHOLDER

_SCHEMA_STAYS = "a schema is not changed, but to make a dropped table again"
_NEW_TABLE = "its table is newer than the snapshot and may need the row; address the table to empty it"


class _Rows:
    """Some stored lines of a table, by row key."""

    def __init__(self, lines: dict[str, bytes], key: list[str]) -> None:
        self.key = key
        self.lines = {name: line.decode() for name, line in lines.items()}

    def view(self, line: str) -> dict[str, Value]:
        return next(iter(parse_rows([line.encode()], []).values()))

    def document(self, line: str) -> Document:
        return Document(self.view(line))

    def exact(self, line: str, secret_for: SecretFor) -> Row:
        return next(iter(exact_rows([line.encode()], [], secret_for).values()))


class _Table:
    """The rows of one table that differ."""

    def __init__(self, case: Case, name: str) -> None:
        self.name = name
        self._case = case
        self.was, self.now = (
            tables_of(state.entries.get(case.path)).get(name) for state in (case.recorded, case.live)
        )
        self._was_key = self.was.key if self.was else []
        self._now_key = self.now.key if self.now else self._was_key
        self.is_rekeyed = self.was is not None and self._was_key != self._now_key

    @cached_property
    def sides(self) -> tuple[_Rows, _Rows]:
        """Each row goes by the name that its changes have."""
        was, now = self._lines
        if self.is_rekeyed:
            names, new_names = self._rekeyed
            was = {name: _without_rowid(was[old_name]) for old_name, name in names.items()}
            now = {name: now[name] for name in new_names}
        return _Rows(was, self._now_key), _Rows(now, self._now_key)

    def present_key(self, key: Key) -> Key:
        """The key that a row has now. An address may know a row by the name that it had in the snapshot."""
        if len(key) < 2 or not self.is_rekeyed or key[1] in self.sides[1].lines:
            return key
        return (self.name, self._rekeyed[0].get(key[1], key[1]), *key[2:])

    @cached_property
    def _lines(self) -> tuple[dict[str, bytes], dict[str, bytes]]:
        case = self._case
        old, new = (table_lines(state, case.path, self.name) for state in (case.recorded, case.live))
        was, now = differing_lines(old, self._was_key, new, self._now_key)
        return named_lines(was, self._was_key), named_lines(now, self._now_key)

    @cached_property
    def _rekeyed(self) -> tuple[dict[str, str], list[str]]:
        was, now = (list(side.values()) for side in self._lines)
        return rekeyed_names(was, self._was_key, now, self._now_key)

    def free_rowid(self, rowid: int) -> int:
        """A deleted row's own, unless VACUUM has given that to another row."""
        taken, highest = self._rowids
        return highest + rowid if rowid in taken else rowid

    @cached_property
    def _rowids(self) -> tuple[set[int], int]:
        recorded, live = (
            set(map(int, parse_rows(table_lines(state, self._case.path, self.name), [ROWID])))
            for state in (self._case.recorded, self._case.live)
        )
        return live, max(recorded | live)

    def values(self, row: str) -> tuple[Value, Value]:
        old, new = (
            {self.name: {row: side.view(side.lines[row])} if row in side.lines else {}} for side in self.sides
        )
        return old, new

    def require_fit(self) -> None:
        if self.now is None:
            raise misfit(f"the table {self.name} is gone, perhaps renamed; address it to make it again")
        if self.is_rekeyed and not self._only_rows_changed_key():
            raise misfit(f"the table {self.name} has another primary key, declared or inferred")
        # An empty table shows no columns here. SQLite has the last word on it.
        columns = self._columns(self._case.live)
        if columns and not self.is_rekeyed and (lost := self._columns(self._case.recorded) - columns):
            raise misfit(f"the table {self.name} has no column {', '.join(sorted(lost))}")

    def _columns(self, state: State) -> set[str]:
        first = table_lines(state, self._case.path, self.name)[:1]
        return {column for row in parse_rows(first, []).values() for column in row}

    def _only_rows_changed_key(self) -> bool:
        """An inferred key follows the rows. They are then put back by rowid, which no column may hide."""
        case = self._case
        sides = ((case.recorded, self._was_key), (case.live, self._now_key))
        was, now = (parse_schema(state.read(case.path, SCHEMA) or b"").get(self.name) for state, _ in sides)
        return was == now and not any(ROWID in self._columns(state) for state, key in sides if key != [ROWID])


def edit_rows(case: Case, target: Path) -> EditRows:
    names = {
        name
        for state in (case.recorded, case.live)
        if case.path in state.entries
        for name in tables_of(state.entries[case.path])
    }
    tables = {name: _Table(case, name) for name in names}
    keys = [tables[key[0]].present_key(key) if key and key[0] in tables else key for key in case.keys]
    case = replace(case, keys=keys)
    common = case.reason_to_keep(lambda key: tables[key[0]].values(key[1]))
    dropped = dropped_tables(case)
    returning = {(SCHEMA_TABLE, statement.name) for each in dropped.values() for statement in each}

    def reason_to_keep(change: Change) -> KeepReason | None:
        if change.kind == "removed" and parse_key(change.key) in returning:
            return None
        why = _why_kept(case, change, tables)
        if not why and change.kind == "removed" and case.secrets.is_lost(str(change.old)):
            return common(change) or KeepReason(LOST, hint=LOST_HINT)
        return KeepReason(why) if why else common(change)

    choice = case.choose(reason_to_keep)
    merge, last_seen, filling = choice.merge(), case.last_seen(choice), Filling(case.secrets)
    lines = []
    for table in (tables[name] for name in sorted(names) if merge.reverts_any((name,))):
        if table.name not in dropped:
            table.require_fit()
        old, live = table.sides
        for row in {**old.lines, **live.lines}:
            if merge.reverts_any(key := (table.name, row)):
                was, now = old.lines.get(row), live.lines.get(row)
                line = _merged_line(was, now, live, merge, key)
                line = line and _settled_line(line, now, live, key, last_seen, filling)
                lines.append((table, live, now, line))
    filling.settle(case.repair)
    taken = {each for _, _, now, _ in lines for each in PLACEHOLDER.findall(now or "")}
    written = {each for _, _, _, line in lines for each in PLACEHOLDER.findall(line or "")}
    case.repair.secrets_dropped, case.repair.secrets_written = taken - written, written
    edits = (_edit(table, rows, now, line, case.secrets) for table, rows, now, line in lines)
    create = {
        name: [statement.sql for statement in statements]
        for name, statements in dropped.items()
        if merge.reverts_any((name,)) or merge.reverts_any((SCHEMA_TABLE, name))
    }
    return EditRows(target, [edit for edit in edits if edit], create)


def pinned_to_rowids(case: Case, step: EditRows) -> EditRows:
    """The step with its rows named by rowid.

    Where a table's inferred key has changed, only the rowid names a row both now and for an undo.
    """
    edits: list[RowEdit] = []
    for name, group in groupby(step.edits, key=lambda edit: edit.table):
        own = list(group)
        edits += _by_rowid(own, step.target) if _Table(case, name).is_rekeyed else own
    return replace(step, edits=edits)


def _by_rowid(edits: list[RowEdit], target: Path) -> Iterator[RowEdit]:
    table, key = edits[0].table, edits[0].key
    rowids = {
        repr([row.get(column) for column in key]): int(rowid)
        for rowid, row in live_rows(target, table, [ROWID]).items()
    }
    free = count(max(rowids.values(), default=0) + 1)
    for edit in edits:
        rowid = rowids.get(repr([edit.old[column] for column in key])) if edit.old else next(free)
        if rowid is None:
            raise changed_since_plan()
        old, new = (row and row | {ROWID: rowid} for row in (edit.old, edit.new))
        yield RowEdit(table, (ROWID,), old, new)


def with_settled_rows(
    recorded: State, live: State, path: str, last_seen: LastSeen, filling: Filling
) -> State:
    """The recorded state, with one database's rows as they are to be written into a new file."""
    entry, parts = recorded.entries[path], {}
    for name in held_tables(entry):
        key = tables_of(entry)[name].key
        now = tables_of(live.entries.get(path)).get(name)
        comparable = now and now.key == key and now.policy.holds_content
        rows, theirs = (
            _Rows(named_lines(table_lines(recorded, path, name), key), key),
            _Rows(named_lines(table_lines(live, path, name), key) if comparable else {}, key),
        )
        parts[table_part(name)] = "\n".join(
            _settled_line(line, theirs.lines.get(row), rows, (name, row), last_seen, filling)
            for row, line in rows.lines.items()
        ).encode()
    return with_parts(recorded, path, parts)


def _why_kept(case: Case, change: Change, tables: dict[str, _Table]) -> str | None:
    key = parse_key(change.key)
    if key[0] == SCHEMA_TABLE:
        return _SCHEMA_STAYS
    table = tables[key[0]]
    for side in filter(None, (table.was, table.now)):
        if not side.policy.holds_content:
            return why_not(side.policy)
    if len(key) < 2:
        return "its rows are the same, stored another way"
    if table.was and table.now and len(key) == 3 and change.kind == "added":
        return "its column is newer than the snapshot, and no table is altered"
    if any(own[:1] == key[:1] for own in case.keys):
        return None
    if change.category == "schema":
        return "it describes the schema, and no table is altered"
    return _NEW_TABLE if table.was is None and change.category == "other" else None


def _merged_line(was: str | None, now: str | None, rows: _Rows, merge: Merge, key: Key) -> str | None:
    if merge.reverts_all(key) and not (was and now):
        return was
    if now is None:
        raise item_is_gone(key)
    if was is None:
        raise KnowngoodError("the row is newer than the snapshot", "Address the row, to remove it whole.")
    old, merged, old_view, live_view = json.loads(was), json.loads(now), rows.view(was), rows.view(now)
    for column in old_view.keys() & live_view.keys():
        if merge.reverts_all(cell := (*key, column)):
            merged[column] = old[column]
        elif merge.reverts_any(cell):
            merged[column] = _stored_like(
                merged[column], merge.value(old_view[column], live_view[column], cell)
            )
    return json.dumps(merged)


def _settled_line(
    line: str, live: str | None, rows: _Rows, key: Key, last_seen: LastSeen, filling: Filling
) -> str:
    view = rows.view(line)
    if (carried := last_seen.carried_forward(view, key)) is not view:
        stored = json.loads(line)
        moved = (column for column in view if carried[column] != view[column])
        line = json.dumps(
            stored | {column: _stored_like(stored[column], carried[column]) for column in moved}
        )
    return filling.follow(line, [live] if live else [], rows.document, key)


def _without_rowid(line: bytes) -> bytes:
    """Under another key, nothing says whether a recorded rowid is still its row's, or is free."""
    return json.dumps(without_rowid(json.loads(line))).encode()


def _stored_like(stored: Value, value: Value) -> Value:
    """Text that came from a BLOB goes back as one."""
    is_blob = isinstance(value, str) and isinstance(cells.decode(stored), bytes)
    text = json.dumps(value) if isinstance(value, dict | list) else value
    return cells.encode(cells.as_bytes(value) if is_blob else text)


def _edit(
    table: _Table, rows: _Rows, now: str | None, line: str | None, secret_for: SecretFor
) -> RowEdit | None:
    old, new = (rows.exact(each, secret_for) if each else None for each in (now, line))
    if old and new:
        # Only the cells that are written must stand still, so a heartbeat beside them stops nothing.
        moved = [column for column in new if not cells.same(old[column], new[column])]
        if not moved:
            return None
        old, new = ({column: row[column] for column in (*rows.key, *moved)} for row in (old, new))
    elif new and rows.key == [ROWID] and isinstance(rowid := new.get(ROWID), int):
        new[ROWID] = table.free_rowid(rowid)
    return RowEdit(table.name, tuple(rows.key), old, new)
