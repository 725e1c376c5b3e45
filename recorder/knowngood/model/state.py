"""The state of all sources at one moment, recorded or live."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal
from urllib.parse import quote

from msgspec import Meta

from knowngood.model.address import places_of
from knowngood.model.jsontext import Json
from knowngood.model.policy import Format, Policy, Shape
from knowngood.model.records import LinkTarget, Record, Seconds
from knowngood.model.system.files import is_within, with_tilde
from knowngood_filters.model import Role

# The names of an entry's parts. A table's rows are under `table_part`.
CONTENT = "content"
INTACT = "intact"  # the last version that parsed, kept while the file is broken or empty
SCHEMA = "schema.sql"


def table_part(table: str) -> str:
    return quote(table, safe=" ", errors="surrogateescape") + ".jsonl"


def split_path(path: str) -> tuple[str, str]:
    """The source's name, and the path inside it."""
    source, _, inside = path.partition("/")
    return source, inside


@dataclass(frozen=True)
class Table(Record):
    policy: Policy
    why: str
    origin: str
    # The columns that name a row.
    key: list[str] = field(default_factory=list)
    figures: Json = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class BaseEntry(Record):
    """One path of a source: a line of the manifest."""

    kind: Literal["file", "database", "link", "special"] = field(kw_only=True)
    policy: Policy
    why: str
    origin: str
    # The target, where the path is a symbolic link.
    link: LinkTarget | None = None
    mode: Annotated[str, Meta(pattern="^[0-7]{4}$")] | None = None
    owner: Annotated[str, Meta(pattern="^[0-9]{1,10}:[0-9]{1,10}$")] | None = None
    mtime: Seconds = field(default=0.0, compare=False)
    shape: Shape | None = None
    figures: Json = field(default_factory=dict)
    # What shows a write that leaves the parts as they were: a database's `schema_version` and `written`,
    # and a fingerprinted file's keyed hashes of its `bytes` and of its `meaning`, and the `obstacles` to
    # the agent's parser.
    traces: Json = field(default_factory=dict)
    # Blob ids, by part.
    parts: dict[str, str] = field(default_factory=dict)
    # The placeholders in it, so that a secret is still known after its first home has dropped it.
    secrets: list[str] = field(default_factory=list, compare=False)
    # Where a chain of several links ends, and whether the file has other hard links. A restore keeps both.
    real: LinkTarget | None = field(default=None, compare=False)
    hard_linked: bool = field(default=False, compare=False)
    # Where another file names this one: the role that it gives it, and that file's address.
    role: Role | None = None
    loaded_by: str | None = None
    # The name under which the profile knows what is inside it, where that is not its own.
    read_as: str | None = None

    @property
    def damaged(self) -> bool:
        return False

    @property
    def withheld(self) -> bool:
        """Whether only its name is known, as for a `local` path that is read from a mirror."""
        return self.policy.stays_local and not self.mode and not self.link

    @property
    def withheld_tables(self) -> set[str]:
        return set()

    def to_json(self) -> Json:
        return _without_blanks(self.members())


@dataclass(frozen=True, slots=True)
class FileEntry(BaseEntry):
    kind: Literal["file"] = field(default="file", kw_only=True)
    format: Format | None = None
    encoding: (
        Annotated[str, Meta(pattern=r"^(utf-8|utf-(16|32)-[lb]e|windows-1252)(\+bom)?(\+stray)?$")] | None
    ) = None
    # Where parsing stopped, if it did.
    broken: str | None = None
    empty: bool = False

    @property
    def damaged(self) -> bool:
        return self.empty or self.broken is not None


@dataclass(frozen=True, slots=True)
class DatabaseEntry(BaseEntry):
    kind: Literal["database"] = field(default="database", kw_only=True)
    # Whether a database is in WAL mode, so that it can be made again so.
    wal: bool = field(default=False, compare=False)
    tables: dict[str, Table] = field(default_factory=dict)

    @property
    def withheld_tables(self) -> set[str]:
        local = (name for name, table in self.tables.items() if table.policy.stays_local)
        return {name for name in local if table_part(name) not in self.parts}

    def to_json(self) -> Json:
        tables = {name: _without_blanks(vars(table)) for name, table in self.tables.items()}
        return _without_blanks(self.members() | {"tables": tables})


