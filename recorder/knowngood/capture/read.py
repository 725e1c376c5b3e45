"""Steps three and four: read one path as its policy says, and redact it. No secret gets past here."""

import hashlib
import os
import re
import stat
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

from knowngood.capture.placement import Placement
from knowngood.capture.scan import Found
from knowngood.formats import encoding, formats
from knowngood.formats.redact import redact
from knowngood.formats.sqlite.connect import is_database, is_in_wal_mode
from knowngood.formats.sqlite.read import read_database
from knowngood.formats.strict import obstacles
from knowngood.formats.tally import tally
from knowngood.model import jsontext, limits, words
from knowngood.model.address import VERSION
from knowngood.model.clock import timestamp
from knowngood.model.errors import ReadError
from knowngood.model.jsontext import Json
from knowngood.model.policy import Policy, Syntax
from knowngood.model.state import (
    CONTENT,
    SCHEMA,
    BareEntry,
    DatabaseEntry,
    Entry,
    FileEntry,
    Table,
    table_part,
)
from knowngood.model.system.stamps import last_written
from knowngood_filters.model import Document, Role, Value
from knowngood_filters.secrets.redactor import Redactor
from knowngood_mirror.repository import blob_id

if TYPE_CHECKING:
    from knowngood.capture.large import LargeFile

_SEARCHED_BYTES = 64 * 1024
HEAD_BYTES = 8192
_PIECE_BYTES = 1 << 20
# A file that looks half-written is read again after each of these pauses, while it is this young.
REREAD_PAUSES = (0.05, 0.1, 0.25, 0.5)
YOUNG_SECONDS = 1.0


NO_BLOBS: Mapping[str, bytes] = MappingProxyType({})
_NO_TABLES: Mapping[str, ReadError] = MappingProxyType({})
# Most entries have none of these, and an empty one each adds up.
_SHARED_BLANKS: Json = {"figures": {}, "traces": {}, "secrets": []}


@dataclass(frozen=True, slots=True)
class Captured:
    entry: Entry
    blobs: Mapping[str, bytes] = field(default_factory=lambda: NO_BLOBS)
    cursor: Value = None
    unread_tables: Mapping[str, ReadError] = field(default_factory=lambda: _NO_TABLES)
    # Whether its content is the file's own bytes.
    is_verbatim: bool = False
    # What the pointer of an `lfs` file stands for.
    large: "LargeFile | None" = None


def capture(name: str, found: Found, placement: Placement, redactor: Redactor, cursor: Value) -> Captured:
    """Reads and redacts one path as its policy says. Raises ReadError or OSError."""
    named = found.named
    if named is None:
        return _capture(name, found, placement, redactor, cursor)
    if named.read_as == VERSION:
        captured = _version(found, redactor)
    else:
        captured = _capture(name, found, placement, redactor, cursor)
    role: Role = "runtime" if captured.entry.policy.figures_only and named.is_expected else named.role
    by = redactor.redact_text(named.loaded_by)
    return replace(captured, entry=replace(captured.entry, role=role, loaded_by=by, read_as=named.read_as))


def _version(found: Found, redactor: Redactor) -> Captured:
    """From the folder or file that a link leads to, or else from a package's manifest."""
    in_link = re.findall(r"/v?(\d+\.\d+[\w.+-]*)", found.real) if found.link else []
    stated = r"""(?m)(?:"version"\s*:|^version\s*=|VersionString</key>)\s*(?:["']|<string>)([\w.+-]{1,60})"""
    versions = in_link[-1:] or re.findall(stated, _read(found.real, _PIECE_BYTES).decode(errors="replace"))
    stored = jsontext.dump_document({"version": redactor.redact_text(versions[0]) if versions else None})
    entry = FileEntry(Policy.TRACK, "the agent's version, and no more of the file", "generic")
    return _with_parts(replace(entry, format="json", encoding="utf-8"), {CONTENT: stored})


def _hashed(entry: FileEntry, found: Found, redactor: Redactor) -> Captured:
    if found.status.st_size > limits.HASHED_BYTES:
        raise ReadError(
            f"it is over the limit of {words.size(limits.HASHED_BYTES)} for a file that is hashed",
            "Give it the policy summarize or ignore: knowngood policy set",
        )
    with open(_open(found.real), "rb") as file:
        return _fingerprinted(entry, hashlib.file_digest(file, "sha256").hexdigest(), redactor)


