"""What a state holds of one path, as text, rows or a document, and a state with that replaced."""

from dataclasses import replace

from knowngood.capture.compare.databases import whole_database
from knowngood.capture.compare.pair import Pair, recorded_text
from knowngood.formats import encoding, formats
from knowngood.model.policy import Format
from knowngood.model.state import CONTENT, INTACT, SCHEMA, Entry, State, encoding_of, format_of, table_part
from knowngood_filters.model import Document
from knowngood_filters.secrets.placeholder import PLACEHOLDER
from knowngood_mirror.repository import blob_id


def parsed(text: str, format: Format) -> Document | None:
    try:
        return formats.parse(text, format)
    except formats.Unparsable:
        return None


def document_of(state: State, path: str) -> Document | None:
    """A file or database as it is kept. For a broken file, its last sound version if there is one."""
    entry = state.entries.get(path)
    if entry and entry.kind == "database":
        return Document(whole_database(Pair(path, state, state, None), state))
    if entry is None or entry.policy.holds_raw_bytes:
        return None
    return parsed(recorded_text(state, path, INTACT if INTACT in entry.parts else CONTENT), format_of(entry))


def with_text(state: State, path: str, text: str) -> State:
    """A state of that one file, with another redacted text."""
    entry = state.entries[path]
    return with_parts(state, path, {CONTENT: encoding.encode(text, encoding_of(entry))})


def with_parts(state: State, path: str, parts: dict[str, bytes]) -> State:
    """A state of that one entry, with some of its parts replaced."""
    entry, ids = state.entries[path], {part: blob_id(data) for part, data in parts.items()}
    blobs = {ids[part]: data for part, data in parts.items()}
    return replace(state, entries={}).updated({path: replace(entry, parts=entry.parts | ids)}, blobs)


def table_lines(state: State, path: str, table: str) -> list[bytes]:
    return (state.read(path, table_part(table)) or b"").splitlines()


def is_held(entry: Entry) -> bool:
    if entry.kind == "database" and CONTENT not in entry.parts:
        return SCHEMA in entry.parts
    return entry.policy.holds_content and CONTENT in entry.parts


def placeholders_in(state: State, path: str) -> set[str]:
    """Those of the secrets that stand in a held file or database."""
    entry = state.entries.get(path)
    parts = (
        entry.parts.keys() - {INTACT} if entry and not entry.policy.holds_raw_bytes and is_held(entry) else ()
    )
    return {each for part in parts for each in PLACEHOLDER.findall(recorded_text(state, path, part))}
