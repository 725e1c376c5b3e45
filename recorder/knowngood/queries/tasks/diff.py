"""A task's edits as a redacted diff."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from knowngood.capture.tasks.copies import Copies
from knowngood.capture.tasks.edits import FileEdit, by_path
from knowngood.capture.tasks.patch import split
from knowngood.capture.tasks.spool import Tasks
from knowngood.config.policy.resolve import for_outside
from knowngood.formats.encoding import decode
from knowngood.formats.formats import detect_format
from knowngood.formats.redact import redact
from knowngood.model.checkpoint import Checkpoint, File
from knowngood.model.errors import ReadError
from knowngood.model.records import Record
from knowngood.queries.tasks.catalog import Catalog
from knowngood_filters.secrets.redactor import Redactor


@dataclass(frozen=True)
class FileDiff(Record):
    path: str
    kind: str
    # Unified hunks, without the two lines that name the file.
    patch: str = ""
    # What the patch does not show.
    note: str | None = None


class _NotShown(Exception):
    """A file's patch cannot be shown. The argument says why."""


def file_diffs(catalog: Catalog, task: Checkpoint) -> list[FileDiff]:
    details = catalog.details(task.id)
    if details is None or catalog.tasks is None:
        why = "its copies have expired" if catalog.tasks else "a mirror holds no patch"
        return [FileDiff(each.path, each.kind, note=why) for each in task.files]
    chains, redactor = by_path(details.edits), catalog.tasks.redactor()
    return [_diff(each, chains.get(each.path, []), catalog.tasks, redactor) for each in task.files]


def _diff(file: File, chain: list[FileEdit], tasks: Tasks, redactor: Redactor) -> FileDiff:
    diff = FileDiff(file.path, file.kind)
    if not chain:
        return replace(diff, note="a tool wrote it where no work tree shows how")
    bits = (chain[0].bits, chain[-1].bits_after)
    if all(bits) and bits[0] != bits[1]:
        diff = replace(diff, note="mode {:04o} → {:04o}".format(*bits))
    hunks = []
    try:
        for before, after in _stretches(chain) if not chain[0].is_folder else ():
            old, new = (_lines(file.path, each, Copies(tasks), redactor) for each in (before, after))
            hunks += list(difflib.unified_diff(old, new))[2:]
    except _NotShown as why:
        return replace(diff, note=diff.note or str(why))
    ended = (each if each.endswith("\n") else f"{each}\n\\ No newline at end of file\n" for each in hunks)
    return replace(diff, patch="".join(ended))


def _stretches(chain: list[FileEdit]) -> Iterator[tuple[str | None, str | None]]:
    """The versions before and after each run of the task's edits. Others' edits in between are left out."""
    before = chain[0].before
    for edit, following in zip(chain, [*chain[1:], None], strict=True):
        if following is None or following.before != edit.after:
            yield before, edit.after
            before = following.before if following else None


def _lines(path: str, digest: str | None, copies: Copies, redactor: Redactor) -> list[str]:
    if digest is None:
        return []
    if (content := copies.get(digest)) is None:
        raise _NotShown("no copy of it is kept")
    if (decoded := decode(content.data)) is None:
        raise _NotShown("it is binary")
    # Nothing in a key file need look like a secret.
    if for_outside(Path("/", path), len(content.data), content.data[:8192]).policy.hashes_only:
        raise _NotShown("it is a key file")
    try:
        return split(redact(decoded.text, detect_format(Path(path).name, decoded.text), redactor).text)
    except ReadError:
        raise _NotShown("it cannot be searched for secrets") from None
