"""Whether content that will be kept as it is holds a secret. Compressed data can't be seen into."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from knowngood.formats import encoding, formats
from knowngood.formats.redact import redact
from knowngood.formats.sqlite import cells, tables
from knowngood.formats.sqlite.create import opened
from knowngood.formats.sqlite.redact import TableRedactor, redact_sql
from knowngood.model import limits
from knowngood.model.errors import ReadError
from knowngood_filters.lazy import regex
from knowngood_filters.secrets.placeholder import PLACEHOLDER
from knowngood_filters.secrets.redactor import Redactor

_PIECE = 4 * 1024 * 1024
_OVERLAP = 16 * 1024
# Shorter runs are everywhere in random bytes.
_STRING = regex(rb"[\t\n\r -~]{8,}")
_WIDE_STRING = regex(rb"\0(?:[ -~]\0){7,}[ -~]?")
# Formats such as msgpack and pickle put a few bytes between a name and its value.
_NAME_BEFORE = regex(rb"([A-Za-z][\w-]{4,})[^ -~][^A-Za-z]{0,4}\Z")
_NAME_BYTES = 48


def file_holds_secret(name: str, data: bytes, redactor: Redactor, places: Sequence[str]) -> bool:
    decoded = encoding.decode(data)
    if decoded is None:
        return bytes_hold_secret(data, redactor)
    text = decoded.text
    if len(data) <= limits.FILE_BYTES:
        with suppress(ReadError):
            return _was_redacted(redact(text, formats.detect_format(name, text), redactor, places).text)
    return any(redactor.find(text[piece], place="prose") for piece in _pieces(len(text)))


def database_holds_secret(copy: bytes, redactor: Redactor, places: Sequence[str]) -> bool:
    """Whether the schema or any cell holds a secret. Raises what SQLite raises."""
    with opened(copy) as connection:
        statements = connection.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")
        if any(_was_redacted(redact_sql(sql, redactor)) for (sql,) in statements):
            return True
        # A virtual table's data is in its shadow tables.
        for name in (name for name, kind in tables.table_kinds(connection).items() if kind != "virtual"):
            table = tables.describe(connection, name)
            key = tables.choose_key(connection, table)
            searcher = TableRedactor(redactor, places, name, key)
            for batch in tables.read_batches(connection, table, key):
                if _batch_holds_secret(batch, searcher, redactor):
                    return True
    return False


def bytes_hold_secret(data: bytes, redactor: Redactor) -> bool:
    return any(_piece_holds_secret(data[piece], redactor) for piece in _pieces(len(data)))


def _piece_holds_secret(data: bytes, redactor: Redactor) -> bool:
    strings = [found[0] for found in _WIDE_STRING.finditer(data)]
    for found in _STRING.finditer(data):
        # The byte before a string gives its length, and may itself be printable.
        strings += [found[0], found[0][1:]]
        name = _NAME_BEFORE.search(data, max(found.start() - _NAME_BYTES, 0), found.start())
        if name and redactor.find(found[0].decode(), (name[1].decode(),)):
            return True
    return bool(redactor.find(b"\n\n".join(strings).replace(b"\0", b"").decode(), place="prose"))


def _batch_holds_secret(
    batch: dict[str, tuple[cells.SqlValue, ...]], searcher: TableRedactor, redactor: Redactor
) -> bool:
    """Whether any cell of the batch holds a secret.

    Binary cells are searched apart, since redaction hides every one that it can't see into.
    """
    binary = {
        cell
        for column in batch.values()
        for cell in column
        if isinstance(cell, bytes) and cells.is_binary(cells.as_text(cell))
    }
    rest = {name: [None if cell in binary else cell for cell in column] for name, column in batch.items()}
    searched = (column for name, column in searcher.redact(rest).items() if column is not rest[name])
    return bytes_hold_secret(b"\xff".join(binary), redactor) or any(
        _was_redacted(str(cells.view(cell))) for column in searched for cell in column
    )


def _was_redacted(text: str) -> bool:
    return PLACEHOLDER.search(text) is not None


def _pieces(length: int) -> Iterator[slice]:
    return (slice(start, start + _PIECE + _OVERLAP) for start in range(0, length, _PIECE))
