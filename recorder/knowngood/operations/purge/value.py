"""Purges one value: finds it in every spelling that the store can hold, and puts its placeholder there."""

import json
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from html import escape
from urllib.parse import unquote

from knowngood.capture.observe import observe
from knowngood.config.model import Config
from knowngood.config.validation import SCHEMAS
from knowngood.formats import encoding, formats
from knowngood.formats.redact import redact
from knowngood.formats.sqlite import cells
from knowngood.model import jsontext, words
from knowngood.model.errors import KnowngoodError, ReadError, UsageError
from knowngood.model.jsontext import Json
from knowngood.model.policy import Format
from knowngood.model.records import Problem
from knowngood.model.state import CONTENT, INTACT, SCHEMA, table_part
from knowngood.operations.purge.removal import Removal
from knowngood.store import tree
from knowngood.store.hidden import keep_hidden
from knowngood.store.store import Store
from knowngood_filters.model import Key, Value
from knowngood_filters.secrets.known import SHORTEST, LearnedValues
from knowngood_filters.secrets.placeholder import PLACEHOLDER_SHAPED, fill
from knowngood_filters.secrets.redactor import Detection, Place, Redactor
from knowngood_filters.secrets.spans import Span, merged, without
from knowngood_filters.secrets.walk import leaves
from knowngood_filters.strays import as_strays, searchable
from knowngood_mirror import lfs

# Changes hold text line by line, so a long line of the value is looked for alone too.
_TELLING_LINE = 16
# Views cut a long value short. Less of it than this beside the ellipsis tells nothing.
_TELLING_PIECE = 4
_OTHER_SPELLINGS = {"'": ["''"], '"': ['""'], "/": ["~1"], "~": ["~0"], " ": ["+"], "\n": ["\r\n", "\\r\\n"]}
MIN_LENGTH = 6
# Fields that hold our own times, numbers and places. A value that reads like one must leave them valid.
_OURS = (
    *("count", "created", "dropped", "ended", "first", "id", "last", "line", "mtime", "owner", "parts"),
    *("revoked", "snapshot", "started", "tag", "time", "updated"),
)


class Needle:
    """Finds and replaces one value, in every spelling."""

    def __init__(self, value: str, key: bytes) -> None:
        value = searchable(value)
        self._finder = _Finder(key, self)
        self.placeholder = self._finder.placeholder(value)
        lines = (line.strip() for line in value.splitlines() if len(line.strip()) >= _TELLING_LINE)
        texts = dict.fromkeys(spelled for text in (value, *lines) for spelled in (text, as_strays(text)))
        self._spelled = re.compile("|".join("".join(map(_spellings, text)) for text in texts))
        self._shown = [words.visible(text) for text in texts]
        self._encoded = LearnedValues()
        if len(value) >= SHORTEST:
            self._encoded.add(value)

    def spans(self, text: str) -> list[Span]:
        text = searchable(text)
        spans = merged(
            [*(found.span() for found in self._spelled.finditer(text)), *self._encoded.spans(text)]
        )
        holes = [found.span() for found in PLACEHOLDER_SHAPED.finditer(text)] if spans else []
        return list(without(spans, holes))

    def in_text(self, text: str) -> str:
        return self._replaced(text, self.spans(text))

    def in_wording(self, text: str) -> str:
        """Replaces the value in text that we wrote, where it may have been cut short."""
        return self._replaced(text, merged([*self.spans(text), *self._pieces(text)]))

    def in_file(self, text: str, file_format: Format) -> str:
        """Replaces the value in a file as a snapshot would hide it, so that the file still parses."""
        with suppress(ReadError):
            # Redaction escapes the placeholders that were there already. Filling takes that back.
            text = fill(redact(text, file_format, self._finder).text, str)
        return self.in_text(text)

    def in_value(self, value: Value) -> Value:
        if isinstance(value, dict):
            return {self.in_wording(name): self.in_value(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self.in_value(item) for item in value]
        if isinstance(value, str):
            return self.in_wording(value)
        return self.placeholder if type(value) in (int, float) and self.is_all_of(repr(value)) else value

    def is_all_of(self, text: str) -> bool:
        return self._spelled.fullmatch(text) is not None

    def _pieces(self, text: str) -> Iterator[Span]:
        for found in re.finditer("…", text):
            before, after = text[max(found.start() - 200, 0) : found.start()], text[found.end() :][:200]
            for shown in self._shown:
                sizes = range(min(len(shown), 200), _TELLING_PIECE - 1, -1)
                if size := next((size for size in sizes if before.endswith(shown[:size])), 0):
                    yield found.start() - size, found.start()
                middle = after.partition("…")[0]
                size = next((size for size in sizes if after.startswith(shown[-size:])), 0)
                if size := size or (len(middle) if len(middle) >= _TELLING_PIECE and middle in shown else 0):
                    yield found.end(), found.end() + size

    def _replaced(self, text: str, spans: list[Span]) -> str:
        starts = [0, *(end for _, end in spans)]
        ends = [*(start for start, _ in spans), len(text)]
        return self.placeholder.join(text[start:end] for start, end in zip(starts, ends, strict=True))


class _Finder(Redactor):
    """A redactor to which nothing but the needle is a secret."""

    def __init__(self, key: bytes, needle: Needle) -> None:
        super().__init__(key)
        self._needle = needle

    def might_hold_secret(self, text: str) -> bool:
        return True

    def find(self, text: str, key: Key = (), *, place: Place = "value") -> list[Span]:
        return self._needle.spans(text)

    def find_all(
        self, value: Value, *, env: bool = False, places: Sequence[str] = (), key: Key = ()
    ) -> list[Detection]:
        found = ((leaf, self._needle.spans(leaf.text)) for leaf in leaves(value, key))
        return [Detection(leaf.path, leaf.text, spans, leaf.in_key) for leaf, spans in found if spans]


def _spellings(character: str) -> str:
    """A pattern for it as it is, or escaped in JSON at any depth, YAML, SQL, a URL, a key or a view."""
    point, data = ord(character), character.encode(errors="surrogatepass")
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    escapes = ["".join(rf"\\{{1,8}}u{unit}" for unit in units), "".join(f"%{byte:02x}" for byte in data)]
    escapes += [rf"\\{{1,8}}(?:x{point:02x}|U{point:08x})", rf"<U\+{point:04x}>"]
    plain = [character, escape(character), *_OTHER_SPELLINGS.get(character, ())]
    patterns = [f"(?i:{'|'.join(escapes)})", *map(re.escape, sorted(set(plain), key=len, reverse=True))]
    if character.isascii() and not character.isalnum():
        patterns.append(r"\\{1,8}?" + re.escape(json.dumps(character)[1:-1].removeprefix("\\")))
    return f"(?:{'|'.join(patterns)})"


class ValueRemoval(Removal):
    kind = "value"
    rewrites_handoff = True

    def __init__(self, config: Config, store: Store, value: str) -> None:
        super().__init__()
        if len(value.strip()) < MIN_LENGTH:
            raise UsageError(
                f"a value needs at least {MIN_LENGTH} characters, or it would be found everywhere",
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
        """A warning for each live file that still holds the value, read as the next snapshot will."""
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