@dataclass(frozen=True, slots=True)
class BareEntry(BaseEntry):
    """A path with no content: a link that is not followed, or a socket, pipe or device."""

    kind: Literal["link", "special"] = field(kw_only=True)


Entry = FileEntry | DatabaseEntry | BareEntry
_KINDS: dict[str, type[Entry]] = {"file": FileEntry, "database": DatabaseEntry}


def entry_from_json(data: Json) -> Entry:
    return _KINDS.get(str(data.get("kind")), BareEntry).from_json(data)


def name_only(entry: Entry, policy: Policy, why: str, origin: str) -> Entry:
    """An entry of the same kind that keeps nothing of the path."""
    return entry_from_json({"kind": entry.kind, "policy": policy, "why": why, "origin": origin})


def tables_of(entry: Entry | None) -> dict[str, Table]:
    return entry.tables if entry and entry.kind == "database" else {}


def encoding_of(entry: Entry) -> str | None:
    return entry.encoding if entry.kind == "file" else None


def format_of(entry: Entry) -> Format:
    """How its content is parsed."""
    return (entry.format if entry.kind == "file" else None) or "text"


def _without_blanks(data: Json) -> Json:
    return {name: value for name, value in data.items() if value or name in ("why", "origin")}


class _Overlay(Mapping[str, Entry]):
    """A mapping of entries with some replaced or, by None, removed.

    Those below are not read until asked for.
    """

    def __init__(self, below: Mapping[str, Entry], above: Mapping[str, Entry | None]) -> None:
        # One level however many are laid over each other.
        self._below: Mapping[str, Entry] = below._below if isinstance(below, _Overlay) else below
        self._above: Mapping[str, Entry | None] = (
            {**below._above, **above} if isinstance(below, _Overlay) else above
        )

    def __getitem__(self, path: str) -> Entry:
        entry = self._above[path] if path in self._above else self._below[path]
        if entry is None:
            raise KeyError(path)
        return entry

    def __iter__(self) -> Iterator[str]:
        yield from (path for path in self._below if path not in self._above)
        yield from (path for path, entry in self._above.items() if entry)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class _Blobs:
    """Looks content up by id, first among its own and then through another lookup."""

    def __init__(self, own: Mapping[str, bytes], rest: Callable[[str], bytes]) -> None:
        self._own: Mapping[str, bytes] = {**rest._own, **own} if isinstance(rest, _Blobs) else own
        self._rest: Callable[[str], bytes] = rest._rest if isinstance(rest, _Blobs) else rest

    def __call__(self, blob: str) -> bytes:
        return self._own[blob] if blob in self._own else self._rest(blob)


def _no_blob(blob: str) -> bytes:
    raise KeyError(blob)


@dataclass(frozen=True)
class State:
    """Entries by path (`SOURCE/PATH`), and a way to their redacted content."""

    entries: Mapping[str, Entry] = field(default_factory=dict)
    # Each source's place, profile and rules, as `Source.describe` gives them, and `is_file`.
    sources: Mapping[str, Json] = field(default_factory=dict)
    key_id: str = ""
    blob: Callable[[str], bytes] = _no_blob
    # The paths that may differ from the recorded state that this one was made from.
    overlaid: frozenset[str] = frozenset()
    # Gives the paths that were there, and that a profile ignored by name.
    ignored_by_profile: Callable[[], frozenset[str]] = frozenset

    def read(self, path: str, part: str = CONTENT) -> bytes | None:
        entry = self.entries.get(path)
        return self.blob(entry.parts[part]) if entry and part in entry.parts else None

    def updated(self, entries: Mapping[str, Entry | None], blobs: Mapping[str, bytes]) -> "State":
        """This state with some entries replaced or, for None, removed."""
        return replace(
            self,
            entries=_Overlay(self.entries, entries),
            blob=_Blobs(blobs, self.blob) if blobs else self.blob,
            overlaid=self.overlaid.union(entries),
        )

    def file(self, path: str) -> str:
        """Where the path is, or was, on its machine."""
        name, inside = split_path(path)
        source = self.sources.get(name)
        if source is None:
            return path
        for place, location in places_of(source).items():
            if is_within(inside, place):
                return with_tilde(location.rstrip("/") + inside[len(place) :])
        whole_source = not inside or source.get("is_file")
        return with_tilde(source["path"] if whole_source else f"{source['path']}/{inside}")
