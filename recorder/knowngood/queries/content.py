"""What a state holds at an address: a listing, a file's text, or the value of a key, table or row."""

from dataclasses import dataclass

from knowngood.capture.compare.databases import SCHEMA_TABLE
from knowngood.capture.compare.pair import recorded_text
from knowngood.formats import formats
from knowngood.formats.sqlite.rows import parse_rows
from knowngood.formats.sqlite.schema import parse_schema
from knowngood.model import words
from knowngood.model.address import Address
from knowngood.model.errors import UsageError
from knowngood.model.records import Record
from knowngood.model.state import CONTENT, INTACT, SCHEMA, Entry, State, format_of, table_part, tables_of
from knowngood.model.system.files import is_within
from knowngood_filters.identity import ABSENT, descend
from knowngood_filters.model import Value


@dataclass(frozen=True)
class AddressContent(Record):
    path: str
    key: str
    # None for a folder.
    policy: str | None
    # A whole file has its redacted text. All else has a value.
    text: str | None = None
    value: Value = None


def read_content(state: State, address: Address, when: str) -> AddressContent:
    """What the state holds at the address. `when` names the state in errors."""
    path, key = address.path, address.pointer
    entry = state.entries.get(path)
    if entry is None:
        inside = {name: each.policy for name, each in sorted(state.entries.items()) if is_within(name, path)}
        if inside and not key:
            return AddressContent(path, key, None, value=inside)
    elif not key and ((text := recorded_text(state, path)) or (entry.damaged and CONTENT in entry.parts)):
        return AddressContent(path, key, entry.policy, text=text)
    elif (value := value_at(state, address)) is not ABSENT:
        return AddressContent(path, key, entry.policy, value=value)
    elif not entry.parts or not key:
        raise UsageError(
            f"no text of {words.brief(path, 200)} is recorded here: its policy is {entry.policy}",
            f"The reason: {entry.why}. Change it with `knowngood policy set`.",
        )
    raise UsageError(
        f"{when} has nothing at {words.brief(str(address), 200)}",
        "See when it was there: knowngood blame ADDRESS",
    )


def value_at(state: State, address: Address) -> Value:
    """The value at an address, or ABSENT. A broken file answers from its last version that parsed."""
    entry = state.entries.get(address.path)
    if entry is None:
        return ABSENT
    if entry.kind == "database":
        return descend(_tables(state, address, entry), address.key)
    if not entry.parts:
        return descend(entry.figures or entry.link or ABSENT, address.key)
    text = recorded_text(state, address.path, INTACT if INTACT in entry.parts else CONTENT)
    try:
        return descend(formats.parse(text, format_of(entry)).value, address.key)
    except formats.Unparsable:
        return ABSENT


def _tables(state: State, address: Address, entry: Entry) -> dict[str, Value]:
    """A database's tables by name. Only the table that the address asks for is parsed."""
    tables: dict[str, Value] = {SCHEMA_TABLE: parse_schema(state.read(address.path, SCHEMA) or b"")}
    for name, table in tables_of(entry).items():
        if address.key[:1] in ((), (name,)):
            rows = state.read(address.path, table_part(name))
            if rows is not None:
                tables[name] = parse_rows(rows.splitlines(), table.key)
            elif table.figures:
                tables[name] = table.figures
    return tables
