"""What each step of a restore displaces, written down before the step is made.

It holds real secrets, so it lies in the source and never in the store. The agent can write there, so each
record is signed with the store's key: a forged one cannot steer an undo.
"""

import glob
import hmac
import json
import os
import stat
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from knowngood.capture.scan import UNDO_FOLDER
from knowngood.capture.undo_copies import discard, has_expired, waiting
from knowngood.config.model import Config
from knowngood.formats.sqlite import cells
from knowngood.formats.sqlite.cells import Row
from knowngood.formats.sqlite.write import roll_back
from knowngood.model.errors import KnowngoodError
from knowngood.model.jsontext import Json
from knowngood.model.state import split_path
from knowngood.model.system.files import with_tilde, write_atomically
from knowngood.operations.restore.model import Repair
from knowngood.operations.restore.steps import (
    EditRows,
    Owner,
    SetAccess,
    Step,
    carry_out,
    digest,
    is_written_in_place,
    make_folders,
    missing_folders,
    read_node,
    require_as_planned,
)

_HEADING = "restore.json"
_UNFINISHED = "unfinished"


@dataclass
class UndoLog:
    """One restore. It has a folder in each source that it changed."""

    key: bytes = field(repr=False)
    snapshot: int
    # The REV as it was typed, and the sources that were gone: what a second run needs to finish the first.
    rev: str
    gone: list[str] = field(default_factory=list)
    started_ns: int = field(default_factory=time.time_ns)
    folders: dict[str, Path] = field(default_factory=dict)
    _count: int = 0

    @property
    def unfinished(self) -> bool:
        return any((folder / _UNFINISHED).exists() for folder in self.folders.values())

    def perform(self, repair: Repair) -> list[str]:
        """Makes a repair's steps, and returns what the user should know of the result."""
        notes = []
        for step in repair.steps:
            file = self.next_record(repair)
            require_as_planned(step)
            self._write(file, _record(repair, step, copy_for(file)))
            try:
                notes += carry_out(step, file.parent)
            except KnowngoodError:
                forget(file)
                raise
        return notes

    def next_record(self, repair: Repair) -> Path:
        """A free name for the record of a step. What a killed run drafted under it goes."""
        folder = self._folder(split_path(repair.path)[0], repair.home, repair.owner)
        self._count += 1
        forget(file := folder / f"{self._count:06}.json")
        return file

    def write_draft(self, file: Path, repair: Repair, step: Step) -> None:
        """The step's copy, and a draft of its record. The caller syncs both, and then renames the draft."""
        record = _record(repair, step, copy_for(file), durable=False)
        write_atomically(draft_for(file), self._signed(record), durable=False)

    def repair_databases(self) -> None:
        """A run that died inside a transaction left a hot journal, which only a writer may clear."""
        for record in map(self.read, self.record_files()):
            if "rows" in record:
                roll_back(Path(record["target"]))

    def finish(self) -> None:
        for folder in self.folders.values():
            (folder / _UNFINISHED).unlink(missing_ok=True)
        self.tidy()

    def tidy(self) -> None:
        """Removes each folder that has nothing left to undo, and a source's folder that was made for it."""
        for name, folder in list(self.folders.items()):
            if not _record_files(folder):
                made = self.read(folder / _HEADING)["made"]
                discard(self.folders.pop(name))
                remove_empty(made)

    def record_files(self) -> list[Path]:
        """The files of its records, oldest first."""
        files = (file for folder in self.folders.values() for file in _record_files(folder))
        return sorted(files, key=lambda file: file.name)

    def read(self, file: Path) -> Json:
        return _read_signed(file, self.key)

    def _write(self, file: Path, record: Json) -> None:
        write_atomically(file, self._signed(record))

    def _signed(self, record: Json) -> bytes:
        body = json.dumps(record).encode()
        return _signature(self.key, body) + b"\n" + body

    def _folder(self, source: str, home: Path, owner: Owner | None) -> Path:
        if source not in self.folders:
            made = missing_folders(home)
            make_folders(home, owner)
            folder = _private(home / UNDO_FOLDER) / f"{self.started_ns}-{source}"
            folder.mkdir(mode=0o700, exist_ok=True)
            # A restore that died before its heading had displaced nothing yet.
            for other in folder.parent.glob(f"{'[0-9]' * 19}-{glob.escape(source)}"):
                if other != folder and not other.is_symlink() and not (other / _HEADING).exists():
                    discard(other)
            (folder / _UNFINISHED).touch(0o600)
            heading = {"snapshot": self.snapshot, "rev": self.rev, "gone": self.gone}
            self._write(folder / _HEADING, heading | {"made": list(map(str, made))})
            self.folders[source] = folder
        return self.folders[source]


