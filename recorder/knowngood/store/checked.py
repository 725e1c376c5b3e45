"""A history that can't be trusted: each record file is checked against its type as it is read."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

import msgspec

from knowngood.config import validation
from knowngood.model import jsontext, words
from knowngood.model.checkpoint import Checkpoint
from knowngood.model.decision import Decision, DecisionFields
from knowngood.model.errors import KnowngoodError
from knowngood.model.jsontext import Json
from knowngood.model.records import BaseChange, Receipt, Record, change_from_json
from knowngood.model.state import CONTENT, INTACT, SCHEMA, DatabaseEntry, FileEntry, split_path, table_part
from knowngood.store import tree
from knowngood.store.manifest import part_path
from knowngood.store.shapes import SHAPES, Figures, ManifestLine
from knowngood.store.version import require_known_format
from knowngood_filters.identity import without_repeats
from knowngood_mirror.fetch import FetchedMirror
from knowngood_mirror.names import real_path
from knowngood_mirror.repository import Repository

RECORD_FILES = {*SHAPES, tree.SOURCES}


class DamagedRecord(KnowngoodError):
    def __init__(self, path: str, error: str) -> None:
        super().__init__(
            f"the mirror's {path} is not a valid record: {words.shorten(error, 160)}",
            "Read another mirror, or run `knowngood verify` on the machine that made this one.",
        )


class CheckedRepository(Repository):
    """A view of a fetched mirror that raises DamagedRecord in place of giving a bad record file."""

    def __init__(self, fetched: Repository) -> None:
        super().__init__(fetched.path)
        self._fetched = fetched
        self.is_kept = isinstance(fetched, FetchedMirror) and fetched.is_kept
        # Most lines stand unchanged in commit after commit.
        self._sound: set[tuple[str, bytes]] = set()

    def read(self, commit: str, path: str) -> bytes | None:
        data = super().read(commit, path)
        if data is not None and path in RECORD_FILES:
            self._check(path, data)
        return data

    def receipts(self, commit: str) -> list[Receipt]:
        """Parsing them is their check. A long history has more of them than of all else together."""
        data = super().read(commit, tree.RECEIPTS) or b""
        with suppress(ValueError, TypeError, AttributeError, RecursionError, msgspec.ValidationError):
            if b"\r" not in data:
                return [Receipt.from_json(_JSON.decode(line.decode())) for line in data.splitlines()]
        self._check(tree.RECEIPTS, data)  # which says where
        raise DamagedRecord(tree.RECEIPTS, "it cannot be read")

    def files(self, commit: str, under: str = "") -> dict[str, str]:
        """The files of a commit. Listing a whole tree checks its manifest, since its state is read next."""
        files = super().files(commit, under)
        if not under:
            self.required_file(commit, tree.SNAPSHOT)
            sources = json.loads(self.required_file(commit, tree.SOURCES))
            for entry in jsontext.load_lines(self.required_file(commit, tree.MANIFEST)):
                if error := misplaced(entry, sources, files):
                    raise DamagedRecord(tree.MANIFEST, error)
        return files

    def fetch_large_file(self, pointer: bytes) -> None:
        self._fetched.fetch_large_file(pointer)

    def required_file(self, commit: str, path: str) -> bytes:
        data = self.read(commit, path)
        if data is None:
            raise DamagedRecord(path, "it is missing")
        return data

    def _check(self, path: str, data: bytes) -> None:
        has_lines = path.endswith(".jsonl")
        if has_lines and b"\r" in data:
            raise DamagedRecord(path, "it holds a carriage return")
        for number, text in enumerate(data.splitlines() if has_lines else [data], 1):
            if (path, text) not in self._sound:
                if found := record_errors(path, text):
                    raise DamagedRecord(path, f"line {number}: {found[0]}" if has_lines else found[0])
                self._sound.add((path, text))


def record_errors(path: str, text: bytes) -> list[str]:
    """What is wrong with a record file or, in a .jsonl file, with one line. A newer format raises."""
    try:
        record = (_MANIFEST_JSON if path == tree.MANIFEST else _JSON).decode(text.decode())
    except (ValueError, RecursionError):
        return ["it is not JSON"]
    if not isinstance(record, dict):
        return ["it is not an object"]
    if path == tree.IDENTITY and isinstance(record.get("format"), int):
        require_known_format(record, "the mirror")
    if path == tree.SOURCES:
        return validation.schema_errors("sources#/$defs/sources", record)
    try:
        _check_type(SHAPES[path][0] if path in SHAPES else Checkpoint, record)
    except msgspec.ValidationError as error:
        # Its message may quote the value.
        what, _, where = str(error).rpartition(" - at `$.")
        missing = re.match(r"Object missing required field `(\w+)`", what or where)
        return [
            f"{missing[1]}: is missing" if missing else f"{where[:-1] if what else 'a member'}: is not valid"
        ]
    return []


def _check_type(kind: type[Record], data: Json) -> None:
    """Raises unless the data fits the type, including the fields whose type depends on another field."""
    kind.from_json(data)
    if kind is BaseChange:
        change_from_json(data)
    if kind is DecisionFields:
        Decision.from_json(data)
    if kind is ManifestLine:
        # The members of every kind, so that none which a reader may meet is unchecked.
        FileEntry.from_json(data | {"kind": "file"})
        entry = DatabaseEntry.from_json(data | {"kind": "database"})
        msgspec.convert([entry.figures, *(table.figures for table in entry.tables.values())], list[Figures])
        if entry.figures and "bytes" not in entry.figures:
            raise msgspec.ValidationError("Object missing required field `bytes`")


def _refuse_constant(name: str) -> None:
    raise ValueError(name)


_JSON = json.JSONDecoder(parse_constant=_refuse_constant)
# The manifest's reader takes the first `path` of a line, so there must be no other for us to check.
_MANIFEST_JSON = json.JSONDecoder(parse_constant=_refuse_constant, object_pairs_hook=without_repeats)


def misplaced(entry: Json, sources: Json, files: Mapping[str, str]) -> str | None:
    """What is wrong with where a manifest line puts its path or content, if anything is."""
    if split_path(entry["path"])[0] not in sources:
        return "a path belongs to no source"
    own = {CONTENT, INTACT, SCHEMA, *map(table_part, entry.get("tables", ()))}
    for part, stored in entry.get("parts", {}).items():
        # By real names, since another release may escape other ones.
        belongs = part in own and real_path(stored) == real_path(part_path(entry["path"], part))
        if not belongs or stored not in files:
            return "a path's content is not where it belongs"
    return None
