"""Brings tasks into the history: the snapshots around them, their compact records, and tidying up after them.

A task's lock is always taken before the store's. Each step may be repeated, so a kill anywhere loses nothing.
"""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from knowngood.capture.sessions.hook_errors import log_hook_error
from knowngood.capture.sessions.ledger import expire_ledger
from knowngood.capture.tasks.assemble import is_empty, of_kind, split_at_cuts, turns_in
from knowngood.capture.tasks.compact import compact, read_recorded, tree_path
from knowngood.capture.tasks.details import Details, drop_details, expire_details, load_details, save_details
from knowngood.capture.tasks.ending import ABANDONED_SECONDS, settle, worth_keeping
from knowngood.capture.tasks.spool import Tasks, read_json, write_json
from knowngood.capture.tasks.task import Opening, Task, open_tasks
from knowngood.config.model import Config
from knowngood.model import jsontext, words
from knowngood.model import store_layout as layout
from knowngood.model.checkpoint import Checkpoint, RuntimeChange, Usage
from knowngood.model.clock import timestamp
from knowngood.model.errors import KnowngoodError
from knowngood.model.records import riskiest_first
from knowngood.operations.alerts.outbox import send_notifications
from knowngood.operations.snapshot.commit import Cause, commit_records
from knowngood.operations.snapshot.run import run_snapshot, snapshot_before_delivery
from knowngood.queries.tasks.catalog import summary
from knowngood.store.cache import cached_secrets
from knowngood.store.deliver import deliver_all
from knowngood.store.public import public_changes
from knowngood.store.store import Store, writing
from knowngood.store.version import require_known_store

# An agent or a job is waiting, so another run is waited for only briefly.
_PATIENCE_SECONDS = 10.0
_RUNTIME_CHANGES = 50


@contextmanager
def starting(config: Config, opening: Opening, name: str) -> Iterator[Task]:
    """Takes the snapshot before, and opens the task. One of that name that is open already is carried on."""
    require_known_store(config.store)
    tasks, snapshot = Tasks(config.store), None
    try:
        with writing(config, _PATIENCE_SECONDS) as store:
            snapshot = run_snapshot(config, store, Cause(opening.trigger, "before a task")).snapshot
            _note_settings(config, store, tasks)
            if close_killed_tasks(config, store):
                deliver_all(config, store)
        send_notifications(config, complete=False, retry=False)
    except KnowngoodError:
        # The task can be observed without a snapshot, but not without knowing what to redact.
        if not tasks.settings():
            raise
    spool = tasks.spool(name)
    spool.folder.mkdir(mode=0o700, exist_ok=True)
    with spool.locked():
        task = Task.load(tasks, spool) if spool.is_open else None
        yield task or Task.begin(tasks, spool, opening, snapshot)


def publish(
    config: Config, task: Task, *, cut: bool = False, after_snapshot: Callable[[], None] | None = None
) -> Checkpoint:
    """Takes the snapshot after, and commits what is new. A task that has ended is put away."""
    was_idle = task.spool.idle.exists()
    cause = Cause(task.start["trigger"], task=task.start["task"])
    with (
        writing(config, _PATIENCE_SECONDS) as store,
        snapshot_before_delivery(config, store, cause) as number,
    ):
        _note_settings(config, store, task.tasks)
        if was_idle:
            task.spool.append("pause", snapshot=number)
        turns = turns_in([*split_at_cuts(task.events())[-1], {"event": "snapshot", "number": number}])
        task.spool.append("snapshot", number=number, changes=_runtime_changes(store, turns))
        if cut:
            task.split_at_commit(number)
        if after_snapshot:
            after_snapshot()
        checkpoint = _commit(store, task)
    send_notifications(config, complete=False, retry=False)
    return checkpoint


def begin_turn(config: Config, task: Task) -> None:
    """What changed since the agent's last turn, in its work tree or its runtime state, is someone else's."""
    task.start_afresh()
    with suppress(KnowngoodError), writing(config, _PATIENCE_SECONDS) as store:
        cause = Cause(task.start["trigger"], "before a task")
        task.spool.append(
            "pause", snapshot=run_snapshot(config, store, cause, recheck_mirrors=False).snapshot
        )


def mark_undone(config: Config, checkpoint: Checkpoint, not_undone: list[str]) -> Checkpoint:
    """Notes it in the task's log if that is still open, in its details, and in the history."""
    tasks, marked = Tasks(config.store), replace(checkpoint, undone=timestamp(), not_undone=not_undone)
    for task in open_tasks(tasks):
        if any(event["id"] == marked.id for event in of_kind(task.events(), "start", "cut")):
            with task.spool.locked() as ours:
                if ours:
                    task.spool.append("undone", id=marked.id, undone=marked.undone, not_undone=not_undone)
    if details := load_details(tasks, marked.id):
        save_details(tasks, replace(details, checkpoint=marked))
    with writing(config) as store:
        if read_recorded(store.history, marked.id):
            _record(store, [compact(marked)])
            deliver_all(config, store)
    return marked


