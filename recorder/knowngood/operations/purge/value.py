"""The removal that puts a value's placeholder wherever the value stands."""

import json
import shlex
from collections.abc import Callable
from urllib.parse import unquote

from knowngood.capture.observe import observe
from knowngood.config.model import Config
from knowngood.config.validation import SCHEMAS
from knowngood.formats import encoding, formats
from knowngood.formats.sqlite import cells
from knowngood.model import jsontext
from knowngood.model.errors import KnowngoodError, UsageError
from knowngood.model.jsontext import Json
from knowngood.model.records import Problem
from knowngood.model.state import CONTENT, INTACT, SCHEMA, table_part
from knowngood.operations.purge.needle import Needle
from knowngood.operations.purge.removal import Removal
from knowngood.store import tree
from knowngood.store.hidden import keep_hidden
from knowngood.store.store import Store
from knowngood_filters.model import Value
from knowngood_mirror import lfs

SHORTEST = 6
# Fields that hold our own times, numbers and places. A value that reads like one must leave them valid.
_OURS = (
    *("count", "created", "dropped", "ended", "first", "id", "last", "line", "mtime", "owner", "parts"),
    *("revoked", "snapshot", "started", "tag", "time", "updated"),
)


class ValueRemoval(Removal):
    kind = "value"
    mends_handoff = True

    def __init__(self, config: Config, store: Store, value: str) -> None:
        super().__init__()
        if len(value.strip()) < SHORTEST:
            raise UsageError(
                f"a value needs at least {SHORTEST} characters, or it would be found everywhere",
                "Give the whole value on stdin, or purge the file that holds it.",
            )
        self._config, self._store, self._needle = config, store, Needle(value, store.key)
        names = [store.name, *(source.name for source in config.sources)]
        terms = (schema.read_text() for schema in SCHEMAS.glob("*.json"))
        if any(map(self._needle.spans, (*names, *terms))):
            raise UsageError(
                "the value is a word that the record needs, or part of the store's or a source's name",
                "Give a longer value, or purge the file that holds it.",
            )

    def entry(self, entry: Json) -> Json:
        new = self._fields(entry)
        if "tables" in entry:
            tables = entry["tables"].items()
            new["tables"] = {self.text(name): self._fields(table) for name, table in tables}
        return new

    def part_name(self, part: str) -> str:
        if part in (CONTENT, INTACT, SCHEMA):
            return part
        return table_part(self.text(unquote(part.removesuffix(".jsonl"), errors="surrogateescape")))

    def content(self, entry: Json, part: str, read: Callable[[], bytes]) -> bytes | None:
        data = read()
        if entry["policy"] == "lfs":
            self._require_absent(entry, lfs.load(self._store.repository, data))
            return None
        new = self._without_value(entry, part, data)
        return None if new == data else new

    def record(self, file: str, record: Json) -> Json:
        if file == tree.IDENTITY:
            return record
        if file == tree.SOURCES:
            return {name: self._fields(source) for name, source in record.items()}
        return self._fields(record)

    def text(self, text: str) -> str:
        return self._needle.in_wording(text)

    def value(self, value: Value) -> Value:
        return self._needle.in_value(value)

    def hide_from_now_on(self) -> None:
        keep_hidden(self._store.folder, self._needle.placeholder)

    def warnings(self) -> list[Problem]:
        """Found by reading the sources as the next snapshot will."""
        look = observe(self._config, self._store.key, {}, None, also_hidden=[self._needle.placeholder])
        why = "it still holds the value, in a form that would be recorded again"
        hint = 'Take it out of the file, or add a pattern for it to the config: [secrets] patterns = ["…"]'
        return [
            Problem(self.text(path), why, hint)
            for path, captured in look.moved.items()
            if self._needle.spans(path) or any(map(self._is_in, captured.blobs.values()))
        ]

    def _fields(self, record: Json) -> Json:
        return {name: item if name in _OURS else self.value(item) for name, item in record.items()}

    def _is_in(self, data: bytes) -> bool:
        return bool(self._needle.spans(encoding.text_in(data)))

    def _without_value(self, entry: Json, part: str, data: bytes) -> bytes:
        if entry["kind"] == "database" and part != SCHEMA:
            return b"".join(map(self._row, data.splitlines(keepends=True)))
        decoded = encoding.decode_recorded(data, entry.get("encoding"))
        if part == SCHEMA or decoded is None:
            return cells.as_bytes(self._needle.in_text(cells.as_text(data)))
        file_format = entry.get("format", "text")
        # YAML and TOML can fold a value over lines, so that only parsing shows it.
        if file_format not in ("yaml", "toml") and not self._needle.spans(decoded.text):
            return data
        text = self._needle.in_file(decoded.text, file_format)
        if text == decoded.text:
            return data
        if not _parses(text, file_format) and _parses(decoded.text, file_format):
            raise self._refusal(entry, "would no longer parse without the value")
        return encoding.encode(text, decoded.encoding)

    def _row(self, line: bytes) -> bytes:
        if b'_base64"' not in line and not self._needle.spans(line.decode()):
            return line
        row = json.loads(line)
        new = {self._needle.in_text(name): self._cell(stored) for name, stored in row.items()}
        return line if new == row else jsontext.dump_lines([new])

    def _cell(self, stored: Value) -> Value:
        cell = cells.decode(stored)
        if isinstance(cell, str):
            return cells.encode(self._needle.in_text(cell))
        if isinstance(cell, bytes):
            kept = cells.as_bytes(self._needle.in_text(cells.as_text(cell)))
            # What is left can only be in a wide encoding.
            return cells.encode(self._needle.placeholder.encode() if self._is_in(kept) else kept)
        if isinstance(cell, int | float) and self._needle.spans(repr(cell)):
            kind = "integer" if isinstance(cell, int) else "real"
            return cells.encode(cells.SecretNumber(kind, self._needle.placeholder))
        return stored

    def _require_absent(self, entry: Json, data: bytes) -> None:
        if self._is_in(data):
            raise self._refusal(entry, "holds the value, and a file in LFS cannot be redacted")

    def _refusal(self, entry: Json, why: str) -> KnowngoodError:
        path = self.text(entry["path"])
        return KnowngoodError(
            f"{path} {why}",
            f"Nothing was changed. Purge that file first: knowngood purge {shlex.quote(path)}",
        )


def _parses(text: str, file_format: formats.Format) -> bool:
    try:
        formats.parse(text, file_format)
    except formats.Unparsable:
        return False
    return True
