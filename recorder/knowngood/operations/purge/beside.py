"""Applies a removal to what the store keeps beside the history: the journal, the tasks and the caches.

What it leaves is right for the old history and the new one alike, so it comes before the rewrite.
"""

import os
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from knowngood.capture.pending import renew_epoch
from knowngood.capture.tasks.compact import tree_path
from knowngood.capture.tasks.listing import forget_copies
from knowngood.capture.tasks.spool import Tasks, read_json, read_lines
from knowngood.config.locations import fetched_copies
from knowngood.model import jsontext
from knowngood.model.jsontext import Json
from knowngood.model.records import Receipt
from knowngood.model.state import State
from knowngood.model.system.files import write_atomically
from knowngood.operations.purge.removal import Removal
from knowngood.store import tree
from knowngood.store.store import Store
from knowngood_filters.model import Value


def clear_caches(store: Store) -> None:
    """Deletes the store's caches, and this user's fetched copies, any of which may be of its mirrors."""
    shutil.rmtree(fetched_copies(), ignore_errors=True)
    for path in store.cache.glob("*"):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def purge_journal(store: Store, removal: Removal, last: int) -> None:
    journal, recorded = store.journal, store.history.state(last)
    seen = journal.seen(last, recorded)
    skipped = {*seen.entries, *recorded.entries}
    skipped = {path for path in skipped if seen.entries.get(path) != recorded.entries.get(path)}
    # A path that is forgotten here is compared with its recorded state on the next run.
    harmless = [
        path
        for path in skipped
        if not (_is_removed(removal, seen, path) or _is_removed(removal, recorded, path))
    ]
    receipts = [removal.record(tree.RECEIPTS, receipt.to_json()) for receipt in journal.receipts(last)]
    with journal.erasing():
        journal.clear_skipped()
        journal.add_receipts(last, map(Receipt.from_json, filter(None, receipts)))
        journal.set_seen(last, harmless, seen, recorded.entries)
        journal.drop_rhythms_if(lambda clock, body: removal.concerns(clock[0]) or removal.value(body) != body)
        for number, _, body in journal.outbox():
            if removal.may_be_in(body):
                journal.drop_from_outbox(number)
        journal.reword(removal.value)
        renew_epoch(store)


def _is_removed(removal: Removal, state: State, path: str) -> bool:
    if path not in state.entries:
        return False
    entry = {"path": path, **state.entries[path].to_json()}
    blobs = state.entries[path].parts.items()
    return removal.entry(entry) != entry or any(
        removal.content(entry, part, partial(state.blob, blob)) for part, blob in blobs
    )


def purge_tasks(store: Store, removal: Removal) -> None:
    tasks = Tasks(store.folder)
    forget_copies(tasks, removal.covers_file, lambda text: removal.text(text) != text)
    for draft in tasks.folder.rglob(".*.tmp"):
        draft.unlink(missing_ok=True)
    for path in tasks.details.glob("*.json"):
        details = read_json(path)
        checkpoint = details and removal.record(tree_path(path.stem), details["checkpoint"])
        if not checkpoint:
            path.unlink()
        elif (new := _left_of(removal, details) | {"checkpoint": checkpoint}) != details:
            _replace(path, [new])
    for folder in tasks.open.glob("*"):
        with tasks.spool(folder.name).next_in_line():
            for path in folder.glob("*.json*"):
                _purge_file(removal, path)
    for path in (tasks.error_log, tasks.settings_file):
        _purge_file(removal, path)


def _purge_file(removal: Removal, path: Path) -> None:
    """Applies the removal to one file of a task. It may vanish meanwhile, as the task is not locked."""
    with suppress(FileNotFoundError):
        old = read_lines(path)
        new = [_left_of(removal, each) for each in old]
        text = path.read_text(errors="replace")
        # A line that a kill left torn is in the text alone.
        if new != old or removal.text(text) != text:
            _replace(path, new)


def _left_of(removal: Removal, value: Value) -> Value:
    return removal.value(_without_patches(removal, value))


def _without_patches(removal: Removal, value: Value) -> Value:
    """The value without the patches that the removal touches.

    One with a placeholder must never be applied.
    """
    if isinstance(value, list):
        return [_without_patches(removal, item) for item in value]
    if not isinstance(value, dict):
        return value
    if "hunks" in value and (removal.covers_file(value["path"]) or removal.value(value) != value):
        return value | {"hunks": [], "hashes": [], "obstacle": "redacted"}
    if isinstance(value.get("dirty"), dict):
        versions = value["dirty"].items()
        return value | {
            "dirty": {name: each and _without_lines(removal, name, each) for name, each in versions}
        }
    return {name: _without_patches(removal, item) for name, item in value.items()}


def _without_lines(removal: Removal, name: str, version: Json) -> Json:
    goes = removal.covers_file(name)
    lines = [None if goes or removal.value(line) != line else line for line in version["lines"]]
    return version | {"lines": lines}


def _replace(path: Path, lines: list[Value]) -> None:
    """Rewrites a file and keeps its mtime, by which it expires."""
    status = path.stat()
    write_atomically(path, jsontext.dump_lines(lines))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
