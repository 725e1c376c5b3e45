"""A table's rows as sorted JSON lines, and back."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter

from knowngood.formats.sqlite import cells, renumbering
from knowngood.formats.sqlite.cells import Cell, Row
from knowngood.model import jsontext
from knowngood.model.errors import ReadError
from knowngood_filters.model import Value
from knowngood_filters.strays import searchable

# Some rows of a table, as column → its cells.
Batch = dict[str, Sequence[Cell]]
Rows = dict[str, dict[str, Value]]

# The member that numbers a row whose key reads like another's. No column can have this name.
_TWIN = "\0"


def dump_rows(batches: Iterable[Batch], key: Sequence[str]) -> bytes:
    entries: list[tuple[cells.Order, str, bytes]] = []
    for batch in batches:
        members = (jsontext.dumps(column).replace("%", "%%") + ": %s" for column in batch)
        template = "{" + ", ".join(members) + "}\n"
        texts = zip(*map(cells.dump_column, batch.values()), strict=True)
        key_cells = zip(*(batch[column] for column in key), strict=True)
        entries += [
            (cells.order(named), cells.row_key(named), (template % row).encode())
            for named, row in zip(key_cells, texts, strict=True)
        ]
    entries.sort(key=itemgetter(0))
    twins = cells.number_twins([entry[1] for entry in entries])
    lines = [entry[2] for entry in entries]
    entries.clear()
    for position, number in twins.items():
        lines[position] = lines[position][:-2] + f", {json.dumps(_TWIN)}: {number}}}\n".encode()
    return b"".join(lines)


def parse_rows(lines: Iterable[bytes], key: Sequence[str]) -> Rows:
    """The cells of each row, by row key, as the filters see them. Any of a table's lines may be given."""
    return {name: _view(row) for name, row in _load(lines, key)}


def differing_rows(
    old: bytes, old_key: Sequence[str], new: bytes, new_key: Sequence[str]
) -> tuple[Rows, Rows]:
    """As `parse_rows`, for the rows that differ between two versions of a table.

    A BLOB and a TEXT that read the same are told apart here, where both are in sight.
    """
    old_lines, new_lines = differing_lines(old.splitlines(), old_key, new.splitlines(), new_key)
    before, after = dict(_load(old_lines, old_key)), dict(_load(new_lines, new_key))
    if before and after and tuple(old_key) != tuple(new_key):
        names, new_names = renumbering.rekeyed(before, old_key, after, new_key)
        before = {now: renumbering.without_rowid(before[was]) for was, now in names.items()}
        after = {name: renumbering.without_rowid(after[name]) for name in new_names}
    return (
        {name: _view_beside(row, after.get(name, {})) for name, row in before.items()},
        {name: _view_beside(row, before.get(name, {})) for name, row in after.items()},
    )


def differing_lines(
    old: Sequence[bytes], old_key: Sequence[str], new: Sequence[bytes], new_key: Sequence[str]
) -> tuple[list[bytes], list[bytes]]:
    """The lines of the rows that differ. A row that was written again has its new number on both sides."""
    shared = {b"", *set(old).intersection(new)}
    old, new = ([line for line in side if line not in shared] for side in (old, new))
    if tuple(old_key) != tuple(new_key) or not renumbering.may_renumber(new_key) or not (old and new):
        return old, new
    (column,) = new_key
    before, after = dict(_load(old, old_key)), dict(_load(new, new_key))
    numbers, left = renumbering.aligned(before, after, column)
    return [
        line if numbers[name] == row[column] else _with_cell(line, column, numbers[name])
        for (name, row), line in zip(before.items(), old, strict=False)
        if name in numbers
    ], [line for name, line in zip(after, new, strict=False) if name in left]


def named_lines(lines: Sequence[bytes], key: Sequence[str]) -> dict[str, bytes]:
    """Each row's line, by row key. No line may be blank."""
    return {name: line for (name, _), line in zip(_load(lines, key), lines, strict=True)}


def rekeyed_names(
    old: Sequence[bytes], old_key: Sequence[str], new: Sequence[bytes], new_key: Sequence[str]
) -> tuple[dict[str, str], list[str]]:
    """For a table whose key changed: the name that `differing_rows` gives each old row, and the new names."""
    return renumbering.rekeyed(dict(_load(old, old_key)), old_key, dict(_load(new, new_key)), new_key)


def exact_rows(
    lines: Iterable[bytes], key: Sequence[str], secret_for: Callable[[str], str] | None = None
) -> dict[str, Row]:
    """The cells of each row, by row key, with exact types and bytes.

    `secret_for`, if given, fills in each placeholder. The keys stay as recorded.
    """

    def exact(cell: Cell) -> cells.SqlValue:
        if secret_for:
            return cells.fill_cell(cell, lambda name: searchable(secret_for(name)))
        return cell.placeholder if isinstance(cell, cells.SecretNumber) else cell

    return {name: {column: exact(cell) for column, cell in row.items()} for name, row in _load(lines, key)}


def _load(lines: Iterable[bytes], key: Sequence[str]) -> Iterator[tuple[str, dict[str, Cell]]]:
    try:
        for line in filter(bytes.strip, lines):
            stored = json.loads(line)
            twin = stored.pop(_TWIN, None)
            row = {column: cells.decode(cell) for column, cell in stored.items()}
            yield cells.row_key([row[column] for column in key], twin), row
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise ReadError("a recorded row is damaged", "Run `knowngood verify`.") from None


def _with_cell(line: bytes, column: str, number: Cell) -> bytes:
    return json.dumps(json.loads(line) | {column: number}).encode()


def _view(row: dict[str, Cell]) -> dict[str, Value]:
    return {column: cells.view(cell) for column, cell in row.items()}


def _view_beside(row: dict[str, Cell], other: dict[str, Cell]) -> dict[str, Value]:
    seen = _view(row)
    for column, cell in row.items():
        if not isinstance(cell, str | None) and seen[column] == other.get(column):
            if isinstance(cell, bytes):
                seen[column] = f"<blob> {seen[column]}"
            elif isinstance(cell, cells.SecretNumber):
                seen[column] = f"<{cell.type}> {seen[column]}"
    return seen
