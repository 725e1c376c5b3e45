"""Rows whose names change while they stay: by VACUUM, a delete and an insert, or a new key."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count

from knowngood.formats.sqlite.cells import Cell
from knowngood_filters.noise import terms

ROWID = "rowid"

_Row = dict[str, Cell]
_Rows = dict[str, _Row]


def may_renumber(key: Sequence[str]) -> bool:
    return len(key) == 1 and key[0].lower() in (ROWID, "id")


def aligned(before: _Rows, after: _Rows, key: str) -> tuple[dict[str, Cell], _Rows]:
    """The present number of each old row, and the new rows. Both leave out what has only a new rowid."""
    if key == ROWID:
        before, after = _without_equals(before, after)
    moves = _rewritten(before, after) if key == ROWID else _replaced(before, after, key)
    return {name: (after[moves[name]] if name in moves else row)[key] for name, row in before.items()}, after


def rekeyed(
    before: _Rows, old_key: Sequence[str], after: _Rows, new_key: Sequence[str]
) -> tuple[dict[str, str], list[str]]:
    """The rows that differ where other columns now name them, as after a duplicate name or a migration.

    Gives the present name of each old one, and the names of the new ones.
    """
    before, after = (
        {name: without_rowid(row) for name, row in rows.items()} for rows in _without_equals(before, after)
    )
    for key in (old_key, new_key):
        if all(column in row for rows in (before, after) for row in rows.values() for column in key):
            new_names = _by_cells(after, key)
            moves = {
                name: new_names[cells] for cells, name in _by_cells(before, key).items() if cells in new_names
            }
            names = {name: moves[name] if name in moves else _former(name, before, after) for name in before}
            return names, list(after)
    return {name: name for name in before}, list(after)


def _former(name: str, before: _Rows, after: _Rows) -> str:
    """The name of a row that is gone. A row that has that name under the new key is another row."""
    if name not in after:
        return name
    numbered = (f"{name}#{number}" for number in count(2))
    return next(each for each in numbered if each not in after and each not in before)


def without_rowid(row: _Row) -> _Row:
    return dict(_content(row))


def _rewritten(before: _Rows, after: _Rows) -> dict[str, str]:
    old_names, new_names = _by_first_cell(before), _by_first_cell(after)
    moves = {name: new_names[cell] for cell, name in old_names.items() if cell in new_names}
    if any(target in before and target not in moves for target in moves.values()):
        return {name: target for name, target in moves.items() if target not in before}
    return moves


def _replaced(before: _Rows, after: _Rows, key: str) -> dict[str, str]:
    """The new name of each key-value row that INSERT OR REPLACE gave a new `id`, by its old name."""
    gone = _by_label({name: row for name, row in before.items() if name not in after}, key)
    come = _by_label({name: row for name, row in after.items() if name not in before}, key)
    return {name: come[label] for label, name in gone.items() if label in come}


def _by_label(rows: _Rows, key: str) -> dict[Cell, str]:
    columns = next(iter(rows.values()), {})
    label = next(filter(terms.LABEL.ends, columns), None)
    if label is None or not any(map(terms.VALUE.ends, columns)):
        return {}
    uses = Counter(row[label] for row in rows.values())
    return {row[label]: name for name, row in rows.items() if uses[row[label]] == 1 and type(row[key]) is int}


def _without_equals(before: _Rows, after: _Rows) -> tuple[_Rows, _Rows]:
    waiting: defaultdict[str, list[str]] = defaultdict(list)
    for name, row in before.items():
        waiting[repr(_content(row))].append(name)
    new = {}
    for name, row in after.items():
        if equals := waiting[repr(_content(row))]:
            equals.pop()
        else:
            new[name] = row
    left = {name for names in waiting.values() for name in names}
    return {name: row for name, row in before.items() if name in left}, new


def _by_first_cell(rows: _Rows) -> dict[str, str]:
    """The names of the rows that their first column tells apart."""
    return _told_apart({name: repr(_content(row)[:1]) for name, row in rows.items()})


def _by_cells(rows: _Rows, columns: Sequence[str]) -> dict[str, str]:
    return _told_apart({name: repr([row[column] for column in columns]) for name, row in rows.items()})


def _told_apart(cells: dict[str, str]) -> dict[str, str]:
    uses = Counter(cells.values())
    return {cell: name for name, cell in cells.items() if uses[cell] == 1}


def _content(row: _Row) -> list[tuple[str, Cell]]:
    return [(column, cell) for column, cell in row.items() if column != ROWID]
