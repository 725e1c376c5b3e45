"""A rehearsal of the worst day: lay a snapshot out in a temporary folder, and read it back."""

import sqlite3
import stat
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from knowngood.capture.compare.pair import recorded_text
from knowngood.capture.recorded import table_lines
from knowngood.formats import encoding, formats
from knowngood.formats.sqlite.cells import Row, as_text
from knowngood.formats.sqlite.rows import exact_rows
from knowngood.formats.unredact import unredact
from knowngood.model.state import State, encoding_of, format_of, tables_of
from knowngood.operations.restore.content import held_tables
from knowngood.operations.restore.layout import blank, lay_out
from knowngood.operations.verify.model import Drill, VerifyFinding
from knowngood_mirror import lfs_objects
from knowngood_mirror.repository import Repository

_HINT = "Do not rely on this point for that file. Mark another: knowngood good"


def drill(state: State, repository: Repository, snapshot: int) -> tuple[Drill, list[VerifyFinding]]:
    """Restores a state to a temporary folder, with its secrets blank, and checks each file."""
    with TemporaryDirectory(prefix="knowngood-drill-") as folder:
        layout = lay_out(state, repository, Path(folder))
        errors = {
            path: error for path in layout.written if (error := _error(state, path, Path(folder, path)))
        }
    restored = len(layout.written) - len(errors)
    errors |= {problem.path: f"it cannot be restored: {problem.error}" for problem in layout.problems}
    findings = [VerifyFinding("drill", why, _HINT, snapshot, path) for path, why in sorted(errors.items())]
    return Drill(snapshot, restored, len(layout.left_out)), findings


def _error(state: State, path: str, file: Path) -> str | None:
    entry, mode = state.entries[path], stat.S_IMODE(file.stat().st_mode)
    if (mode ^ int(entry.mode or "600", 8)) & 0o775:
        return "it comes back with another mode"
    file.chmod(0o600)
    if entry.policy.holds_raw_bytes:
        data = file.read_bytes()
        is_same = (data and lfs_objects.pointer_to(data)) == state.read(path)
        return None if is_same else "it comes back with other bytes"
    return _database_error(state, path, file) if entry.kind == "database" else _text_error(state, path, file)


def _text_error(state: State, path: str, file: Path) -> str | None:
    entry = state.entries[path]
    file_format = format_of(entry)
    text = unredact(recorded_text(state, path), file_format, blank)
    if file.read_bytes() != encoding.encode(text, encoding_of(entry)):
        return "it comes back with other bytes"
    try:
        formats.parse(text, file_format)
    except formats.Unparsable:
        return None if entry.damaged else "it does not parse once it is restored"
    return None


def _database_error(state: State, path: str, file: Path) -> str | None:
    entry = state.entries[path]
    with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as database:
        database.text_factory = as_text
        for table in held_tables(entry):
            recorded = exact_rows(
                table_lines(state, path, table), tables_of(entry)[table].key, blank
            ).values()
            try:
                if _tally(_rows(database, table, list(next(iter(recorded), ())))) != _tally(recorded):
                    return f"its table {table} comes back with other rows"
            except sqlite3.Error:
                return f"its table {table} cannot be read once it is restored"
    return None


def _rows(database: sqlite3.Connection, table: str, columns: list[str]) -> list[Row]:
    query = f"SELECT {', '.join(map(_quoted, columns)) or 1} FROM {_quoted(table)}"
    return [dict(zip(columns, row, strict=False)) for row in database.execute(query)]


def _tally(rows: Iterable[Row]) -> Counter[str]:
    return Counter(map(repr, rows))


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