def _capture(name: str, found: Found, placement: Placement, redactor: Redactor, cursor: Value) -> Captured:
    link = found.link and redactor.redact_text(found.link)
    real = redactor.redact_text(found.real) if link and len(found.via) > 1 else None
    if stat.S_ISLNK(found.status.st_mode):
        return Captured(replace(_bare_link(link, placement), real=real))
    if not stat.S_ISREG(found.status.st_mode):
        return Captured(BareEntry(Policy.IGNORE, "a socket, pipe or device", "generic", kind="special"))

    head = _read(found.real, HEAD_BYTES)
    decision = placement.for_file(found.status.st_size, head)
    decided, shape = (decision.policy, decision.why, decision.origin), decision.shape
    if not decision.policy.is_read:
        return Captured(_bare_link(link, placement) if link else FileEntry(*decided, shape=shape))

    facts: Json = {
        "link": link,
        "real": real,
        "shape": shape,
        "mode": sys.intern(f"{stat.S_IMODE(found.status.st_mode):04o}"),
        "owner": sys.intern(f"{found.status.st_uid}:{found.status.st_gid}"),
        "mtime": last_written(found.stamp[4:] if link else found.stamp),
        "hard_linked": found.status.st_nlink > 1,
        **_SHARED_BLANKS,
    }
    entry = FileEntry(*decided, **facts)
    if shape == "opaque":
        return _hashed(entry, found, redactor)
    if decision.policy.holds_raw_bytes:
        return _large(entry, name, found.real, head, placement, redactor)
    if is_database(head):
        database = DatabaseEntry(*decided, **facts, wal=is_in_wal_mode(head))
        return _database(database, found, placement, redactor, cursor)
    if decision.policy.figures_only:
        counted = tally(Path(found.real), cursor, decision.usage)
        figures = counted.figures | {"written": timestamp(entry.mtime)}
        return Captured(replace(entry, figures=figures), cursor=counted.cursor)

    captured = _file(entry, name, read_whole(found.real, head), placement, redactor)
    for pause in REREAD_PAUSES:
        if not captured.entry.damaged or abs(time.time() - found.status.st_ctime) > YOUNG_SECONDS:
            break
        time.sleep(pause)
        entry = replace(entry, mtime=os.stat(found.real).st_mtime)
        captured = _file(entry, name, read_whole(found.real), placement, redactor)
    return captured


def _bare_link(target: str | None, placement: Placement) -> Entry:
    decision = placement.for_link()
    return BareEntry(decision.policy, decision.why, decision.origin, target, kind="link")


def _read(path: str, count: int) -> bytes:
    descriptor = _open(path)
    try:
        pieces = []
        while count and (piece := os.read(descriptor, min(count, _PIECE_BYTES))):
            pieces.append(piece)
            count -= len(piece)
        return b"".join(pieces)
    finally:
        os.close(descriptor)


def _open(path: str) -> int:
    # The scan saw a regular file. These flags keep a pipe or link swapped in since from being read.
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        return os.open(path, flags | getattr(os, "O_NOATIME", 0))
    except PermissionError:  # only its owner may leave the access time alone
        return os.open(path, flags)


def read_whole(path: str, head: bytes | None = None) -> bytes:
    if head is not None and len(head) < HEAD_BYTES:
        return head
    if os.stat(path).st_size > limits.FILE_BYTES:
        raise ReadError(
            f"it is over the limit of {words.size(limits.FILE_BYTES)} for a file whose content is kept",
            "Give it the policy summarize, lfs or ignore: knowngood policy set",
        )
    return _read(path, limits.FILE_BYTES + HEAD_BYTES)


def _file(entry: FileEntry, name: str, data: bytes, placement: Placement, redactor: Redactor) -> Captured:
    decoded = encoding.decode(data)
    if decoded is None:
        if len(data) <= _SEARCHED_BYTES:
            _note_secrets(name, encoding.text_in(data), redactor)
        if not entry.policy.hashes_only:
            entry = replace(
                entry,
                policy=Policy.FINGERPRINT,
                why=f"it cannot be redacted: it is {encoding.NOT_TEXT}",
                shape="binary",
            )
        return _fingerprinted(entry, hashlib.sha256(data).hexdigest(), redactor)

    file_format = formats.detect_format(name, decoded.text)
    redacted = redact(decoded.text, file_format, redactor, placement.secret_places())
    if redacted.broken or not decoded.text.strip():
        entry = replace(entry, broken=redacted.broken, empty=not decoded.text.strip())
    if entry.policy.hashes_only:
        captured = _key_file(entry, data, decoded.text, file_format, redactor)
        return _with_obstacles(captured, decoded, placement.syntax())

    stored = data if redacted.text == decoded.text else encoding.encode(redacted.text, decoded.encoding)
    blob = blob_id(stored)
    entry = replace(entry, format=file_format, encoding=decoded.encoding, parts={CONTENT: blob})
    return Captured(entry, {blob: stored}, is_verbatim=stored is data)