def close_killed_tasks(config: Config, store: Store) -> bool:
    """Commits the tasks that were killed, and expires old details. Says whether the history grew."""
    tasks, head = Tasks(config.store), store.history.head
    for task in open_tasks(tasks):
        try:
            with task.spool.locked(wait=False) as ours:
                if ours and task.spool.is_open and settle(task, config.retention.journal):
                    _commit(store, task)
        except Exception as error:
            # One task that cannot be finished must stop neither the others nor a snapshot.
            log_hook_error(config.store, task.start["agent"] or "manual", error)
    for folder in tasks.open.glob("*"):
        with suppress(FileNotFoundError):
            if (
                not tasks.spool(folder.name).is_open
                and folder.stat().st_mtime < time.time() - ABANDONED_SECONDS
            ):
                shutil.rmtree(folder)
    expire_details(tasks, config.retention.journal)
    expire_ledger(tasks, config.retention.journal)
    return store.history.head != head


def _commit(store: Store, task: Task) -> Checkpoint:
    parts = [_classed(task, part) for part in task.parts()]
    new = [
        record
        for record in (compact(part.checkpoint) for part in parts)
        if not record.activity and _is_news(record, read_recorded(store.history, record.id))
    ]
    if new:
        _record(store, new)
    if task.has_ended:
        _put_away(task, parts)
    return parts[-1].checkpoint


def _record(store: Store, records: list[Checkpoint]) -> None:
    files = {tree_path(each.id): jsontext.dump_document(each.to_json()) for each in records}
    subject = f"task {words.brief(records[-1].task, 50)}: {summary(records[-1])}"
    commit_records(store, subject, files=files, tasks=records)
    store.repository.tidy()


def _is_news(record: Checkpoint, recorded: Checkpoint | None) -> bool:
    """While a session goes on, a turn that only talked makes no commit."""
    if recorded and record.state == "open":
        record, recorded = (replace(each, updated="", usage=Usage()) for each in (record, recorded))
    return record != recorded


def _classed(task: Task, part: Details) -> Details:
    checkpoint = part.checkpoint
    activity = is_empty(checkpoint) or _repeats(task, checkpoint)
    return replace(part, checkpoint=replace(checkpoint, activity=activity))


def _repeats(task: Task, checkpoint: Checkpoint) -> bool:
    """Whether it is a job that changed nothing, and ended as it did last time."""
    last = read_json(task.tasks.jobs / task.start["job"]) if task.start["job"] else None
    if last is None or checkpoint.files or checkpoint.commits or checkpoint.runtime or checkpoint.claims:
        return False
    return bool(last["activity"] if last["id"] == checkpoint.id else last["outcome"] == _outcome(checkpoint))


def _outcome(checkpoint: Checkpoint) -> list[object]:
    return [checkpoint.state, *([each.status, each.exit_code] for each in checkpoint.commands)]


def _put_away(task: Task, parts: list[Details]) -> None:
    for part in parts:
        if worth_keeping(part.checkpoint):
            save_details(task.tasks, part)
    if task.start["job"]:
        _note_run(task, parts[-1].checkpoint)
    task.spool.log.unlink()
    shutil.rmtree(task.spool.folder, ignore_errors=True)


def _note_run(task: Task, checkpoint: Checkpoint) -> None:
    """Of a job's repeats only the latest is kept."""
    note = task.tasks.jobs / task.start["job"]
    if (last := read_json(note)) and last["activity"] and last["id"] != checkpoint.id:
        drop_details(task.tasks, last["id"])
    write_json(note, {"id": checkpoint.id, "outcome": _outcome(checkpoint), "activity": checkpoint.activity})


def _runtime_changes(store: Store, turns: list[list[int]]) -> list[jsontext.Json]:
    changes = riskiest_first(
        public_changes(
            change for before, after in turns for _, change in store.history.index.changes(before, after)
        )
    )
    distinct = dict.fromkeys(RuntimeChange(each.path, each.category, each.risk, each.why) for each in changes)
    return [each.to_json() for each in list(distinct)[:_RUNTIME_CHANGES]]


def _note_settings(config: Config, store: Store, tasks: Tasks) -> None:
    tasks.create()
    last = store.history.last()
    basis = [config.digest, store.key_id, last and last.snapshot]
    if tasks.settings().get("basis") != basis:
        recorded = store.history.manifest(last.snapshot).secrets() if last else set()
        settings = {
            "basis": basis,
            "patterns": sorted({pattern for source in config.sources for pattern in source.secret_patterns}),
            "secrets": sorted(cached_secrets(config.store / layout.FILE_CACHE) | recorded),
            "mirrors": [str(mirror.folder.resolve()) for mirror in config.mirrors if mirror.folder],
            "task_from_prompt": config.checkpoints.task_from_prompt,
        }
        write_json(tasks.settings_file, settings)