def last_log(config: Config, key: bytes) -> UndoLog | None:
    """That of the newest restore that can still be undone."""
    found: dict[int, dict[str, Path]] = {}
    for source in config.sources:
        for started_ns, folder in waiting(source):
            if (folder / _HEADING).exists() and not has_expired(started_ns, folder):
                found.setdefault(started_ns, {})[source.name] = folder
    if not found:
        return None
    folders = found[max(found)]
    heading = _read_signed(next(iter(folders.values())) / _HEADING, key)
    numbers = (int(file.stem) for folder in folders.values() for file in _record_files(folder))
    return UndoLog(
        key,
        heading["snapshot"],
        heading["rev"],
        heading["gone"],
        max(found),
        folders,
        max(numbers, default=0),
    )


def copy_for(file: Path) -> Path:
    """Where the displaced bytes lie."""
    return file.with_suffix(".copy")


def draft_for(file: Path) -> Path:
    return file.with_suffix(".draft")


def content_for(file: Path) -> Path:
    """Where the new bytes of a batch wait. While they lie there, the step has not been made."""
    return file.with_suffix(".content")


def files_of(file: Path) -> list[Path]:
    """The record, and all that may lie beside it."""
    return [file, draft_for(file), copy_for(file), content_for(file)]


def was_cut_short(file: Path) -> bool:
    """Whether the file is of the last step that a restore began before it was killed."""
    is_last = file.stem == max(each.stem for each in _record_files(file.parent))
    return is_last and (file.parent / _UNFINISHED).exists()


def forget(file: Path) -> None:
    for each in files_of(file):
        each.unlink(missing_ok=True)


def remove_empty(folders: list[str]) -> None:
    for folder in reversed(folders):
        with suppress(OSError):
            os.rmdir(folder)


def _record(repair: Repair, step: Step, copy: Path, *, durable: bool = True) -> Json:
    changes = [change.to_json() for change in repair.changes] if step is repair.steps[-1] else []
    return {"path": repair.path, "changes": changes, **_before(step, copy, durable=durable)}


def _before(step: Step, copy: Path, *, durable: bool) -> Json:
    """All that it takes to reverse the step, and to tell whether it was made."""
    record: Json = {"target": str(step.target)}
    if isinstance(step, EditRows):
        rows = [[edit.table, edit.key, _encoded(edit.old), _encoded(edit.new)] for edit in step.edits]
        return record | {"rows": rows, "created": list(step.create)}
    if isinstance(step, SetAccess):
        status = step.target.lstat()
        owner = [status.st_uid, status.st_gid]
        return record | {"access": {"mode": stat.S_IMODE(status.st_mode), "owner": owner, "set": step.mode}}
    node = read_node(step.target)
    if node:
        write_atomically(copy, node.data, durable=durable)
        record["node"] = {name: value for name, value in vars(node).items() if name != "data"}
    if node and step.node is None:
        # A removal may empty these, and an undo must make them again as they were.
        record["folder_modes"] = [stat.S_IMODE(each.stat().st_mode) for each in step.target.parents]
    made = [str(folder) for folder in missing_folders(step.target.parent)]
    record |= {"in_place": is_written_in_place(step), "made": made}
    return record | {"was": digest(node), "became": digest(step.node)}


def _encoded(row: Row | None) -> Json | None:
    return row and {column: cells.encode(cell) for column, cell in row.items()}


def _record_files(folder: Path) -> list[Path]:
    return list(folder.glob("[0-9]" * 6 + ".json"))


def _private(folder: Path) -> Path:
    if folder.is_symlink() or folder.is_file():
        raise KnowngoodError(
            f"{with_tilde(folder)} is not a folder, so nothing could be undone",
            "Remove it, and run this again.",
        )
    folder.mkdir(mode=0o700, exist_ok=True)
    folder.chmod(0o700)
    write_atomically(folder / ".gitignore", b"*\n")
    return folder


def _signature(key: bytes, body: bytes) -> bytes:
    return hmac.digest(key, b"\xffundo" + body, "sha256").hex().encode()


def _read_signed(file: Path, key: bytes) -> Json:
    signature, _, body = file.read_bytes().partition(b"\n")
    if not hmac.compare_digest(signature, _signature(key, body)):
        raise KnowngoodError(
            f"{with_tilde(file)} was altered, or written with another store",
            "Nothing was undone. The displaced files lie beside it: copy them back by hand.",
        )
    record: Json = json.loads(body)
    return record
