"""The one way in which live files are put back: recheck, log, write.

Plain files go in batches, since waiting for the disk after each write takes far longer than the writes do.
"""

import errno
import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from knowngood.model.errors import KnowngoodError
from knowngood.model.records import Problem
from knowngood.model.system.files import sync_path
from knowngood.operations.restore.guard import refusing
from knowngood.operations.restore.model import Plan, Repair
from knowngood.operations.restore.steps import (
    Put,
    is_written_in_place,
    make_room,
    require_as_planned,
    write_draft,
)
from knowngood.operations.restore.undo_log import UndoLog, content_for, draft_for, files_of, forget

_BATCH = 100
# A file system commits the syncs that wait at one time together.
_SYNCS_AT_ONCE = 16


class _Staged(NamedTuple):
    """A repair whose undo record, copy and new content are written, but not yet on disk for certain."""

    repair: Repair
    step: Put
    record: Path
    notes: list[str]


def apply_repairs(repairs: Sequence[Repair], log: UndoLog, result: Plan) -> None:
    """Adds each repair that is made to `result`. A refused one becomes a problem, and the rest go on."""
    made: list[Repair] = []
    for kind, alike in groupby((repair for repair in repairs if repair.steps), _batch_kind):
        while batch := list(islice(alike, _BATCH if kind else 1)):
            if len(batch) > 1:
                made += _apply_together(batch, log, result.problems)
                continue
            with refusing(batch[0].path, result.problems):
                made.append(_with_notes(batch[0], log.perform(batch[0])))
    done = set(map(id, made))
    result.repairs += [repair for repair in repairs if id(repair) in done or not repair.steps]


def _batch_kind(repair: Repair) -> str | None:
    """Repairs of one kind do not depend on each other. A removal can make way for a write, as can a link."""
    if len(repair.steps) != 1 or not isinstance(step := repair.steps[0], Put):
        return None
    if step.node is None:
        return "remove"
    # Its draft is opened again to be synced.
    if not step.node.mode & stat.S_IRUSR:
        return None
    with suppress(OSError):
        return None if step.node.is_link or is_written_in_place(step) else "write"
    return None


def _apply_together(repairs: list[Repair], log: UndoLog, problems: list[Problem]) -> list[Repair]:
    """Every copy, record and new content is on disk before the first live file is touched."""
    staged: list[_Staged] = []
    for repair in repairs:
        with refusing(repair.path, problems):
            staged.append(_stage(repair, log))
    try:
        _sync_all(file for each in staged for file in files_of(each.record) if file.exists())
        for each in staged:
            os.replace(draft_for(each.record), each.record)
        _sync_all({each.record.parent for each in staged})
    except OSError as error:
        for each in staged:
            with refusing(each.repair.path, problems):
                forget(each.record)
                raise error
        return []
    made = []
    touched: dict[Path, str] = {}
    for each in staged:
        with refusing(each.repair.path, problems):
            made.append(_with_notes(each.repair, _replace_live(each, log)))
            touched[each.step.target.parent] = each.repair.path
    for folder, path in touched.items():
        with refusing(path, problems):
            sync_path(folder)
    return made


def _stage(repair: Repair, log: UndoLog) -> _Staged:
    [step] = repair.steps
    assert isinstance(step, Put)
    record = log.next_record(repair)
    try:
        require_as_planned(step)
        log.write_draft(record, repair, step)
        notes = write_draft(step, step.node, content_for(record), durable=False) if step.node else []
    except (KnowngoodError, OSError):
        forget(record)
        raise
    return _Staged(repair, step, record, notes)


def _replace_live(staged: _Staged, log: UndoLog) -> list[str]:
    step, content = staged.step, content_for(staged.record)
    try:
        require_as_planned(step)
        if step.node is None:
            step.target.unlink(missing_ok=True)
        else:
            make_room(step.target, step.node)
            os.replace(content, step.target)
    except (KnowngoodError, OSError) as error:
        forget(staged.record)
        if isinstance(error, OSError) and error.errno == errno.EXDEV:  # another file system than its source's
            return log.perform(staged.repair)
        raise
    return staged.notes


def _sync_all(paths: Iterable[Path]) -> None:
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_SYNCS_AT_ONCE) as pool:
        list(pool.map(sync_path, paths))


def _with_notes(repair: Repair, notes: list[str]) -> Repair:
    for note in notes:
        repair.keep("", note)
    return repair
