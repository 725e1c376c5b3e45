"""`restore --undo`: each step of the last restore in reverse, unless its path has changed since."""

import stat
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from knowngood.config.model import Config
from knowngood.formats.sqlite import cells
from knowngood.formats.sqlite.cells import Row
from knowngood.formats.sqlite.write import RowEdit, live_rows, live_tables
from knowngood.model.clock import timestamp
from knowngood.model.errors import KnowngoodError
from knowngood.model.jsontext import Json
from knowngood.model.records import change_from_json, reversed_change
from knowngood.model.system.files import with_tilde
from knowngood.operations.restore.guard import refusing
from knowngood.operations.restore.model import Plan, Repair
from knowngood.operations.restore.snapshots import snapshot_after, snapshot_before
from knowngood.operations.restore.steps import (
    EditRows,
    FileContent,
    Put,
    SetAccess,
    Step,
    carry_out,
    digest,
    draft_beside,
    missing_folders,
    read_node,
    require_not_in_use,
    stamp_here,
)
from knowngood.operations.restore.undo_log import (
    UndoLog,
    content_for,
    copy_for,
    forget,
    last_log,
    remove_empty,
    was_cut_short,
)
from knowngood.store.store import reading, writing


def preview_undo(config: Config) -> Plan:
    with reading(config) as store:
        log = _required_log(config, store.key)
    plan, judged = _empty_plan(log), set[str]()
    for file in reversed(log.record_files()):
        record = log.read(file)
        # An earlier step on the same path can be judged only once the later one is undone.
        if judged.isdisjoint(map(str, (Path(record["target"]), *Path(record["target"]).parents))):
            judged.add(record["target"])
            with refusing(record["path"], plan.problems):
                plan.repairs += _repairs(record, file)
    return plan


def undo(config: Config, agreed: Plan | None = None) -> Plan:
    """Reverses the last restore. A step that is refused stays in the log, so the undo can be run again."""
    with writing(config) as store:
        log = _required_log(config, store.key)
        plan = _empty_plan(log)
        if agreed and agreed.time != plan.time:
            raise KnowngoodError("another restore was made meanwhile", "Nothing was undone. Run this again.")
        records = [(file, log.read(file)) for file in reversed(log.record_files())]
        log.repair_databases()
        snapshot_before(config, store, plan)
        for file, record in records:
            if any(problem.path == record["path"] for problem in plan.problems):
                continue
            with refusing(record["path"], plan.problems):
                gone = missing_folders(Path(record["target"]).parent)
                for repair in _repairs(record, file):
                    plan.notes += [
                        f"{repair.path}: {note}" for note in carry_out(repair.steps[0], file.parent)
                    ]
                    plan.repairs.append(repair)
                    for folder, mode in zip(reversed(gone), record.get("folder_modes", ()), strict=False):
                        folder.chmod(mode)
                with suppress(OSError):
                    draft_beside(Path(record["target"])).unlink()
                remove_empty(record.get("made", []))
                forget(file)
        log.finish()
        snapshot_after(config, store, plan)
        return plan


def _required_log(config: Config, key: bytes) -> UndoLog:
    if log := last_log(config, key):
        return log
    raise KnowngoodError(
        "there is no restore to undo",
        "One can be undone for a week. After that, restore the snapshot taken before it: knowngood log",
    )


def _empty_plan(log: UndoLog) -> Plan:
    return Plan(log.snapshot, timestamp(log.started_ns / 1e9), is_undo=True)


def _repairs(record: Json, file: Path) -> list[Repair]:
    """Empty where the step was never made, or is undone already."""
    if content_for(file).exists():
        return []
    target = Path(record["target"])
    step: Step | None
    if "rows" in record:
        step = _rows_back(target, record["rows"], record["created"])
    elif "access" in record:
        step = _access_back(target, record["access"])
    else:
        step = _node_back(target, record, copy_for(file))
    changes = [reversed_change(change_from_json(change)) for change in record["changes"]]
    return [Repair(record["path"], [step], changes)] if step else []


def _changed_since(hint: str = "It was left as it is.") -> KnowngoodError:
    return KnowngoodError("it has changed since the restore", hint)


def _node_back(target: Path, record: Json, copy: Path) -> Put | None:
    stamp, now = stamp_here(target), read_node(target)
    if digest(now) == record["was"]:
        return None
    if digest(now) != record["became"] and not _may_be_torn(record, copy):
        raise _changed_since(
            *([f"What the restore displaced is in {with_tilde(copy)}."] if record["was"] else [])
        )
    require_not_in_use(target)
    if record["was"] is None:
        return Put(target, None, stamp)
    node = FileContent(copy.read_bytes(), **record["node"])
    if digest(node) != record["was"]:
        raise KnowngoodError(f"its copy, {with_tilde(copy)}, was altered", "It was left as it is.")
    return Put(target, replace(node, owner=tuple(record["node"]["owner"])), stamp)


def _may_be_torn(record: Json, copy: Path) -> bool:
    """Whether the restore was killed while it wrote this file in place."""
    return bool(record.get("in_place")) and was_cut_short(copy)


def _access_back(target: Path, access: Json) -> SetAccess | None:
    status = target.lstat()
    mode, owner = stat.S_IMODE(status.st_mode), tuple(access["owner"])
    if (mode, (status.st_uid, status.st_gid)) == (access["mode"], owner):
        return None
    if mode not in (access["set"], access["mode"]):
        raise _changed_since()
    return SetAccess(target, access["mode"], owner)


def _rows_back(target: Path, rows: list[list[Json]], created: list[str]) -> EditRows | None:
    drop = tuple(sorted(live_tables(target).intersection(created))) if created else ()
    if created and not drop:
        return None
    edits = [RowEdit(str(table), tuple(key), _decoded(new), _decoded(old)) for table, key, old, new in rows]
    live: dict[tuple[str, str], list[Row]] = {}
    for table, key in {(edit.table, edit.key) for edit in edits}:
        for row in live_rows(target, table, key).values():
            live.setdefault((table, _name(row, key)), []).append(row)

    def stands(edit: RowEdit, wanted: Row | None) -> bool:
        row = wanted or edit.old or edit.new or {}
        alike = live.get((edit.table, _name(row, edit.key)), [])
        if wanted is None:
            return not alike
        return any(all(cells.same(cell, each.get(column)) for column, cell in row.items()) for each in alike)

    if all(stands(edit, edit.old) for edit in edits):
        return EditRows(target, edits, drop=drop)
    if all(stands(edit, edit.new) for edit in edits):
        return None
    raise _changed_since("Its rows were left as they are.")


def _name(row: Row, key: tuple[str, ...]) -> str:
    return repr([row[column] for column in key])


def _decoded(row: Json | None) -> Row | None:
    return row and {column: _exact(cells.decode(cell)) for column, cell in row.items()}


def _exact(cell: cells.Cell) -> cells.SqlValue:
    assert not isinstance(cell, cells.SecretNumber), "the log holds live cells"
    return cell
