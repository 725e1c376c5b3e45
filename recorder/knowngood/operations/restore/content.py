"""From what the record holds of a path to the bytes that its source had."""

from knowngood.capture.compare.pair import recorded_text
from knowngood.capture.recorded import table_lines
from knowngood.formats import encoding
from knowngood.formats.sqlite.cells import as_bytes, as_text
from knowngood.formats.sqlite.create import database_bytes
from knowngood.formats.sqlite.rows import exact_rows
from knowngood.formats.sqlite.schema import dump_schema, load_statements
from knowngood.formats.unredact import SecretFor, unredact
from knowngood.model.state import CONTENT, SCHEMA, Entry, State, encoding_of, format_of, table_part, tables_of
from knowngood.operations.restore.remains import Remains
from knowngood_filters.secrets.placeholder import fill
from knowngood_filters.strays import searchable
from knowngood_mirror import lfs
from knowngood_mirror.repository import Repository

_NOT_HELD = {
    "fingerprint": "only its fingerprint is recorded",
    "summarize": "only its figures are recorded",
    "local": "its content stayed on its machine",
    "ignore": "it is ignored",
    "unclassified": "no rule claims it, so it is not recorded",
}


def why_not_held(entry: Entry) -> str:
    return "it is a link" if entry.kind == "link" else why_not(entry.policy)


def why_not(policy: str) -> str:
    """Why nothing can be put back under a policy."""
    return _NOT_HELD.get(policy, "nothing of it is recorded")


def held_tables(entry: Entry) -> list[str]:
    return [
        name
        for name, table in tables_of(entry).items()
        if table.policy.holds_content and table_part(name) in entry.parts
    ]


def original(
    state: State, repository: Repository, path: str, secret_for: SecretFor
) -> tuple[bytes, list[str]]:
    """The bytes of a held entry, and a note on each thing that a database made again has to do without."""
    entry = state.entries[path]
    if entry.policy.holds_raw_bytes and CONTENT in entry.parts:
        return lfs.load(repository, state.read(path) or b""), []
    if entry.kind == "database":
        return database(state, path, secret_for, Remains())
    # A secret that was last seen in a file with stray bytes has them in no other kind of file.
    spell = str if encoding.allows_strays(encoding_of(entry)) else searchable
    text = unredact(recorded_text(state, path), format_of(entry), lambda name: spell(secret_for(name)))
    return encoding.encode(text, encoding_of(entry)), []


def database(state: State, path: str, secret_for: SecretFor, remains: Remains) -> tuple[bytes, list[str]]:
    """A new file, of all that the record holds and, beyond that, what is left of the old one."""
    entry = state.entries[path]
    rows = {
        name: exact_rows(table_lines(state, path, name), tables_of(entry)[name].key, secret_for).values()
        for name in held_tables(entry)
    }
    recorded = load_statements(as_bytes(fill(as_text(state.read(path, SCHEMA) or b""), secret_for)))
    schema = {(each.kind, each.name): each for each in (*recorded, *remains.schema)}
    data, notes = database_bytes(dump_schema(schema.values()), {**remains.rows, **rows})
    wanted = (name for name, table in tables_of(entry).items() if not table.policy.is_ignored)
    if lost := [name for name in wanted if name not in rows and name not in remains.rows]:
        notes.append(f"the record holds no rows of {', '.join(lost)}")
    if remains.cut_short:
        notes.append(f"the rows of {', '.join(remains.cut_short)} are kept only as far as they can be read")
    return data, notes
