"""The state that lies between two others: the later one, with some of its changes taken back."""

import json
from collections.abc import Sequence
from dataclasses import replace

from knowngood.capture.compare.databases import SCHEMA_TABLE
from knowngood.capture.compare.merge import Merge
from knowngood.capture.compare.merge_text import TextLines, ended, text_with_value, with_live_lines
from knowngood.capture.compare.pair import recorded_text
from knowngood.capture.recorded import parsed, table_lines, with_parts, with_text
from knowngood.formats.sqlite.rows import named_lines
from knowngood.model import jsontext
from knowngood.model.errors import KnowngoodError
from knowngood.model.records import Change
from knowngood.model.state import SCHEMA, DatabaseEntry, State, format_of, table_part, tables_of
from knowngood_filters.alignment import matches
from knowngood_filters.identity import ABSENT
from knowngood_filters.pointer import parse_key

_ACCESS = ("mode", "owner")


def with_entry_of(state: State, other: State, path: str) -> State:
    """`state`, with the path as `other` has or lacks it."""
    entry = other.entries.get(path)
    return state.updated(
        {path: entry}, {blob: other.blob(blob) for blob in (entry.parts.values() if entry else ())}
    )


def taken_back(old: State, new: State, changes: Sequence[Change], staying: Sequence[Change]) -> State:
    """`new` without `changes`. They are all of one path, and `staying` are that path's others."""
    if not changes:
        return new
    path = changes[0].path
    was, now = old.entries.get(path), new.entries.get(path)
    for change in changes:
        if change.aspect == "name":
            return with_entry_of(with_entry_of(new, old, path), old, change.old_path)
    is_whole = any(not each.key and each.line is None and each.aspect not in _ACCESS for each in changes)
    if now is None or is_whole:
        return with_entry_of(new, old, path)

    content = [change for change in changes if change.aspect not in _ACCESS]
    merge = Merge(
        ((parse_key(each.key), each.kind) for each in content if each.line is None),
        (parse_key(each.key) for each in staying if each.line is None and each.aspect not in _ACCESS),
    )
    if now.kind == "database":
        part = _rows_taken_back(old, new, path, now, merge)
    else:
        part = with_text(new, path, _text_taken_back(old, new, content, staying, merge)) if content else new
    entry = part.entries[path]
    for aspect in {change.aspect for change in changes}.intersection(_ACCESS):
        entry = replace(entry, **{aspect: getattr(was, aspect)})
    return with_entry_of(new, part.updated({path: entry}, {}), path)


def _text_taken_back(
    old: State, new: State, changes: list[Change], staying: Sequence[Change], merge: Merge
) -> str:
    path, hunks = changes[0].path, [change for change in changes if change.line is not None]
    file_format = format_of(new.entries[path])
    old_text, text = recorded_text(old, path), recorded_text(new, path)
    was, now = parsed(old_text, file_format), parsed(text, file_format)
    if file_format in ("text", "markdown"):
        text = _hunks_taken_back(old_text, text, hunks)
    elif hunks:
        text = with_live_lines(old_text, text, [each for each in staying if each.line is not None])
    if now is None or now.value is None:
        return text
    value = merge.value(was.value if was and was.value is not None else ABSENT, now.value)
    return text_with_value(text, file_format, type(now.value)() if value is ABSENT else value)


def _hunks_taken_back(old_text: str, new_text: str, hunks: list[Change]) -> str:
    """The new text without the hunks. It goes by position, so an equal line elsewhere stays."""
    old, new = TextLines(old_text), TextLines(new_text)
    pairs = matches(old.bare, new.bare)
    splices = []
    for hunk in hunks:
        start = (hunk.line or 1) - 1
        if hunk.new is None:  # its line is counted in the old text
            start = max((j + 1 for i, j in pairs if i < start), default=0)
        back = [] if hunk.old is None else [line + new.end_near(start) for line in hunk.old.split("\n")]
        splices.append((start, start + (0 if hunk.new is None else hunk.new.count("\n") + 1), back))
    lines = list(new.whole)
    for start, stop, back in sorted(splices, reverse=True):
        lines[start:stop] = back
    return "".join(ended(lines))


def _rows_taken_back(old: State, new: State, path: str, now: DatabaseEntry, merge: Merge) -> State:
    was = old.entries.get(path)
    old_tables, tables, parts = tables_of(was), dict(now.tables), {}
    if merge.reverts_any((SCHEMA_TABLE,)):
        parts[SCHEMA] = old.read(path, SCHEMA) or b""
    for name in (name for name in {*old_tables, *now.tables} if merge.reverts_any((name,))):
        before, after = old_tables.get(name), now.tables.get(name)
        if before and merge.reverts_all((name,)):
            tables[name] = before
            if was and table_part(name) in was.parts:
                parts[table_part(name)] = old.read(path, table_part(name)) or b""
        elif before and after and before.key != after.key:
            raise KnowngoodError(f"the rows of {name} go by other names now", "Decide on the whole table.")
        elif table := after or before:
            tables[name] = table
            sides = (named_lines(table_lines(state, path, name), table.key) for state in (old, new))
            parts[table_part(name)] = _merged_rows(name, merge, *sides)
    return with_parts(new.updated({path: replace(now, tables=tables)}, {}), path, parts)


def _merged_rows(table: str, merge: Merge, old: dict[str, bytes], new: dict[str, bytes]) -> bytes:
    lines = dict(new)
    for row in (row for row in {**old, **new} if merge.reverts_any((table, row))):
        sides = (json.loads(side[row]) if row in side else ABSENT for side in (old, new))
        merged = merge.value(next(sides), next(sides), (table, row))
        lines[row] = b"" if merged is ABSENT else jsontext.dumps(merged).encode()
    return b"".join(line + b"\n" for line in lines.values() if line)