def _note_secrets(name: str, text: str, redactor: Redactor) -> None:
    """Those of a file that is not copied, so that they are hidden where another file repeats them."""
    with suppress(ReadError):
        redact(text, formats.detect_format(name, text), redactor)


def _key_file(
    entry: FileEntry, data: bytes, text: str, file_format: formats.Format, redactor: Redactor
) -> Captured:
    document = Document() if entry.broken else formats.parse(text, file_format)
    has_keys = isinstance(document.value, dict | list) and document.value and file_format != "markdown"
    if not has_keys and len(words_in_it := text.split()) == 1:
        redactor.learn(words_in_it)
        if not words_in_it[0].startswith(("{", "[")):
            entry = replace(entry, broken=None)  # a key or a ciphertext, whatever its suffix says
    # The hashes of its values show neither its layout, nor its comments and types.
    whole = {"bytes": data, "meaning": ascii([document.value, document.lines]).encode()}
    traces = {name: redactor.digest(hashlib.sha256(each).hexdigest()) for name, each in whole.items()}
    return _fingerprinted(replace(entry, traces=traces), document.value if has_keys else text, redactor)


def _with_obstacles(captured: Captured, decoded: encoding.Decoded, syntax: Syntax | None) -> Captured:
    """Of a fingerprinted file no text is kept in which they could be found later."""
    # Some logins are ciphertext, whatever their suffix says.
    is_checked = len(decoded.text.split()) > 1 or decoded.text.startswith("{")
    if not syntax or not is_checked or not (found := obstacles(decoded, syntax)):
        return captured
    traces = captured.entry.traces | {"obstacles": [list(each) for each in found]}
    return replace(captured, entry=replace(captured.entry, traces=traces))


def _large(
    entry: FileEntry, name: str, path: str, head: bytes, placement: Placement, redactor: Redactor
) -> Captured:
    from knowngood.capture.large import large_database, large_file, require_keepable

    require_keepable(path)
    if is_database(head):
        large = large_database(path, redactor, placement.secret_places())
    else:
        large = large_file(
            name, _read(path, limits.LFS_BYTES + HEAD_BYTES), redactor, placement.secret_places()
        )
    entry = replace(entry, why=f"{entry.why}; not redacted", figures=large.figures)
    return replace(_with_parts(entry, {CONTENT: large.pointer}), large=large)


def _fingerprinted(entry: FileEntry, value: Value, redactor: Redactor) -> Captured:
    stored = jsontext.dump_document(redactor.fingerprint_value(value))
    return _with_parts(replace(entry, format="json", encoding="utf-8"), {CONTENT: stored})


def _database(
    entry: DatabaseEntry, found: Found, placement: Placement, redactor: Redactor, cursor: Value
) -> Captured:
    reading = read_database(
        Path(found.real),
        policy=entry.policy,
        table_policy=placement.for_table,
        redactor=redactor,
        places=placement.secret_places(),
        cursor=cursor,
    )
    parts = {SCHEMA: reading.schema} if reading.schema else {}
    tables = {}
    for name, table in reading.tables.items():
        decision = table.decision
        tables[name] = Table(decision.policy, decision.why, decision.origin, list(table.key), table.figures)
        if table.rows is not None:
            parts[table_part(name)] = table.rows
    captured = _with_parts(replace(entry, traces=reading.traces, tables=tables), parts)
    return replace(captured, cursor=reading.cursor, unread_tables=dict(reading.problems))


def _with_parts(entry: Entry, parts: dict[str, bytes]) -> Captured:
    ids = {part: blob_id(data) for part, data in parts.items()}
    return Captured(replace(entry, parts=ids), {ids[part]: data for part, data in parts.items()})
