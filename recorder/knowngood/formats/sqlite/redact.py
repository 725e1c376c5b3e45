"""Replaces the secrets in a table's cells and in SQL, keeping each cell's type."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

from knowngood.formats.sqlite.cells import (
    STRAY_BYTE,
    Cell,
    SecretNumber,
    SqlValue,
    as_bytes,
    as_text,
    is_binary,
    row_key,
)
from knowngood.formats.sqlite.rows import Batch
from knowngood_filters.lazy import regex
from knowngood_filters.model import Value
from knowngood_filters.pointer import parse_key
from knowngood_filters.secrets import cookies
from knowngood_filters.secrets.names import holds_variables
from knowngood_filters.secrets.redactor import Redactor
from knowngood_filters.secrets.spans import Span, merged

LiveBatch = Mapping[str, Sequence[SqlValue]]

# In a table of settings, one column names what another holds.
_NAME_COLUMN = regex(
    r"(?i:(^|_)(k|key|name|setting|option|var|variable|field|header|param|parameter|property|label))$"
    r"|[a-z](Key|Name)$"
)
_VALUE_COLUMN = regex(r"(?i:(^|_)(v|val|value|data|content|payload)($|_))|[a-z]Value$|^value[A-Z]")

# Shown to the redactor in place of binary data. Only its place can make it a secret.
_STAND_IN = "q7Zx2Lm9Vt4Rb8Kw"
# No search can see into these: gzip, zlib, zstd, xz, bzip2, lz4 and zip, and text in UTF-16.
_OPAQUE = regex(
    rb"\A(\x1f\x8b\x08|\x78[\x01\x5e\x9c\xda]|\x28\xb5\x2f\xfd|\xfd7zXZ|BZh[1-9]|\x04\x22\x4d\x18|PK\x03\x04)"
    rb"|([ -~]\0){16}"
)
_UNPRINTABLE = regex(r"[^ -~]")
_RUN_START = regex(r"(?<=\n).")
_RUN = regex(r".{3,}")
_COLUMN_DEFAULT = regex(r"""(?i)[(,]\s*["`\[]?(\w+)[^,']{0,200}?\bDEFAULT\s*\(?'((?:[^']|'')+)'""")


class TableRedactor:
    def __init__(self, redactor: Redactor, places: Sequence[str], table: str, key: Sequence[str]) -> None:
        self._redactor = redactor
        self._places = places
        self._table = table
        self._key = key

    def redact(self, batch: LiveBatch) -> Batch:
        """Redacts a batch of rows.

        A column is searched cell by cell only if a quick look at all of it finds a reason.
        """
        suspects = {column for column, cells in batch.items() if self._is_suspect(column, cells)}
        of_cookie = cookies.value_fields(batch)
        suspects |= of_cookie
        labels = self._label_columns(batch)
        values = self._value_columns(batch, labels) if suspects.intersection(labels) else []
        redacted: Batch = dict(batch)
        if not suspects:
            return redacted
        rows = [row_key(cells) for cells in zip(*(batch[column] for column in self._key), strict=True)]
        for column in suspects.union(values):
            names = [batch[label] for label in labels] if column in values else []
            if column in of_cookie:
                names.append(["secret" if cookies.is_private(cell) else None for cell in batch[column]])
            redacted[column] = [
                self.redact_cell(cell, row, column, row_names)
                for cell, row, *row_names in zip(batch[column], rows, *names, strict=True)
            ]
        return redacted

    def redact_cell(self, cell: SqlValue, row: str, column: str, names: Sequence[SqlValue] = ()) -> Cell:
        """Redacts one cell. `names` are what the row calls this cell, in a table of settings."""
        if cell is None:
            return None
        if isinstance(cell, int | float):
            if not self._find(cell, row, column, names):
                return cell
            return SecretNumber("integer" if isinstance(cell, int) else "real", self._hide(repr(cell)))
        text = as_text(cell) if isinstance(cell, bytes) else cell
        if isinstance(cell, bytes) and is_binary(text):
            if _OPAQUE.search(cell) or self._find(_STAND_IN, row, column, names):
                return as_bytes(self._hide(text))
            spans = list(self._find_in_binary(text))
        else:
            spans = self._find(_searchable(text), row, column, names)
            if "\0" in text:
                spans += self._find_in_binary(text)
        redacted = self._redactor.replace(text, merged(spans))
        return as_bytes(redacted) if isinstance(cell, bytes) else redacted

    def _is_suspect(self, column: str, cells: Sequence[SqlValue]) -> bool:
        if any(_may_reach(place, self._table, column) for place in self._places):
            return True
        texts = [as_text(cell) if type(cell) is bytes else str(cell) for cell in cells if cell is not None]
        if not texts:
            return False
        text = "\n".join(texts)
        if "<secret" in text or (bytes in set(map(type, cells)) and is_binary(text)) or "\0" in text:
            return True
        return self._redactor.might_hold_secret(_searchable(f"{self._table}:\n  {column}: {text}"))

    def _label_columns(self, batch: LiveBatch) -> list[str]:
        return [column for column in batch if column == self._key[-1] or _NAME_COLUMN.search(column)]

    def _value_columns(self, batch: LiveBatch, labels: Sequence[str]) -> list[str]:
        others = [column for column in batch if column not in labels and column not in self._key]
        return others if len(others) == 1 else [column for column in others if _VALUE_COLUMN.search(column)]

    def _find(self, value: Value, row: str, column: str, names: Sequence[SqlValue]) -> list[Span]:
        find_all = self._redactor.find_all
        findings = find_all({column: value}, places=self._places, key=(self._table, row))
        for name in names:
            if isinstance(name, str | bytes):
                findings += find_all({row_key([name]): value}, env=holds_variables(self._table))
        return [span for finding in findings if not finding.in_key for span in finding.spans]

    def _find_in_binary(self, text: str) -> Iterator[Span]:
        """Formats such as msgpack, pickle and protobuf keep their strings as printable runs."""
        runs = _UNPRINTABLE.sub("\n", text)
        # The byte before a string gives its length, and may itself be printable.
        trimmed = _RUN_START.sub("\n", runs)
        if not self._redactor.might_hold_secret(f"{runs}\n{trimmed}"):
            return
        yield from self._redactor.find(runs, place="prose")
        yield from self._redactor.find(trimmed, place="prose")
        for name, value in pairwise(_RUN.finditer(runs)):
            for start, end in self._redactor.find(value[0], (name[0],)):
                yield value.start() + start, value.start() + end

    def _hide(self, text: str) -> str:
        return self._redactor.replace(text, [(0, len(text))])


def fingerprint(batch: LiveBatch, redactor: Redactor) -> Batch:
    """Every cell a placeholder, which differs with its type too."""

    def hidden(cell: SqlValue) -> str:
        text = cell.hex() if isinstance(cell, bytes) else cell
        return redactor.placeholder(f"{type(cell).__name__}:{text}")

    return {column: [hidden(cell) for cell in cells] for column, cells in batch.items()}


def redact_sql(sql: str, redactor: Redactor) -> str:
    """Redacts SQL. Secrets are found as in prose, and in a column's default by the column's name."""
    text = _searchable(sql)
    if "<secret" not in text and not redactor.might_hold_secret(text):
        return sql
    spans = list(redactor.find(text, place="prose"))
    for default in _COLUMN_DEFAULT.finditer(text):
        offset = default.start(2)
        spans += [(offset + start, offset + end) for start, end in redactor.find(default[2], (default[1],))]
    return redactor.replace(sql, merged(spans))


def _may_reach(place: str, table: str, column: str) -> bool:
    """Whether a pointer pattern can match in this column, in some row."""
    for segment, name in zip(parse_key(place), (table, None, column), strict=False):
        if segment == "**":
            return True
        if name is not None and segment != name and not fnmatchcase(name, segment):
            return False
    return True


def _searchable(text: str) -> str:
    """Valid Unicode of the same length, so that spans carry over."""
    return text if text.isascii() else STRAY_BYTE.sub("\ufffd", text)
