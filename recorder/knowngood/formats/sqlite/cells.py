"""The stored form of a cell, which keeps its type and its bytes. It is frozen: see the format page."""

import hashlib
import math
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from json.encoder import encode_basestring
from typing import Any

from knowngood.model import jsontext
from knowngood_filters.lazy import regex
from knowngood_filters.model import Value
from knowngood_filters.secrets.placeholder import fill, is_placeholder

# TEXT that isn't UTF-8 keeps its stray bytes as lone surrogates, as file names do.
SqlValue = int | float | str | bytes | None
Row = dict[str, SqlValue]

STRAY_BYTE = regex("[\udc80-\udcff]")
_NOT_TEXT = regex("[\0-\x08\x0b\x0c\x0e-\x1f\udc80-\udcff]")
Order = tuple[Any, ...]


@dataclass(frozen=True)
class SecretNumber:
    """An INTEGER or REAL that a placeholder stands for."""

    type: str
    placeholder: str


Cell = SqlValue | SecretNumber


def as_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def is_binary(blob_text: str) -> bool:
    return _NOT_TEXT.search(blob_text) is not None


def encode(cell: Cell) -> Value:
    if isinstance(cell, str):
        return {"text_base64": b64encode(as_bytes(cell)).decode()} if STRAY_BYTE.search(cell) else cell
    if isinstance(cell, bytes):
        text = as_text(cell)
        return {"blob_base64": b64encode(cell).decode()} if is_binary(text) else {"blob": text}
    if isinstance(cell, SecretNumber):
        return {cell.type: cell.placeholder}
    if isinstance(cell, float) and math.isinf(cell):
        return {"real": repr(cell)}
    return cell


def dump_column(cells: Sequence[Cell]) -> list[str]:
    """Each cell as JSON text. Plain cells take a short cut to the same result."""
    return [
        encode_basestring(cell)
        if type(cell) is str and cell.isascii() and "\x7f" not in cell
        else "null"
        if cell is None
        else repr(cell)
        if type(cell) is int or (type(cell) is float and math.isfinite(cell))
        else jsontext.dumps(encode(cell))
        for cell in cells
    ]


def decode(stored: Value) -> Cell:
    """A cell from its stored form. Raises ValueError for what `encode` cannot have written."""
    if stored is None or type(stored) in (str, int, float):
        plain: SqlValue = stored
        return plain
    match stored:
        case {"blob": str(text)}:
            return as_bytes(text)
        case {"blob_base64": str(text)}:
            return b64decode(text)
        case {"text_base64": str(text)}:
            return as_text(b64decode(text))
        case {"real": "inf" | "-inf" as text}:
            return float(text)
        case {"integer": text} | {"real": text} if is_placeholder(text):
            return SecretNumber("integer" if "integer" in stored else "real", text)
    raise ValueError("not a cell")


def view(cell: Cell) -> Value:
    """The cell as the filters and the user see it."""
    if isinstance(cell, SecretNumber):
        return cell.placeholder
    if not isinstance(cell, bytes):
        return cell
    text = as_text(cell)
    return f"<blob of {len(cell)} bytes, {digest(cell)}>" if is_binary(text) else text


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def fill_cell(cell: Cell, secret_for: Callable[[str], str]) -> SqlValue:
    """The cell as its database had it. A number whose secret is given as "" comes back as 0."""
    if isinstance(cell, SecretNumber):
        secret = secret_for(cell.placeholder)
        try:
            return (int if cell.type == "integer" else float)(secret or 0)
        except ValueError:
            return secret
    if isinstance(cell, bytes):
        return as_bytes(fill(as_text(cell), secret_for))
    return fill(cell, secret_for) if isinstance(cell, str) else cell


def same(one: Cell, other: Cell) -> bool:
    """Whether two cells are equal, in type too: Python holds that 1 == 1.0."""
    return type(one) is type(other) and one == other


def row_key(cells: Sequence[Cell], twin: int | None = None) -> str:
    """The key of a row, from the cells of its key columns."""
    if len(cells) == 1:
        key = _segment(cells[0])
    else:
        key = ",".join(_segment(cell).replace("%", "%25").replace(",", "%2C") for cell in cells)
    return key if twin is None else f"{key}#{twin}"


def number_twins(keys: Sequence[str]) -> dict[int, int]:
    """A number, by position, for each row whose key reads like an earlier one: 1 and "1", or two NULLs."""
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
