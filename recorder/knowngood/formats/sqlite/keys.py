"""The text that names a row in an address, and the order of rows. Frozen: see the format page."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from knowngood.formats.sqlite.cells import Cell, SecretNumber, as_bytes, as_text, is_binary

Order = tuple[Any, ...]


def row_key(cells: Sequence[Cell], twin: int | None = None) -> str:
    """The key of a row, from the cells of its key columns."""
    if len(cells) == 1:
        key = _segment(cells[0])
    else:
        key = ",".join(_segment(cell).replace("%", "%25").replace(",", "%2C") for cell in cells)
    return key if twin is None else f"{key}#{twin}"


def number_twins(keys: Sequence[str]) -> dict[int, int]:
    """Position → number, for each row whose key reads like an earlier one: 1 and "1", or two NULLs."""
    taken = set(keys)
    if len(taken) == len(keys):
        return {}
    numbers = {}
    latest: Counter[str] = Counter()
    for position, key in enumerate(keys):
        latest[key] += 1
        if latest[key] > 1:
            while f"{key}#{latest[key]}" in taken:
                latest[key] += 1
            numbers[position] = latest[key]
    return numbers


def order(cells: Sequence[Cell]) -> Order:
    """Sorts as SQLite does without a collation: NULL, numbers, text, BLOBs."""
    ranked: Order = ()
    for cell in cells:
        if isinstance(cell, int | float):
            ranked += (1, cell)
        elif isinstance(cell, str):
            ranked += (2, cell)
        elif isinstance(cell, SecretNumber):
            ranked += (2, cell.placeholder)
        else:
            ranked += (0, 0) if cell is None else (3, cell)
    return ranked


def _segment(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell if cell.isascii() else as_bytes(cell).decode(errors="backslashreplace")
    if isinstance(cell, bytes):
        text = as_text(cell)
        return cell.hex() if is_binary(text) else text
    if isinstance(cell, SecretNumber):
        return cell.placeholder
    return "null" if cell is None else repr(cell)
