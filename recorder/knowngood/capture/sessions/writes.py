"""Finds the tool call that wrote some text to a file, in the transcripts and session tables of any agent.

They all record a call as a map with a tool's name and its arguments. Nothing that is read here is kept.
"""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from knowngood.formats.sqlite import tables
from knowngood.formats.sqlite.connect import read_consistently
from knowngood.formats.sqlite.errors import Deadline
from knowngood.model import limits
from knowngood.model.errors import ReadError
from knowngood.model.jsontext import Json
from knowngood.model.state import State, split_path, tables_of
from knowngood_filters.identity import embedded, leaves
from knowngood_filters.model import Value
from knowngood_filters.secrets.placeholder import PLACEHOLDER
from knowngood_filters.times import parse_time

_WRITES = re.compile(r"(?i)write|edit|patch|replace|append|memory|manage")
_SHELL_WRITES = re.compile(r"(?<![0-9&])>|\btee\b|\bsed\b.*\s-i|apply_patch")
_ARGUMENTS = ("input", "arguments", "args")
_SESSION = ("sessionId", "session_id", "thread_id")
_TIMES = ("timestamp", "created_at", "time")
# What reads the same however often it is escaped.
_PLAIN = re.compile(r"[A-Za-z0-9_ .,:-]+")


class Write(NamedTuple):
    path: str
    value: Value
    # The period in which it was made.
    after: float
    until: float


class WritingSession(NamedTuple):
    source: str
    id: str
    in_table: bool


def sessions_that_wrote(write: Write, live: State) -> set[WritingSession]:
    texts = (piece.strip() for _, leaf in leaves(write.value) for piece in _pieces(leaf))
    text = max(texts, key=len, default="")
    needle = max(_PLAIN.findall(text), key=len, default="").strip() or Path(write.path).stem
    found: set[WritingSession] = set()
    for path, entry in live.entries.items() if text else ():
        source, file = split_path(path)[0], Path(live.file(path)).expanduser()
        counted = [name for name, table in tables_of(entry).items() if table.policy.figures_only]
        with suppress(OSError, ReadError):
            if counted:
                records = _rows(file, counted, needle)
            elif entry.policy.figures_only and file.stat().st_mtime >= write.after:
                records = list(_records(file, needle))
            else:
                continue
            for record in (
                each for each in records if _is_within(each, write) and _wrote(each, write.path, text)
            ):
                named = next((str(record[name]) for name in _SESSION if record.get(name)), file.stem)
                found.add(WritingSession(source, named, bool(counted)))
    return found


def _pieces(leaf: Value) -> list[str]:
    """Its lines, without the secrets that the record lacks."""
    text = leaf if isinstance(leaf, str) else json.dumps(leaf) if leaf is not None else ""
    return [piece for line in text.split("\n") for piece in PLACEHOLDER.split(line)]


def _records(file: Path, needle: str) -> Iterator[Json]:
    """The lines of a transcript that hold the needle or, of one that is a single document, its messages."""
    with file.open("rb") as stream:
        is_document = file.suffix == ".json" and os.fstat(stream.fileno()).st_size <= limits.USAGE_LINE_BYTES
        lines = (
            [stream.read()] if is_document else iter(lambda: stream.readline(limits.USAGE_LINE_BYTES), b"")
        )
        for line in (each for each in lines if needle.encode() in each):
            with suppress(ValueError, RecursionError):
                if isinstance(record := json.loads(line), dict):
                    session = {name: record[name] for name in _SESSION if name in record}
                    messages = record.get("messages") if is_document else None
                    yield from (session | each for each in messages or [record] if isinstance(each, dict))


def _rows(file: Path, names: list[str], needle: str) -> list[Json]:
    def read(connection: sqlite3.Connection, _: Deadline) -> list[Json]:
        rows = []
        for table in (tables.describe(connection, name) for name in names):
            if set(_SESSION).intersection(table.columns):
                holds = " OR ".join(f"instr({tables.quote_all([column])}, ?1)" for column in table.columns)
                query = f"SELECT {tables.quote_all(table.columns)} FROM {table.scan} WHERE {holds}"
                rows += [
                    dict(zip(table.columns, row, strict=True)) for row in connection.execute(query, (needle,))
                ]
        return rows

    return read_consistently(file, read)


def _is_within(record: Json, write: Write) -> bool:
    when = next(filter(None, (parse_time(record.get(name)) for name in _TIMES)), None)
    return when is None or write.after <= when <= write.until


def _wrote(value: Value, path: str, text: str) -> bool:
    """Whether it holds a call of a tool that writes, with the text, and the file's name or its own."""
    value, name = embedded(value), Path(path)
    if isinstance(value, list):
        return any(_wrote(item, path, text) for item in value)
    if not isinstance(value, dict):
        return False
    tool, arguments = value.get("name"), next((value[each] for each in _ARGUMENTS if each in value), None)
    if not isinstance(tool, str) or arguments is None:
        return any(_wrote(item, path, text) for item in value.values())
    said = "\n".join(str(leaf) for _, leaf in leaves(arguments))
    is_aimed = name.name in said or name.stem.lower() in (tool.lower(), *said.split("\n"))
    return text in said and is_aimed and bool(_WRITES.search(tool) or _SHELL_WRITES.search(said))
